#include "kernels/cuda/holes.h"

#include <cuda_pipeline.h>

#include <algorithm>
#include <limits>
#include <type_traits>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

// A filled cell is rounded, and a spline magnifies that by about the ratio of the steps near it.
constexpr int kMostRatio = 8;
constexpr int kLongestRun = 3;
constexpr int kTileBytes = 43 << 10;
constexpr int kLineBytes = 64;  // The width of a tile, if the sheet is that wide.

// The input as `lines` lines of `width` cells. In resample, a line is a row with a cell for each curve. In
// regrid, `width` is 1 and the curves follow each other.
template <class T>
struct Sheet {
  int64_t lines;
  int64_t width;
  int64_t knots;  // Knots in each curve.
  double longest_step;
  bool is_natural;
  bool fills_ends;
  const T* input;
  T* filled;
  const T* steps;  // See thread_per_step().
  int band;        // Curves in a tile. `tile_lines` is its height without the margins.
  int tile_lines;
  int tile_steps;  // The steps that a tile holds: those of its lines, or of one curve and both margins.
  unsigned bands;
  bool is_aligned;  // Whether tiles can be moved 16 bytes at a time.
};

struct RowSteps {
  const double* knots;
  int64_t count;

  __device__ double operator()(int64_t k) const {
    return k >= 0 && k + 1 < count ? fabs(knots[k + 1] - knots[k]) : 0;
  }
};

// Writes the step from each knot to the next, which is 0 for the last. Its sign is set if a cell at that knot
// must not be filled: the steps around it are too uneven, or it is near an end that is not natural.
template <class T, class Steps>
__global__ void thread_per_step(Steps step, int64_t knots, bool is_natural, T* steps) {
  constexpr int kReach = kHoleReach<T>;
  __shared__ T near[kBlock + 2 * kReach];
  for (int i = threadIdx.x; i < kBlock + 2 * kReach; i += kBlock)
    near[i] = static_cast<T>(step(int64_t{blockIdx.x} * kBlock - kReach + i));
  __syncthreads();
  const int64_t knot = item_index();
  if (knot >= knots) return;
  const int before = static_cast<int>(min(knot, int64_t{kReach}));
  const int after = static_cast<int>(min(knots - 1 - knot, int64_t{kReach}));
  const T* own = near + kReach + threadIdx.x;
  T shortest = std::numeric_limits<T>::max();
  T longest = 0;
#pragma unroll 8
  for (int n = -before; n < after; ++n) {
    shortest = fmin(shortest, own[n]);
    longest = fmax(longest, own[n]);
  }
  const bool may_fill = longest / kMostRatio <= shortest && shortest >= T{0x1p-100} &&
                        longest <= T{0x1p100} && (is_natural || before + after == 2 * kReach);
  steps[knot] = may_fill ? *own : -*own;
}

// Returns 1 / x to a rounding error or two for ratios of steps, at a fifth of the cost of a division.
__device__ float inverse_of(float x) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  return inverse;
}
__device__ double inverse_of(double x) {
  double inverse = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double error = fma(-x, inverse, 1.0);
  return fma(inverse, fma(error, error, error), inverse);
}

template <class T, int kParts>
__device__ bool is_missing(const Cell<T, kParts>& cell) {
  return isnan(cell.part[0]) || isnan(cell.part[kParts - 1]);
}

// The cells and steps on one side of a missing cell, indexed by their distance from it in lines.
template <class T, int kParts>
struct Side {
  const Cell<T, kParts>* cells;
  int cell_stride;
  const T* steps;
  int step_stride;

  int near = 0;  // The nearest sample, or the first line past the end of the signal.
  bool has_sample = false;
  T distance = 0;  // To the nearest sample, or 0.

  [[nodiscard]] __device__ Cell<T, kParts> cell(int n) const { return cells[n * cell_stride]; }
  [[nodiscard]] __device__ T step(int n) const { return fabs(steps[n * step_stride]); }

  __device__ void find_nearest() {
    while (!has_sample && near <= kLongestRun) {
      const T next = step(near++);
      if (next == 0) break;
      distance += next;
      has_sample = !is_missing(cell(near));
    }
    if (!has_sample) distance = 0;
  }

