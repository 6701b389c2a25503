#include "elements/formats/extent.h"

#include <algorithm>

namespace sig {

std::optional<int64_t> Extent::duration(GstFormat unit) const {
  if (unit == GST_FORMAT_DEFAULT) return rows;
  if (unit != GST_FORMAT_TIME || !rows || !rate) return std::nullopt;
  const Int128 time = (Int128{*rows} * GST_SECOND / *rate).round();
  return time <= G_MAXINT64 ? std::optional<int64_t>(time) : std::nullopt;
}

int64_t Extent::row_at(GstClockTime time) const {
  if (!GST_CLOCK_TIME_IS_VALID(time)) return rows.value();
  const Int128 row = ((Int128{time} - Rational(1, 2)) * rate.value() / GST_SECOND).ceil();
  return static_cast<int64_t>(std::clamp<Int128>(row, 0, rows.value()));
}

std::optional<GstSegment> Extent::after_seek(GstEvent* seek, GstSegment segment,
                                             std::optional<int64_t> position) const {
  gdouble speed = 1;
  GstFormat unit{};
  GstSeekFlags flags{};
  GstSeekType start_type{};
  GstSeekType stop_type{};
  gint64 start = 0;
  gint64 stop = 0;
  gst_event_parse_seek(seek, &speed, &unit, &flags, &start_type, &start, &stop_type, &stop);
  const bool plain_flush = (flags & (GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_SEGMENT)) == GST_SEEK_FLAG_FLUSH;
  if (unit != GST_FORMAT_TIME || speed <= 0 || !plain_flush) return std::nullopt;
  if (start_type == GST_SEEK_TYPE_NONE && position) {
    start_type = GST_SEEK_TYPE_SET;
    start = *position;
  }
  segment.duration = duration(GST_FORMAT_TIME).value_or(-1);
  const bool valid =
      gst_segment_do_seek(&segment, speed, unit, flags, start_type, start, stop_type, stop, nullptr);
  return valid ? std::optional(segment) : std::nullopt;
}

}  // namespace sig
