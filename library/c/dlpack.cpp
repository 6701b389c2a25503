#include "library/c/dlpack.h"

#include <algorithm>
#include <array>

#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr uint8_t kBoolCode = 6;  // kDLBool, which DLPack has had since 0.8.

// In the order of NumberType.
constexpr std::array<uint8_t, 13> kTypeCodes = {kBoolCode, kDLUInt,  kDLInt,  kDLUInt, kDLInt,
                                                kDLUInt,   kDLInt,   kDLUInt, kDLInt,  kDLFloat,
                                                kDLBfloat, kDLFloat, kDLFloat};

// Complex integers, which DLPack has no code for, are vectors of two lanes.
DLDataType data_type_of(ElementType type) {
  const uint8_t code = kTypeCodes.at(static_cast<size_t>(type.element));
  if (type.parts == 2 && code == kDLFloat) return {kDLComplex, static_cast<uint8_t>(8 * type.size()), 1};
  return {code, static_cast<uint8_t>(8 * size_of(type.element)), static_cast<uint16_t>(type.parts)};
}

}  // namespace

ElementType element_type_of(DLDataType given, const char* name) {
  for (const int parts : {1, 2}) {
    for (auto element = std::ssize(kTypeCodes) - 1; element >= 0; --element) {
      const ElementType type{static_cast<NumberType>(element), parts};
      const DLDataType own = data_type_of(type);
      if (own.code == given.code && own.bits == given.bits && own.lanes == given.lanes) return type;
    }
  }
  throw Error("{} must hold booleans, integers, floats or complex numbers, not DLPack type {} of {} bits",
              name, given.code, given.bits * given.lanes);
}

int device_of(const DLTensor& tensor) {
  const int kind = tensor.device.device_type;
  if (kind == kDLCPU || kind == kDLCUDAHost) return kHost;
  if ((kind == kDLCUDA || kind == kDLCUDAManaged) && tensor.device.device_id >= 0)
    return tensor.device.device_id;
  throw Error("arrays must be on the CPU or on a CUDA GPU, not on DLPack device ({}, {})", kind,
              tensor.device.device_id);
}

Array array_of(const DLTensor& tensor, const char* name) {
  if (tensor.ndim < 0 || (tensor.ndim > 0 && tensor.shape == nullptr)) throw Error("{} has no shape", name);
  const ElementType type = element_type_of(tensor.dtype, name);
  Shape shape(tensor.shape, tensor.shape + tensor.ndim);
  auto bytes = static_cast<int64_t>(type.size());
  if (std::ranges::any_of(shape, [&](int64_t size) {
        return size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes);
      }))
    throw Error("{} has the impossible shape {}", name, describe(shape));
  Array array = Array::over({.owner = {}, .device = device_of(tensor)}, type, std::move(shape));
  if (array.count() == 0) return array;
  if (tensor.data == nullptr) throw Error("{} has no memory", name);
  array.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  for (int i = 0; tensor.strides != nullptr && i < tensor.ndim; ++i)
    array.strides[i] = tensor.strides[i] * static_cast<int64_t>(type.size());
  if (array.device != kHost && reinterpret_cast<uintptr_t>(array.data) % size_of(type.element) != 0)
    throw Error("{} is on a GPU, and its numbers are not aligned", name);
  return array;
}

DLManagedTensor* tensor_of(Array array) {
  struct Holder {
    Array array;
    DLManagedTensor managed{};
  };
  auto* holder = new Holder{std::move(array)};
  Array& held = holder->array;
  const DLDevice device = held.device == kHost ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, held.device};
  holder->managed = {{held.data, device, held.rank(), data_type_of(held.type), held.shape.data(), nullptr, 0},
                     holder,
                     [](DLManagedTensor* self) { delete static_cast<Holder*>(self->manager_ctx); }};
  return &holder->managed;
}

}  // namespace sig
