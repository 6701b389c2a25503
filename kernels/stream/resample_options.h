#pragma once

#include "kernels/plan/sinc.h"
#include "kernels/stream/column_methods.h"
#include "kernels/stream/merger.h"
#include "kernels/stream/timetable.h"

namespace sig {

struct ResampleOptions {
  Target target;
  Method method = Method::linear;
  std::vector<ColumnChoice> column_methods;
  bool finds_quaternions = true;
  Quality quality = Quality::high;
  Ends ends = Ends::natural;
  bool labels_end = false;
  std::optional<SampleType> output_type;

  // Unset, these two are 256 and mean, or when live, 0 and first.
  std::optional<int64_t> reorder;
  std::optional<Duplicates> duplicates;

  std::optional<Rational> max_gap;  // In seconds.
  bool drops_missing = false;
  int64_t max_fill = 10'000'000;
};

}  // namespace sig
