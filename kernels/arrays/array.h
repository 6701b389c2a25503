#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/plan/element.h"

namespace sig {

// The type of an array's cells: one number, or two for a complex one.
struct ElementType {
  NumberType element = NumberType::f64;
  int parts = 1;

  static ElementType of(SampleType type);

  [[nodiscard]] size_t size() const { return size_of(element) * parts; }
  // The narrowest type that the kernels take and that holds these values, apart from 64-bit integers.
  [[nodiscard]] SampleType for_kernels() const;
  // As NumPy has it: "float32".
  [[nodiscard]] std::string name() const;
  bool operator==(const ElementType&) const = default;
};

using Shape = std::vector<int64_t>;

// For messages: "(3, 4)".
std::string describe(const Shape& shape);

// Some consecutive indices of one axis.
struct IndexRange {
  int64_t first;
  int64_t count;
};

// A strided view of cells on the host or on a GPU. The functions that return an Array copy no cells.
struct Array {
  std::shared_ptr<const void> owner;  // Null for a caller's memory, which lasts only for the call.
  std::byte* data = nullptr;
  int device = kHost;
  ElementType type;
  Shape shape;
  Shape strides;  // In bytes. They may be negative, or 0.

  // Views `bytes` in row-major order.
  static Array over(const Bytes& bytes, ElementType type, Shape shape);

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] int64_t count() const;
  // Whether the cells lie in row-major order with no room between them, and their numbers are aligned.
  [[nodiscard]] bool is_dense() const;
  // The memory of a dense array.
  [[nodiscard]] Bytes bytes() const { return {owner, data, count() * type.size(), device}; }

  // Turns a user's axis, which counts from the end if negative, into an index. Throws Error if out of range.
  [[nodiscard]] int axis_index(int64_t axis) const;
  [[nodiscard]] Array with_axis_moved(int from, int to) const;
  // The part that `ranges` select, one for each axis from `first_axis` on. Other axes stay whole.
  [[nodiscard]] Array part(std::span<const IndexRange> ranges, int first_axis = 0) const;
  [[nodiscard]] Array part(int axis, IndexRange range) const { return part({&range, 1}, axis); }
};

// Whether the two may share a byte. Slices of one array, also interleaved ones, do not.
bool may_overlap(const Array& a, const Array& b);
// Whether two cells of `array` may share a byte, as those of a broadcast array do.
bool may_overlap_itself(const Array& array);

// Cuts all indices of `shape` into boxes of at most `most` indices, and calls `body` on each in row-major
// order. A box of a dense array is dense.
void for_each_box(std::span<const int64_t> shape, int64_t most,
                  const std::function<void(std::span<const IndexRange>)>& body);

}  // namespace sig
