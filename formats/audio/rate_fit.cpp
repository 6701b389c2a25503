#include "formats/audio/rate_fit.h"

#include <algorithm>
#include <climits>

#include "kernels/base/error.h"

namespace sig {

void check_has_times(const Schema& schema) {
  if (schema.time.timing == Timing::none)
    throw Error("the rows have no times, and audio needs a rate; give `input-rate`");
}

int whole_rate(const Rational& rate) {
  if (rate.den() != 1 || rate > INT_MAX) {
    throw Error("audio needs a whole rate from 1 to {} Hz, not {:.10g} Hz; resample with such a `rate`",
                INT_MAX, rate.to_double());
  }
  return static_cast<int>(rate.num());
}

void refuse_rate(const Rational& rate) {
  throw Error(
      "the rows come at {:.10g} Hz, but audio needs a whole rate; resample with a whole `rate`, or ignore "
      "the times with `input-rate`",
      rate.to_double());
}

bool WholeRate::fits(Int128 ticks, int64_t steps) const {
  const Rational slip = ticks - steps * step;
  return std::max(slip, 0 - slip) <= slack;
}

void RateFit::add(std::span<const int64_t> stamps) {
  for (const int64_t stamp : stamps) {
    if (count_ == 0) {
      first_ = stamp;
    } else if (const int64_t step = stamp - last_; step != first_step_) {
      while (step % resolution_ != 0) resolution_ /= 10;
      if (count_ == 1) first_step_ = step;
      is_rounded_ = count_ > 1;
    }
    last_ = stamp;
    ++count_;
  }
}

std::optional<WholeRate> RateFit::find() const {
  if (count_ < 2) return std::nullopt;
  for (const int unit : {100'000, 10'000, 1000, 100, 25, 1}) {
    if (unit > 1000 && measured() / unit < 1000) continue;  // The larger units are for radio.
    const Rational rate = (measured() / unit).round() * unit;
    if (rate == 0) continue;
    const Rational step = 1 / (rate * tick_);
    const WholeRate pace = {rate, step, std::clamp<Rational>(resolution_, step / 1'000'000, step / 4)};
    // Equal steps mean exact stamps, unless the stamps' resolution is so fine that rounding may not have
    // shown yet.
    const bool is_exact = !is_rounded_ && resolution_ * Rational(1000) > step;
    if (is_exact ? rate == measured() : pace.fits(span(), count_ - 1)) return pace;
  }
  return std::nullopt;
}

WholeRate RateFit::require() const {
  if (count_ < 2) throw Error("one row has no rate, which audio needs; give `input-rate`");
  if (const auto pace = find()) return *pace;
  refuse_rate(measured());
}

void RateFit::check(const WholeRate& pace) const {
  if (!pace.fits(span(), count_ - 1)) refuse_rate(measured());
}

}  // namespace sig
