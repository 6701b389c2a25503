#include "kernels/cpu/strided_copy.h"

#include <algorithm>
#include <atomic>
#include <span>

namespace sig::cpu {
namespace {

// A run of numbers along one axis.
struct CopiedRun {
  const std::byte* from;
  std::byte* to;
  StridedCopy::Axis axis;
};

constexpr int64_t kRunSize = 1024;

template <size_t kUnit>
void move_run(const CopiedRun& run) {
  const auto [size, from_step, to_step] = run.axis;
  const std::byte* from = run.from;
  std::byte* to = run.to;
  if (from_step == kUnit && to_step == kUnit) {
    std::memcpy(to, from, size * kUnit);
    return;
  }
  for (int64_t i = 0; i < size; ++i) std::memcpy(to + i * to_step, from + i * from_step, kUnit);
}

// Transposes four runs of 4-byte units, which start side by side in `from` and are dense in `to`. Returns how
// many units of each it moved.
int64_t transpose_four(const CopiedRun& run, int64_t to_step) {
  using Four = uint32_t __attribute__((vector_size(16)));
  int64_t i = 0;
  for (; i + 4 <= run.axis.size; i += 4) {
    std::array<Four, 4> v;
    for (int k = 0; k < 4; ++k) std::memcpy(&v[k], run.from + (i + k) * run.axis.from, sizeof(Four));
    for (int round = 0; round < 2; ++round) {
      v = {__builtin_shufflevector(v[0], v[2], 0, 4, 1, 5), __builtin_shufflevector(v[0], v[2], 2, 6, 3, 7),
           __builtin_shufflevector(v[1], v[3], 0, 4, 1, 5), __builtin_shufflevector(v[1], v[3], 2, 6, 3, 7)};
    }
    for (int k = 0; k < 4; ++k) std::memcpy(run.to + k * to_step + 4 * i, &v[k], sizeof(Four));
  }
  return i;
}

void convert_run(const CopiedRun& run, const StridedCopy& copy, Losses& losses) {
  std::array<double, kRunSize> values;
  with_element(copy.from_element, [&]<class T>(T number) {
    for (int64_t i = 0; i < run.axis.size; ++i) {
      std::memcpy(&number, run.from + i * run.axis.from, sizeof number);
      values[i] = widened(number);
    }
  });
  if (!copy.scaling.is_none())
    std::ranges::transform(std::span(values).first(run.axis.size), values.begin(), copy.scaling);
  with_element(copy.to_element, [&]<class T>(T number) {
    for (int64_t i = 0; i < run.axis.size; ++i) {
      bool is_clipped = false;
      number = narrowed<T>(values[i], is_clipped);
      std::memcpy(run.to + i * run.axis.to, &number, sizeof number);
      losses.clipped += is_clipped ? 1 : 0;
      losses.missing += std::is_integral_v<T> && std::isnan(values[i]) ? 1 : 0;
    }
  });
}

}  // namespace

// The last two axes are cut into tiles. A transposing tile is small enough that the cache holds all its
// lines.
Losses copy_strided(const StridedCopy& copy, Threads* threads) {
  StridedCopy::Axis across = copy.axes[copy.rank - 2];
  StridedCopy::Axis along = copy.axes[copy.rank - 1];
  if (along.size < 8 && across.size > along.size) std::swap(across, along);
  const int64_t length = std::min(along.size, copy.is_transposing && across.size >= 8 ? 32 : kRunSize);
  const int64_t width = std::min<int64_t>(across.size, 64);
  const int64_t columns = (along.size + length - 1) / length;
  const int64_t tiles = (across.size + width - 1) / width * columns;
  constexpr std::array kMovers = {move_run<1>, move_run<2>, move_run<4>, move_run<8>, move_run<16>};
  const auto move = kMovers.at(std::countr_zero(static_cast<unsigned>(copy.unit)));
  const bool converts = copy.converts();
  const bool has_fours = !converts && copy.unit == 4 && across.from == 4 && along.to == 4;

  std::atomic<uint64_t> clipped = 0;
  std::atomic<uint64_t> missing = 0;
  const auto copy_tiles = [&](int64_t first, int64_t end) {
    Losses losses;
    for (int64_t tile = first; tile < end; ++tile) {
      const StridedCopy::Offsets plane = copy.offsets(tile / tiles, copy.rank - 2);
      const int64_t top = tile % tiles / columns * width;
      const int64_t left = tile % columns * length;
      const int64_t bottom = std::min(top + width, across.size);
      const auto run_at = [&](int64_t row, int64_t skipped) {
        return CopiedRun{copy.from + plane.from + row * across.from + (left + skipped) * along.from,
                         copy.to + plane.to + row * across.to + (left + skipped) * along.to,
                         {std::min(length, along.size - left) - skipped, along.from, along.to}};
      };
      int64_t row = top;
      for (; has_fours && row + 4 <= bottom; row += 4) {
        const int64_t moved = transpose_four(run_at(row, 0), across.to);
        for (int k = 0; k < 4 && left + moved < along.size && moved < length; ++k)
          move(run_at(row + k, moved));
      }
      for (; row < bottom; ++row) {
        converts ? convert_run(run_at(row, 0), copy, losses) : move(run_at(row, 0));
      }
    }
    clipped += losses.clipped;
    missing += losses.missing;
  };
  share(threads, copy.size_of_first(copy.rank - 2) * tiles, 2 * width * length * copy.unit, copy_tiles);
  return {clipped, missing};
}

}  // namespace sig::cpu
