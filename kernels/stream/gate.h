#pragma once

#include <deque>
#include <optional>

#include "kernels/base/rows.h"
#include "kernels/stream/timetable.h"

namespace sig {

// Stands before a Sampler whose output times are still being listed. A signal can start or end only where the
// list has come to, so such rows wait here.
class Gate {
 public:
  // The references must outlive this. A longer step than `longest_step` ends a signal.
  Gate(const Format& input, const Timetable& timetable, int64_t longest_step)
      : input_(input), timetable_(timetable), longest_step_(longest_step) {}

  // Here and below, no rows stand for the end of a signal.
  void add(const Rows& rows) { waiting_.push_back(rows); }
  // What may pass now, after the row at `last_knot`; none if no signal is under way.
  std::optional<Rows> pass(std::optional<int64_t> last_knot);

  [[nodiscard]] bool holds() const { return !waiting_.empty(); }
  [[nodiscard]] uint64_t gaps() const { return gaps_; }

 private:
  const Format& input_;
  const Timetable& timetable_;
  int64_t longest_step_;
  std::deque<Rows> waiting_;
  uint64_t gaps_ = 0;
};

}  // namespace sig
