#pragma once

#include "kernels/plan/fir_view.h"

namespace sig {

// Recomputes the output `row` of a filter, which lies `at` among its input rows, from the run of valid
// samples around it. Outputs between runs stay missing. Returns whether an infinity still spoils the result.
//
// `column.has(i)` says whether row i is valid. After `column.enter(i)`, `column.first()` is the start of that
// row's run, and `column[]` extends the run by reflection.
template <class Out, class Column, class Weight>
SIG_PORTABLE bool mend_output(Out& result, Column& column, const FirShape& shape, const Weight* weights,
                              bool marks_gaps, int64_t row, const Progression& at) {
  result = NAN;
  if (!column.has(at.whole) || (at.remainder > 0 && !column.has(at.whole + 1))) return false;
  column.enter(at.whole);
  const int64_t before = at.whole - at.step_whole;
  if (marks_gaps && column.first() > before && column.has(before)) return false;

  const int64_t block = (shape.skipped + row) / kFirBlock;
  const int64_t first_row = shape.first_row(at);
  const Polynomials& layout = shape.polynomials;
  const Polynomials::Place place = layout.place(at.position().fraction);
  if (layout.pieces == 0) {
    weights += shape.first_weight(block) + (at.whole - shape.start_of(block).whole) * kFirBlock +
               (shape.skipped + row) % kFirBlock;
  }
  // Differences from the nearest sample keep a constant exact.
  const double base = column[at.whole];
  double sum = 0;
  for (int tap = 0; tap < 2 * shape.half; ++tap) {
    const Weight weight = layout.pieces > 0 ? layout.weight(weights, place, tap) : weights[tap * kFirBlock];
    sum += weight * (column[first_row + tap] - base);
  }
  result = static_cast<Out>(base + sum);
  return !std::isfinite(result);
}

}  // namespace sig
