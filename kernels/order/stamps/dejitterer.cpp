#include "kernels/order/stamps/dejitterer.h"

#include <utility>

namespace sig {
namespace {

// The cap on a step in span_, so that even a slow sensor's first fit has 8 steps if live, and 32 if not.
constexpr double kLongestStepSeconds = 1.0 / 16;
constexpr double kLiveFitSeconds = 0.5;
constexpr double kFitSeconds = 2;
constexpr double kRehearsalSeconds = 20;

}  // namespace

void Dejitterer::add(int64_t stamp, Verdicts& out) {
  if (tracker_) {
    tracker_->add(stamp, out);
  } else {
    collect(stamp);
    if (has_enough()) start(out);
  }
  if (tracker_ && tracker_->is_lost()) stop();
}

void Dejitterer::flush(Verdicts& out) {
  if (!first_.empty()) start(out);
  if (tracker_) {
    tracker_->flush(out);
    stop();
  }
  last_time_.reset();
}

void Dejitterer::collect(int64_t stamp) {
  if (!first_.empty()) {
    span_ += std::clamp(ticks_between(first_.back(), stamp) / limits_.second, 0.0, kLongestStepSeconds);
  }
  first_.push_back(stamp);
  if (fit_rows_ == 0 && span_ >= kFitSeconds) fit_rows_ = first_.size();
}

bool Dejitterer::has_enough() const {
  // A restart skips the long trial run, which very uneven rows would otherwise repeat again and again.
  const double wanted = limits_.is_live ? kLiveFitSeconds : (last_time_ ? kFitSeconds : kRehearsalSeconds);
  return span_ >= wanted || first_.size() >= limits_.most_held;
}

void Dejitterer::start(Verdicts& out) {
  const std::vector<int64_t> stamps = std::exchange(first_, {});
  const std::optional<Fit> fit = first_fit(std::span(stamps).first(fit_rows_ > 0 ? fit_rows_ : stamps.size()),
                                           std::min(span_, kFitSeconds) * limits_.second);
  span_ = 0;
  fit_rows_ = 0;
  if (!fit) {
    for (const int64_t stamp : stamps) out.push_back({stamp, Verdict::Kind::unfitted});
    return;
  }
  tracker_.emplace(trial_fit(*fit, stamps), limits_, record_, last_time_);
  for (const int64_t stamp : stamps) tracker_->add(stamp, out);
}

// Makes a trial run over `stamps`, so that the first rows also get the line that all the stamps give.
Fit Dejitterer::trial_fit(const Fit& fit, const std::vector<int64_t>& stamps) const {
  if (limits_.is_live) return fit;
  Tracker tracker(fit, limits_, {}, std::nullopt);
  Verdicts unused;
  for (const int64_t stamp : stamps) tracker.add(stamp, unused);
  return tracker.is_lost() ? fit : tracker.in_hindsight();
}

void Dejitterer::stop() {
  if (!tracker_) return;
  record_ = tracker_->record();
  last_time_ = tracker_->last_time();
  for (const int64_t stamp : tracker_->unjudged()) collect(stamp);
  tracker_.reset();
}

}  // namespace sig
