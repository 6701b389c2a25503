#include "kernels/cuda/fir.h"

#include <cuda_pipeline.h>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/fir_polynomial.h"
#include "kernels/cuda/fir_settle.cuh"
#include "kernels/cuda/fir_tensor.h"
#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

// The kernel for few channels. A thread computes one output value, and the threads of a FIR block read
// adjacent weights.
template <class T>
__global__ void thread_per_number(FirShape shape, const T* __restrict__ input, const T* __restrict__ weights,
                                  T* __restrict__ output, Flags flags) {
  const int j = item_index() % kFirBlock;
  const int64_t channel = item_index() / kFirBlock % shape.channels;
  const int64_t block = item_index() / kFirBlock / shape.channels;
  const int64_t row = shape.output_row(block, j);
  if (row < 0) return;
  const Progression start = shape.start_of(block);
  const T* values = input + shape.first_row(start) * shape.channels + channel;
  const T* weight = weights + shape.first_weight(block) + j;
  T total = 0;
  for (int first = 0; first < shape.span; first += kFirTerms) {
    T sum = 0;
    for (int i = first; i < min(first + kFirTerms, shape.span); ++i)
      sum = fma(weight[i * kFirBlock], values[i * shape.channels], sum);
    total += sum;
  }
  const T* left = input + start.after(j).whole * shape.channels + channel;
  output[row * shape.channels + channel] =
      settled_in_window(total, shape.half, [&](int i) { return left[i * shape.channels]; });
  if (!isfinite(total)) raise(flags, 0);
}

// The rows in a chunk, and the chunks that shared memory holds at once.
constexpr int kChunk = 16;
constexpr int kStages = 2;
// More warps would reuse more rows, but each would idle through more rows that it has no weights for.
constexpr int kWarps = 2;

template <class T>
struct Chunk {
  Pack<T> rows[kChunk][kWarp];
  Pack<T> weights[kWarps][kChunk][kFirBlock / Pack<T>::kSize];
};

// Adds a block's partial sums to the output and resets them. After the last part it applies settled().
template <bool kIsAligned, class T>
__device__ void flush(Pack<T> (&sums)[kFirBlock], const FirShape& shape, int64_t block, int channel,
                      const T* __restrict__ input, T* __restrict__ output, bool is_first, bool is_last,
                      const Flags& flags) {
  using Cells = Pack<T>;
  const auto channels = static_cast<int>(shape.channels);
  const int width = min(channels - channel, Cells::kSize);
  const auto read = [&](const T* from) {
    if (kIsAligned) return *reinterpret_cast<const Cells*>(from);
    Cells cells = {};
#pragma unroll
    for (int c = 0; c < Cells::kSize; ++c) cells.lane[c] = c < width ? from[c] : 0;
    return cells;
  };
  // settled() reads the input again, so it is skipped unless the block's outputs may be constant.
  bool may_be_level = !is_first;
#pragma unroll
  for (int c = 0; c < Cells::kSize; ++c) {
    may_be_level |= c < width && std::abs(sums[0].lane[c] - sums[kFirBlock - 1].lane[c]) <=
                                     T{1e-5} * std::abs(sums[0].lane[c]);
  }
  // The common case needs no test for each row.
  if (!may_be_level && is_last && kIsAligned && shape.output_row(block, 0) >= 0 &&
      shape.output_row(block, kFirBlock - 1) >= 0) {
    T* out = output + shape.output_row(block, 0) * channels + channel;
    Cells poison = {};
#pragma unroll
    for (int j = 0; j < kFirBlock; ++j, out += channels) {
      if (width > 0) *reinterpret_cast<Cells*>(out) = sums[j];
      poison = poison.plus(0, sums[j]);
    }
    for (const T part : poison.lane) {
      if (part != 0 && width > 0) raise(flags, 0);
    }
    return;
  }
  Progression at = shape.start_of(block);
  bool is_spoiled = false;
  bool is_in_doubt = false;
#pragma unroll
  for (int j = 0; j < kFirBlock; ++j, at.advance()) {
    Cells total = sums[j];
    sums[j] = {};
    const int64_t row = shape.output_row(block, j);
    if (row < 0 || width <= 0) continue;
    T* out = output + row * channels + channel;
    if (!is_first) total = total.plus(1, read(out));
    if (is_last && may_be_level) {
      const Cells left = read(input + at.whole * channels + channel);
      const Cells right = read(input + (at.whole + 1) * channels + channel);
#pragma unroll
      for (int c = 0; c < Cells::kSize; ++c) {
        total.lane[c] = settled(total.lane[c], left.lane[c], right.lane[c]);
        is_in_doubt |= may_settle(total.lane[c], left.lane[c], right.lane[c]);
      }
    }
#pragma unroll
    for (int c = 0; c < Cells::kSize; ++c) is_spoiled |= c < width && !isfinite(total.lane[c]);
    if (kIsAligned) *reinterpret_cast<Cells*>(out) = total;
#pragma unroll
    for (int c = 0; c < Cells::kSize; ++c) {
      if (!kIsAligned && c < width) out[c] = total.lane[c];
    }
  }
  if (is_spoiled) raise(flags, 0);
#pragma unroll 1
  for (int n = 0; is_in_doubt && n < kFirBlock * width; ++n) {
    const int64_t row = shape.output_row(block, n / width);
    if (row < 0) continue;
    const T* left = input + shape.start_of(block).after(n / width).whole * channels + channel + n % width;
    T& result = output[row * channels + channel + n % width];
    result = settled_in_window(result, shape.half, [&](int i) { return left[int64_t{i} * channels]; });
  }
}

