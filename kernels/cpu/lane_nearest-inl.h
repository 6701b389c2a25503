// Compiled once for each instruction set, so its guard toggles as Highway's own do.
#if defined(SIG_KERNELS_CPU_LANE_NEAREST_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SIG_KERNELS_CPU_LANE_NEAREST_INL_H
#undef SIG_KERNELS_CPU_LANE_NEAREST_INL_H
#else
#define SIG_KERNELS_CPU_LANE_NEAREST_INL_H
#endif

#include <hwy/highway.h>

#include "kernels/points/nearest.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Quad = hn::CappedTag<double, 4>;

// FewNearest in vectors of four doubles, so that offer() has no branch. Entry p is lane p / kVectors of
// vector p % kVectors, so that only the first vector needs a shuffle across lanes.
template <int kVectors>
class LaneNearest {
 public:
  HWY_INLINE LaneNearest(int k, Neighbour* /*memory*/) : k_(k) {
    for (int v = 0; v < kVectors; ++v) {
      const auto is_spare = hn::FirstN(Quad(), (kSize - k - v + kVectors - 1) / kVectors);
      squares_[v] = hn::IfThenElse(is_spare, all(-1), all(INFINITY));
      rows_[v] = all(kNoNeighbour);
    }
  }

  [[nodiscard]] HWY_INLINE Neighbour worst() const {
    return {hn::GetLane(hn::Reverse(Quad(), squares_[kLast])),
            static_cast<int32_t>(hn::GetLane(hn::Reverse(Quad(), rows_[kLast])))};
  }

  HWY_INLINE void offer(const Neighbour& next) {
    const Doubles square = all(next.square);
    const Doubles row = all(next.row);
    hn::Mask<Quad> yields[kVectors];
    for (int v = 0; v < kVectors; ++v)
      yields[v] =
          hn::Or(hn::Lt(square, squares_[v]), hn::And(hn::Eq(square, squares_[v]), hn::Lt(row, rows_[v])));
    const auto take = [&](int v, hn::Mask<Quad> follows, Doubles square_before, Doubles row_before) HWY_ATTR {
      squares_[v] = hn::IfThenElse(follows, square_before, hn::Min(square, squares_[v]));
      rows_[v] = hn::IfThenElse(follows, row_before, hn::IfThenElse(yields[v], row, rows_[v]));
    };
    const Doubles last_squares = squares_[kLast];
    const Doubles last_rows = rows_[kLast];
    for (int v = kLast; v > 0; --v) take(v, yields[v - 1], squares_[v - 1], rows_[v - 1]);
    const auto follows = hn::MaskFromVec(shifted(hn::VecFromMask(Quad(), yields[kLast])));
    take(0, hn::AndNot(hn::FirstN(Quad(), 1), follows), shifted(last_squares), shifted(last_rows));
  }

  // As write_neighbour, for all K.
  HWY_INLINE void write(double* result) const {
    double rows[kVectors][4];
    double distances[kVectors][4];
    for (int v = 0; v < kVectors; ++v) {
      const auto is_found = hn::Lt(rows_[v], all(kNoNeighbour));
      hn::StoreU(hn::IfThenElse(is_found, rows_[v], all(-1)), Quad(), rows[v]);
      hn::StoreU(hn::IfThenElse(is_found, hn::Sqrt(squares_[v]), all(NAN)), Quad(), distances[v]);
    }
    for (int i = 0; i < k_; ++i) {
      const unsigned place = kSize - k_ + i;
      result[i] = rows[place % kVectors][place / kVectors];
      result[k_ + i] = distances[place % kVectors][place / kVectors];
    }
  }

 private:
  using Doubles = hn::Vec<Quad>;
  static constexpr int kSize = 4 * kVectors;
  static constexpr int kLast = kVectors - 1;

  static HWY_INLINE Doubles all(double value) { return hn::Set(Quad(), value); }

  // Each lane but the first gets the one before it.
  static HWY_INLINE Doubles shifted(Doubles lanes) {
    static constexpr int64_t kBefore[] = {0, 0, 1, 2};
    return hn::TableLookupLanes(lanes, hn::SetTableIndices(Quad(), kBefore));
  }

  Doubles squares_[kVectors];  // The first kSize − K entries are −1, so nothing displaces them.
  Doubles rows_[kVectors];
  int k_;
};

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
