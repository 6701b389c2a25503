// Each lane of a vector takes a row of its own. Once a tile is transposed, the sweeps and the taps are plain
// vector arithmetic with broadcast weights: no gathers, for queries in any order, and the same operations for
// a row whichever rows share its vector.

#include "kernels/cpu/regrid.h"

#include <algorithm>
#include <atomic>

#include "kernels/base/bytes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/regrid.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Asks for memory a line at a time from inside the arithmetic. The processor's own prefetcher does not follow
// many rows that are each read for a moment.
struct Prefetcher {
  const char* next = nullptr;
  const char* end = nullptr;

  HWY_INLINE void fetch(int lines) {
    if (next >= end) return;
    for (int i = 0; i < lines; ++i) __builtin_prefetch(next + ptrdiff_t{64} * i, 0, 2);
    next += ptrdiff_t{64} * lines;
  }
};

// Regrids a band of rows at a time. A knot holds kChains vectors, which are the parts of a complex number or
// two groups of rows, so that one sweep's latency hides behind the other's.
template <class T, int kParts, bool kIsSpline>
class Band {
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kGroups = kParts == 1 && kLanes * sizeof(T) < 64 ? 2 : 1;
  static constexpr int kChains = kParts * kGroups;
  static constexpr ptrdiff_t kKnotSize = ptrdiff_t{kChains} * kLanes;
  // Taps worked out between two transposes, and the lines of memory that as many knots take.
  static constexpr int kBlock = kLanes;
  static constexpr int kLinesPerKnot = (kKnotSize * sizeof(T) + 63) / 64;

 public:
  static constexpr int kRows = kGroups * kLanes;

  Band(const RegridPlan& plan, const RowsView<T>& view, uint8_t* flags, int most_knots)
      : weights_(plan.weights<T>()),
        order_(plan.order().empty() ? nullptr : plan.order().data()),
        view_(view),
        flags_(flags),
        scratch_(allocate_bytes(2 * (most_knots + 1) * kKnotSize * sizeof(T))),
        y_(scratch_.as<T>().data()),
        u_(y_ + (most_knots + 1) * kKnotSize) {}

  void move_to(int64_t first_row) {
    first_row_ = first_row;
    const int64_t in_pitch = view_.knots * kParts;
    const int64_t out_pitch = view_.queries * kParts;
    for (int r = 0; r < kRows; ++r) {
      in_[r] = view_.input + row(r) * in_pitch;
      out_[r] = view_.output + row(r) * out_pitch;
    }
    // Rows too long for the second-level cache are left to the processor.
    const bool fits = (in_pitch + out_pitch) * kRows * sizeof(T) <= 512 << 10;
    const int64_t next = std::min(first_row + kRows, view_.curves);
    const int64_t end = fits ? std::min(next + kRows, view_.curves) : next;
    const auto span = [&](const T* base, int64_t pitch) {
      return Prefetcher{reinterpret_cast<const char*>(base + next * pitch),
                        reinterpret_cast<const char*>(base + end * pitch)};
    };
    next_in_ = span(view_.input, in_pitch);
    next_out_ = span(view_.output, out_pitch);
  }

  void run(const Tile& tile) {
    load(tile);
    if constexpr (kIsSpline) sweep(tile);
    evaluate(tile);
  }

 private:
  // Lanes past the last row repeat it.
  [[nodiscard]] int64_t row(int r) const { return std::min(first_row_ + r, view_.curves - 1); }

  // Where real number `i` of the rows of `group` lies in a transposed tile.
  static constexpr ptrdiff_t place(ptrdiff_t i, int group) { return (i * kGroups + group) * kLanes; }

  HWY_NOINLINE void load(const Tile& tile) {
    const D d;
    T* HWY_RESTRICT y = y_;
    const ptrdiff_t start = ptrdiff_t{tile.first_knot} * kParts;
    const int count = tile.knots * kParts;
    for (int group = 0; group < kGroups; ++group) {
      const T* const* in = in_ + ptrdiff_t{group} * kLanes;
      if (count < kLanes) {
        for (int i = 0; i < count * kLanes; ++i)
          y[place(i / kLanes, group) + i % kLanes] = in[i % kLanes][start + i / kLanes];
        continue;
      }
      for (int next = 0; next < count; next += kLanes) {
        const int i = std::min(next, count - kLanes);
        V v[kLanes];
#pragma GCC unroll 16
        for (int r = 0; r < kLanes; ++r) v[r] = hn::LoadU(d, in[r] + start + i);
        transpose(d, v);
#pragma GCC unroll 16
        for (int r = 0; r < kLanes; ++r) hn::Store(v[r], d, y + place(i + r, group));
      }
    }
    std::copy_n(y + (tile.knots - 1) * kKnotSize, kKnotSize, y + tile.knots * kKnotSize);
  }

