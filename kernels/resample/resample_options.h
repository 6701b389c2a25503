#pragma once

#include "kernels/order/merger.h"
#include "kernels/plan/sinc.h"
#include "kernels/resample/column_methods.h"
#include "kernels/times/output_times.h"

namespace sig {

struct ResampleOptions {
  Target target;
  Method method = Method::linear;
  std::vector<ColumnChoice> column_methods;
  Quality quality = Quality::high;
  Ends ends = Ends::natural;
  bool labels_end = false;
  std::optional<SampleType> output_type;

  // As in RowOrderer.
  std::optional<int64_t> reorder;
  std::optional<Duplicates> duplicates;
  bool dejitters = false;

  std::optional<Rational> wait;     // In seconds.
  std::optional<Rational> max_gap;  // In seconds.
  // Whether output times in a gap, and listed ones outside the signal, get rows of missing cells. Without
  // padding the output's offsets skip them, and filling or dropping missing rows is left to the caller.
  bool pads = true;
  bool drops_missing = false;
  int64_t max_fill = 10'000'000;
};

}  // namespace sig