// The kernel for many channels. A warp takes a FIR block for a strip of channels, and a thread keeps the 16
// sums of a Pack in registers. An input row then costs one load of values, a broadcast of weights, and 16
// Packs of multiply-adds. The warps of a thread block take adjacent FIR blocks, which share most rows.
template <class T, bool kIsAligned>
__global__ void __launch_bounds__(kWarps* kWarp, 6)
    warp_per_block(FirShape shape, const T* input, const T* weights, T* output, unsigned strips,
                   Flags flags) {
  constexpr int kSize = Pack<T>::kSize;
  constexpr int kPacks = kFirBlock / kSize;
  __shared__ Chunk<T> chunks[kStages];
  const int me = threadIdx.x;
  const int warp = threadIdx.y;
  const auto channels = static_cast<int>(shape.channels);
  const int channel = (blockIdx.x % strips * kWarp + me) * kSize;
  const int64_t first_block = int64_t{blockIdx.x / strips} * kWarps;
  const int64_t last_block = min(first_block + kWarps, shape.blocks()) - 1;
  const int64_t block = min(first_block + warp, last_block);
  // Rows count from the start of `first_block`. A warp past the last block gets a span of 0.
  const int64_t first_row = shape.first_row(shape.start_of(first_block));
  const int rows = static_cast<int>(shape.first_row(shape.start_of(last_block)) - first_row) + shape.span;
  const auto own_first = static_cast<int>(shape.first_row(shape.start_of(block)) - first_row);
  const int span = first_block + warp <= last_block ? shape.span : 0;
  const T* const values = input + first_row * channels + channel;
  const auto* const own_weights = reinterpret_cast<const Pack<T>*>(weights + shape.first_weight(block));

  const auto fetch = [&](int first, Chunk<T>& chunk) {
    const T* from = values + int64_t{first + warp} * channels;
    const int left = channel < channels ? rows - first - warp : 0;
#pragma unroll
    for (int n = 0; n < kChunk / kWarps; ++n, from += kWarps * channels) {
      Pack<T>& to = chunk.rows[warp + n * kWarps][me];
      if (n * kWarps >= left) continue;
      if (kIsAligned) __pipeline_memcpy_async(&to, from, sizeof to);
      for (int c = 0; !kIsAligned && c < min(kSize, channels - channel); ++c)
        __pipeline_memcpy_async(&to.lane[c], from + c, sizeof(T));
    }
#pragma unroll
    for (int pass = 0; pass < kChunk * kPacks / kWarp; ++pass) {
      const int n = me + pass * kWarp;
      const int index = (first - own_first) * kPacks + n;
      if (index >= 0 && index < span * kPacks)
        __pipeline_memcpy_async(&chunk.weights[warp][0][0] + n, own_weights + index, sizeof(Pack<T>));
    }
    __pipeline_commit();
  };

  Pack<T> sums[kFirBlock] = {};
  for (int stage = 0; stage + 1 < kStages; ++stage) fetch(stage * kChunk, chunks[stage]);
  for (int first = 0, stage = 0; first < rows; first += kChunk, stage = (stage + 1) % kStages) {
    __pipeline_wait_prior(kStages - 2);
    __syncthreads();
    fetch(first + (kStages - 1) * kChunk, chunks[(stage + kStages - 1) % kStages]);
    const Chunk<T>& chunk = chunks[stage];
    const int offset = first - own_first;
    const int end = min(offset + kChunk, span);
    for (int term = max(offset, 0); term < end;) {
      const int stop = min(end, (term / kFirTerms + 1) * kFirTerms);
#pragma unroll 4
      for (int i = term - offset; i < stop - offset; ++i) {
        const Pack<T> value = chunk.rows[i][me];
#pragma unroll
        for (int p = 0; p < kPacks; ++p) {
          const Pack<T> weight = chunk.weights[warp][i][p];
          for (int j = 0; j < kSize; ++j)
            sums[p * kSize + j] = sums[p * kSize + j].plus(weight.lane[j], value);
        }
      }
      term = stop;
      if (term == span || term % kFirTerms == 0)
        flush<kIsAligned>(sums, shape, block, channel, input, output, term <= kFirTerms, term == span, flags);
    }
  }
}

