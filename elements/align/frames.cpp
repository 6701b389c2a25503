#include "elements/align/frames.h"

#include <tuple>

#include "kernels/base/error.h"

namespace sig {

Schema FrameCounter::schema() {
  Schema schema;
  schema.type = {Scalar::f64};
  schema.names = {"frame"};
  schema.types = {ColumnType::index};
  schema.time.timing = Timing::stamped;
  return schema;
}

void FrameCounter::set_caps(const GstCaps* caps) {
  gint frames = 0;
  gint seconds = 1;
  gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
  period_.reset();
  if (frames > 0) period_ = to_int64(Rational(Int128{seconds} * GST_SECOND, frames).round());
}

Rows FrameCounter::read(const GstBuffer* buffer, const GstSegment& segment, int64_t number) {
  Rows row;
  row.offset = number;
  row.duration = buffer->duration <= G_MAXINT64 ? std::optional<int64_t>(buffer->duration) : period_;
  GstClockTime time = buffer->pts;
  if (GST_CLOCK_TIME_IS_VALID(time) && segment.format == GST_FORMAT_TIME) {
    if (!gst_segment_clip(&segment, GST_FORMAT_TIME, time, time + row.duration.value_or(0), &time, nullptr))
      return row;
    time = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, time);
  }
  row.pts = time <= G_MAXINT64 ? std::optional<int64_t>(time) : next_;
  if (!row.pts) {
    throw Error("frame {} has no PTS, and the caps give no frame rate; set do-timestamp=true on its source",
                number);
  }
  next_ = row.duration ? std::optional(to_int64(Int128{*row.pts} + *row.duration)) : std::nullopt;
  row.count = 1;
  row.times = allocate_bytes(sizeof(int64_t));
  row.times.as<int64_t>()[0] = *row.pts;
  row.values = allocate_bytes(sizeof(double));
  row.values.as<double>()[0] = static_cast<double>(number);
  return row;
}

void FrameTimes::add(const Rows& frame) {
  constexpr size_t kMostFrames = 1 << 14;  // More than the Aligner holds.
  if (frame.offset != first_ + std::ssize(times_)) {
    times_.clear();
    first_ = frame.offset;
  }
  times_.emplace_back(frame.pts.value_or(0), frame.duration);
  if (times_.size() <= kMostFrames) return;
  times_.pop_front();
  ++first_;
}

void FrameTimes::stamp(double number, Rows& row) const {
  const double place = number - static_cast<double>(first_);
  if (place >= 0 && place < static_cast<double>(times_.size()))
    std::tie(row.pts, row.duration) = times_[static_cast<size_t>(place)];
}

}  // namespace sig
