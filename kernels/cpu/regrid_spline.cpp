// Each lane of a vector takes a row of its own. Once a tile is transposed, the sweeps and the taps are plain
// vector arithmetic with broadcast weights: no gathers, for queries in any order, and the same operations for
// a row whichever rows share its vector.

#include "kernels/cpu/regrid_spline.h"

#include <algorithm>
#include <atomic>

#include "kernels/base/bytes.h"
#include "kernels/cpu/prefetcher.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/regrid_spline.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/base/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

// Regrids a band of rows at a time. A knot holds kChains vectors, which are the parts of a complex number or
// two groups of rows, so that they share its weights and one sweep's latency hides behind the other's.
//
// A core can have only a few cache misses outstanding, so the next band is prefetched at an even pace. The
// forward sweep and the taps each prefetch half of its input and half of its output. With a quarter more
// knots than queries, the sweep prefetches all the input; in the reverse case, the taps all the output.
template <class D, int kParts, int kGroups>
class RowBlock {
  using T = hn::TFromD<D>;
  using V = hn::Vec<D>;
  static constexpr int kLanes = hn::MaxLanes(D());
  static constexpr int kChains = kParts * kGroups;
  static constexpr ptrdiff_t kKnotSize = ptrdiff_t{kChains} * kLanes;
  static constexpr int kBlock = kLanes;  // Taps worked out between two transposes.
  // Half of the numbers that a step of the forward sweep loads, and that a block of taps gives.
  static constexpr ptrdiff_t kHalfLoad = ptrdiff_t{kLanes} * kLanes / 2;
  static constexpr ptrdiff_t kHalfBlock = kBlock * kKnotSize / 2;

 public:
  static constexpr int kRows = kGroups * kLanes;

  RowBlock(const RegridSchedule& schedule, const RowsView<T>& view, uint8_t* flags)
      : schedule_(schedule),
        weights_(schedule.plan->weights<T>()),
        order_(schedule.plan->order().empty() ? nullptr : schedule.plan->order().data()),
        view_(view),
        flags_(flags),
        mask_(schedule.ring_knots - 1),
        scratch_(allocate_bytes(2 * (mask_ + 2) * kKnotSize * sizeof(T))),
        y_(scratch_.as<T>().data()),
        u_(y_ + (mask_ + 2) * kKnotSize),
        reads_whole_rows_(schedule.tiles.size() == 1 && schedule.tiles.front().knots == view.knots),
        reads_more_(4 * view.knots > 5 * view.queries),
        writes_more_(4 * view.queries > 5 * view.knots),
        input_(prefetcher(view.input, reads_whole_rows_ ? view.knots : 0)),
        output_(prefetcher(view.output, view.queries)) {}

  void move_to(int64_t band) {
    first_row_ = band * kRows;
    for (int r = 0; r < kRows; ++r) {
      in_[r] = view_.input + row(r) * view_.knots * kParts;
      out_[r] = view_.output + row(r) * view_.queries * kParts;
    }
    input_.move_to(band);
    output_.move_to(band);
  }

  void run(size_t tile_index) {
    const Tile& tile = schedule_.tiles[tile_index];
    Stage done{};
    for (const Stage& stage : schedule_.stages[tile_index]) {
      if (stage.knots > done.knots) load(tile, done.knots, stage.knots);
      if (stage.moments > done.moments) sweep_back(tile, done.moments, stage.moments);
      evaluate(tile, done.taps, stage.taps);
      done = stage;
    }
  }

 private:
  // The forward sweep of one chain, which runs a knot behind the values.
  struct Forward {
    V value;
    V rise;
    V sum;
  };

  // A band too large for the L2 cache is left to the hardware prefetcher.
  [[nodiscard]] Prefetcher<T> prefetcher(const T* rows, int64_t cells) const {
    const ptrdiff_t size = kRows * cells * kParts;
    return {std::span(rows, view_.curves * cells * kParts), size * sizeof(T) <= 256 << 10 ? size : 0};
  }

  // Lanes past the last row repeat it.
  [[nodiscard]] int64_t row(int r) const { return std::min(first_row_ + r, view_.curves - 1); }

  // Where real number `i` of the rows of `group` lies in a transposed tile.
  static constexpr ptrdiff_t place(ptrdiff_t i, int group) { return (i * kGroups + group) * kLanes; }

  // Copies a ring's first entry after its last, so that reading two neighbours never wraps around.
  HWY_INLINE void wrap(T* ring) const {
    for (int c = 0; c < kChains; ++c)
      hn::Store(hn::Load(D(), ring + c * kLanes), D(), ring + (mask_ + 1) * kKnotSize + c * kLanes);
  }

