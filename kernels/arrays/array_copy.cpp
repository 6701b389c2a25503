#include "kernels/arrays/array_copy.h"

#include <algorithm>

namespace sig {
namespace {

using Axes = std::vector<StridedCopy::Axis>;

// The axes in the order of `to`'s strides, with those merged that are one run on both sides.
Axes merged_axes(const Array& to, const Array& from) {
  Axes axes;
  for (int i = 0; i < to.rank(); ++i) axes.push_back({to.shape[i], from.strides[i], to.strides[i]});
  axes.push_back({to.type.parts, static_cast<int64_t>(size_of(from.type.element)),
                  static_cast<int64_t>(size_of(to.type.element))});
  std::erase_if(axes, [](const auto& axis) { return axis.size == 1; });
  std::ranges::sort(axes, std::greater<>(), [](const auto& axis) { return std::abs(axis.to); });
  for (auto i = std::ssize(axes) - 1; i > 0; --i) {
    const auto inner = axes[i];
    if (axes[i - 1].from != inner.size * inner.from || axes[i - 1].to != inner.size * inner.to) continue;
    axes[i - 1] = {axes[i - 1].size * inner.size, inner.from, inner.to};
    axes.erase(axes.begin() + i);
  }
  return axes;
}

// Makes the unit of a plain copy as wide as the innermost run and the alignment allow.
void widen_unit(StridedCopy& copy, Axes& axes) {
  if (axes.empty() || axes.back().from != copy.unit || axes.back().to != copy.unit) return;
  const int64_t run = axes.back().size * copy.unit;
  int64_t bits = 16 | run | reinterpret_cast<intptr_t>(copy.from) | reinterpret_cast<intptr_t>(copy.to);
  for (size_t i = 0; i + 1 < axes.size(); ++i) bits |= axes[i].from | axes[i].to;
  copy.unit = std::max(copy.unit, static_cast<int>(bits & -bits));
  axes.back() = {run / copy.unit, copy.unit, copy.unit};
  if (axes.back().size == 1) axes.pop_back();
}

void run_in_pieces(StridedCopy copy, std::span<const StridedCopy::Axis> axes,
                   const std::function<void(const StridedCopy&)>& run) {
  if (axes.size() <= StridedCopy::kMostRank) {
    copy.rank = static_cast<int>(axes.size());
    std::ranges::copy(axes, copy.axes.begin());
    return run(copy);
  }
  for (int64_t i = 0; i < axes[0].size; ++i, copy.from += axes[0].from, copy.to += axes[0].to)
    run_in_pieces(copy, axes.subspan(1), run);
}

}  // namespace

void plan_copy(const Array& to, const Array& from, Scaling scaling,
               const std::function<void(const StridedCopy&)>& run) {
  if (to.count() == 0) return;
  StridedCopy copy{};
  copy.from = from.data;
  copy.to = to.data;
  copy.from_element = from.type.element;
  copy.to_element = to.type.element;
  copy.scaling = scaling;
  copy.unit = static_cast<int>(size_of(to.type.element));
  Axes axes = merged_axes(to, from);
  if (!copy.converts()) widen_unit(copy, axes);
  const auto densest = std::ranges::min_element(
      axes, {}, [](const auto& axis) { return axis.from == 0 ? INT64_MAX : std::abs(axis.from); });
  copy.is_transposing = axes.end() - densest > 1;
  if (copy.is_transposing) std::rotate(densest, densest + 1, axes.end() - 1);
  while (axes.size() < 2) axes.insert(axes.begin(), {1, 0, 0});
  run_in_pieces(copy, axes, run);
}

}  // namespace sig
