#pragma once

#include "kernels/base/error.h"
#include "kernels/base/reporter.h"
#include "kernels/methods/method.h"

// The warnings that both a stream and an array on a GPU can get.
namespace sig {

inline void warn_of_spoiled(Reporter& reporter, uint64_t count) {
  reporter.warn(Code::inaccurate,
                "{} not finite, since a sample or a step near them is infinite or out of range; in a "
                "table, `missing=inf,-inf` leaves infinities out",
                counted(count, "cell of the result is", "cells of the result are"));
}

// `is_bounded` says whether `start` or `end` was given.
inline void warn_of_no_output(Reporter& reporter, bool is_bounded) {
  reporter.warn(
      Code::left_missing, "{}",
      is_bounded
          ? Message("no output time lies within both the rows' times and `start` to `end`")
          : Message("no output time lies within the rows' times; `origin=first` starts at the first row"));
}

inline void warn_of_open_gaps(Reporter& reporter) {
  reporter.warn(Code::left_missing,
                "cells in a column's long gaps, or beyond its samples, are left missing; `max-gap=none` "
                "bridges every gap");
}

inline Message bridged() {
  return Message("bridged with made-up values; `max-gap` leaves longer gaps missing");
}

inline void warn_of_bridge(Reporter& reporter, const std::string& column, const std::string& length) {
  reporter.warn(Code::inaccurate, "{} has no value for {}, which was {}", column, length, bridged());
}

// An interpolation that the user chose gets a warning from this many input rows for each output row.
constexpr double kAliasingStep = 1.9;

inline void warn_of_skipped_samples(Reporter& reporter, double lowering) {
  reporter.warn(Code::inaccurate,
                "lowering the rate {:.3g} times by interpolation skips samples, so faster changes alias; "
                "`method=smooth` or sinc filters them out",
                lowering);
}

inline void warn_of_uneven_sinc(Reporter& reporter) {
  reporter.warn(
      Code::inaccurate,
      "the steps differ more than {} times, so sinc may swing beyond the values; `method=smooth` does not",
      kMostStepRatio);
}

}  // namespace sig
