#include "kernels/arrays/array_call.h"

#include "kernels/arrays/array_copy.h"
#include "kernels/base/error.h"
#include "kernels/cpu/strided_copy.h"
#include "kernels/device_bytes.h"
#include "kernels/device_work.h"

namespace sig {

Array ArrayCall::allocate(ElementType type, Shape shape, int device) {
  Array array = Array::over({.owner = {}, .device = device}, type, std::move(shape));
  const size_t size = array.count() * type.size();
  const Bytes bytes = device == kHost ? allocate_bytes(size) : allocate_on_device(device, size);
  array.data = bytes.data;
  array.owner = bytes.owner;
  if (device == kHost) return array;
  if (!running_) running_ = std::make_shared<void*>(cuda_stream_);
  array.owner = std::shared_ptr<const void>(
      bytes.data, [block = bytes.owner, running = std::weak_ptr(running_)](const void*) {
        if (const auto stream = running.lock()) let_stream_finish(*stream);
      });
  return array;
}

void ArrayCall::copy_within(const Array& to, const Array& from, Scaling scaling) {
  const bool converts = to.type != from.type || !scaling.is_none();
  if (converts)
    narrowed_to_ = to.type.size() < from.type.size() || !is_float(to.type.element) ? to.type : narrowed_to_;
  if (to.device == kHost) {
    return plan_copy(to, from, scaling, [&](const StridedCopy& piece) {
      const Losses losses = cpu::copy_strided(piece, threads_);
      losses_.clipped += losses.clipped;
      losses_.missing += losses.missing;
    });
  }
  if (converts && device_losses_.data == nullptr) {
    const Losses none;
    device_losses_ = allocate({NumberType::u8}, {sizeof none});
    queue_copy(cuda_stream_, device_losses_.data, &none, sizeof none);
  }
  plan_copy(to, from, scaling, [&](const StridedCopy& piece) {
    queue_copy(cuda_stream_, piece, reinterpret_cast<Losses*>(device_losses_.data));
  });
}

void ArrayCall::copy(const Array& to, const Array& from) {
  if (to.device == from.device) return copy_within(to, from);
  const Array source = dense(from, to.type, from.device);
  const Array target = to.is_dense() ? to : allocate(to.type, to.shape, to.device);
  queue_copy(cuda_stream_, target.data, source.data, source.bytes().size);
  if (to.device == kHost) wait_for_stream(cuda_stream_);
  if (!to.is_dense()) copy_within(to, target);
}

Array ArrayCall::dense(const Array& array, ElementType type, int device) {
  if (array.type == type && array.device == device && array.is_dense()) return array;
  Array copied = allocate(type, array.shape, device);
  copy(copied, array);
  return copied;
}

Array ArrayCall::scaled(const Array& array, ElementType type, Scaling scaling) {
  if (scaling.is_none()) return dense(array, type);
  Array copied = allocate(type, array.shape);
  copy_within(copied, array, scaling);
  return copied;
}

JobStats ArrayCall::run(Backend& backend, Job job) const {
  if (device_ != kHost) job.cuda_stream = cuda_stream_;
  return backend.start(std::move(job))->wait();
}

void ArrayCall::finish() {
  Losses there;
  if (device_losses_.data != nullptr) queue_copy(cuda_stream_, &there, device_losses_.data, sizeof there);
  if (device_ != kHost) wait_for_stream(cuda_stream_);
  if (const uint64_t missing = losses_.missing + there.missing; missing > 0) {
    throw Error("{} missing, which {} cannot hold; give `output-type=f64`",
                counted(missing, "cell of the result is", "cells of the result are"), narrowed_to_.name());
  }
  if (const uint64_t clipped = losses_.clipped + there.clipped; clipped > 0) {
    warn(Code::inaccurate, "{} beyond the range of {}; a wider `output-type` keeps {}",
         counted(clipped, "sample is", "samples are"), narrowed_to_.name(), clipped == 1 ? "it" : "them");
  }
}

}  // namespace sig
