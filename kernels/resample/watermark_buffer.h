#pragma once

#include <deque>
#include <optional>

#include "kernels/base/rows.h"
#include "kernels/times/output_times.h"

namespace sig {

// Stands before a ResampleCore whose output times are still being listed. A signal can start or end only
// where the list has come to, so such rows wait here.
class WatermarkBuffer {
 public:
  // The references must outlive this. A longer step than `longest_step` ends a signal.
  WatermarkBuffer(const Format& input, const OutputTimes& output_times, int64_t longest_step)
      : input_(input), output_times_(output_times), longest_step_(longest_step) {}

  // Here and below, no rows stand for the end of a signal.
  void add(const Rows& rows) { waiting_.push_back(rows); }
  // What may pass now, after the row at `last_knot`; none if no signal is under way.
  std::optional<Rows> pass(std::optional<int64_t> last_knot);

  [[nodiscard]] bool holds() const { return !waiting_.empty(); }
  [[nodiscard]] uint64_t gaps() const { return gaps_; }

 private:
  const Format& input_;
  const OutputTimes& output_times_;
  int64_t longest_step_;
  std::deque<Rows> waiting_;
  uint64_t gaps_ = 0;
};

}  // namespace sig
