#pragma once

#include <functional>

#include "kernels/base/rows.h"
#include "kernels/plan/tracks.h"
#include "kernels/times/output_times.h"

namespace sig {

// Lets a cubic or a filter work on angles. It adds whole turns so that the input is continuous, and wraps
// the results again.
class AngleUnwrapper {
 public:
  // Takes those of `tracks` that need it. The references must outlive this.
  AngleUnwrapper(const Schema& input, const Tracks& tracks);

  [[nodiscard]] bool is_needed() const { return !columns_.empty(); }

  // The rows must be sorted, and hold floats.
  Rows unwrap(Rows rows);
  // Call at the end of a signal.
  void restart();
  // Returns a function that wraps the f64 results of these output rows. It may run on any thread.
  [[nodiscard]] std::function<void(std::span<double>)> wrapper(const OutputTimes& times,
                                                               const Rows& rows) const;

 private:
  struct Column {
    int32_t channel;
    Angle angle;  // Its knots are just after the sample before, since results from there on need the value.
    std::optional<int64_t> last_knot = {};
    double last = 0;
    double turns = 0;
  };

  const Schema& input_;
  std::vector<Column> columns_;
};

}  // namespace sig