  HWY_NOINLINE void sweep(const Tile& tile) {
    const D d;
    const Sweep<T>* HWY_RESTRICT sweeps = weights_.sweeps.data() + tile.first_knot;
    const T* HWY_RESTRICT y = y_;
    T* HWY_RESTRICT u = u_;
    const int knots = tile.knots;
    Prefetcher next_in = next_in_;
    V value[kChains];
    V rise[kChains];
    V z[kChains];
    for (int c = 0; c < kChains; ++c) {
      value[c] = hn::Load(d, y + c * kLanes);
      rise[c] = z[c] = hn::Zero(d);
    }
    for (int i = 0; i < knots; ++i) {
      if (i % 2 == 0) next_in.fetch(kLinesPerKnot);
      for (int c = 0; c < kChains; ++c) {
        const V next = hn::Load(d, y + (i + 1) * kKnotSize + c * kLanes);
        const V from_left = hn::Mul(hn::Set(d, sweeps[i].left), rise[c]);
        rise[c] = hn::Sub(next, value[c]);
        value[c] = next;
        z[c] = hn::MulAdd(hn::Set(d, sweeps[i].forward), z[c],
                          hn::MulAdd(hn::Set(d, sweeps[i].right), rise[c], from_left));
        hn::Store(z[c], d, u + i * kKnotSize + c * kLanes);
      }
    }
    for (int c = 0; c < kChains; ++c) {
      z[c] = hn::Zero(d);
      hn::Store(z[c], d, u + knots * kKnotSize + c * kLanes);
    }
    for (int i = knots - 1; i >= 0; --i) {
      if (i % 2 == 0) next_in.fetch(kLinesPerKnot);
      for (int c = 0; c < kChains; ++c) {
        z[c] = hn::MulAdd(hn::Set(d, sweeps[i].backward), z[c], hn::Load(d, u + i * kKnotSize + c * kLanes));
        hn::Store(z[c], d, u + i * kKnotSize + c * kLanes);
      }
    }
    next_in_ = next_in;
  }

  HWY_NOINLINE void evaluate(const Tile& tile) {
    const D d;
    const Tap<T>* HWY_RESTRICT taps = weights_.taps.data() + tile.first_tap;
    const BendTap<T>* HWY_RESTRICT bends = kIsSpline ? weights_.bends.data() + tile.first_tap : nullptr;
    const T* HWY_RESTRICT y = y_;
    const T* HWY_RESTRICT u = u_;
    const ptrdiff_t first_knot = tile.first_knot;
    Prefetcher next_in = next_in_;
    Prefetcher next_out = next_out_;
    HWY_ALIGN T block[kBlock * kKnotSize];
    // Stays zero unless a result is NaN or infinite.
    V poison[kChains];
    for (V& chain : poison) chain = hn::Zero(d);

    for (int next = 0; next < tile.taps; next += kBlock) {
      const int count = std::min(kBlock, tile.taps);
      const int first = std::min(next, tile.taps - count);
      for (int j = 0; j < count; ++j) {
        if constexpr (!kIsSpline) next_in.fetch(kLinesPerKnot);
        next_out.fetch(kLinesPerKnot);
        const Tap<T> tap = taps[first + j];
        if (HWY_UNLIKELY(tap.knot < 0)) {
          std::fill_n(block + j * kKnotSize, kKnotSize, tap.knot == kZeroTap ? T{0} : T{NAN});
          continue;
        }
        for (int c = 0; c < kChains; ++c) {
          const T* at = y + (tap.knot - first_knot) * kKnotSize + c * kLanes;
          const V value = hn::Load(d, at);
          V result = hn::MulAdd(hn::Set(d, tap.t), hn::Sub(hn::Load(d, at + kKnotSize), value), value);
          if constexpr (kIsSpline) {
            const BendTap<T>& bend = bends[first + j];
            const T* moment = u + (bend.moment - first_knot) * kKnotSize + c * kLanes;
            result = hn::MulAdd(hn::Set(d, bend.first), hn::Load(d, moment), result);
            result = hn::MulAdd(hn::Set(d, bend.second), hn::Load(d, moment + kKnotSize), result);
          }
          poison[c] = hn::Or(poison[c], hn::Sub(result, result));
          hn::Store(result, d, block + j * kKnotSize + c * kLanes);
        }
      }
      store(block, tile.first_tap + first, count);
    }
    next_in_ = next_in;
    next_out_ = next_out;
    for (int c = 0; c < kChains; ++c) flag(poison[c], c % kGroups);
  }

