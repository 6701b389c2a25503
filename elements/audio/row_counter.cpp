#include "elements/audio/row_counter.h"

#include <algorithm>

#include "kernels/times/drift_loop.h"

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

Int128 RowCounter::slip_of(int64_t pts) const {
  return Int128{pts} - first_pts_ - drift_ - duration_of(count_, rate_);
}

bool RowCounter::jumps(const Rows& rows) const {
  if (!rows.pts) return false;
  const Int128 slip = slip_of(*rows.pts);
  return std::max(slip, -slip) > most_jitter_;
}

void RowCounter::allow_drift(int64_t pts) {
  const auto nanoseconds = static_cast<double>(duration_of(count_ - count_at_drift_, rate_));
  const auto most = static_cast<Int128>(nanoseconds * DriftLoop::kMostTrim);
  drift_ += std::clamp(slip_of(pts), -most, most);
  count_at_drift_ = count_;
}

void RowCounter::start_signal(int64_t pts) {
  first_pts_ = pts;
  first_row_ = counts_from_zero_ ? 0 : rows_in(pts, rate_);
  count_ = count_at_drift_ = 0;
  drift_ = 0;
}

void RowCounter::place(Rows& rows) {
  rows.offset = next_row();
  rows.pts = rows.duration = std::nullopt;
  count_ += rows.count;
}

}  // namespace sig
