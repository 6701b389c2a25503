#pragma once

#include <gst/gst.h>

#include <optional>

#include "kernels/base/rational.h"

namespace sig {

// The length and rate of a parser's stream, for duration queries and seeks. Row 0 has PTS 0.
struct Extent {
  std::optional<int64_t> rows;
  std::optional<Rational> rate;
  bool source_seeks = false;

  [[nodiscard]] bool can_seek() const { return source_seeks && rows && rate; }

  // In GST_FORMAT_DEFAULT, which counts rows, or GST_FORMAT_TIME.
  [[nodiscard]] std::optional<int64_t> duration(GstFormat unit) const;

  // The first row whose PTS, which is rounded to the nanosecond, is `time` or later. Needs can_seek().
  [[nodiscard]] int64_t row_at(GstClockTime time) const;

  // Returns `segment`, which has played up to `position`, with `seek` applied. Returns nothing unless the
  // seek is flushing, in TIME format and at a positive rate. Needs can_seek().
  [[nodiscard]] std::optional<GstSegment> after_seek(GstEvent* seek, GstSegment segment,
                                                     std::optional<int64_t> position) const;
};

}  // namespace sig
