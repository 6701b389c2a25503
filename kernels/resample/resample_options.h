#pragma once

#include <functional>

#include "kernels/order/merger.h"
#include "kernels/plan/sinc.h"
#include "kernels/resample/column_methods.h"
#include "kernels/times/output_times.h"

namespace sig {

enum class Role : uint8_t {
  alone,
  inner,  // The spline ahead of a filter. Its rows are in order, and its columns are taken one by one.
  aligned,   // An input of an Aligner, which makes up the rows outside the signal.
};

struct ResampleOptions {
  Role role = Role::alone;
  Target target;
  Method method = Method::linear;
  std::vector<ColumnChoice> column_methods;
  Quality quality = Quality::high;
  Ends ends = Ends::natural;
  bool labels_end = false;
  std::optional<SampleType> output_type;

  // Unset, these two are 256 and mean, or when live, 0 and first.
  std::optional<int64_t> reorder;
  std::optional<Duplicates> duplicates;

  bool dejitters = false;
  // Sees the rows when they are in order, with no time twice.
  std::function<void(const Rows&)> on_ordered;

  std::optional<Rational> wait;  // Both in seconds.
  std::optional<Rational> max_gap;
  bool drops_missing = false;
  int64_t max_fill = 10'000'000;
};

}  // namespace sig
