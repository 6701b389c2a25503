#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <optional>

#include "kernels/base/rational.h"

namespace sig {

// What a parser knows of its whole stream, and where the rows lie in the pipeline's time. Row 0 is at 0.
struct Extent {
  std::optional<int64_t> rows;
  std::optional<Rational> rate;
  bool source_seeks = false;

  [[nodiscard]] bool can_seek() const { return source_seeks && rows && rate; }

  // In GST_FORMAT_DEFAULT, which counts rows, or GST_FORMAT_TIME.
  [[nodiscard]] std::optional<int64_t> duration(GstFormat unit) const {
    if (unit == GST_FORMAT_DEFAULT) return rows;
    if (unit != GST_FORMAT_TIME || !rows || !rate) return std::nullopt;
    return to_int64((Int128{*rows} * GST_SECOND / *rate).round());
  }

  // The first row whose PTS, which is rounded to the nanosecond, is `time` or later. Needs can_seek().
  [[nodiscard]] int64_t row_at(GstClockTime time) const {
    const Int128 row = ((Int128{time} - Rational(1, 2)) * rate.value_or(0) / GST_SECOND).ceil();
    return static_cast<int64_t>(std::clamp<Int128>(row, 0, rows.value_or(0)));
  }
};

}  // namespace sig
