#include "kernels/align/input_report.h"

#include <fmt/format.h>

#include <utility>

namespace sig {

void InputReport::count(Stats& stats) const {
  stats.late += late_;
  stats.stalls += stalls_.count;
}

void InputReport::report(Diagnostic diagnostic) {
  diagnostic.where.input = place_;
  outer_.report(diagnostic.from(name_));
}

void InputReport::warn_of_lateness(bool is_end) {
  if (stalls_.should_warn(is_end) || (is_end && missed_ > missed_told_)) {
    missed_told_ = missed_;
    warn(Code::late,
         "it was late {}, and {} went out with its cells missing; `wait` sets how long rows wait, and "
         "`live=no` waits for every input",
         counted(stalls_.count, "time", "times"), is_end ? counted(missed_, "row", "rows") : "rows");
  }
  if (is_end && stalls_.count == 0 && late_ > repeated_.count) {
    warn(Code::left_out, "{} for times that had gone out before it joined, and left out",
         counted(late_ - repeated_.count, "result was", "results were"));
  }
  if (repeated_.should_warn(is_end)) {
    warn(Code::left_out, "its time stepped back, so {} for times that had passed, and left out",
         counted(repeated_.count, "result was", "results were"));
  }
}

}  // namespace sig
