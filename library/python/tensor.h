#pragma once

#include <gst-sig.h>

#include <vector>

#include "library/python/handles.h"

namespace sig::python {

// The memory of a DLPack capsule, or of an object with the buffer protocol. It needs the GIL to come and go.
class Tensor {
 public:
  // None gives a null tensor.
  Tensor(Reference object, bool is_written);
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor() { PyBuffer_Release(&buffer_); }

  // It has no deleter.
  DLManagedTensor* get() { return object_.get() == Py_None ? nullptr : &managed_; }

 private:
  void view_capsule(bool is_written);
  void view_buffer(bool is_written);

  Reference object_;
  Py_buffer buffer_{};
  std::vector<int64_t> sizes_;  // The shape, then the strides.
  DLManagedTensor managed_{};
};

// Takes over `tensor`, for a library's from_dlpack().
Reference capsule_of(DLManagedTensor* tensor);

}  // namespace sig::python