  // Solves this side's equations for a sixth of the second derivative at the nearest sample:
  // u = offset − gain·(that across the hole), with `bridge` as the unit of length. With the equations
  // factored from the hole outwards, u is a series whose terms fall about fourfold from sample to sample.
  // Returns false at a gap, or if the series is still unsettled at the end of the reach.
  __device__ bool sweep(const Cell<T, kParts>& across, T bridge, T longest_step, T& gain,
                        T (&offset)[kParts]) const {
    const T unit = inverse_of(bridge);
    Cell<T, kParts> value = cell(near);
    T slope[kParts];
    T carried[kParts] = {};
    for (int p = 0; p < kParts; ++p) slope[p] = value.part[p] - across.part[p];
    T influence = 1;
    T before = 1;
    T ratio = 0;
    T length = 0;
    if (bridge > longest_step) return false;
#pragma unroll 1
    for (int n = near; n < kHoleReach<T>; ++n) {
      if (step(n) == 0) return true;
      length += step(n);
      const Cell<T, kParts> next = cell(n + 1);
      if (is_missing(next)) continue;
      if (length > longest_step) return false;
      const T after = length * unit;
      const T pivot = inverse_of(fma(before, 2 - ratio, 2 * after));
      const T per_length = inverse_of(after);
      const T share = influence * pivot;
      for (int p = 0; p < kParts; ++p) {
        const T next_slope = (next.part[p] - value.part[p]) * per_length;
        carried[p] = fma(-ratio, carried[p], next_slope - slope[p]);
        offset[p] = fma(share, carried[p], offset[p]);
        slope[p] = next_slope;
      }
      gain = fma(share, influence, gain);
      ratio = after * pivot;
      influence *= -ratio;
      if (fabs(influence) < std::numeric_limits<T>::epsilon() / 4) return true;
      before = after;
      value = next;
      length = 0;
    }
    return false;
  }
};

template <class T>
__device__ T from_partner(T own) {
  return __shfl_xor_sync(~0U, own, 1);
}

// Fills one missing cell, with an adjacent thread taking each side. One of the two returns true, with the
// value and the length of the bridged interval, unless the cell stays missing. The whole warp must call it.
template <class T, int kParts>
__device__ bool fill(Side<T, kParts> side, bool is_wanted, const Sheet<T>& sheet, Cell<T, kParts>& result,
                     T& bridge) {
  side.find_nearest();
  const int other_near = from_partner(side.near);
  const bool is_at_end = !from_partner(side.has_sample);
  bridge = side.distance + from_partner(side.distance);
  bool is_good =
      is_wanted && side.near + other_near - 1 <= kLongestRun && (side.has_sample || sheet.fills_ends);
  T gain = 0;
  T offset[kParts] = {};
  if (is_good && side.has_sample) {
    // The steps were rounded, so one near the limit is left to the general path.
    is_good = side.sweep(side.cell(is_at_end ? side.near : -other_near), bridge,
                         static_cast<T>(sheet.longest_step * 0.999), gain, offset);
  }
  is_good &= from_partner(is_good) && (is_at_end ? gain > 0 : side.has_sample && side.cell_stride < 0);

  const T other_gain = from_partner(gain);
  const T t = side.distance / bridge;
  for (int p = 0; p < kParts; ++p) {
    const T other_offset = from_partner(offset[p]);
    if (!is_good) continue;
    const T value = side.cell(side.near).part[p];
    if (is_at_end) {
      // A natural spline goes on as a straight line.
      result.part[p] = value - offset[p] / gain;
      continue;
    }
    const T own = (offset[p] - gain * other_offset) * inverse_of(1 - gain * other_gain);
    const T other = other_offset - other_gain * own;
    const T rise = side.cell(-other_near).part[p] - value;
    result.part[p] = value + t * (rise + (t - 1) * ((2 - t) * own + (1 + t) * other));
  }
  if (is_at_end) bridge = 0;
  return is_good;
}

// A block's part of the sheet, in shared memory.
template <class T, int kParts>
struct Tile {
  using Cells = Cell<T, kParts>;
  static constexpr int kReach = kHoleReach<T>;
  static constexpr unsigned kRun = kLineBytes / sizeof(Cells);

  int64_t first_line;
  int64_t first_curve;
  Cells* cells;
  uint16_t* holes;
  int* hole_count;

  // Where cell i lies in the sheet. A tile of whole lines is one stretch of it.
  [[nodiscard]] __device__ int64_t place(const Sheet<T>& sheet, unsigned i) const {
    return first_line * sheet.width + first_curve + i / kRun * (sheet.bands > 1 ? sheet.width : kRun) +
           i % kRun;
  }

