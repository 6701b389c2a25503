#include "elements/transform/transform_input.h"

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/device_bytes.h"

namespace sig {

void TransformInput::set_caps(GstCaps* caps, bool resamples) {
  resamples_ = resamples;
  has_seen_value_ = false;
  audio_.reset();
  schema_ = is_audio(caps) ? audio_.emplace(caps, resamples).schema() : from_caps(caps);
}

bool TransformInput::has_caps(const GstCaps* caps) const {
  return audio_ ? gst_caps_is_equal(caps, audio_->caps()) != FALSE
                : !is_audio(caps) && from_caps(caps) == schema_;
}

Rows TransformInput::read(GstBuffer* buffer, bool keeps_device) {
  if (audio_) return audio_->read(buffer);
  Rows rows = to_rows(schema_, buffer, next_offset_, keeps_device);
  if (is_on_device(rows.values) && may_have_missing_on_device(buffer) && needs_host(rows.values))
    rows.values = on_host(rows.values);
  return rows;
}

// The kernels take missing cells, but streams also look for them on the host. A resampler finds how far each
// column must reach past them. Other streams only ask whether any cell has a value.
bool TransformInput::needs_host(const Bytes& values) {
  const Scalar scalar = schema_.type.scalar;
  if (!is_float(scalar) || (!resamples_ && has_seen_value_)) return false;
  const uint64_t missing = count_missing_on_device(scalar, values);
  has_seen_value_ = missing < values.size / size_of(scalar);
  return resamples_ ? missing > 0 : !has_seen_value_;
}

bool TransformInput::breaks_signal(GstBuffer* buffer, const Rows& rows) const {
  return GST_BUFFER_IS_DISCONT(buffer) || (audio_ && has_signal_ && audio_->jumps(rows));
}

void TransformInput::accept(Rows& rows, OutputPad& output) {
  const bool starts = !std::exchange(has_signal_, true);
  Timeline& timeline = output.timeline();
  if (audio_) {
    const int64_t pts = rows.pts.value_or(output.position().value_or(0));
    if (starts) audio_->start_signal(pts);
    audio_->place(rows);
    if (starts) timeline.anchor(rows.offset / schema_.time.rate, pts);
  } else if (starts && schema_.time.timing != Timing::none && (rows.pts || !timeline.is_anchored())) {
    timeline.anchor(time_of(schema_, rows, 0) * schema_.time.tick(), rows.pts.value_or(0));
  }
  next_offset_ = to_int64(Int128{rows.offset} + rows.count);
}

}  // namespace sig
