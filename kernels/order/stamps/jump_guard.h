#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/order/stamps/verdict.h"

namespace sig {

// Tells a garbled stamp from a gap or a clock that was set, by the stamps that follow it.
class JumpGuard {
 public:
  // Both in ticks.
  JumpGuard(double second, int64_t longest_jump);

  // Takes all of `stamps` if none needs a verdict of its own, else none.
  bool lets_pass(std::span<const int64_t> stamps);
  void add(int64_t stamp, Verdicts& out);
  // Judges the stamps that nothing has confirmed, and forgets the clock.
  void flush(bool trusts_them, Verdicts& out);

 private:
  [[nodiscard]] bool is_near(int64_t from, int64_t to) const;
  [[nodiscard]] bool is_gap(int64_t from, int64_t to) const;
  void accept(int64_t stamp, Verdicts& out);
  void learn(double step);
  void confirm(int64_t stamp, Verdicts& out);
  void judge_oldest(Verdicts& out);

  double second_;
  double longest_jump_;
  double far_;                 // A longer step, either way, has to be confirmed.
  std::vector<double> steps_;  // The first that are not zero, sorted.
  std::optional<int64_t> latest_;
  std::vector<int64_t> held_;
};

}  // namespace sig
