#include "elements/audio/audio_samples.h"

#include <cstring>

#include "kernels/base/error.h"

namespace sig {
namespace {

// Steps are counted in samples. A constant size lets the compiler turn each copy into one move.
template <size_t kBytes = 1>
void copy_samples(size_t bytes, const std::byte* from, size_t from_step, std::byte* to, size_t to_step,
                  size_t count) {
  if constexpr (kBytes < sizeof(double)) {
    if (bytes != kBytes) return copy_samples<kBytes + 1>(bytes, from, from_step, to, to_step, count);
  }
  for (size_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_step * kBytes, from + i * from_step * kBytes, kBytes);
}

// A change of format treats all channels alike, so they count as one.
GstAudioInfo mono_info(GstAudioFormat format) {
  GstAudioInfo info;
  SIG_AUDIO(gst_audio_info_set_format)(&info, format, 1, 1, nullptr);
  return info;
}

}  // namespace

SampleConverter::SampleConverter(GstAudioFormat from, GstAudioFormat to) {
  if (from == to) return;
  GstAudioInfo input = mono_info(from);
  GstAudioInfo output = mono_info(to);
  from_bytes_ = input.bpf;
  to_bytes_ = output.bpf;
  GstAudioConverter* converter =
      SIG_AUDIO(gst_audio_converter_new)(GST_AUDIO_CONVERTER_FLAG_NONE, &input, &output, nullptr);
  if (converter == nullptr)
    throw Error("{} cannot be converted to {}", input.finfo->name, output.finfo->name);
  converter_.reset(converter, SIG_AUDIO(gst_audio_converter_free));
}

Bytes SampleConverter::convert(const Bytes& samples) const {
  if (!converter_ || samples.size == 0) return samples;
  const size_t count = samples.size / from_bytes_;
  Bytes converted = allocate_bytes(count * to_bytes_);
  gpointer from = samples.data;
  gpointer to = converted.data;
  SIG_AUDIO(gst_audio_converter_samples)
  (converter_.get(), GST_AUDIO_CONVERTER_FLAG_NONE, &from, count, &to, count);
  return converted;
}

Bytes interleave(const Bytes& planar, const Planes& planes) {
  const size_t bytes = planes.sample_bytes;
  for (size_t channel = 0; channel < planes.channels; ++channel) {
    if (planes.offset(channel) > planar.size ||
        planes.samples > (planar.size - planes.offset(channel)) / bytes)
      throw Error("the audio meta puts channel {} past the end of a buffer of {} bytes", channel + 1,
                  planar.size);
  }
  Bytes frames = allocate_bytes(planes.samples * planes.channels * bytes);
  for (size_t channel = 0; channel < planes.channels; ++channel) {
    copy_samples(bytes, planar.data + planes.offset(channel), 1, frames.data + channel * bytes,
                 planes.channels, planes.samples);
  }
  return frames;
}

Bytes deinterleave(const Bytes& frames, size_t sample_bytes, size_t channels) {
  const Planes planes{sample_bytes, channels, frames.size / sample_bytes / channels};
  Bytes planar = allocate_bytes(frames.size);
  for (size_t channel = 0; channel < channels; ++channel) {
    copy_samples(sample_bytes, frames.data + channel * sample_bytes, channels,
                 planar.data + planes.offset(channel), 1, planes.samples);
  }
  return planar;
}

}  // namespace sig
