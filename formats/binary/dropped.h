#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>

#include "formats/audio/rate_fit.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

// Checks and warnings for writers whose format holds only values, with no times or text.
namespace sig {

// Warns of the columns that are carried as text.
void warn_of_carried_columns(const Schema& schema, std::string_view format_name, Reporter& reporter);

// Checks that the rows are evenly spaced, so that a start and a rate can replace their times.
class EvenSpacing {
 public:
  // `remedy` is the advice in the error: how to keep the times, in this format or another.
  explicit EvenSpacing(Message remedy) : remedy_(std::move(remedy)) {}

  // Throws Error at the first row that is out of step.
  void check(const Schema& schema, const Rows& rows) {
    pass(schema, rows, [](const Rows&) {});
  }
  // As check(), but first passes the good rows to `take`.
  void pass(const Schema& schema, const Rows& rows, const std::function<void(const Rows&)>& take);
  // In Hz. Rounded stamps give the whole rate that they fit, if any. Nothing without times, or for one stamp.
  [[nodiscard]] std::optional<Rational> rate() const;
  // Adds the start time and the rate to the run's summary, if the rows had times.
  void summarize(Reporter& reporter) const;

 private:
  [[nodiscard]] bool follows_on(const Schema& schema, const Rows& rows) const;
  [[nodiscard]] bool fits(int64_t stamp);
  [[noreturn]] void refuse(const Rows& rows, int64_t row) const;

  Message remedy_;
  Timing timing_ = Timing::none;
  int tick_exp_ = 0;
  Rational rate_;   // Of regular rows.
  Rational start_;  // In ticks, like all that follows.
  int64_t count_ = 0;
  std::optional<RateFit> fit_;  // Of stamped rows.

  Int128 last_ = 0;  // From the start.
  Int128 first_step_ = 0;
  Int128 least_step_ = 0;
  Int128 most_step_ = 0;
  int64_t resolution_ = 1'000'000'000'000'000'000;  // The largest power of ten that divides every step.
  // The range of steps that fits all stamps so far, relative to the first step so that a double is precise
  // enough.
  double low_ = -std::numeric_limits<double>::infinity();
  double high_ = std::numeric_limits<double>::infinity();
};

}  // namespace sig
