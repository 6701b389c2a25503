// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_POINTS_PROJECT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_POINTS_PROJECT_INL_H
#undef SIG_KERNELS_POINTS_PROJECT_INL_H
#else
#define SIG_KERNELS_POINTS_PROJECT_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/points/bin_tree.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// project() for one instruction set.
inline void project_row(const BinTree& tree, const float* centred, float* place) {
  constexpr hn::ScalableTag<float> d;
  constexpr size_t kLanes = hn::MaxLanes(d);
  hn::Vec<decltype(d)> sums[BinTree::kMostAxes / kLanes];
  for (auto& sum : sums) sum = hn::Zero(d);
  const float* axes = tree.axes.data();
  for (size_t c = 0; c < tree.centre.size(); ++c) {
    const auto cell = hn::Set(d, centred[c]);
    for (auto& sum : sums) {
      sum = hn::Add(sum, hn::Mul(cell, hn::LoadU(d, axes)));
      axes += kLanes;
    }
  }
  for (const auto& sum : sums) {
    hn::StoreU(hn::IfThenElseZero(hn::Lt(hn::Abs(sum), hn::Set(d, 1e15F)), sum), d, place);
    place += kLanes;
  }
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
