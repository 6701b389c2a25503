#include "kernels/cuda/fir_polynomial.h"

#include <algorithm>
#include <bit>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

// The table in shared memory. A piece has an odd number of packs, so that pieces start in different banks.
// A table of f64 is too large for that, and is read through the cache.
template <class T, int kTaps>
struct Pieces {
  static constexpr int kPacks = kPolynomialTerms<T> * kTaps / Pack<T>::kSize;
  static constexpr bool kIsShared = sizeof(T) == 4;
  static constexpr int kStride = kIsShared ? kPacks | 1 : kPacks;

  // The whole block must call it.
  static __device__ const Pack<T>* load(const void* table) {
    const auto* packs = static_cast<const Pack<T>*>(table);
    if constexpr (kIsShared) {
      __shared__ Pack<T> copy[kPolynomialPieces * kStride];
      for (int i = threadIdx.x; i < kPolynomialPieces * kPacks; i += kBlock)
        copy[i / kPacks * kStride + i % kPacks] = packs[i];
      __syncthreads();
      return copy;
    } else {
      return packs;
    }
  }
};

// A thread makes an output's weights, and applies them to every `lanes`th channel. `leap` has the step from
// one of its outputs to the next.
template <class T, int kTaps>
__global__ void __launch_bounds__(kBlock)
    thread_per_output(const __grid_constant__ DeviceFirJob job, int lanes, Progression leap, Flags flags) {
  using Table = Pieces<T, kTaps>;
  constexpr int kSize = Pack<T>::kSize;
  constexpr int kTerms = kPolynomialTerms<T>;
  const Pack<T>* table = Table::load(job.weights);
  const FirShape& shape = job.shape;
  const StridedRows& input = job.input;
  const double to_pieces = kPolynomialPieces / static_cast<double>(leap.denominator);
  const int64_t outputs_apart = gridDim.x * (kBlock / lanes);
  int64_t row = item_index() / lanes;
  const Progression start = shape.positions.after(shape.skipped + row);
  leap.whole = start.whole;
  leap.remainder = start.remainder;
  T poison = 0;
  for (; row < shape.count; row += outputs_apart, leap.advance()) {
    const double place = static_cast<double>(leap.remainder) * to_pieces;
    const int piece = min(static_cast<int>(place), kPolynomialPieces - 1);
    const auto argument = static_cast<T>(place - piece - 0.5);
    const Pack<T>* terms = table + piece * Table::kStride;
    Pack<T> weights[kTaps / kSize];
#pragma unroll
    for (int p = 0; p < kTaps / kSize; ++p) {
      weights[p] = terms[(kTerms - 1) * kTaps / kSize + p];
#pragma unroll
      for (int n = kTerms - 2; n >= 0; --n)
        weights[p] = Pack<T>(terms[n * kTaps / kSize + p]).plus(argument, weights[p]);
    }
    const int first = static_cast<int>(leap.whole) - kTaps / 2 + 1;
    for (int channel = threadIdx.x % lanes; channel < shape.channels; channel += lanes) {
      const T* values = input.channel<T>(channel);
      // Differences from the nearest sample keep a constant exact.
      const auto sum = [&](const auto& sample) {
        const T base = sample(kTaps / 2 - 1);
        T sides[2] = {};
#pragma unroll
        for (int n = 0; n < kTaps; ++n) {
          const int tap = n % 2 == 0 ? n / 2 : kTaps - 1 - n / 2;  // The small weights come first.
          sides[n % 2] = fma(weights[tap / kSize].lane[tap % kSize], sample(tap) - base, sides[n % 2]);
        }
        return base + (sides[0] + sides[1]);
      };
      T result = 0;
      if (first >= input.first && first + kTaps - 1 <= input.last) {
        values += (first - input.first) * input.row_stride;
        result = sum([&](int tap) { return __ldg(values + tap * input.row_stride); });
      } else {
        T mirrored[kTaps];
#pragma unroll 1
        for (int tap = 0; tap < kTaps; ++tap) mirrored[tap] = values[input.row_offset(first + tap)];
        result = sum([&](int tap) { return mirrored[tap]; });
      }
      job.output.channel<T>(channel)[row * job.output.row_stride] = result;
      poison = fma(T{0}, result, poison);
    }
  }
  if (poison != 0) raise(flags, 0);
}

