#include "kernels/align/arrival_meter.h"

#include <algorithm>

#include "kernels/cpu/scan.h"

namespace sig {

void ArrivalMeter::note(const Schema& schema, const Rows& rows, double arrival) {
  const auto times = rows.times.as<const int64_t>();
  Rational earliest = time_of(schema, rows, 0);
  Rational latest = time_of(schema, rows, rows.count - 1);
  if (step_range(times).least < 0) {
    earliest = std::ranges::min(times);
    latest = std::ranges::max(times);
  }
  earliest = earliest * schema.time.tick();
  latest = latest * schema.time.tick();
  // The lead grows only while the times run over twice as fast as the clock, which no drift or jitter does.
  const double measured = (latest - (span_ ? span_->second : earliest)).to_double();
  lead_ = std::clamp(lead_ + measured / 2 - (span_ ? arrival - last_ : 0), 0.0, 1.0);
  last_ = arrival;
  span_ = span_ ? std::pair(std::min(earliest, span_->first), std::max(latest, span_->second))
                : std::pair(earliest, latest);
  rows_ += rows.count;
}

double ArrivalMeter::mean_step() const {
  if (!span_) return 0;
  return (span_->second - span_->first).to_double() / static_cast<double>(std::max<uint64_t>(rows_ - 1, 1));
}

// Jitter brings some rows of any sensor close together, so a small lead counts only at the start.
bool ArrivalMeter::is_rushing() const {
  constexpr double kLeastLead = 0.1;
  return lead_ > std::clamp((last_ - joined_) / 8, 0.0, kLeastLead);
}

}  // namespace sig
