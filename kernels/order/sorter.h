#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"

namespace sig {

// Sorts stamped rows that are slightly out of order. The sort is stable.
class Sorter {
 public:
  // A row may arrive up to `reach` rows late. A later row is dropped if `drops_late`, and otherwise throws
  // Error. With `refuses_restarts`, so does a step back to the first stamp, after three steps or more.
  Sorter(const Schema& schema, int64_t reach, bool drops_late, bool refuses_restarts)
      : schema_(schema), reach_(reach), drops_late_(drops_late), refuses_restarts_(refuses_restarts) {}

  // Both return the rows whose place is final.
  std::vector<Rows> feed(const Rows& rows);
  std::vector<Rows> flush();

  [[nodiscard]] int64_t reach() const { return reach_; }
  void report(Reporter& reporter, bool is_end);
  [[nodiscard]] uint64_t dropped() const { return dropped_.count; }

 private:
  void check_restart(const Rows& rows, bool is_sorted);
  Rows sort_with_held(const Rows& rows);
  std::vector<Rows> release(const Rows& rows);

  const Schema& schema_;
  int64_t reach_;
  bool drops_late_;
  bool refuses_restarts_;
  std::vector<int64_t> first_times_;  // Up to four rising stamps, from the signal's first on.
  std::deque<Rows> held_;             // In order.
  int64_t held_rows_ = 0;
  int64_t released_time_ = INT64_MIN;
  int64_t latest_time_ = INT64_MIN;
  Incidents sorted_;
  Incidents dropped_;
};

}  // namespace sig
