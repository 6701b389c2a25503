#pragma once

#include <optional>
#include <string>

#include "formats/audio/audio_writer.h"
#include "formats/audio/wav_samples.h"
#include "formats/io/reader.h"

// The chunks around the samples of a WAV file: RIFF, big-endian RIFX, and RF64 with its 64-bit sizes.
//
// libsndfile does not handle these for us. It refuses more than 1024 channels, takes a cut-off file for a
// short one, and stops at the placeholder size of a pipe.
namespace sig {

// What the chunk "fmt " says.
struct WavFormat {
  WavSamples samples;
  int channels = 0;
  uint32_t rate = 0;
  uint32_t speakers = 0;

  [[nodiscard]] int64_t row_bytes() const { return channels * static_cast<int64_t>(samples.stored_size()); }
};

struct WavHeader {
  WavFormat format;
  bool is_big_endian = false;
  int64_t size = 0;                   // The samples start here.
  std::optional<int64_t> data_bytes;  // Nothing if the writer did not know: the samples then run to the end.
  int64_t file_bytes = 0;             // As the header claims.
  AudioTags tags{};
};

// Leaves the source at the first sample. Throws Error for a file that is too short for its header. Tags that
// follow the samples are found only in a file.
WavHeader read_wav_header(ByteSource& source);

// Whether `bytes`, which follow a header that gives no size, are further chunks, and so the file has no
// samples.
bool is_wav_trailer(const WavHeader& header, const Bytes& bytes);

// Reads from the end of the samples to the end of the file. Bytes that are neither a chunk nor a tag may be
// uncounted samples. They are an Error if they lie within the header's file size, and otherwise a warning.
void check_wav_trailer(const WavHeader& header, ByteSource& source, Reporter& reporter);

// The header's size depends only on the layout, since it reserves room to become RF64 past 4 GiB. `is_padded`
// says whether a byte follows the samples to make their size even.
Bytes make_wav_header(const AudioLayout& layout, int rate, int64_t data_bytes, bool is_padded);

}  // namespace sig
