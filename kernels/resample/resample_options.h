#pragma once

#include "kernels/order/merger.h"
#include "kernels/plan/sinc.h"
#include "kernels/resample/column_methods.h"
#include "kernels/times/output_times.h"

namespace sig {

// A column that tells several series in one table apart.
struct KeyColumn {
  bool is_text = false;
  int64_t index = 0;  // Among the carried columns if `is_text`, else among the numeric ones.

  bool operator==(const KeyColumn&) const = default;
};

struct ResampleOptions {
  Target target;
  Method method = Method::linear;
  bool is_method_auto = false;  // Whether decide() chooses `method`, or has chosen it.
  bool follows_input = false;   // Whether the output times are those of another input of align.
  std::vector<ColumnChoice> column_methods;
  Quality quality = Quality::high;
  bool expects_holes = true;  // Whether sinc should find a column's edges to the row, which is slower.
  bool is_array = false;      // Whether a column's bits must not depend on the number of columns.
  Ends ends = Ends::natural;
  bool labels_end = false;
  bool averages_long_steps = true;  // Whether `auto` may choose `average`.

  std::vector<KeyColumn> key;
  bool finds_key = false;  // Whether to look for a key, since `by` was not given.
  bool pivots = false;

  std::optional<SampleType> output_type;
  std::optional<SampleType> source_type;  // If an earlier stage has converted the rows from it.

  // As in RowOrderer.
  std::optional<int64_t> reorder;
  std::optional<Duplicates> duplicates;
  bool dejitters = false;
  bool refuses_restarts = false;
  bool gets_repeats = false;  // Whether the RowOrderer keeps equal times, even if no column has bins.

  std::optional<Rational> wait;     // In seconds.
  std::optional<Rational> max_gap;  // In seconds.
  bool limits_gaps = false;  // Whether, without `max_gap`, each column gets a limit from its own steps.
  // Whether output times in a gap, and listed ones outside the signal, get rows of missing cells. Without
  // padding the output's offsets skip them, and filling or dropping missing rows is left to the caller.
  bool pads = true;
  bool is_inner = false;  // For the spline ahead of a filter, whose gap limits come from the outer core.
  bool drops_missing = false;
  int64_t max_fill = 10'000'000;
};

}  // namespace sig
