// Every default that depends on a stream's first rows is decided here.
#pragma once

#include "kernels/base/reporter.h"
#include "kernels/defaults/column_kinds.h"
#include "kernels/resample/resample_options.h"
#include "kernels/times/steps.h"

namespace sig {

struct Decision {
  ResampleOptions options;        // With the job's method and each column's, and whether to dejitter.
  std::vector<ColumnKind> kinds;  // Those that changed a column's method.
  std::vector<Diagnostic> warnings;
  StepPattern steps{{}};  // Of the first rows, after any dejitter.
};

// `sample` is in the stream's order, and may be empty. Throws Error if the unit of time is surely wrong.
Decision decide(const Schema& schema, Sample sample, std::span<const ColumnKind> kinds, ResampleOptions asked,
                bool is_live);

// The options for a stream that goes on with the other output times or sample type of `asked`. The methods
// are chosen again, from what the first rows showed.
ResampleOptions decide_again(const Schema& schema, const Decision& first, std::span<const ColumnKind> kinds,
                             ResampleOptions asked, bool is_live);

// The distance between output rows, in the input's knot units. Unset for a list that is still growing.
std::optional<double> new_step(const Schema& schema, const Target& target);

}  // namespace sig
