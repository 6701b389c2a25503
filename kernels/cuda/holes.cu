#include "kernels/cuda/holes.h"

#include <algorithm>
#include <limits>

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
  const T* steps;  // From each knot to the next, with kHoleReach zeros beyond either end.
  int band;        // Curves in a tile. `tile_lines` is its height without the margins.
  int tile_lines;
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

template <class T, class Steps>
__global__ void thread_per_step(Steps step, int64_t count, T* steps) {
  if (item_index() < count) steps[item_index()] = static_cast<T>(step(item_index() - kHoleReach<T>));
}

// Returns 1 / x to a rounding error or two for ratios of steps, at a fifth of the cost of a division.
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

  int near = 0;         // The nearest sample, and the farthest that is used.
  int far = 0;          // 0 where the signal ends before any sample.
  double distance = 0;  // To the nearest.
  T shortest = std::numeric_limits<T>::max();
  T longest = 0;

  [[nodiscard]] __device__ Cell<T, kParts> cell(int n) const { return cells[n * cell_stride]; }
  [[nodiscard]] __device__ T step(int n) const { return steps[n * step_stride]; }

  // Scans this side, and returns whether it has enough samples. With nearly even steps, influence falls about
  // fourfold from one sample to the next, so kReach / 2 samples decide the value.
  __device__ bool survey(const Sheet<T>& sheet) {
    constexpr int kReach = kHoleReach<T>;
    int samples = 0;
    int count = 0;
    bool goes_on = true;
#pragma unroll 8
    for (int n = 0; n < kReach; ++n) {
      const T next = step(n);
      const bool is_sample = !is_missing(cell(n + 1));
      goes_on &= next != 0;
      if (!goes_on) continue;
      ++count;
      shortest = fmin(shortest, next);
      longest = fmax(longest, next);
      if (is_sample && ++samples <= kReach / 2) far = n + 1;
    }
    if (samples == 0) {
      near = count + 1;
      return sheet.fills_ends;
    }
    do distance += step(near++);
    while (is_missing(cell(near)));
    return count - samples <= kReach / 4 && (count == kReach || sheet.is_natural);
  }

  // Eliminates the spline's equations from the farthest sample inwards. That leaves, for a sixth of the
  // second derivative at the nearest, u = offset − gain·(that across the hole), with `bridge` as the unit of
  // length. Returns false at a gap.
  __device__ bool sweep(const Cell<T, kParts>& across, double bridge, double longest_step, double& gain,
                        double (&offset)[kParts]) const {
    const double unit = 1 / bridge;
    Cell<T, kParts> value = cell(far);
    double slope[kParts] = {};
    double before = 0;
    double length = 0;
    bool has_gap = false;
    for (int n = far - 1; n >= near - 1; --n) {
      const Cell<T, kParts> next = n < near ? across : cell(n);
      length = n < near ? bridge : length + step(n);
      if (is_missing(next)) continue;
      // The steps were rounded, so one near the limit is left to the general path.
      has_gap |= length > longest_step * 0.999;
      const double after = length * unit;
      const double pivot = before > 0 ? inverse_of(fma(before, 2 - gain, 2 * after)) : 0;
      const double per_length = inverse_of(after);
      for (int p = 0; p < kParts; ++p) {
        const double next_slope = (double{next.part[p]} - value.part[p]) * per_length;
        offset[p] = fma(-before, offset[p], next_slope - slope[p]) * pivot;
        slope[p] = next_slope;
      }
      gain = after * pivot;
      before = after;
      value = next;
      length = 0;
    }
    return !has_gap;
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
                     double& bridge) {
  bool is_good = is_wanted && side.survey(sheet);
  const int other_near = from_partner(side.near);
  const bool is_at_end = from_partner(side.far) == 0;
  bridge = side.distance + from_partner(side.distance);
  const T shortest = fmin(side.shortest, from_partner(side.shortest));
  const T longest = fmax(side.longest, from_partner(side.longest));
  is_good &= from_partner(is_good) && side.near + other_near - 1 <= kLongestRun &&
             longest / kMostRatio <= shortest && shortest >= std::numeric_limits<T>::min();
  double gain = 0;
  double offset[kParts] = {};
  if (is_good && side.far > 0)
    is_good =
        side.sweep(side.cell(is_at_end ? side.near : -other_near), bridge, sheet.longest_step, gain, offset);
  is_good &=
      from_partner(is_good) && (is_at_end ? side.far > side.near : side.far > 0 && side.cell_stride < 0);

  const double other_gain = from_partner(gain);
  const double t = side.distance / bridge;
  for (int p = 0; p < kParts; ++p) {
    const double other_offset = from_partner(offset[p]);
    if (!is_good) continue;
    const double value = side.cell(side.near).part[p];
    if (is_at_end) {
      // A natural spline goes on as a straight line.
      result.part[p] = static_cast<T>(value - offset[p] / gain);
      continue;
    }
    const double own = (offset[p] - gain * other_offset) / (1 - gain * other_gain);
    const double other = other_offset - other_gain * own;
    const double rise = side.cell(-other_near).part[p] - value;
    result.part[p] = static_cast<T>(value + t * (rise + (t - 1) * ((2 - t) * own + (1 + t) * other)));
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
    struct alignas(kCount * sizeof(Cells)) Group {
      Cells cell[kCount];
    };
    constexpr int kLoads = 4;
    constexpr int kPass = kBlock * kCount;
    const int lines = sheet.tile_lines + 2 * kReach;
    const int end = static_cast<int>(min(sheet.lines - first_line, int64_t{lines})) * sheet.band;
    const int own_first = kReach * sheet.band;
    const int own_end = min(end, (lines - kReach) * sheet.band);
    const int start = (first_line < 0 ? own_first : 0) + threadIdx.x * kCount;
    if (sheet.bands > 1 && first_curve + start % kRun >= sheet.width) return;
    const int64_t stride = place(sheet, kPass) - place(sheet, 0);
    int64_t at = place(sheet, start);
    for (int first = start; first < end; first += kLoads * kPass, at += kLoads * stride) {
      Group loaded[kLoads];
#pragma unroll
      for (int n = 0; n < kLoads; ++n) {
        if (first + n * kPass < end)
          loaded[n] = *reinterpret_cast<const Group*>(sheet.input + (at + n * stride) * kParts);
      }
#pragma unroll
      for (int n = 0; n < kLoads; ++n) {
        const int i = first + n * kPass;
        if (i < end) *reinterpret_cast<Group*>(cells + i) = loaded[n];
        if (i < own_first || i >= own_end) continue;
        *reinterpret_cast<Group*>(sheet.filled + (at + n * stride) * kParts) = loaded[n];
        unsigned missing = 0;
#pragma unroll
        for (int c = 0; c < kCount; ++c) missing |= is_missing(loaded[n].cell[c]) ? 1U << c : 0;
        for (; missing != 0; missing &= missing - 1) holes[atomicAdd(hole_count, 1)] = i + __ffs(missing) - 1;
      }
    }
  }
};

