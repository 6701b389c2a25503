#include "formats/binary/dropped.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

// Prints every digit; a double would lose some of an epoch time.
std::string decimal_seconds(Int128 ticks, int tick_exp) {
  if (tick_exp >= 0) return (ticks * Rational::power_of_ten(tick_exp)).to_string();
  const size_t places = -tick_exp;
  std::string digits = Rational(ticks < 0 ? -ticks : ticks).to_string();
  if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
  digits.insert(digits.size() - places, ".");
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return (ticks < 0 ? "-" : "") + digits;
}

}  // namespace

void warn_of_carried_columns(const Schema& schema, std::string_view format_name, Reporter& reporter) {
  std::string names;
  for (size_t i = 0; i < schema.side.size(); ++i) {
    const SideColumn& column = schema.side[i];
    if (column.type == ColumnType::time) continue;
    names += names.empty() ? "" : ", ";
    names += column.name.empty() ? fmt::format("column {}", column.before + i + 1) : "'" + column.name + "'";
  }
  if (!names.empty()) {
    reporter.warn(Code::left_out, "{} has no place for text or identifier columns, so these are left out: {}",
                  format_name, names);
  }
}

void EvenSpacing::pass(const Schema& schema, const Rows& rows, const std::function<void(const Rows&)>& take) {
  if (count_ == 0) {
    timing_ = schema.time.timing;
    tick_exp_ = schema.time.tick_exp;
    rate_ = schema.time.rate;
    if (timing_ != Timing::none) start_ = time_of(schema, rows, 0);
    if (timing_ == Timing::stamped) fit_.emplace(schema.time.tick());
  }
  if (!follows_on(schema, rows)) refuse(rows, 0);
  if (!fit_) {
    count_ += rows.count;
    return take(rows);
  }
  const auto stamps = rows.times.as<const int64_t>();
  for (int64_t row = 0; row < rows.count; ++row, ++count_) {
    if (count_ == 0 || fits(stamps[row])) continue;
    fit_->add(stamps.first(row));
    if (row > 0) take(slice(schema, rows, 0, row));
    refuse(rows, row);
  }
  fit_->add(stamps.first(rows.count));
  take(rows);
}

bool EvenSpacing::follows_on(const Schema& schema, const Rows& rows) const {
  if (schema.time.timing != timing_ || (timing_ != Timing::none && schema.time.tick_exp != tick_exp_))
    return false;
  if (timing_ != Timing::regular) return true;
  // A new origin is rounded to the tick. Less than half a step is never a lost row.
  const Rational slip = time_of(schema, rows, 0) - (start_ + count_ * schema.time.step());
  return schema.time.rate == rate_ &&
         std::max(slip, 0 - slip) <= std::min<Rational>(1, schema.time.step() / 2);
}

// Timestamps of evenly spaced rows may have been rounded. Their steps then differ by at most one unit in the
// last digit, and they lie within one such unit of a straight line through the first timestamp.
bool EvenSpacing::fits(int64_t stamp) {
  const Int128 time = stamp - start_.num();
  const Int128 step = time - std::exchange(last_, time);
  if (step <= 0 || step > INT64_MAX) return false;
  if (count_ == 1) first_step_ = least_step_ = most_step_ = step;
  least_step_ = std::min(least_step_, step);
  most_step_ = std::max(most_step_, step);
  while (static_cast<int64_t>(step) % resolution_ != 0) resolution_ /= 10;

  // Beyond a quarter of a step, rounding cannot be told from lost rows (0, 1, 2, 4). A millionth of a step
  // allows for stamps that were printed from floating-point sums.
  const auto least = static_cast<double>(least_step_);
  const double slack = std::clamp(static_cast<double>(resolution_), least / 1e6, least / 4);
  const auto drift = static_cast<double>(time - count_ * first_step_);
  low_ = std::max(low_, (drift - slack) / static_cast<double>(count_));
  high_ = std::min(high_, (drift + slack) / static_cast<double>(count_));
  return low_ <= high_ && static_cast<double>(most_step_ - least_step_) <= slack;
}

void EvenSpacing::refuse(const Rows& rows, int64_t row) const {
  // The offset of regular rows counts from the origin, not from the first row.
  const std::string place = rows.lines ? rows.describe(row) : fmt::format("row {} of the output", count_ + 1);
  throw Error(at(place),
              "the rows are not evenly spaced, and the output has no place for their times; {}, resample "
              "with `rate` and no dropped rows, or ignore the times with `input-rate`",
              remedy_);
}

std::optional<Rational> EvenSpacing::rate() const {
  if (timing_ == Timing::regular) return rate_;
  if (!fit_ || fit_->count() < 2) return std::nullopt;
  const std::optional<WholeRate> whole = fit_->find();
  return whole ? whole->rate : fit_->measured();
}

void EvenSpacing::summarize(Reporter& reporter) const {
  if (timing_ == Timing::none) return;
  reporter.summarize(fmt::format("output starts at {} s", decimal_seconds(start_.round(), tick_exp_)));
  if (const auto hertz = rate())
    reporter.summarize(fmt::format("output rate {:.10g} Hz", hertz->to_double()));
}

}  // namespace sig