  // Prefetches six cache lines ahead in each row. Past the row's end, it continues in the next band.
  HWY_INLINE void prefetch_input(const T* const (&rows)[kLanes], ptrdiff_t i, ptrdiff_t start) const {
    const ptrdiff_t pitch = view_.knots * kParts;
    i += 6 * 64 / sizeof(T);
    if (start + i >= pitch) i += (kRows - 1) * pitch;
    for (const T* row : rows) __builtin_prefetch(row + i, 0, 2);
  }

  static HWY_INLINE void take(Forward& chain, V value, const Sweep<T>* before, T* y, T* u) {
    const D d;
    hn::Store(value, d, y);
    const V from_left = hn::Mul(hn::Set(d, before->left), chain.rise);
    chain.rise = hn::Sub(value, chain.value);
    const V right_side = hn::MulAdd(hn::Set(d, before->right), chain.rise, from_left);
    chain.sum = hn::MulAdd(hn::Set(d, before->forward), chain.sum, right_side);
    hn::Store(chain.sum, d, u);
    chain.value = value;
  }

  [[nodiscard]] HWY_INLINE V gather(int group, ptrdiff_t i) const {
    return gathered(D(), [&](int r) { return in_[group * kLanes + r][i]; });
  }

  // Brings knots `first` to `end` of the tile into the ring.
  HWY_NOINLINE void load(const Tile& tile, ptrdiff_t first, ptrdiff_t end) {
    for (int group = 0; group < kGroups; ++group) load_group(tile, group, first, end);
    wrap(y_);
  }

