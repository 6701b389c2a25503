#include "library/python/tensor.h"

#include <string_view>

namespace sig::python {
namespace {

// DLManagedTensorVersioned, which DLPack's header lacks before 1.0.
struct VersionedTensor {
  static constexpr uint64_t kReadOnly = 1;
  static constexpr uint64_t kCopied = 2;

  uint32_t major;
  uint32_t minor;
  void* manager;
  void (*deleter)(VersionedTensor*);
  uint64_t flags;
  DLTensor tensor;
};

// Returns DLPack's code for a format of Python's struct module. The package passes only numbers in this
// machine's byte order.
uint8_t type_code_of(std::string_view format) {
  constexpr uint8_t kBool = 6;
  if (format.find('Z') != std::string_view::npos) return kDLComplex;
  if (format.ends_with('?')) return kBool;
  if (format.find_first_of("bhilq") != std::string_view::npos) return kDLInt;
  return format.find_first_of("BHILQ") != std::string_view::npos ? kDLUInt : kDLFloat;
}

}  // namespace

Tensor::Tensor(Reference object, bool is_written) : object_(std::move(object)) {
  if (object_.get() == Py_None) return;
  PyCapsule_CheckExact(object_.get()) ? view_capsule(is_written) : view_buffer(is_written);
}

// The capsule is not marked as used, so it frees its tensor when it goes.
void Tensor::view_capsule(bool is_written) {
  if (PyCapsule_IsValid(object_.get(), "dltensor") != 0) {
    managed_.dl_tensor =
        static_cast<DLManagedTensor*>(PyCapsule_GetPointer(object_.get(), "dltensor"))->dl_tensor;
    return;
  }
  if (PyCapsule_IsValid(object_.get(), "dltensor_versioned") == 0) fail("__dlpack__ gave no DLPack tensor");
  const auto& given =
      *static_cast<VersionedTensor*>(PyCapsule_GetPointer(object_.get(), "dltensor_versioned"));
  if (given.major != 1) fail("the array has a DLPack version above 1");
  if (is_written && (given.flags & (VersionedTensor::kReadOnly | VersionedTensor::kCopied)) != 0)
    fail("'out' is read-only");
  managed_.dl_tensor = given.tensor;
}

void Tensor::view_buffer(bool is_written) {
  Py_buffer view{};
  if (PyObject_GetBuffer(object_.get(), &view, PyBUF_RECORDS_RO) != 0) throw PythonError();
  std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> releaser(&view, PyBuffer_Release);
  if (is_written && view.readonly != 0) fail("'out' is read-only");
  sizes_.assign(view.shape, view.shape + view.ndim);
  for (int i = 0; i < view.ndim; ++i) {
    if (view.shape[i] > 1 && view.strides[i] % view.itemsize != 0)
      fail("the array's strides are no multiple of its item size");
    sizes_.push_back(view.strides[i] / view.itemsize);
  }
  if (view.itemsize > 16) fail("the array's numbers are too wide");
  const DLDataType type{type_code_of(view.format), static_cast<uint8_t>(8 * view.itemsize), 1};
  managed_.dl_tensor = {view.buf, {kDLCPU, 0}, view.ndim, type, sizes_.data(), sizes_.data() + view.ndim, 0};
  buffer_ = *releaser.release();
}

Reference capsule_of(DLManagedTensor* tensor) {
  // A consumer renames the capsule, and then frees the tensor itself.
  PyObject* capsule = PyCapsule_New(tensor, "dltensor", [](PyObject* self) {
    if (PyCapsule_IsValid(self, "dltensor") == 0) return;
    auto* unused = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(self, "dltensor"));
    unused->deleter(unused);
  });
  if (capsule == nullptr) tensor->deleter(tensor);
  return owned(capsule);
}

}  // namespace sig::python
