#pragma once

#include "kernels/times/output_times.h"

namespace sig {

// Where new output times take over a signal from old ones.
struct Seam {
  enum class Bins : uint8_t { none, labelled_at_start, labelled_at_end };

  int64_t end;            // Of the old rows.
  int64_t first;          // Of the new rows.
  int64_t cut_row;        // The old row at which the last old bin would end,
  Position<int64_t> cut;  // and the new output time at which it ends instead.
};

// Finds the first seam from `earliest` on. Bins stay whole if one step is a multiple of the other. Otherwise
// the last old bin is cut short, so that every input row is still in exactly one bin.
Seam find_seam(const OutputTimes& before, const OutputTimes& after, Position<int64_t> earliest,
               Seam::Bins bins);

// The knot at `position`, to a billionth, in a fraction that suits a grid of `step` knots.
Rational knot_for_grid(Position<int64_t> position, const Rational& step);

}  // namespace sig
