#pragma once

#include <array>
#include <vector>

#include "kernels/base/rational.h"
#include "kernels/base/sample_type.h"
#include "kernels/times/progression.h"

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

// The weights of a Kaiser-windowed sinc at any phase, by cubic interpolation among those of a table.
class SincWeights {
 public:
  // Four tabled phases, the one before the output first, and their shares. Each is 2·half weights that sum
  // to 1.
  struct Mix {
    std::array<const std::byte*, 4> phases;
    std::array<double, 4> shares;
  };

  // Each phase has `margin` zeros on either side.
  SincWeights(const FilterDesign& design, Scalar scalar, int margin);

  [[nodiscard]] Scalar scalar() const { return scalar_; }

  // Tables what `outputs` outputs need. Whole ratios use one phase of the hundreds.
  void prepare(Progression at, int64_t outputs);
  // For an output `fraction` past row `half − 1` of its weights.
  [[nodiscard]] Mix mix(double fraction) const;

 private:
  void tabulate(int phase);

  int half_;
  double cutoff_;
  double beta_;
  int phases_;
  Scalar scalar_;
  int margin_;
  std::vector<std::vector<std::byte>> table_;  // From phase −1.
  int untabled_;
};

}  // namespace sig
