#pragma once

#include "kernels/arrays/array_call.h"
#include "library/arrays/regrid_points.h"
#include "library/options/option_text.h"

namespace sig {

// Regrids arrays where they are, with one set of options. It keeps its plan while the knots and the grid stay
// the same.
class ArrayRegridder {
 public:
  // Throws UsageError.
  explicit ArrayRegridder(OptionTexts options);

  [[nodiscard]] const OptionTexts& option_texts() const { return option_texts_; }

  // `grid` and `knots` are vectors, or have the rank of `values`. If unset, the options give them.
  void regrid(ArrayCall& call, Array values, std::optional<Array> grid, std::optional<Array> knots, int axis);

 private:
  // What the kept plan was made for.
  struct Key {
    SampleType type;
    int64_t count;
    GivenPoints knots;
    GivenPoints grid;
  };

  Backend& backend(ArrayCall& call);
  const RegridOptions& options(ArrayCall& call, bool has_grid);
  const PlannedRegrid& plan(ArrayCall& call, Key key);

  OptionTexts option_texts_;
  Settings settings_;
  std::optional<SampleType> output_type_;
  bool reads_files_;  // Files may change between calls, so they are read in each.
  std::optional<RegridOptions> options_;
  bool has_grid_ = false;  // As `options_` were parsed.
  std::optional<Key> key_;
  std::optional<PlannedRegrid> planned_;
  std::map<int, std::unique_ptr<Backend>> backends_;  // For the arrays of each device.
};

}  // namespace sig
