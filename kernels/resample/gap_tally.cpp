#include "kernels/resample/gap_tally.h"

#include <utility>
#include "kernels/base/quantity.h"
#include "kernels/cpu/scan.h"

namespace sig {

void GapTally::add(const Rows& rows, int64_t row, int64_t length) {
  if (std::exchange(last_counted_, rows.knot(row)) == rows.knot(row)) return;
  gaps_.add(rows, row);
  length_ += static_cast<double>(length);
}

void GapTally::scan(const Rows& rows) {
  const bool is_whole = lapses_.empty() && count_missing(schema_.type, rows.values) == 0;
  for (int64_t index = 0; !is_whole && index < tracks_.count; ++index) {
    const Track track = tracks_[index];
    const int64_t limit = limits_.of(track);
    const auto lapse = lapses_.extract(index);
    std::optional<int64_t> sampled = lapse ? lapse.mapped() : last_knot_;
    bool is_missing = !lapse.empty();
    for (int64_t row = 0; row < rows.count; ++row) {
      const std::byte* cells = rows.values.data + row * schema_.row_bytes();
      const bool was_missing =
          std::exchange(is_missing, schema_.type.scalar == Scalar::f32
                                        ? track.is_missing(reinterpret_cast<const float*>(cells))
                                        : track.is_missing(reinterpret_cast<const double*>(cells)));
      if (is_missing) continue;
      const int64_t step = rows.knot(row) - std::exchange(sampled, rows.knot(row)).value_or(rows.knot(row));
      if (!was_missing || step <= limit || rows.knot(row) <= last_counted_) continue;
      if (gaps_.count == 0) first_column_ = schema_.describe_column(track.channels[0] / schema_.type.parts);
      add(rows, row, step);
    }
    if (is_missing) lapses_[index] = sampled;
  }
  last_knot_ = rows.knot(rows.count - 1);
}

void GapTally::restart() {
  last_knot_.reset();
  lapses_.clear();
  last_counted_ = INT64_MIN;
}

void GapTally::warn(Reporter& reporter, bool is_end, double unit) {
  if (!gaps_.should_warn(is_end)) return;
  const std::string length =
      unit > 0 ? describe_seconds(length_ * unit) : fmt::format("{:.0f} rows", length_);
  const std::string where = first_column_.empty() ? "" : " in " + first_column_;
  reporter.warn(Code::left_missing, at(gaps_.first_place),
                "{} left missing; `max-gap=none` bridges every gap",
                gaps_.count == 1 ? fmt::format("a gap of {}{} before this row is", length, where)
                                 : fmt::format("a gap{} before this row and {} more, {} in all, are", where,
                                               gaps_.count - 1, length));
}

}  // namespace sig
