#include "kernels/align/input_report.h"

#include <fmt/schema.h>

#include <utility>

namespace sig {

void InputReport::count(Stats& stats) const {
  stats.late += late_;
  stats.stalls += stalls_.count;
}

void InputReport::report(bool is_end) {
  if (stalls_.tell(is_end) || (is_end && missed_ > missed_told_)) {
    missed_told_ = missed_;
    warn(fmt::format(
        "it was late {}, and {} went out with its cells missing; --wait sets how long rows wait, and --live "
        "no waits for every input",
        counted(stalls_.count, "time", "times"), is_end ? counted(missed_, "row", "rows") : "rows"));
  }
  if (is_end && stalls_.count == 0 && late_ > repeated_.count) {
    warn(fmt::format("{} for times that had gone out before it joined, and left out",
                     counted(late_ - repeated_.count, "result was", "results were")));
  }
  if (repeated_.tell(is_end)) {
    warn(fmt::format("its time stepped back, so {} for times that had passed, and left out",
                     counted(repeated_.count, "result was", "results were")));
  }
  if (is_end) outer_.summarize(fmt::format("{} ({})", name_, std::exchange(summary_, {})));
}

}  // namespace sig