#if __CUDA_ARCH__ == 750
constexpr int kMostBlocks = 4;  // Turing holds 1024 threads at once.
#else
constexpr int kMostBlocks = 5;
#endif

template <class T, int kParts>
__global__ void __launch_bounds__(kBlock, sizeof(T) * kParts == 4 ? kMostBlocks : 4)
    block_per_tile(Sheet<T> sheet, Flags flags, JobStats* job_stats) {
  using Cells = Cell<T, kParts>;
  extern __shared__ uint4 shared[];
  __shared__ int hole_count;
  const int me = threadIdx.x;
  auto* cells = reinterpret_cast<Cells*>(shared);
  const Tile<T, kParts> tile{
      int64_t{blockIdx.x / sheet.bands} * sheet.tile_lines - kHoleReach<T>,
      int64_t{blockIdx.x % sheet.bands} * sheet.band, cells,
      reinterpret_cast<uint16_t*>(cells + (sheet.tile_lines + 2 * kHoleReach<T>)*sheet.band), &hole_count};
  if (me == 0) hole_count = 0;
  __syncthreads();
  sheet.is_aligned ? tile.template read<16 / sizeof(Cells)>(sheet) : tile.template read<1>(sheet);
  __syncthreads();

  if (me == 0 && hole_count > 0) raise_any(flags);
  const int direction = me % 2 == 0 ? -1 : 1;
  for (int first = me / 32 * 16; first < hole_count; first += kBlock / 2) {
    const int hole = first + me % 32 / 2;
    const int at = tile.holes[min(hole, hole_count - 1)];
    const int64_t knot = (tile.first_line + at / sheet.band) % sheet.knots;
    const Side<T, kParts> side{cells + at, direction * sheet.band, sheet.steps + knot + min(direction, 0),
                               direction};
    Cells result;
    double bridge = 0;
    if (!fill(side, hole < hole_count, sheet, result, bridge)) continue;
    reinterpret_cast<Cells*>(sheet.filled)[tile.place(sheet, at)] = result;
    if (bridge > 0) raise_bridge(*job_stats, Bridge::of(bridge, tile.first_curve + at % sheet.band));
  }
}

// A warp takes one end of a curve.
template <class T>
__global__ void warp_per_end(ColumnsView<T> view) {
  const int64_t curve = item_index() / 64;
  const bool is_first = item_index() / 32 % 2 == 0;
  if (curve >= view.curves) return;
  const Track track = view.rules.tracks[curve];
  const auto row = [&](int n) { return is_first ? n : view.knots - 1 - n; };
  int run = 0;
  while (run <= kLongestRun && run < view.knots && track.is_missing(view.input + row(run) * view.channels()))
    ++run;
  if (run == 0 || run > kLongestRun || run == view.knots) return;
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
  const int64_t step_count = sheet.knots + 2 * kHoleReach<T>;
  sheet.filled = memory.reserve<T>(numbers + step_count);
  launch_items(thread_per_step<T, Steps>, step_count, queue, steps, step_count, sheet.filled + numbers);
  sheet.steps = sheet.filled + numbers + kHoleReach<T>;

  const size_t cell_bytes = parts * sizeof(T);
  sheet.band = static_cast<int>(std::min<int64_t>(sheet.width, kLineBytes / cell_bytes));
  sheet.bands = static_cast<unsigned>(divide_up(sheet.width, sheet.band));
  const size_t line_bytes = sheet.band * (cell_bytes + sizeof(uint16_t));
  sheet.tile_lines = static_cast<int>(kTileBytes / line_bytes / 32 * 32) - 2 * kHoleReach<T>;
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
  const Sheet<T> sheet{view.curves * view.knots,
                       1,
                       view.knots,
                       DBL_MAX,
                       view.row_rule.ends == Ends::natural,
                       false,
                       view.input};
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
