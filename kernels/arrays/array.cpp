#include "kernels/arrays/array.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/base/error.h"

namespace sig {
namespace {

// The lowest address of an array's cells, and the one past the highest.
std::pair<intptr_t, intptr_t> extent_of(const Array& array) {
  auto low = reinterpret_cast<intptr_t>(array.data);
  auto high = low + static_cast<intptr_t>(array.type.size());
  for (int i = 0; i < array.rank(); ++i)
    (array.strides[i] < 0 ? low : high) += (array.shape[i] - 1) * array.strides[i];
  return {low, high};
}

// With addresses taken modulo `period`, the cells lie in one run. Returns its start and length.
std::pair<int64_t, int64_t> footprint(Array array, int64_t period) {
  for (int64_t& stride : array.strides) stride = stride % period == 0 ? 0 : stride;
  const auto [low, high] = extent_of(array);
  return {low % period, high - low};
}

}  // namespace

ElementType ElementType::of(SampleType type) {
  using enum NumberType;
  constexpr std::array kElements = {u8, i8, u16, i16, i32, f32, f64};
  return {kElements.at(static_cast<size_t>(type.scalar)), type.parts};
}

SampleType ElementType::for_kernels() const {
  using enum Scalar;
  constexpr std::array kScalars = {u8, u8, i8, u16, i16, f64, i32, f64, f64, f32, f32, f32, f64};
  return {kScalars.at(static_cast<size_t>(element)), parts};
}

std::string ElementType::name() const {
  constexpr std::array kKinds = {"bool", "uint", "int",   "uint",   "int",   "uint", "int",
                                 "uint", "int",  "float", "bfloat", "float", "float"};
  const char* kind = kKinds.at(static_cast<size_t>(element));
  if (element == NumberType::boolean) return kind;
  if (parts == 2 && is_float(element)) return fmt::format("complex{}", 8 * size());
  return fmt::format("{}{}{}", parts == 2 ? "complex " : "", kind, 8 * size_of(element));
}

std::string describe(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

Array Array::over(const Bytes& bytes, ElementType type, Shape shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), static_cast<int64_t>(type.size()),
                      std::multiplies<>());
  return {bytes.owner, bytes.data, bytes.device, type, std::move(shape), std::move(strides)};
}

int64_t Array::count() const {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

bool Array::is_dense() const {
  auto expected = static_cast<int64_t>(type.size());
  for (int i = rank() - 1; i >= 0; --i) {
    if (shape[i] != 1 && strides[i] != expected) return false;
    expected *= shape[i];
  }
  return reinterpret_cast<uintptr_t>(data) % size_of(type.element) == 0;
}

int Array::axis_index(int64_t axis) const {
  if (axis < -rank() || axis >= rank())
    throw Error("an array of shape {} has no axis {}", describe(shape), axis);
  return static_cast<int>(axis < 0 ? axis + rank() : axis);
}

Array Array::with_axis_moved(int from, int to) const {
  Array moved = *this;
  for (Shape* list : {&moved.shape, &moved.strides}) {
    const auto at = list->begin();
    from < to ? std::rotate(at + from, at + from + 1, at + to + 1)
              : std::rotate(at + to, at + from, at + from + 1);
  }
  return moved;
}

Array Array::part(std::span<const IndexRange> ranges, int first_axis) const {
  Array result = *this;
  for (size_t i = 0; i < ranges.size(); ++i) {
    result.data += ranges[i].first * strides[first_axis + i];
    result.shape[first_axis + i] = ranges[i].count;
  }
  return result;
}

// Interleaved views, such as two columns of one matrix, are told apart by their addresses modulo a stride.
bool may_overlap(const Array& a, const Array& b) {
  if (a.device != b.device || a.count() == 0 || b.count() == 0) return false;
  const auto [a_low, a_high] = extent_of(a);
  const auto [b_low, b_high] = extent_of(b);
  if (a_high <= b_low || b_high <= a_low) return false;
  return std::ranges::none_of(a.strides, [&](int64_t stride) {
    const int64_t period = std::abs(stride);
    if (period == 0) return false;
    const auto [a_start, a_length] = footprint(a, period);
    const auto [b_start, b_length] = footprint(b, period);
    const int64_t distance = (b_start - a_start + period) % period;
    return a_length <= distance && distance + b_length <= period;
  });
}

bool may_overlap_itself(const Array& array) {
  if (array.is_dense() || array.count() == 0) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (int i = 0; i < array.rank(); ++i) {
    if (array.shape[i] > 1) axes.emplace_back(std::abs(array.strides[i]), array.shape[i]);
  }
  std::ranges::sort(axes);
  auto covered = static_cast<int64_t>(array.type.size());
  for (const auto& [stride, size] : axes) {
    if (stride < covered) return true;
    covered += (size - 1) * stride;
  }
  return false;
}

void for_each_box(std::span<const int64_t> shape, int64_t most,
                  const std::function<void(std::span<const IndexRange>)>& body) {
  if (std::ranges::count(shape, 0) > 0) return;
  std::vector<IndexRange> box(shape.size());
  std::vector<int64_t> steps(shape.size());
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    steps[i] = std::clamp<int64_t>(most, 1, shape[i]);
    most /= shape[i];
  }
  for (bool has_more = true; has_more;) {
    for (size_t i = 0; i < box.size(); ++i) box[i].count = std::min(steps[i], shape[i] - box[i].first);
    body(box);
    has_more = false;
    for (auto i = std::ssize(box) - 1; i >= 0 && !has_more; --i) {
      box[i].first += steps[i];
      has_more = box[i].first < shape[i];
      if (!has_more) box[i].first = 0;
    }
  }
}

}  // namespace sig
