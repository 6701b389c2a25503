#pragma once

#include <array>
#include <vector>

#include "kernels/base/rational.h"
#include "kernels/base/sample_type.h"
#include "kernels/times/progression.h"

namespace sig {

enum class Quality : uint8_t { fast, high, best };

// How a filter is computed. Only the CPU has the last two.
enum class FilterForm : uint8_t {
  direct,      // As sums, with a table of weights for each phase that occurs.
  fft,         // The same filter by FFT, for steps such as 3 or 1/2. It works on long frames of rows.
  polynomial,  // A short filter at any step, for rows that are oversampled.
};

// A low-pass filter that outputs one row for every `step` input rows. Band edges are in cycles per input row.
struct FilterDesign {
  Rational step;
  double pass_edge;
  double stop_edge;
  double decibels;
  FilterForm form = FilterForm::direct;

  // Half the filter's length: the input rows that an output depends on, on each side.
  [[nodiscard]] int half() const;
  // The Kaiser-windowed sinc for an output that lies `fraction` of a row after tap half() − 1. It sums to 1.
  [[nodiscard]] std::vector<double> weights(double fraction) const;

  bool operator==(const FilterDesign&) const = default;
};

// The goal when a large decimation is split among filters.
enum class Split : uint8_t {
  least_work,
  by_fft,       // As least_work, but the sharp filter works by FFT, and a polynomial one takes any odd ratio.
  fewest_jobs,  // One filter up to a step of 16, since only the last filter's jobs overlap on a GPU.
  finest_edges,  // The last filter takes up to 128, since only it knows to the row where a column starts or
                 // ends.
};

// Designs a cascade that outputs one row for every `step` input rows. The first filters decimate by an
// integer. A short filter is enough while the rate is high, so the work does not grow with the ratio.
std::vector<FilterDesign> design_cascade(Rational step, Quality quality, Split split);

// The weights of a Kaiser-windowed sinc at any phase, by cubic interpolation in a polyphase table.
class SincWeights {
 public:
  // Four phases of the table and their interpolation coefficients. The first is the phase at or just before
  // the output. Each phase is 2·half weights that sum to 1.
  struct Mix {
    std::array<const std::byte*, 4> phases;
    std::array<double, 4> shares;
  };

  // Each phase has `margin` zeros on either side.
  SincWeights(const FilterDesign& design, Scalar scalar, int margin);

  [[nodiscard]] Scalar scalar() const { return scalar_; }

  // Computes the phases that `outputs` outputs from `at` need. An integer ratio needs only one phase.
  void prepare(Progression at, int64_t outputs);
  // Returns the mix for an output that lies `fraction` of a row after tap `half − 1`. Call prepare() first.
  [[nodiscard]] Mix mix(double fraction) const;

 private:
  void tabulate(int phase);

  FilterDesign design_;
  int phases_;
  Scalar scalar_;
  int margin_;
  std::vector<std::vector<std::byte>> table_;  // From phase −1.
  int untabled_;
};

}  // namespace sig
