#pragma once

#include <type_traits>
#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// What linear, previous and nearest need of shared knots: a result is one input value, and for linear a share
// of the way to the next cell. There is an entry for each real number of an output row, and then for a vector
// more, which lie in the rows that follow.
template <class T>
struct Picks {
  using Place = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  static constexpr int kExtra = 16;

  static bool serve(const RegridPlan& plan);
  explicit Picks(const RegridPlan& plan);

  std::vector<Place> places;  // Counted in real numbers from the start of the row.
  // −0 on the last cell, which has no next. NaN where the rule for points outside gives zero or a missing
  // value.
  std::vector<T> shares;
  bool has_fills = false;  // Whether a share is NaN.
  bool rises = false;      // Whether a row's cells are picked in order, one way or the other.
  bool falls = false;
};

// The fast path of those methods. It bridges a few missing cells itself, and sets flags[row] where a row
// needs the general path. With `streams`, the output bypasses the cache.
void regrid(Threads& threads, const Picks<float>& picks, const RowsView<float>& view, bool streams,
            uint8_t* flags);
void regrid(Threads& threads, const Picks<double>& picks, const RowsView<double>& view, bool streams,
            uint8_t* flags);

}  // namespace sig::cpu
