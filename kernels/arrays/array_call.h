#pragma once

#include "kernels/arrays/array.h"
#include "kernels/backend.h"
#include "kernels/base/reporter.h"
#include "kernels/plan/strided_copy.h"

namespace sig {

// One call of an operation on arrays, as its front end provides it. The call computes where its values are.
// On a GPU, that device is current and all work goes onto cuda_stream(), which the front end waits for.
class ArrayCall : public Reporter {
 public:
  ArrayCall(int device, void* cuda_stream) : device_(device), cuda_stream_(cuda_stream) {}

  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] void* cuda_stream() const { return cuda_stream_; }

  // Returns the memory of the call's next result, on device(). It may have any strides.
  virtual Array make_result(ElementType type, const Shape& shape) = 0;
  // Throws if the user has interrupted the call. It is cheap, and long work calls it every few milliseconds.
  virtual void check_interrupt() = 0;

  // The threads for copies on the host. Without them, the calling thread copies.
  void use_threads(cpu::Threads* threads) { threads_ = threads; }

  // A dense array with no values yet. The memory of a GPU is pooled among all streams, so dropping the array
  // waits for this call's stream, if the call is still running.
  Array allocate(ElementType type, Shape shape, int device);
  Array allocate(ElementType type, Shape shape) { return allocate(type, std::move(shape), device_); }

  // Copies between arrays of one shape and equal parts, each on the host or on device(). Numbers are rounded
  // and clipped as needed. A copy to the host is complete on return.
  void copy(const Array& to, const Array& from);
  // Returns `array` itself if it is dense, of `type` and on `device`, and else a copy that is.
  Array dense(const Array& array, ElementType type, int device);
  Array dense(const Array& array, ElementType type) { return dense(array, type, device_); }
  // As dense(), with the numbers scaled. `array` is on device().
  Array scaled(const Array& array, ElementType type, Scaling scaling);

  // Runs a job to its end, in order with the call's other work.
  JobStats run(Backend& backend, Job job) const;

  // Waits for the call's work, and reports what copy() could not keep.
  void finish();

 private:
  void copy_within(const Array& to, const Array& from, Scaling scaling = {});

  int device_;
  void* cuda_stream_;
  cpu::Threads* threads_ = nullptr;
  std::shared_ptr<void*> running_;  // The stream, for arrays from allocate(). Made with the first of them.
  Losses losses_;
  Array device_losses_;
  ElementType narrowed_to_;
};

}  // namespace sig
