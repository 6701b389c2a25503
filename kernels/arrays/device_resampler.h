#pragma once

#include "kernels/arrays/array_call.h"
#include "kernels/base/schema.h"
#include "kernels/resample/resample_options.h"

namespace sig {

// Resamples regular rows that lie on a GPU, without copying them to the host. It serves one schema and one
// set of options, and keeps its plans and weights between calls.
class DeviceResampler {
 public:
  // Returns the memory for `rows` rows of the result, with time as axis 0. It may have any strides and type.
  using MakeResult = std::function<Array(int64_t rows)>;

  // `input` describes regular rows of a type that the kernels take, and `options.method` is decided. Throws
  // Error for options that need the values on the host.
  DeviceResampler(int device, const Schema& input, const ResampleOptions& options, bool is_live);
  ~DeviceResampler();

  // Takes the next block of a signal, with time as axis 0, and calls `make_result` once. The results of all
  // blocks join to the same bits, however the signal is cut. After `is_last`, the next block starts a new
  // signal.
  void feed(ArrayCall& call, const Array& values, bool is_last, const MakeResult& make_result);
  // Forgets the signal so far.
  void reset();
  // The latency in seconds.
  [[nodiscard]] double look_ahead() const;

 private:
  class Plan;
  class Signal;

  JobStats resample_whole(ArrayCall& call, const Array& values, const Array& result, int64_t first_column);

  std::unique_ptr<Plan> plan_;
  std::unique_ptr<Signal> signal_;  // Null between signals.
};

}  // namespace sig