  // Loads the tile, kCount cells at a time. Copies the cells inside the margins, and lists the missing ones.
  template <int kCount>
  __device__ void read(const Sheet<T>& sheet) const {
    using Group = std::conditional_t<kCount * sizeof(Cells) == 16, uint4, Cells>;
    constexpr int kPass = kBlock * kCount;
    static_assert(kTileBytes / (sizeof(Cells) + sizeof *holes) <= 32 * kBlock, "a bit for each cell");
    const int lines = sheet.tile_lines + 2 * kReach;
    const bool is_inside = sheet.bands == 1 || first_curve + threadIdx.x * kCount % kRun < sheet.width;
    const int end =
        is_inside ? static_cast<int>(min(sheet.lines - first_line, int64_t{lines})) * sheet.band : 0;
    const int own_first = kReach * sheet.band;
    const int own_end = min(end, (lines - kReach) * sheet.band);
    const int64_t stride = place(sheet, kPass) - place(sheet, 0);
    const int start = (first_line < 0 ? own_first : 0) + threadIdx.x * kCount;
    const Cells* from = reinterpret_cast<const Cells*>(sheet.input) + place(sheet, start);
#pragma unroll 2
    for (int i = start; i < end; i += kPass, from += stride)
      __pipeline_memcpy_async(cells + i, from, sizeof(Group));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    const int own = own_first + threadIdx.x * kCount;
    Cells* to = reinterpret_cast<Cells*>(sheet.filled) + place(sheet, own);
    unsigned missing = 0;
#pragma unroll 2
    for (int i = own, bit = 0; i < own_end; i += kPass, bit += kCount, to += stride) {
      const Group group = *reinterpret_cast<Group*>(to) = *reinterpret_cast<const Group*>(cells + i);
      Cells each[kCount];
      memcpy(each, &group, sizeof group);
      unsigned bits = 0;
#pragma unroll
      for (int c = 0; c < kCount; ++c) bits |= is_missing(each[c]) ? 1U << c : 0;
      missing |= bits << bit;
    }
    if (missing == 0) return;
    for (uint16_t* hole = holes + atomicAdd(hole_count, __popc(missing)); missing != 0;
         missing &= missing - 1) {
      const unsigned bit = __ffs(missing) - 1;
      *hole++ = own + bit / kCount * kPass + bit % kCount;
    }
  }
};

#if __CUDA_ARCH__ == 750
constexpr int kMostBlocks = 4;  // Turing holds 1024 threads at once.
#else
constexpr int kMostBlocks = 5;
#endif

template <class T, int kParts>
__global__ void __launch_bounds__(kBlock, kMostBlocks)
    block_per_tile(Sheet<T> sheet, Flags flags, JobStats* job_stats) {
  using Cells = Cell<T, kParts>;
  extern __shared__ uint4 shared[];
  __shared__ int hole_count;
  const int me = threadIdx.x;
  auto* cells = reinterpret_cast<Cells*>(shared);
  constexpr int kReach = kHoleReach<T>;
  auto* steps = reinterpret_cast<T*>(cells + (sheet.tile_lines + 2 * kReach) * sheet.band);
  const Tile<T, kParts> tile{int64_t{blockIdx.x / sheet.bands} * sheet.tile_lines - kReach,
                             int64_t{blockIdx.x % sheet.bands} * sheet.band, cells,
                             reinterpret_cast<uint16_t*>(steps + sheet.tile_steps), &hole_count};
  const auto knots = static_cast<int>(sheet.knots);
  const int leap = kBlock % knots;
  int knot = (static_cast<int>(tile.first_line) + me) % knots;
#pragma unroll 1
  for (int i = me; i < sheet.tile_steps; i += kBlock, knot += leap - knots) {
    knot += knot < 0 ? knots : 0;
    __pipeline_memcpy_async(steps + i, sheet.steps + knot, sizeof(T));
  }
  if (me == 0) hole_count = 0;
  sheet.is_aligned ? tile.template read<16 / sizeof(Cells)>(sheet) : tile.template read<1>(sheet);
  __syncthreads();

  if (me == 0 && hole_count > 0) raise_any(flags);
  const int direction = me % 2 == 0 ? -1 : 1;
  for (int first = me / 32 * 16; first < hole_count; first += kBlock / 2) {
    const int hole = first + me % 32 / 2;
    const int at = tile.holes[min(hole, hole_count - 1)];
    const T* own_step = steps + kReach + (at / sheet.band - kReach) % knots;
    const Side<T, kParts> side{cells + at, direction * sheet.band, own_step + min(direction, 0), direction};
    Cells result;
    T bridge = 0;
    if (!fill(side, hole < hole_count && !signbit(*own_step), sheet, result, bridge)) continue;
    reinterpret_cast<Cells*>(sheet.filled)[tile.place(sheet, at)] = result;
    if (bridge > 0) raise_bridge(*job_stats, Bridge::of(bridge, tile.first_curve + at % sheet.band));
  }
}

