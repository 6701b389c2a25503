#include "kernels/order/stamps/jump_guard.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/times/steps.h"

namespace sig {
namespace {

constexpr double kFarSteps = 1000;
constexpr double kFarSecondsAtFirst = 60;
constexpr size_t kMostHeld = 2;

}  // namespace

JumpGuard::JumpGuard(double second, int64_t longest_jump)
    : second_(second), longest_jump_(static_cast<double>(longest_jump)), far_(kFarSecondsAtFirst * second) {}

bool JumpGuard::is_near(int64_t from, int64_t to) const {
  const double step = ticks_between(from, to);
  return std::abs(step) <= far_ && step <= longest_jump_;
}

bool JumpGuard::is_gap(int64_t from, int64_t to) const {
  return to >= from && ticks_between(from, to) <= longest_jump_;
}

bool JumpGuard::lets_pass(std::span<const int64_t> stamps) {
  if (!latest_ || !held_.empty() || steps_.size() < kUsualSteps) return false;
  int64_t latest = *latest_;
  for (const int64_t stamp : stamps) {
    if (!is_near(latest, stamp)) return false;
    latest = std::max(latest, stamp);
  }
  latest_ = latest;
  return true;
}

void JumpGuard::add(int64_t stamp, Verdicts& out) {
  if (latest_ && is_near(*latest_, stamp)) {
    for (const int64_t held : held_) out.push_back({held, Verdict::Kind::garbled});
    held_.clear();
    accept(stamp, out);
  } else if (std::ranges::any_of(held_, [&](int64_t held) { return is_near(held, stamp); })) {
    confirm(stamp, out);
  } else {
    held_.push_back(stamp);
    if (held_.size() > kMostHeld) judge_oldest(out);
  }
}

// `stamp` is near a held stamp, which confirms that the clock really jumped.
void JumpGuard::confirm(int64_t stamp, Verdicts& out) {
  for (const int64_t held : held_) {
    const bool is_on_the_way = latest_ && is_gap(*latest_, held) && held <= stamp;
    if (is_on_the_way || is_near(held, stamp)) {
      accept(held, out);
    } else {
      out.push_back({held, Verdict::Kind::garbled});
    }
  }
  held_.clear();
  accept(stamp, out);
}

// Stamps that are all far apart are accepted if they rise at a similar pace: the sensor is simply slow.
void JumpGuard::judge_oldest(Verdicts& out) {
  const std::vector<int64_t> held = std::exchange(held_, {});
  const bool leads = std::ranges::is_sorted(held) &&
                     ticks_between(held[0], held[1]) <= kFarSteps * ticks_between(held[1], held[2]);
  const bool follows = latest_ && is_gap(*latest_, held[0]) && held[0] <= std::min(held[1], held[2]);
  if (leads && (follows || steps_.size() < kUsualSteps)) {
    accept(held[0], out);
    steps_.clear();
    learn(std::min(ticks_between(held[0], held[1]), ticks_between(held[1], held[2])));
  } else if (follows) {
    accept(held[0], out);
  } else {
    out.push_back({held[0], Verdict::Kind::garbled});
  }
  for (size_t i = 1; i < held.size(); ++i) add(held[i], out);
}

void JumpGuard::accept(int64_t stamp, Verdicts& out) {
  const bool is_set = latest_ && !is_near(*latest_, stamp) && !is_gap(*latest_, stamp);
  out.push_back({stamp, is_set ? Verdict::Kind::clock_set : Verdict::Kind::plain});
  if (latest_ && !is_set && stamp > *latest_) learn(ticks_between(*latest_, stamp));
  latest_ = latest_ && !is_set ? std::max(*latest_, stamp) : stamp;
}

void JumpGuard::learn(double step) {
  if (steps_.size() == kUsualSteps) return;
  steps_.insert(std::ranges::upper_bound(steps_, step), step);
  // Within a burst, stamps can be microseconds apart; the pause between two bursts is no jump.
  far_ = std::max(kFarSteps * steps_[(steps_.size() - 1) / 2], second_);
}

void JumpGuard::flush(bool trusts_them, Verdicts& out) {
  const bool is_whole_signal = !latest_;
  for (const int64_t held : held_) {
    if (trusts_them || is_whole_signal) {
      accept(held, out);
    } else {
      out.push_back({held, Verdict::Kind::garbled});
    }
  }
  held_.clear();
  steps_.clear();
  latest_.reset();
  far_ = kFarSecondsAtFirst * second_;
}

}  // namespace sig
