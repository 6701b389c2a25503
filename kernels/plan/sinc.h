#pragma once

#include <map>
#include <vector>

#include "kernels/base/rational.h"

namespace sig {

enum class Quality : uint8_t { fast, high, best };

// One low-pass filter that takes a row out for every `step` rows in. Its edges are in cycles per input row.
struct FilterDesign {
  Rational step;
  double pass_edge;
  double stop_edge;
  double decibels;

  // The rows on either side of an output that it depends on.
  [[nodiscard]] int half() const;
};

// What decides how a large step is split among filters.
enum class Split : uint8_t {
  least_work,
  fewest_jobs,   // One filter up to a step of 16, since only the last one's jobs overlap on a GPU.
  finest_edges,  // The last filter takes up to 128, since only it knows to the row where a column starts or
                 // ends.
};

// The filters that together take a row out for every `step` rows in. All but the last divide the rate by a
// whole number: while the rate is still high a short filter will do, so the work does not grow with the
// ratio.
std::vector<FilterDesign> design_cascade(Rational step, Quality quality, Split split);

// The weights of a Kaiser-windowed sinc at any phase.
class SincWeights {
 public:
  explicit SincWeights(const FilterDesign& design);

  // The 2·half weights, which sum to 1, for an output `fraction` past row `half − 1` of theirs.
  const std::vector<double>& at(double fraction);

 private:
  const std::vector<double>& tabled(int phase);

  int half_;
  double cutoff_;
  double beta_;
  int phases_;
  std::map<int, std::vector<double>> table_;  // Made as needed: whole ratios use one phase.
  std::vector<double> weights_;
};

}  // namespace sig
