#include "elements/audio/row_counter.h"

#include <algorithm>

namespace sig {
namespace {

constexpr int64_t kNanosecondsInSecond = 1'000'000'000;

}  // namespace

int64_t duration_of(Int128 rows, const Rational& rate) {
  return to_int64((rows * kNanosecondsInSecond / rate).round());
}

int64_t rows_in(Int128 nanoseconds, const Rational& rate) {
  return to_int64((nanoseconds * rate / kNanosecondsInSecond).round());
}

bool RowCounter::jumps(const Rows& rows) const {
  if (!rows.pts) return false;
  const Int128 slip = Int128{*rows.pts} - first_pts_ - duration_of(count_, rate_);
  return std::max(slip, -slip) > most_jitter_;
}

void RowCounter::start_signal(int64_t pts) {
  first_pts_ = pts;
  first_row_ = counts_from_zero_ ? 0 : rows_in(pts, rate_);
  count_ = 0;
}

void RowCounter::place(Rows& rows) {
  rows.offset = next_row();
  rows.pts = rows.duration = std::nullopt;
  count_ += rows.count;
}

}  // namespace sig
