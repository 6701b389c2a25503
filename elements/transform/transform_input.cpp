#include "elements/transform/transform_input.h"

#include "elements/core/buffer.h"
#include "elements/core/caps.h"

namespace sig {

void TransformInput::set_caps(GstCaps* caps, bool counts_from_zero) {
  audio_.reset();
  schema_ = is_audio(caps) ? audio_.emplace(caps, counts_from_zero).schema() : from_caps(caps);
}

bool TransformInput::has_caps(const GstCaps* caps) const {
  return audio_ ? gst_caps_is_equal(caps, audio_->caps()) != FALSE
                : !is_audio(caps) && from_caps(caps) == schema_;
}

Rows TransformInput::read(GstBuffer* buffer, bool keeps_device) const {
  return audio_ ? audio_->read(buffer) : to_rows(schema_, buffer, next_offset_, keeps_device);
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
