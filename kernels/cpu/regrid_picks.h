#pragma once

#include <type_traits>
#include <vector>

#include "kernels/base/threads.h"
#include "kernels/plan/regrid_plan.h"

namespace sig::cpu {

// The tables of `linear`, `previous` and `nearest` for shared knots. A result is one input value, plus for
// `linear` a fraction of the way to the next. There is an entry for each scalar of an output row, and kExtra
// more that continue into the following rows.
template <class T>
struct Picks {
  using Place = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  static constexpr int kExtra = 16;

  static bool serve(const RegridPlan& plan);
  explicit Picks(const RegridPlan& plan);

  std::vector<Place> places;  // The input index for each output, in scalars from the start of the row.
  // The fractions. −0 marks the last cell, which has no next. NaN marks a point outside the knots that gets
  // zero or a missing value.
  std::vector<T> shares;
  bool has_fills = false;  // Whether a share is NaN.
  bool rises = false;      // Whether `places` is in rising order. Likewise `falls`.
  bool falls = false;
};

// The fast path of these methods. It interpolates across short runs of missing cells itself, and sets
// flags[row] if a row needs the general path. With `streams`, it writes with non-temporal stores.
void regrid(Threads& threads, const Picks<float>& picks, const RowsView<float>& view, bool streams,
            uint8_t* flags);
void regrid(Threads& threads, const Picks<double>& picks, const RowsView<double>& view, bool streams,
            uint8_t* flags);

}  // namespace sig::cpu