  HWY_INLINE void load_group(const Tile& tile, int group, ptrdiff_t knot, ptrdiff_t end) {
    const D d;
    T* HWY_RESTRICT y = y_ + group * kLanes;
    T* HWY_RESTRICT u = u_ + group * kLanes;
    const ptrdiff_t mask = mask_;
    const ptrdiff_t start = ptrdiff_t{tile.first_knot} * kParts;
    const T* in[kLanes];
    for (int r = 0; r < kLanes; ++r) in[r] = in_[group * kLanes + r] + start;
    // The first knot has no rise, so any weights give zero for the knot before it.
    const Sweep<T>* HWY_RESTRICT sweeps = weights_.sweeps.data() + tile.first_knot;
    const auto before = [&](ptrdiff_t at, bool may_be_first) {
      return sweeps + (may_be_first && at == 0 ? 0 : at - 1);
    };
    Forward chains[kParts];
    for (int p = 0; p < kParts; ++p) {
      chains[p] = knot > 0 ? forward_[group][p] : Forward{gather(group, start + p), hn::Zero(d), hn::Zero(d)};
    }

    for (; kLanes >= kParts && knot + kLanes / kParts <= end; knot += kLanes / kParts) {
      V v[kLanes];
      load_transposed(d, v, [&](int r) { return in[r] + knot * kParts; });
      input_.template advance<kHalfLoad>();
      if (reads_more_) input_.template advance<kHalfLoad>();
      if (!reads_whole_rows_ && knot * kParts * sizeof(T) % 64 == 0) prefetch_input(in, knot * kParts, start);
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) {
        if (i == kLanes / 2) output_.template advance<kHalfLoad>();
        const ptrdiff_t at = (knot & mask) * kKnotSize + place(i, 0);
        take(chains[i % kParts], v[i], before(knot + i / kParts, i < kParts), y + at, u + at);
      }
    }
    // Past the tile's last knot, its value repeats.
    for (; knot < end + (end == tile.knots ? 1 : 0); ++knot) {
      for (int p = 0; p < kParts; ++p) {
        const ptrdiff_t at = (knot & mask) * kKnotSize + place(p, 0);
        take(chains[p], knot < end ? gather(group, start + knot * kParts + p) : chains[p].value,
             before(knot, true), y + at, u + at);
      }
    }
    for (int p = 0; p < kParts; ++p) {
      forward_[group][p] = chains[p];
      // The sum depends on every value so far, so it shows any NaN or infinity.
      flag(hn::Sub(chains[p].sum, chains[p].sum), group);
    }
  }

  // Turns the forward sums of knots `first` to `end` into moments, starting a halo further on.
  HWY_NOINLINE void sweep_back(const Tile& tile, ptrdiff_t first, ptrdiff_t end) {
    const D d;
    const Sweep<T>* HWY_RESTRICT sweeps = weights_.sweeps.data() + tile.first_knot;
    T* HWY_RESTRICT u = u_;
    const ptrdiff_t mask = mask_;
    V moment[kChains];
    for (int c = 0; c < kChains; ++c) {
      moment[c] = hn::Zero(d);
      if (end == tile.knots) hn::Store(moment[c], d, u + ((end + 1) & mask) * kKnotSize + c * kLanes);
    }
    const auto step = [&](const Sweep<T>& sweep, T* at, bool keeps) HWY_ATTR {
      for (int c = 0; c < kChains; ++c) {
        moment[c] = hn::MulAdd(hn::Set(d, sweep.backward), moment[c], hn::Load(d, at + c * kLanes));
        if (keeps) hn::Store(moment[c], d, at + c * kLanes);
      }
    };
    ptrdiff_t i = std::min<ptrdiff_t>(end + schedule_.plan->halo(), tile.knots);
    for (; i > end; --i) step(sweeps[i - 1], u + (i & mask) * kKnotSize, false);
    while (i > first) {
      T* at = u + (i & mask) * kKnotSize;
      if (i - first < 4 || (i & mask) < 3) {
        step(sweeps[--i], at, true);
        continue;
      }
#pragma GCC unroll 4
      for (int n = 0; n < 4; ++n) step(sweeps[--i], at - n * kKnotSize, true);
    }
    wrap(u);
  }

  // Works out tap j for all rows.
  static HWY_INLINE void apply(const Tap<T>* taps, const BendTap<T>* bends, ptrdiff_t j, ptrdiff_t first_knot,
                               ptrdiff_t mask, const T* HWY_RESTRICT y, const T* HWY_RESTRICT u,
                               T* HWY_RESTRICT to) {
    const D d;
    const ptrdiff_t knot = taps[j].knot;
    if (HWY_UNLIKELY(knot < 0)) {
      for (int c = 0; c < kChains; ++c)
        hn::Store(hn::Set(d, knot == kZeroTap ? T{0} : T{NAN}), d, to + c * kLanes);
      return;
    }
    const T* at = y + ((knot - first_knot) & mask) * kKnotSize;
    const V t = hn::Set(d, taps[j].t);
    V result[kChains];
    for (int c = 0; c < kChains; ++c) {
      const V value = hn::Load(d, at + c * kLanes);
      result[c] = hn::MulAdd(t, hn::Sub(hn::Load(d, at + kKnotSize + c * kLanes), value), value);
    }
    const T* moment = u + ((bends[j].moment + 1 - first_knot) & mask) * kKnotSize;
    const V first = hn::Set(d, bends[j].first);
    const V second = hn::Set(d, bends[j].second);
    for (int c = 0; c < kChains; ++c) {
      result[c] = hn::MulAdd(first, hn::Load(d, moment + c * kLanes), result[c]);
      result[c] = hn::MulAdd(second, hn::Load(d, moment + kKnotSize + c * kLanes), result[c]);
    }
    for (int c = 0; c < kChains; ++c) hn::Store(result[c], d, to + c * kLanes);
  }

  HWY_NOINLINE void evaluate(const Tile& tile, int first_tap, int end_tap) {
    const Tap<T>* HWY_RESTRICT taps = weights_.taps.data() + tile.first_tap;
    const BendTap<T>* HWY_RESTRICT bends = weights_.bends.data() + tile.first_tap;
    const T* HWY_RESTRICT y = y_;
    const T* HWY_RESTRICT u = u_;
    const ptrdiff_t first_knot = tile.first_knot;
    const ptrdiff_t mask = mask_;
    HWY_ALIGN T block[kBlock * kKnotSize];
    const auto evaluate = [&](ptrdiff_t j, T* to)
                              HWY_ATTR { apply(taps, bends, j, first_knot, mask, y, u, to); };

    if (order_ != nullptr || end_tap - first_tap < kBlock) {
      for (int j = first_tap; j < end_tap; ++j) {
        evaluate(j, block);
        scatter(block, order_ != nullptr ? order_[tile.first_tap + j] : tile.first_tap + j);
      }
      return;
    }
    for (int next = first_tap; next < end_tap; next += kBlock) {
      const ptrdiff_t first = std::min(next, end_tap - kBlock);
#pragma GCC unroll 16
      for (int j = 0; j < kBlock; ++j) {
        if (j == 0 || (j == kBlock / 2 && writes_more_)) output_.template advance<kHalfBlock>();
        evaluate(first + j, block + j * kKnotSize);
      }
      input_.template advance<kHalfBlock>();
      store(block, tile.first_tap + first);
    }
  }

  void scatter(const T* tap, ptrdiff_t column) {
    for (int r = 0; r < kRows; ++r) {
      for (int p = 0; p < kParts; ++p) out_[r][column * kParts + p] = tap[place(p, 0) + r];
    }
  }

  HWY_INLINE void store(const T* HWY_RESTRICT block, ptrdiff_t column) {
    const D d;
    for (int c = 0; c < kChains; ++c) {
      const int group = c % kGroups;
      const int i = c / kGroups * kLanes;
      V v[kLanes];
#pragma GCC unroll 16
      for (int r = 0; r < kLanes; ++r) v[r] = hn::Load(d, block + place(i + r, group));
      transpose(d, v);
#pragma GCC unroll 16
      for (int r = 0; r < kLanes; ++r) hn::StoreU(v[r], d, out_[group * kLanes + r] + column * kParts + i);
    }
  }

  // Flags the rows whose lane of `poison` is not zero.
  HWY_INLINE void flag(V poison, int group) {
    const D d;
    if (hn::AllTrue(d, hn::Eq(poison, hn::Zero(d)))) return;
    HWY_ALIGN T lanes[kLanes];
    hn::Store(poison, d, lanes);
    for (int r = 0; r < kLanes; ++r) {
      if (lanes[r] != 0) std::atomic_ref(flags_[row(group * kLanes + r)]).store(1, std::memory_order_relaxed);
    }
  }

  Forward forward_[kGroups][kParts] = {};
  const RegridSchedule& schedule_;
  const RegridWeights<T>& weights_;
  const int32_t* order_;
  const RowsView<T>& view_;
  uint8_t* flags_;
  ptrdiff_t mask_;
  Bytes scratch_;
  T* y_;  // Two rings, each followed by a copy of its first place.
  T* u_;  // A knot's moment is one place after its value.
  bool reads_whole_rows_;
  bool reads_more_;
  bool writes_more_;
  Prefetcher<T> input_;
  Prefetcher<T> output_;
  int64_t first_row_ = 0;
  const T* in_[kRows] = {};
  T* out_[kRows] = {};
};

