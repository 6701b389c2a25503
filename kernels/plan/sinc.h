#pragma once

#include <vector>

#include "kernels/base/rational.h"
#include "kernels/base/sample_type.h"
#include "kernels/plan/fir_view.h"

namespace sig {

enum class Quality : uint8_t { fast, high, best };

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
  oversampled,  // As by_fft, but with sums in place of the FFT.
  fewest_jobs,  // One filter up to a step of 16, since only the last filter's jobs overlap on a GPU.
  finest_edges,  // The last filter takes up to 128, since only it knows to the row where a column starts or
                 // ends.
};

// Designs a cascade that outputs one row for every `step` input rows. The first filters decimate by an
// integer. A short filter is enough while the rate is high, so the work does not grow with the ratio.
std::vector<FilterDesign> design_cascade(Rational step, Quality quality, Split split);

}  // namespace sig
