#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/order/stamps/verdict.h"

namespace sig {

// Classifies a jump in the timestamps as a garbled stamp, a gap or a clock reset, from the stamps after it.
class JumpGuard {
 public:
  // `second` is the number of ticks in a second. `longest_jump` is in ticks.
  JumpGuard(double second, int64_t longest_jump);

  // The fast path: if no stamp jumps, accepts them all and returns true. Otherwise changes nothing.
  bool lets_pass(std::span<const int64_t> stamps);
  void add(int64_t stamp, Verdicts& out);
  // Outputs verdicts for the unconfirmed stamps, and forgets the clock.
  void flush(bool trusts_them, Verdicts& out);
  void set_longest_jump(int64_t ticks) { longest_jump_ = static_cast<double>(ticks); }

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
  std::vector<double> steps_;  // The first 64 nonzero steps, sorted.
  std::optional<int64_t> latest_;
  std::vector<int64_t> held_;
};

}  // namespace sig
