#pragma once

#include <dlpack/dlpack.h>

#include "kernels/arrays/array.h"

// Between DLPack tensors and Arrays.
namespace sig {

// kHost, or the number of a GPU. Throws Error for any other kind of device.
int device_of(const DLTensor& tensor);

// Throws Error for a type that is none of these. `name` is for that.
ElementType element_type_of(DLDataType given, const char* name);

// Views the tensor's memory. Throws Error if it has a type or layout that cannot be used. `name` is for that.
Array array_of(const DLTensor& tensor, const char* name);

// A tensor that keeps the array's owner alive. Its strides are left null, so the array must be dense.
DLManagedTensor* tensor_of(Array array);

}  // namespace sig