// How many cells are missing at one end of a curve, or 0 if they are too many to have been filled.
template <class IsMissing>
__device__ int filled_at_end(int64_t knots, const IsMissing& is_missing_at) {
  int run = 0;
  while (run <= kLongestRun && run < knots && is_missing_at(run)) ++run;
  return run > kLongestRun || run == knots ? 0 : run;
}

// A thread looks at the ends of a row, and its warp then mends each row that had one filled.
template <class T>
__global__ void thread_per_row_ends(RowsView<T> view, const uint8_t* flags, JobStats* job_stats) {
  const int parts = view.most_parts();
  const auto cell = [&](int64_t row, int64_t i) { return view.values_of(row) + i * parts; };
  const auto is_missing_at = [&](int64_t i) {
    return isnan(cell(item_index(), i)[0]) || isnan(cell(item_index(), i)[parts - 1]);
  };
  int runs[2] = {};
  if (item_index() < view.curves && flags[item_index()] == 0) {
    runs[0] = filled_at_end(view.knots, is_missing_at);
    runs[1] = filled_at_end(view.knots, [&](int n) { return is_missing_at(view.knots - 1 - n); });
  }
  const int lane = threadIdx.x % 32;
  const Outside rule = view.row_rule.outside;
  const double direction = view.is_falling(0) ? -1 : 1;
  uint64_t outside = 0;
  for (unsigned votes = __ballot_sync(~0U, runs[0] + runs[1] > 0); votes != 0; votes &= votes - 1) {
    const int owner = __ffs(votes) - 1;
    const int64_t row = item_index() - lane + owner;
    const int64_t first = __shfl_sync(~0U, runs[0], owner);
    const int64_t last = view.knots - 1 - __shfl_sync(~0U, runs[1], owner);
    const double low = direction * view.shared_knots[first];
    const double high = direction * view.shared_knots[last];
#pragma unroll 4
    for (int64_t j = lane; j < view.queries; j += 32) {
      const double point = direction * __ldg(view.grid + j);
      if (!(point < low || point > high)) continue;
      ++outside;
      for (int p = 0; p < parts; ++p) {
        view.output[(row * view.queries + j) * parts + p] = rule == Outside::hold
                                                                ? cell(row, point < low ? first : last)[p]
                                                            : rule == Outside::zero ? T{0}
                                                                                    : T{NAN};
      }
    }
  }
  if (outside > 0) atomicAdd(word(job_stats->outside), outside);
}

// A filled end is a straight line, which is not how a spline extrapolates.
template <class T>
bool fills_ends(const RowsView<T>& view) {
  return view.row_rule.ends == Ends::natural && view.row_rule.outside != Outside::extrapolate;
}

// A warp takes one end of a curve.
template <class T>
__global__ void warp_per_end(ColumnsView<T> view) {
  const int64_t curve = item_index() / 64;
  const bool is_first = item_index() / 32 % 2 == 0;
  if (curve >= view.curves) return;
  const Track track = view.rules.tracks[curve];
  const auto row = [&](int n) { return is_first ? n : view.knots - 1 - n; };
  const int run = filled_at_end(
      view.knots, [&](int n) { return track.is_missing(view.input + row(n) * view.channels()); });
  if (run == 0) return;
  for (int64_t n = threadIdx.x % 32; n < view.queries; n += 32) {
    const int64_t j = is_first ? n : view.queries - 1 - n;
    const double past = view.query(j).past(view.row_knots[row(run)]);
    if (is_first ? past >= 0 : past <= 0) return;
    for (int p = 0; p < track.parts; ++p) view.output[j * view.channels() + track.channels[p]] = NAN;
  }
}

