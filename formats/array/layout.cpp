#include "formats/array/layout.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>
#include <sstream>

#include "kernels/arrays/array_copy.h"
#include "kernels/base/error.h"
#include "kernels/cpu/strided_copy.h"

namespace sig {
namespace {

constexpr const char* kLayoutNote = "array-layout";
constexpr const char* kPlainNote = "array";
constexpr std::array<std::string_view, 3> kPlainNames = {"column", "row", "matrix"};

// All axes, from the fastest in the file to the slowest.
std::vector<int> axes_by_speed(const ArrayLayout& layout) {
  std::vector<int> axes(layout.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!layout.is_fortran) std::ranges::reverse(axes);
  return axes;
}

}  // namespace

int64_t ArrayLayout::signals() const {
  int64_t count = 1;
  for (int i = 0; i < std::ssize(shape); ++i) count *= i == axis ? 1 : shape[i];
  return count;
}

int64_t ArrayLayout::interleaved() const {
  int64_t count = 1;
  for (int i = 0; i < std::ssize(shape); ++i) count *= (is_fortran ? i < axis : i > axis) ? shape[i] : 1;
  return count;
}

int64_t ArrayLayout::signals_at_once(int64_t least, size_t cell_bytes) const {
  constexpr int64_t kMostBytes = 16 << 20;
  constexpr int64_t kLongRunBytes = 32 << 10;  // Longer runs of adjacent cells are hardly faster.
  const int64_t together = interleaved();
  if (least >= together) return least / together * together;
  const int64_t run_bytes = std::min(kMostBytes / length(), kLongRunBytes);
  return std::clamp(run_bytes / static_cast<int64_t>(cell_bytes), least, together);
}

void ArrayLayout::for_each_box(IndexRange which, IndexRange along, const Bytes& rows, size_t cell_bytes,
                               const std::function<void(const Box&, const Array&)>& body) const {
  std::vector<int> others = axes_by_speed(*this);
  std::erase(others, axis);
  const auto cell = static_cast<int64_t>(cell_bytes);
  const int64_t signal_stride = width > 0 ? cell : along.count * cell;
  for (int64_t done = 0; done < which.count;) {
    Box box{Shape(shape.size()), Shape(shape.size(), 1)};
    box.start[axis] = along.first;
    box.count[axis] = along.count;
    Shape strides(shape.size());
    strides[axis] = width > 0 ? width * cell : cell;
    // A box takes whole axes from the fastest on, then a part of one axis, then one index of each other.
    int64_t index = which.first + done;
    int64_t taken = 1;
    bool is_whole = true;
    for (const int other : others) {
      box.start[other] = index % shape[other];
      index /= shape[other];
      if (is_whole)
        box.count[other] = std::min(shape[other] - box.start[other], (which.count - done) / taken);
      is_whole = is_whole && box.count[other] == shape[other];
      strides[other] = taken * signal_stride;
      taken *= box.count[other];
    }
    Array view = view_cells(rows, cell_bytes, box.count);
    view.data += done * signal_stride;
    view.strides = std::move(strides);
    body(box, view);
    done += taken;
  }
}

Array view_cells(const Bytes& cells, size_t cell_bytes, const Shape& shape) {
  constexpr std::array<ElementType, 5> kBySize = {
      {{NumberType::u8}, {NumberType::u16}, {NumberType::u32}, {NumberType::u64}, {NumberType::u64, 2}}};
  return Array::over(cells, kBySize.at(std::countr_zero(cell_bytes)), shape);
}

void copy_cells(const Array& to, const Array& from) {
  plan_copy(to, from, {}, [](const StridedCopy& piece) { cpu::copy_strided(piece, nullptr); });
}

void store_layout(const ArrayLayout& layout, Schema& schema) {
  schema.notes[kLayoutNote] = fmt::format("{} {:d} {} {}", layout.axis, layout.is_fortran, layout.width,
                                          fmt::join(layout.shape, " "));
}

std::optional<ArrayLayout> layout_of(const Schema& schema) {
  const auto note = schema.notes.find(kLayoutNote);
  if (note == schema.notes.end()) return std::nullopt;
  ArrayLayout layout;
  std::istringstream text(note->second);
  text >> layout.axis >> layout.is_fortran >> layout.width;
  Int128 cells = 1;
  for (int64_t length = 0; cells > 0 && cells <= INT64_MAX && text >> length; cells *= length)
    layout.shape.push_back(length);
  if (cells <= 0 || cells > INT64_MAX || layout.axis < 0 || layout.axis >= std::ssize(layout.shape) ||
      layout.width < 0)
    throw Error("the caps describe an array wrongly: '{:.80}'", note->second);
  return layout;
}

void store_plain_array(PlainArray plain, Schema& schema) {
  schema.notes[kPlainNote] = kPlainNames.at(static_cast<size_t>(plain));
}

std::optional<PlainArray> plain_array_of(const Schema& schema) {
  const auto note = schema.notes.find(kPlainNote);
  for (size_t i = 0; note != schema.notes.end() && i < kPlainNames.size(); ++i) {
    if (note->second == kPlainNames[i]) return static_cast<PlainArray>(i);
  }
  return std::nullopt;
}

bool is_from_array(const Schema& schema) {
  return schema.notes.contains(kPlainNote) || schema.notes.contains(kLayoutNote);
}

std::optional<int64_t> parse_axis(const std::string& text) {
  if (text.empty()) return std::nullopt;
  int64_t axis = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), axis);
  if (failure != std::errc() || end != text.data() + text.size())
    throw UsageError("`axis` takes a whole number, such as 0, or -1 for the last axis, not '{}'", text);
  return axis;
}

bool is_arranged_for(const Schema& schema, int64_t axis, bool by_rows) {
  const std::optional<ArrayLayout> layout = layout_of(schema);
  if (!layout)
    return (axis == 0 || axis == -1) &&
           plain_array_of(schema) == (by_rows ? PlainArray::row : PlainArray::column);
  if (by_rows == (layout->width == 0) &&
      (axis == layout->axis || axis == layout->axis - std::ssize(layout->shape)))
    return true;
  throw Error("the array's rows are arranged for other work along axis {}; write that result to a file first",
              layout->axis);
}

}  // namespace sig