template <class Kernel, class T>
void run_bands(Threads& threads, const RegridSchedule& schedule, const RowsView<T>& view, uint8_t* flags) {
  const int64_t bands = (view.curves + Kernel::kRows - 1) / Kernel::kRows;
  const int64_t tiles = std::ssize(schedule.tiles);
  const size_t tile_bytes =
      (schedule.tiles.front().knots + schedule.tiles.front().taps) * sizeof(T) * Kernel::kRows;
  threads.share(bands * tiles, tile_bytes, [&](int64_t first, int64_t end) {
    Kernel band(schedule, view, flags);
    for (int64_t item = first; item < end; ++item) {
      if (item == first || item % tiles == 0) band.move_to(item / tiles);
      band.run(item % tiles);
    }
  });
}

template <class T, int kParts>
void regrid_parts(Threads& threads, const RegridSchedule& schedule, const RowsView<T>& view, uint8_t* flags) {
  using Full = hn::ScalableTag<T>;
  using Many = RowBlock<Full, kParts, kParts == 1 && sizeof(hn::Vec<Full>) < 64 ? 2 : 1>;
  // Few rows would leave most lanes idle.
  using Few = RowBlock<hn::CappedTag<T, 16 / sizeof(T)>, kParts, 1>;
  (view.curves <= Few::kRows ? run_bands<Few, T> : run_bands<Many, T>)(threads, schedule, view, flags);
}

template <class T>
void regrid_rows(Threads& threads, const RegridSchedule& schedule, const RowsView<T>& view, uint8_t* flags) {
  (view.most_parts() == 1 ? regrid_parts<T, 1> : regrid_parts<T, 2>)(threads, schedule, view, flags);
}

void regrid_f32(Threads& threads, const RegridSchedule& schedule, const RowsView<float>& view,
                uint8_t* flags) {
  regrid_rows(threads, schedule, view, flags);
}

void regrid_f64(Threads& threads, const RegridSchedule& schedule, const RowsView<double>& view,
                uint8_t* flags) {
  regrid_rows(threads, schedule, view, flags);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(regrid_f32);
HWY_EXPORT(regrid_f64);

void regrid(Threads& threads, const RegridSchedule& schedule, const RowsView<float>& view, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(regrid_f32)(threads, schedule, view, flags);
}

void regrid(Threads& threads, const RegridSchedule& schedule, const RowsView<double>& view, uint8_t* flags) {
  HWY_DYNAMIC_DISPATCH(regrid_f64)(threads, schedule, view, flags);
}

}  // namespace sig::cpu
#endif
