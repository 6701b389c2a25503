#pragma once

#include "kernels/arrays/device_resampler.h"
#include "library/arrays/host_signal.h"
#include "library/arrays/pieces.h"

namespace sig {

// Resamples arrays where they are, with one set of options. It keeps its plans from call to call.
class ArrayResampler {
 public:
  explicit ArrayResampler(OptionTexts options) : job_(std::move(options)) {}

  [[nodiscard]] const ResampleJob& job() const { return job_; }

  void resample(ArrayCall& call, const Array& values, int axis);
  // `values` are the rows that plan_piece() names for `output`.
  void resample_piece(ArrayCall& call, const Array& values, int axis, int64_t length, IndexRange output);

  // For a signal in blocks along axis 0. After an exception, call drop_signal().
  void feed(ArrayCall& call, const Array& block);
  void finish(ArrayCall& call);
  void drop_signal();
  // The device of its blocks; unset before the first.
  [[nodiscard]] std::optional<int> signal_device() const;
  [[nodiscard]] double look_ahead();

 private:
  const std::shared_ptr<Backend>& backend(ArrayCall& call);
  DeviceResampler& on_device(const ArrayCall& call, const Array& values);
  void resample_groups(ArrayCall& call, const Array& values, const Array& result, int64_t first_output,
                       std::optional<int64_t> first_row);
  void feed_signal(ArrayCall& call, const Array& values, int axis, bool is_last);
  Array make_result(ArrayCall& call, const Array& values, int axis, int64_t rows) const;

  ResampleJob job_;
  std::shared_ptr<Backend> backend_;
  std::optional<std::pair<int, Schema>> device_input_;  // What `device_` was made for.
  std::unique_ptr<DeviceResampler> device_;
  std::unique_ptr<HostSignal> host_;
  std::optional<Array> last_block_;  // With no rows and no memory.
};

}  // namespace sig