  HWY_INLINE void store(const T* HWY_RESTRICT block, ptrdiff_t first_tap, int count) {
    const D d;
    if (HWY_UNLIKELY(order_ != nullptr || count < kBlock)) {
      for (int i = 0; i < count * kParts; ++i) {
        const ptrdiff_t tap = first_tap + i / kParts;
        const ptrdiff_t column = (order_ != nullptr ? order_[tap] : tap) * kParts + i % kParts;
        for (int r = 0; r < kRows; ++r) out_[r][column] = block[place(i, 0) + r];
      }
      return;
    }
    for (int c = 0; c < kChains; ++c) {
      const int group = c % kGroups;
      const int i = c / kGroups * kLanes;
      V v[kLanes];
#pragma GCC unroll 16
      for (int r = 0; r < kLanes; ++r) v[r] = hn::Load(d, block + place(i + r, group));
      transpose(d, v);
#pragma GCC unroll 16
      for (int r = 0; r < kLanes; ++r) hn::StoreU(v[r], d, out_[group * kLanes + r] + first_tap * kParts + i);
    }
  }

  HWY_INLINE void flag(V poison, int group) {
    const D d;
    if (hn::AllTrue(d, hn::Eq(poison, hn::Zero(d)))) return;
    HWY_ALIGN T lanes[kLanes];
    hn::Store(poison, d, lanes);
    for (int r = 0; r < kLanes; ++r) {
      if (lanes[r] != 0) std::atomic_ref(flags_[row(group * kLanes + r)]).store(1, std::memory_order_relaxed);
    }
  }

  const RegridWeights<T>& weights_;
  const int32_t* order_;
  const RowsView<T>& view_;
  uint8_t* flags_;
  Bytes scratch_;
  T* y_;
  T* u_;
  int64_t first_row_ = 0;
  const T* in_[kRows] = {};
  T* out_[kRows] = {};
  Prefetcher next_in_;
  Prefetcher next_out_;
};

template <class Kernel, class T>
void run_bands(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
               const RowsView<T>& view, uint8_t* flags) {
  const int most_knots = std::ranges::max(tiles, {}, &Tile::knots).knots;
  const int64_t bands = (view.curves + Kernel::kRows - 1) / Kernel::kRows;
  const int64_t count = std::ssize(tiles);
  const size_t tile_bytes = (most_knots + tiles.front().taps) * sizeof(T) * Kernel::kRows;
  threads.share(bands * count, tile_bytes, [&](int64_t first, int64_t end) {
    Kernel band(plan, view, flags, most_knots);
    for (int64_t item = first; item < end; ++item) {
      if (item == first || item % count == 0) band.move_to(item / count * Kernel::kRows);
      band.run(tiles[item % count]);
    }
  });
}

template <class T>
void regrid_rows(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
                 const RowsView<T>& view, uint8_t* flags) {
  const bool is_spline = plan.rule().method == Method::spline;
  const auto real = is_spline ? run_bands<Band<T, 1, true>, T> : run_bands<Band<T, 1, false>, T>;
  const auto complex = is_spline ? run_bands<Band<T, 2, true>, T> : run_bands<Band<T, 2, false>, T>;
  (plan.rule().parts == 1 ? real : complex)(threads, plan, tiles, view, flags);
}

void regrid_f32(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
                const RowsView<float>& view, uint8_t* flags) {
  regrid_rows(threads, plan, tiles, view, flags);
}

void regrid_f64(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
                const RowsView<double>& view, uint8_t* flags) {
  regrid_rows(threads, plan, tiles, view, flags);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(regrid_f32);
HWY_EXPORT(regrid_f64);

std::vector<Tile> regrid_tiles(const RegridPlan& plan) {
  if (!plan.is_monotonic()) return plan.tiles(kTileKnots, 4096);
  return plan.tiles(std::max(320, 8 * plan.halo()), 256);
}

void regrid(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
            const RowsView<float>& view, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(regrid_f32)(threads, plan, tiles, view, flags);
}

void regrid(Threads& threads, const RegridPlan& plan, const std::vector<Tile>& tiles,
            const RowsView<double>& view, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(regrid_f64)(threads, plan, tiles, view, flags);
}

}  // namespace sig::cpu
#endif
