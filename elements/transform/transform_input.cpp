#include "elements/transform/transform_input.h"

#include <tuple>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/device_bytes.h"

namespace sig {

void TransformInput::set_caps(GstCaps* caps, Effect effect, const std::function<bool(Timing)>& takes) {
  caps_ = own(gst_caps_ref(caps));
  effect_ = effect;
  has_seen_value_ = false;
  audio_.reset();
  video_.reset();
  line_counter_.reset();
  stamper_.reset();
  if (is_audio(caps)) {
    given_ = audio_.emplace(caps, resamples()).schema();
  } else if (is_video(caps)) {
    given_ = video_.emplace(caps, takes(Timing::regular), effect == Effect::new_columns).schema();
    // A PTS that is half a frame off shows a dropped frame.
    if (const Rational& rate = given_.time.rate; rate > 0)
      line_counter_.emplace(rate, duration_of(video_->height(), rate) / 2, false);
  } else {
    given_ = from_caps(caps);
  }
  const Timing timing = given_.time.timing;
  if (!resamples() && timing != Timing::stamped && !takes(timing) && takes(Timing::stamped))
    stamper_.emplace(given_, video_.has_value());
  choose_direction();
}

bool TransformInput::has_caps(const GstCaps* caps) const {
  return is_rows() ? are_rows(caps) && from_caps(caps) == given_
                   : gst_caps_is_equal(caps, caps_.get()) != FALSE;
}

void TransformInput::set_segment(const GstSegment& segment) {
  segment_ = segment;
  choose_direction();
}

void TransformInput::choose_direction() {
  reverser_.reset();
  if (audio_ && resamples() && segment_.rate < 0) reverser_.emplace(given_.time.rate);
}

RowCounter* TransformInput::counter() {
  if (audio_) return &*audio_;
  return line_counter_ ? &*line_counter_ : nullptr;
}

Owned<GstBuffer> TransformInput::clip(Owned<GstBuffer> buffer) const {
  return audio_ && resamples() ? audio_->clip(std::move(buffer), segment_) : std::move(buffer);
}

Rows TransformInput::read(GstBuffer* buffer, bool keeps_device, const Allocate& allocate) {
  if (is_rows()) {
    Rows rows = to_rows(given_, buffer, next_offset_, keeps_device);
    if (is_on_device(rows.values) && may_have_missing_on_device(buffer) && needs_host(rows.values))
      rows.values = on_host(rows.values);
    return rows;
  }
  Rows rows = audio_ ? audio_->read(buffer) : video_->read(buffer, allocate);
  rows.offset = next_offset_;
  if (!rows.duration && given_.time.rate > 0) rows.duration = duration_of(rows.count, given_.time.rate);
  return rows;
}

// The kernels take missing cells, but streams also look for them on the host. A resampler finds how far each
// column must reach past them. Other streams only ask whether any cell has a value.
bool TransformInput::needs_host(const Bytes& values) {
  const Scalar scalar = given_.type.scalar;
  if (!is_float(scalar) || (!resamples() && has_seen_value_)) return false;
  const uint64_t missing = count_missing_on_device(scalar, values);
  has_seen_value_ = missing < values.size / size_of(scalar);
  return resamples() ? missing > 0 : !has_seen_value_;
}

bool TransformInput::breaks_signal(GstBuffer* buffer, const Rows& rows) {
  if (GST_BUFFER_IS_DISCONT(buffer)) return true;
  const bool steps_back =
      segment_.rate < 0 && given_.time.timing != Timing::none && rows.pts && rows.pts < last_pts_;
  return has_signal_ && (steps_back || (counter() != nullptr && counter()->jumps(rows)));
}

void TransformInput::accept(Rows& rows, OutputPad& output, Reporter& reporter) {
  const bool starts = !std::exchange(has_signal_, true);
  std::optional<int64_t> pts = last_pts_ = rows.pts;
  if (RowCounter* counted = counter()) {
    const std::optional<int64_t> duration = rows.duration;
    if (!pts) pts = output.position().value_or(0);
    if (starts) counted->start_signal(*pts);
    const bool keeps_pts = !resamples() && last_pts_;
    // Stamps come from the count, so they stay near the PTS only by starting again.
    if (keeps_pts && !stamper_) counted->allow_drift(*pts);
    counted->place(rows);
    if (keeps_pts) std::tie(rows.pts, rows.duration) = std::pair(pts, duration);
  }
  if (stamper_) stamper_->stamp(rows, segment_, reporter);
  Timeline& timeline = output.timeline();
  if (starts && schema().time.timing != Timing::none && (pts || !timeline.is_anchored()))
    timeline.anchor(time_of(schema(), rows, 0) * schema().time.tick(), pts.value_or(0));
  next_offset_ = to_int64(Int128{rows.offset} + rows.count);
}

bool TransformInput::end_signal() {
  if (!reverser_) return std::exchange(has_signal_, false);
  reverser_->drop_chunk();
  return reverser_->end_signal();
}

void TransformInput::reset() {
  caps_.reset();
  audio_.reset();
  video_.reset();
  reverser_.reset();
  gst_segment_init(&segment_, GST_FORMAT_TIME);
  next_offset_ = 0;
  has_signal_ = false;
}

}  // namespace sig
