#pragma once

#include <array>

#include "kernels/arrays/device_stage.h"
#include "kernels/plan/fir_plan.h"

namespace sig {

// One filter of a cascade with its weights on the GPU. It serves any number of signals, one at a time.
class DeviceFilter {
 public:
  // As for FirPlan. With `is_inner`, another filter follows.
  DeviceFilter(const FilterDesign& design, const Rational& start, SampleType computed_in, bool is_inner);

  // Whether this filter would make new weights for every output, as at the ratios of clock drift.
  static bool lacks_period(const FilterDesign& design, Scalar scalar);

  [[nodiscard]] const FirPlan& plan() const { return plan_; }
  [[nodiscard]] ElementType type() const { return ElementType::of(computed_in_); }
  [[nodiscard]] bool is_inner() const { return is_inner_; }
  // As reflected_rows().
  [[nodiscard]] int64_t margin() const { return margin_; }

  // How many outputs one run() should take, to bound its working memory.
  [[nodiscard]] int64_t most_outputs(const Array& input, const std::optional<Array>& destination) const;

  // Computes the outputs [first, end) from `window`, which it reflects at both ends. Returns them in
  // `destination` if that suits the kernels. Unless it `mends`, an output that is not finite is a surprise.
  Array run(ArrayCall& call, const DeviceWindow& window, int64_t first, int64_t end,
            const std::optional<Array>& destination, bool mends, DeviceFindings& findings);

 private:
  [[nodiscard]] bool reads_in_place(const Array& rows) const;
  [[nodiscard]] bool writes_in_place(const std::optional<Array>& rows) const;

  SampleType computed_in_;
  bool is_inner_;
  FilterForm form_;
  double step_;
  int64_t margin_;
  FirPlan plan_;
  bool takes_any_strides_;
  Bytes held_weights_;  // What `weights_` is a copy of.
  Array weights_;
  std::array<Array, 2> scratch_;
  DeviceNumber number_;
};

// Runs a DeviceFilter down one signal, as a FirStage does on the host.
class DeviceFilterStage final : public DeviceStage {
 public:
  // The input starts at row `first_row`, and the outputs [first, end) are wanted. The references must outlive
  // the stage.
  DeviceFilterStage(DeviceFilter& filter, int64_t first_row, std::pair<int64_t, int64_t> wanted, bool mends,
                    DeviceStage& next, DeviceFindings& findings)
      : filter_(filter),
        window_(first_row),
        next_output_(wanted.first),
        end_(wanted.second),
        mends_(mends),
        next_(next),
        findings_(findings) {}

  // The last filter cannot tell from its own input where the signal's outputs end.
  void stop_at(int64_t end) { end_ = std::min(end_, end); }
  void take(ArrayCall& call, const Array& rows, bool is_last) override;

 private:
  void emit_until(ArrayCall& call, int64_t end, bool is_last);

  DeviceFilter& filter_;
  DeviceWindow window_;
  int64_t next_output_;
  int64_t end_;
  bool mends_;
  DeviceStage& next_;
  DeviceFindings& findings_;
};

}  // namespace sig