template <class T>
void fir_on_dense_rows(const CudaStream& queue, const DeviceFirJob& job, const Flags& flags) {
  const FirShape& shape = job.shape;
  const T* input = static_cast<const T*>(job.input.data) - job.input.first * shape.channels;
  const auto* weights = static_cast<const T*>(job.weights);
  auto* output = static_cast<T*>(job.output.data);
  // warp_per_block is faster once the channels fill a fifth of a strip.
  if (5 * shape.channels < kWarp * Pack<T>::kSize) {
    launch_items(thread_per_number<T>, shape.blocks() * kFirBlock * shape.channels, queue, shape, input,
                 weights, output, flags);
    return;
  }
  const auto strips = static_cast<unsigned>(divide_up(shape.channels, Pack<T>::kSize * kWarp));
  launch(shape.channels % Pack<T>::kSize == 0 ? warp_per_block<T, true> : warp_per_block<T, false>,
         divide_up(shape.blocks(), kWarps) * strips, dim3(kWarp, kWarps), 0, queue, shape, input, weights,
         output, strips, flags);
}

void run_blocks(const CudaStream& queue, const DeviceFirJob& job, const DeviceScratch& scratch,
                const Flags& flags) {
  if (fir_takes_any_strides(job.form, job.scalar, job.shape.span))
    return fir_on_tensor_cores(queue, job, scratch, flags);
  job.scalar == Scalar::f32 ? fir_on_dense_rows<float>(queue, job, flags)
                            : fir_on_dense_rows<double>(queue, job, flags);
}

template <class T>
void run_in_parts(const CudaStream& queue, const DeviceFirJob& job, const DeviceScratch& scratch,
                  const Flags& flags) {
  constexpr size_t kMostWeightBytes = 128 << 20;
  job.shape.for_each_part<T>(kMostWeightBytes, [&](const FirShape& shape, int64_t first) {
    void* weights = scratch(ScratchUse::weights, shape.blocks() * shape.span * kFirBlock * sizeof(T));
    lay_out_weights(queue, job, shape, weights);
    DeviceFirJob part{shape, job.form, job.scalar, job.input, weights, job.output};
    part.output.data = static_cast<T*>(job.output.data) + first * job.output.row_stride;
    run_blocks(queue, part, scratch, flags);
  });
}

void run_fir(const CudaStream& queue, const DeviceFirJob& job, const DeviceScratch& scratch,
             const Flags& flags) {
  if (job.form == FilterForm::polynomial) return fir_polynomial(queue, job, flags);
  if (job.shape.polynomials.pieces == 0) return run_blocks(queue, job, scratch, flags);
  (job.scalar == Scalar::f32 ? run_in_parts<float> : run_in_parts<double>)(queue, job, scratch, flags);
}

}  // namespace

template <class T>
void fir(const CudaStream& queue, const FirShape& shape, FilterForm form, const T* input, const T* weights,
         T* output, std::array<DeviceMemory, 2>& scratch, const Flags& flags) {
  const int64_t rows = shape.first_row(shape.start_of(shape.blocks() - 1)) + shape.span;
  const DeviceFirJob job{shape,
                         form,
                         std::is_same_v<T, float> ? Scalar::f32 : Scalar::f64,
                         StridedRows::dense(input, rows, shape.channels),
                         weights,
                         StridedRows::dense(output, shape.count, shape.channels)};
  const auto reserve = [&](ScratchUse use, size_t size) {
    return scratch[static_cast<size_t>(use)].reserve<std::byte>(size);
  };
  run_fir(queue, job, reserve, flags);
}

template void fir(const CudaStream&, const FirShape&, FilterForm, const float*, const float*, float*,
                  std::array<DeviceMemory, 2>&, const Flags&);
template void fir(const CudaStream&, const FirShape&, FilterForm, const double*, const double*, double*,
                  std::array<DeviceMemory, 2>&, const Flags&);

}  // namespace sig::cuda

namespace sig {

bool fir_takes_any_strides(FilterForm form, Scalar scalar, int span) {
  return form == FilterForm::polynomial || (scalar == Scalar::f32 && cuda::suits_tensor_cores(span));
}

void queue_fir(void* cuda_stream, const DeviceFirJob& job, const DeviceScratch& scratch, int64_t* flag) {
  auto* any = reinterpret_cast<int*>(flag);
  cuda::run_fir(cuda::CudaStream(cuda_stream), job, scratch, {reinterpret_cast<uint8_t*>(flag), any, any});
}

}  // namespace sig
