#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "kernels/base/schema.h"

// Audio files have an integer sample rate and no timestamps. This finds that rate from the rows' times.
namespace sig {

// Stamps are accurate to a quarter of a step, so this many rows distinguish whole rates up to 500 kHz.
constexpr int64_t kRowsToSettleRate = 262'144;
constexpr int64_t kLiveRowsToSettleRate = 64;

// Throws Error for rows with no times.
void check_has_times(const Schema& schema);
// Throws Error unless `rate` is whole and fits an int.
int whole_rate(const Rational& rate);
// Throws the Error for stamped rows whose `rate` is not a whole number.
[[noreturn]] void refuse_rate(const Rational& rate);

// An integer sample rate, its step in ticks, and how many ticks a rounded timestamp may be off.
struct WholeRate {
  Rational rate;
  Rational step;
  Rational slack;

  [[nodiscard]] bool fits(Int128 ticks, int64_t steps) const;
};

// Fits a whole rate to stamps that are known to be evenly spaced. It keeps none of them.
class RateFit {
 public:
  explicit RateFit(const Rational& tick) : tick_(tick) {}

  void add(std::span<const int64_t> stamps);

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] Rational seconds() const { return span() * tick_; }
  // Needs two stamps.
  [[nodiscard]] Rational measured() const { return (count_ - 1) / seconds(); }

  // A few rounded stamps may fit several rates; this returns the roundest, or nothing if none fits.
  [[nodiscard]] std::optional<WholeRate> find() const;
  // Like find(), but throws Error if no rate fits.
  [[nodiscard]] WholeRate require() const;
  // Throws Error if the stamps have drifted from `pace`.
  void check(const WholeRate& pace) const;

 private:
  [[nodiscard]] Int128 span() const { return Int128{last_} - first_; }

  Rational tick_;
  int64_t count_ = 0;
  int64_t first_ = 0;
  int64_t last_ = 0;
  int64_t first_step_ = 0;
  int64_t resolution_ = 1'000'000'000'000'000'000;  // The largest power of ten that divides every step.
  bool is_rounded_ = false;                         // Whether the steps differ.
};

}  // namespace sig