// A warp takes a FIR block. It computes 32 rows of each output's weights at a time, and turns them in shared
// memory, so that both its reads and its writes are adjacent.
template <class T>
__global__ void __launch_bounds__(kBlock)
    warp_per_block_of_weights(Polynomials layout, const T* __restrict__ table, FirShape part, T* blocks) {
  __shared__ T tiles[kBlock / kWarp][kFirBlock][kWarp + 2];
  auto& tile = tiles[threadIdx.x / kWarp];
  const int lane = threadIdx.x % kWarp;
  const int64_t block = item_index() / kWarp;
  if (block >= part.blocks()) return;
  const Progression at = part.positions.after(block * kFirBlock + lane % kFirBlock);
  const Polynomials::Place own = layout.place(at.position().fraction);
  const int own_first = own.first - static_cast<int>(at.whole - __shfl_sync(~0U, at.whole, 0));
  int firsts[kFirBlock];
  T arguments[kFirBlock];
#pragma unroll
  for (int j = 0; j < kFirBlock; ++j) {
    firsts[j] = __shfl_sync(~0U, own_first, j);
    arguments[j] = __shfl_sync(~0U, static_cast<T>(own.argument), j);
  }
  blocks += block * part.span * kFirBlock;
  for (int first = 0; first < part.span; first += kWarp) {
    const T* row = table + min(first + lane, part.span - 1);
#pragma unroll
    for (int j = 0; j < kFirBlock; ++j) {
      T weight = row[firsts[j] + (kDirectTerms - 1) * layout.stride()];
#pragma unroll
      for (int n = kDirectTerms - 2; n >= 0; --n)
        weight = fma(weight, arguments[j], row[firsts[j] + n * layout.stride()]);
      tile[j][lane] = weight;
    }
    __syncwarp();
#pragma unroll
    for (int n = 0; n < kFirBlock; ++n) {
      const int i = n * kWarp + lane;
      if (first + i / kFirBlock < part.span)
        blocks[first * kFirBlock + i] = tile[i % kFirBlock][i / kFirBlock];
    }
    __syncwarp();
  }
}

// Only quality=best, which computes in f64, has 32 taps.
auto kernel_for(Scalar scalar, int taps) {
  if (scalar == Scalar::f32) return taps == 16 ? thread_per_output<float, 16> : thread_per_output<float, 24>;
  if (taps == 32) return thread_per_output<double, 32>;
  return taps == 16 ? thread_per_output<double, 16> : thread_per_output<double, 24>;
}

}  // namespace

void fir_polynomial(const CudaStream& queue, const DeviceFirJob& job, const Flags& flags) {
  const auto kernel = kernel_for(job.scalar, 2 * job.shape.half);
  // Adjacent threads read adjacent numbers.
  const bool is_time_last = std::abs(job.input.row_stride) <= std::abs(job.input.inner_stride);
  const int lanes = is_time_last ? 1 : std::min<int>(std::bit_floor<unsigned>(job.input.inner), kWarp);
  const int64_t blocks =
      std::min<int64_t>(divide_up(job.shape.count * lanes, kBlock), resident_blocks(kernel, kBlock, 0));
  launch(kernel, blocks, kBlock, 0, queue, job, lanes, job.shape.positions.every(blocks * kBlock / lanes),
         flags);
}

void lay_out_weights(const CudaStream& queue, const DeviceFirJob& job, const FirShape& part, void* blocks) {
  const auto lay_out = [&]<class T>(T* to) {
    launch_items(warp_per_block_of_weights<T>, part.blocks() * kWarp, queue, job.shape.polynomials,
                 static_cast<const T*>(job.weights), part, to);
  };
  job.scalar == Scalar::f32 ? lay_out(static_cast<float*>(blocks)) : lay_out(static_cast<double*>(blocks));
}

}  // namespace sig::cuda
