#include "kernels/align/delays.h"

#include <algorithm>
#include <utility>

namespace sig {

void Frontier::note(double first, double last, double arrival) {
  constexpr double kResolution = 1e-3;
  const auto is_stale = [&](const Mark& mark) { return mark.arrival < arrival - kSilentSeconds; };
  if (!marks_.empty() && is_stale(marks_.back())) marks_.clear();  // The clocks may have been set back.
  if (marks_.empty()) {
    start_ = first;
  } else if (last <= marks_.back().time) {
    return;
  }
  if (!marks_.empty() && arrival < marks_.back().arrival + kResolution) {
    marks_.back().time = last;
  } else {
    marks_.push_back({last, arrival});
  }
  // One stale mark stays, and stands for all earlier times.
  while (marks_.size() > 1 && is_stale(marks_[1])) marks_.pop_front();
}

double Frontier::delay_of(double time, double arrival) const {
  const auto mark = std::ranges::lower_bound(marks_, time, {}, &Mark::time);
  return mark == marks_.end() ? 0 : arrival - mark->arrival + std::max(start_ - time, 0.0);
}

void DelayMeter::measure(const Frontier& frontier, double time, double arrival) {
  constexpr double kPeriod = 60;
  first_arrival_ = std::min(first_arrival_, arrival);
  if (arrival >= newer_since_ + kPeriod) {
    older_ = std::exchange(newer_, 0);
    newer_since_ = arrival;
  }
  const double delay = frontier.delay_of(time, arrival);
  if (time > confirmed_ && delay <= kSilentSeconds) newer_ = std::max(newer_, delay);
}

}  // namespace sig
