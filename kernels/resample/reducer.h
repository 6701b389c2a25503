#pragma once

#include <memory>
#include <vector>

#include "kernels/plan/tracks.h"
#include "kernels/times/output_times.h"

namespace sig {

// Turns the samples of one track into output values, one sample at a time on the host. A *run* is a
// stretch of samples with no gap.
class Reducer {
 public:
  struct Result {
    int64_t row;
    Value value;
  };

  virtual ~Reducer() = default;

  // Called before each buffer, since output times that lie ahead may have changed.
  virtual void refresh() = 0;
  virtual void add(int64_t knot, const Value& value) = 0;
  // Ends the run. Its last value holds for `hold` knot units.
  virtual void end_run(double /*hold*/) {}
  // Outputs what is final now that the stream has reached `knot`. Returns the first row that is not.
  virtual int64_t settle(int64_t knot) = 0;
  // Ends the signal, after end_run().
  virtual void finish() {}

  std::vector<Result> results;  // In order of row. The caller removes them.
};

// Whether a bin method goes by the time between samples.
constexpr bool is_integral(Method method) { return method == Method::average || method == Method::increase; }

// Whether a bin method needs an integer and its residual together. Its reducer then takes and gives the
// residual as the second part of a Value.
constexpr bool joins_residuals(Method method) {
  return method == Method::median || method == Method::deviation || method == Method::increase;
}

// For `average`, `increase` and the statistics of a bin's values. The references must outlive the result.
std::unique_ptr<Reducer> make_bin_reducer(const Track& track, const OutputTimes& times, bool labels_end);

// For `smooth`.
std::unique_ptr<Reducer> make_smoother(const Track& track, const OutputTimes& times);

}  // namespace sig
