#include "elements/audio/audio_in.h"

#include <utility>

#include "elements/core/buffer.h"
#include "kernels/base/error.h"

namespace sig {

AudioIn::AudioIn(GstCaps* caps, Schema schema, bool counts_from_zero)
    : RowCounter(schema.time.rate, most_audio_jitter(schema.time.rate), counts_from_zero),
      caps_(gst_caps_ref(caps)),
      encoding_(encoding_of(caps)),
      schema_(std::move(schema)),
      is_interleaved_(is_interleaved(caps)),
      converter_(encoding_.format, native_audio_format(encoding_.scalar)) {}

const GstAudioMeta* AudioIn::planes_of(GstBuffer* buffer) const {
  if (is_interleaved_) return nullptr;
  const auto* meta = reinterpret_cast<const GstAudioMeta*>(
      gst_buffer_get_meta(buffer, SIG_AUDIO(gst_audio_meta_api_get_type)()));
  if (meta != nullptr && (meta->info.channels != schema_.columns || meta->offsets == nullptr))
    throw Error(at_row(next_row() + 1), "the audio meta of a buffer does not match the caps");
  return meta;
}

int64_t AudioIn::count(GstBuffer* buffer) const {
  if (const GstAudioMeta* meta = planes_of(buffer)) return static_cast<int64_t>(meta->samples);
  const size_t size = gst_buffer_get_size(buffer);
  if (size % frame_bytes() != 0) {
    throw Error(at_row(next_row() + 1), "a buffer of {} bytes does not hold whole audio frames of {} bytes",
                size, frame_bytes());
  }
  return static_cast<int64_t>(size / frame_bytes());
}

Rows AudioIn::read(GstBuffer* buffer) const {
  const int64_t frames = count(buffer);
  if (is_interleaved_ && encoding_.format == native_audio_format(encoding_.scalar))
    return to_rows(schema_, buffer, 0);
  Schema bytes;
  bytes.type = {Scalar::u8};
  Rows rows = to_rows(bytes, buffer, 0);
  rows.count = frames;
  if (frames == 0) return rows;
  if (!is_interleaved_) {
    const GstAudioMeta* meta = planes_of(buffer);
    rows.values =
        interleave(rows.values, {encoding_.bytes, static_cast<size_t>(schema_.columns),
                                 static_cast<size_t>(frames), meta != nullptr ? meta->offsets : nullptr});
  }
  rows.values = converter_.convert(rows.values);
  if (encoding_.has_24_bits) {
    for (int32_t& value : rows.values.as<int32_t>()) value >>= 8;
  }
  return rows;
}

Owned<GstBuffer> AudioIn::clip(Owned<GstBuffer> buffer, const GstSegment& segment) const {
  if (buffer->pts >= segment.start && !GST_CLOCK_TIME_IS_VALID(segment.stop)) return buffer;
  return own(SIG_AUDIO(gst_audio_buffer_clip)(buffer.release(), &segment,
                                              static_cast<gint>(schema_.time.rate.num()),
                                              static_cast<gint>(frame_bytes())));
}

}  // namespace sig
