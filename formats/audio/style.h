#pragma once

// Keys of Schema::notes that describe the audio that rows came from.
namespace sig {

constexpr const char* kBitsStyle = "audio-bits";         // Present where i32 rows hold 24 bits.
constexpr const char* kFloatAudioStyle = "audio-float";  // Present where a file had float samples.
// The speakers of the channels, in WAV's bits, which FLAC shares. GStreamer's channel-mask has other bits.
constexpr const char* kSpeakersStyle = "audio-speakers";

}  // namespace sig