template <class T, class Steps>
const T* launch_tiles(const CudaStream& queue, Sheet<T> sheet, int parts, const Steps& steps,
                      DeviceMemory& memory, const Flags& flags, JobStats* job_stats) {
  const int64_t numbers = sheet.lines * sheet.width * parts;
  sheet.filled = memory.reserve<T>(numbers + sheet.knots);
  sheet.steps = sheet.filled + numbers;
  launch_items(thread_per_step<T, Steps>, sheet.knots, queue, steps, sheet.knots, sheet.is_natural,
               sheet.filled + numbers);

  const size_t cell_bytes = parts * sizeof(T);
  sheet.band = static_cast<int>(std::min<int64_t>(sheet.width, kLineBytes / cell_bytes));
  sheet.bands = static_cast<unsigned>(divide_up(sheet.width, sheet.band));
  const size_t line_bytes = sheet.band * (cell_bytes + sizeof(uint16_t));
  const int64_t curve_steps = sheet.knots + 2 * kHoleReach<T>;
  const int64_t lines =
      std::max<int64_t>(kTileBytes / (line_bytes + sizeof(T)),
                        (kTileBytes - curve_steps * int64_t{sizeof(T)}) / static_cast<int64_t>(line_bytes)) /
      32 * 32;
  sheet.tile_lines = static_cast<int>(lines) - 2 * kHoleReach<T>;
  sheet.tile_steps = static_cast<int>(std::min(lines, curve_steps));
  sheet.is_aligned = reinterpret_cast<uintptr_t>(sheet.input) % 16 == 0 &&
                     (sheet.bands > 1 ? 1 : sheet.lines) * sheet.width * cell_bytes % 16 == 0;
  launch(parts == 1 ? block_per_tile<T, 1> : block_per_tile<T, 2>,
         divide_up(sheet.lines, sheet.tile_lines) * sheet.bands, kBlock, kTileBytes, queue, sheet, flags,
         job_stats);
  return sheet.filled;
}

}  // namespace

template <class T>
const T* fill_holes(const CudaStream& queue, const RowsView<T>& view, DeviceMemory& memory,
                    const Flags& flags, JobStats* job_stats) {
  const Sheet<T> sheet{
      view.curves * view.knots, 1,         view.knots, DBL_MAX, view.row_rule.ends == Ends::natural,
      fills_ends(view),         view.input};
  return launch_tiles(queue, sheet, view.most_parts(), RowSteps{view.shared_knots, view.knots}, memory, flags,
                      job_stats);
}

template <class T>
const T* fill_holes(const CudaStream& queue, const ColumnsView<T>& view, DeviceMemory& memory,
                    const Flags& flags, JobStats* job_stats) {
  const bool is_natural = view.rules.ends == Ends::natural;
  const Sheet<T> sheet{view.knots, view.curves, view.knots, static_cast<double>(view.rules.longest_step),
                       is_natural, is_natural,  view.input};
  return launch_tiles(queue, sheet, view.most_parts(), view, memory, flags, job_stats);
}

template <class T>
void blank_ends(const CudaStream& queue, const ColumnsView<T>& view) {
  launch_items(warp_per_end<T>, 64 * view.curves, queue, view);
}

template <class T>
void restore_ends(const CudaStream& queue, const RowsView<T>& view, const Flags& flags, JobStats* job_stats) {
  if (fills_ends(view))
    launch_items(thread_per_row_ends<T>, view.curves, queue, view, flags.raised, job_stats);
}

template void restore_ends(const CudaStream&, const RowsView<float>&, const Flags&, JobStats*);
template void restore_ends(const CudaStream&, const RowsView<double>&, const Flags&, JobStats*);
template void blank_ends(const CudaStream&, const ColumnsView<float>&);
template void blank_ends(const CudaStream&, const ColumnsView<double>&);
template const float* fill_holes(const CudaStream&, const RowsView<float>&, DeviceMemory&, const Flags&,
                                 JobStats*);
template const double* fill_holes(const CudaStream&, const RowsView<double>&, DeviceMemory&, const Flags&,
                                  JobStats*);
template const float* fill_holes(const CudaStream&, const ColumnsView<float>&, DeviceMemory&, const Flags&,
                                 JobStats*);
template const double* fill_holes(const CudaStream&, const ColumnsView<double>&, DeviceMemory&, const Flags&,
                                  JobStats*);

}  // namespace sig::cuda
