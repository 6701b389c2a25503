#pragma once

#include "kernels/arrays/device_gap_limits.h"
#include "kernels/times/clock.h"

namespace sig {

// How signals are interpolated on a GPU, with what is kept from one signal to the next.
struct DeviceInterpolation {
  // The most numbers in one job. A column with missing cells needs 24 bytes of scratch for each.
  static constexpr int64_t kMostNumbers = 1 << 23;

  std::unique_ptr<Backend> backend;
  const GapLimits& gap_rules;
  int64_t unlimited;  // As for DeviceGapLimits.
  Method method;
  Ends ends;
  SampleType computed_in;
  bool may_miss;  // False for integers.
  bool is_live;
  // For sinc: outputs lie on input rows, and rows pass unchanged until a cell is missing, as in a HoleFiller.
  bool only_fills;
  DeviceNumber number = {};
};

// Interpolates one signal, as an Interpolator does on the host.
class DeviceInterpolator final : public DeviceStage {
 public:
  struct Signal {
    int64_t first_column;  // For the warnings.
    int64_t columns;
    Clock clock;
    double step;
    std::pair<int64_t, int64_t> wanted;  // The first output and the end.
  };

  // The references must outlive the stage.
  DeviceInterpolator(DeviceInterpolation& how, const Signal& signal, DeviceStage& next,
                     DeviceFindings& findings);

  void take(ArrayCall& call, const Array& rows, bool is_last) override;

 private:
  [[nodiscard]] ElementType type() const { return ElementType::of(how_.computed_in); }
  [[nodiscard]] DeviceCells cells_of(const Array& dense) const;
  void take_chunk(ArrayCall& call, const Array& chunk, bool is_last);
  void pass(ArrayCall& call, const DeviceWindow& dense, bool is_last);
  // These use the rows of `dense` before `end_row`.
  void advance(ArrayCall& call, DeviceWindow& dense, int64_t end_row);
  void emit_until(ArrayCall& call, const DeviceWindow& dense, int64_t end_row, int64_t end, bool is_last);
  // The earliest row that an output next to `row` depends on.
  int64_t farthest(ArrayCall& call, const DeviceWindow& dense, int64_t row);
  bool has_missing(ArrayCall& call, const Array& dense);
  void note(ArrayCall& call, JobStats job_stats, const Array& output);

  DeviceInterpolation& how_;
  Signal signal_;
  DeviceStage& next_;
  DeviceFindings& findings_;
  int reach_;
  ColumnRules rules_;
  DeviceGapLimits limits_;
  DeviceWindow window_;
  int64_t next_output_;
  bool is_passing_;
};

}  // namespace sig
