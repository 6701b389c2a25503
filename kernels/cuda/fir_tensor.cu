// An f32 filter on the tensor cores, for rows of any strides.
//
// A FIR block is a product of matrices: 16 outputs by `span` weights, times `span` rows by many columns. Each
// f32 is split into three bf16 pieces, which have its range, so no magnitude needs scaling. Six products of
// pieces give an f32's precision. Three are enough in the filter's tails, where the weights are small, and
// one at its tips.
//
// An output's sum depends only on its own FIR block, so its bits are the same for any job and any layout.

#include "kernels/cuda/fir_tensor.h"

#include <cuda_pipeline.h>

#include <algorithm>
#include <numeric>

#include "kernels/cuda/fir_settle.cuh"
#include "kernels/cuda/launch.cuh"

namespace sig::cuda {
namespace {

constexpr int kWarps = 16;
constexpr int kStrip = 128;  // The columns of a thread block.
constexpr int kTile = 8;     // The columns of one product.
constexpr int kTiles = kStrip / kTile;
constexpr int kDepth = 16;  // The rows of one product.
constexpr int kPieces = 3;
constexpr int kChunk = 32;  // The rows that all threads load together.
// A warp stores its part of a chunk this many chunks before it uses it, so it seldom waits for a slower warp.
constexpr int kLead = 1;
// Products may straddle two chunks, and warps may be kLead + 1 chunks apart.
constexpr int kRingChunks = 2 * kLead + 3;
constexpr int kRingRows = kRingChunks * kChunk;
constexpr int kThreads = kWarps * kWarp;
static_assert(kChunk * kTiles == kThreads);
constexpr int kFetches = 1;  // The chunks that are on their way from global memory.

// How a job is divided among thread blocks. Few channels cannot fill a strip, so time is cut into *segments*
// that have the same weights, and a *column* is one channel of one segment. A thread block takes a strip of
// columns for some *rounds*, in each of which every warp computes one FIR block. Its rows pass once through
// shared memory. Where more FIR blocks overlap than there are warps, `passes` thread blocks take turns.
struct Division {
  int columns;
  int strips;
  int segment_blocks;
  int segment_rows;
  int passes;
  int rounds;
  Progression round;      // Its step is that from a FIR block to the one of the next round.
  int round_in_table;     // The same step among the weights.
  bool reads_along_time;  // Whether adjacent threads load adjacent rows, and not adjacent columns.
  bool reads_fours;       // Whether columns can be loaded four at a time.
  bool writes_pairs;
};

struct Shared {
  // Each thread's own *share* of a row, eight columns, before it is split.
  union Fetched {
    float4 fours[2][kThreads];
    float ones[kTile][kThreads];
  } fetched[kFetches];
  // A row has one tile of padding, so that eight rows lie in different banks.
  uint4 ring[kPieces][kRingRows][kTiles + 1];
  // For each column: where its segment lies, and the segment's first input and output row. The input's are
  // in the order [column of a share][share], which spares bank conflicts.
  int64_t input_offsets[kTile][kTiles];
  int64_t output_offsets[kStrip];
  int first_rows[kTile][kTiles];
  int first_outputs[kStrip];
  // For each thread, as in Progression. Registers are too scarce for what changes only once a round.
  uint64_t remainders[kThreads];
  uint64_t barriers[kRingChunks];  // Each counts the threads that have stored a chunk.
};

#if __CUDA_ARCH__ >= 800

// Neighbouring outputs that differ by less than this share may come from a constant.
constexpr float kLevel = 8 * kSumRounding<float>;

__device__ uint32_t barrier_of(Shared& shared, unsigned chunk) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(&shared.barriers[chunk % kRingChunks]));
}

__device__ void announce(Shared& shared, unsigned chunk) {
  asm volatile("{ .reg .b64 state; mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier_of(shared, chunk))
               : "memory");
}

__device__ void wait_for(Shared& shared, unsigned chunk) {
  for (uint32_t is_stored = 0; is_stored == 0;) {
    asm volatile(
#if __CUDA_ARCH__ >= 900
        "{ .reg .pred done; mbarrier.try_wait.parity.shared.b64 done, [%1], %2; selp.b32 %0, 1, 0, done; }"
#else
        "{ .reg .pred done; mbarrier.test_wait.parity.shared.b64 done, [%1], %2; selp.b32 %0, 1, 0, done; }"
#endif
        : "=r"(is_stored)
        : "r"(barrier_of(shared, chunk)), "r"(chunk / kRingChunks % 2)
        : "memory");
  }
  __syncwarp();
}

// Rounds two numbers to bf16, and leaves in them what that missed.
__device__ uint32_t take_piece(float& low, float& high) {
  uint32_t pair = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  low -= __uint_as_float(pair << 16);
  high -= __uint_as_float(pair & 0xFFFF0000);
  return pair;
}

// One piece of the weights of a product, or of the rows of two tiles, spread over a warp as mma.sync wants.
struct Fragment {
  uint32_t word[4];
};

__device__ Fragment load_tiles(uint32_t shared_address) {
  Fragment tiles;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(tiles.word[0]), "=r"(tiles.word[1]), "=r"(tiles.word[2]), "=r"(tiles.word[3])
               : "r"(shared_address)
               : "memory");
  return tiles;
}

__device__ void add_products(float (*sums)[4], const Fragment& weights, const Fragment& tiles) {
#pragma unroll
  for (int n = 0; n < 2; ++n) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[n][0]), "+f"(sums[n][1]), "+f"(sums[n][2]), "+f"(sums[n][3])
        : "r"(weights.word[0]), "r"(weights.word[1]), "r"(weights.word[2]), "r"(weights.word[3]),
          "r"(tiles.word[2 * n]), "r"(tiles.word[2 * n + 1]));
  }
}

// A thread's share of a FIR block: two adjacent outputs of two adjacent columns in each tile, as
// [tile][2 × output + column].
using Sums = float[kTiles][4];

__device__ int own_output(int lane) { return lane / 4 * 2; }
__device__ int own_column(int lane) { return lane % 4 * 2; }

// Where rows lie in a filter. The centre is its middle third, and a tip is the outer sixth of each half.
enum class Zone : uint8_t { tip, first_tail, centre, last_tail };

// The tensor cores round their sums towards zero, so they add up only one product's pieces, smallest first.
// Before the centre the sums are still so small that this does not matter.
template <Zone kZone>
__device__ void add_rows(Sums& sums, const Fragment (&weights)[kPieces], uint32_t shared_address) {
  constexpr int kPieceBytes = sizeof(Shared::ring) / kPieces;
  constexpr bool kIsCentral = kZone == Zone::centre;
#pragma unroll
  for (int tile = 0; tile < kTiles; tile += 2) {
    const uint32_t address = shared_address + tile * sizeof(uint4);
    float own[2][4] = {};
    auto* part = kZone == Zone::first_tail ? sums + tile : own;
    if (kIsCentral) add_products(part, weights[0], load_tiles(address + 2 * kPieceBytes));
    if (kZone != Zone::tip) {
      const Fragment middle = load_tiles(address + kPieceBytes);
      if (kIsCentral) add_products(part, weights[1], middle);
      add_products(part, weights[0], middle);
    }
    const Fragment high = load_tiles(address);
    if (kIsCentral) add_products(part, weights[2], high);
    if (kZone != Zone::tip) add_products(part, weights[1], high);
    add_products(part, weights[0], high);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      // Equal additions in several zones would be moved behind all products, and their parts then spill.
      float& sum = sums[tile + i / 4][i % 4];
      const float added = own[i / 4][i % 4];
      if (kIsCentral) asm volatile("fma.rn.f32 %0, %1, 1.0, %0;" : "+f"(sum) : "f"(added));
      if (kZone == Zone::last_tail) asm volatile("add.rn.f32 %0, %1, %0;" : "+f"(sum) : "f"(added));
      if (kZone == Zone::tip) asm volatile("fma.rn.f32 %0, 1.0, %1, %0;" : "+f"(sum) : "f"(added));
    }
  }
}

// Loads a thread's weights for the product that starts at `term` of a FIR block.
__device__ void load_weights(float2 (&loaded)[4], const DeviceFirJob& job, int first_weight, int term,
                             int lane) {
  const int own = term + lane % 4 * 2;
  const auto* from = reinterpret_cast<const float2*>(static_cast<const float*>(job.weights) +
                                                     (first_weight + own * kFirBlock + own_output(lane)));
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const int row = i % 2 + i / 2 * 8;
    loaded[i] = own + row < job.shape.span ? __ldg(from + row * kFirBlock / 2) : float2{};
  }
}

__device__ Fragment take_piece(float2 (&loaded)[4]) {
  return {take_piece(loaded[0].x, loaded[1].x), take_piece(loaded[0].y, loaded[1].y),
          take_piece(loaded[2].x, loaded[3].x), take_piece(loaded[2].y, loaded[3].y)};
}

// Along time a share is a tile. Otherwise it is four columns from each half of the strip, so that adjacent
// threads load adjacent bytes.
__device__ int column_of(const Division& division, int share, int c) {
  return division.reads_along_time ? share * kTile + c : c / 4 * (kStrip / 2) + share * 4 + c % 4;
}

// Starts to load the thread's share of a row.
__device__ void fetch(Shared::Fetched& to, const StridedRows& input, const Division& division,
                      const Shared& shared, int share, int row) {
  const auto* data = static_cast<const float*>(input.data);
  const auto copy = [&](auto& place, int c, int64_t row_offset) {
    __pipeline_memcpy_async(&place[threadIdx.x], data + row_offset + shared.input_offsets[c][share],
                            sizeof place[0]);
  };
  if (row + shared.first_rows[0][share] < input.first ||
      row + shared.first_rows[kTile - 1][share] > input.last) {
#pragma unroll 1
    for (int c = 0; c < kTile; c += division.reads_fours ? 4 : 1) {
      const int first_row = shared.first_rows[c][share];
      const int64_t row_offset = input.row_offset(row + first_row) - first_row * input.row_stride;
      division.reads_fours ? copy(to.fours[c / 4], c, row_offset) : copy(to.ones[c], c, row_offset);
    }
    return;
  }
  const int64_t row_offset = (row - input.first) * input.row_stride;
  if (division.reads_fours) {
#pragma unroll
    for (int c = 0; c < kTile; c += 4) copy(to.fours[c / 4], c, row_offset);
  } else {
#pragma unroll
    for (int c = 0; c < kTile; ++c) copy(to.ones[c], c, row_offset);
  }
}

// Splits what fetch() has loaded, and stores it in the ring.
__device__ void store(Shared& shared, const Shared::Fetched& from, const Division& division, int share,
                      int ring_row) {
  float4 fours[2];
#pragma unroll
  for (int n = 0; n < 2; ++n) {
    const auto one = [&](int c) { return from.ones[4 * n + c][threadIdx.x]; };
    fours[n] = division.reads_fours ? from.fours[n][threadIdx.x] : float4{one(0), one(1), one(2), one(3)};
  }
#pragma unroll
  for (auto& piece : shared.ring) {
    const uint4 pairs = {take_piece(fours[0].x, fours[0].y), take_piece(fours[0].z, fours[0].w),
                         take_piece(fours[1].x, fours[1].y), take_piece(fours[1].z, fours[1].w)};
    if (division.reads_along_time) {
      piece[ring_row][share] = pairs;
    } else {
      auto* halves = reinterpret_cast<uint2*>(piece[ring_row]);
      halves[share] = {pairs.x, pairs.y};
      halves[kTiles + share] = {pairs.z, pairs.w};
    }
  }
}

// Writes a FIR block and clears the sums. Returns a bit for each of the thread's columns that may be
// constant.
template <bool kWritesPairs>
__device__ uint32_t write_sums(Sums& sums, const DeviceFirJob& job, const Shared& shared, int block, int lane,
                               const Flags& flags) {
  const int row = block * kFirBlock + own_output(lane) - job.shape.skipped;
  const auto count = static_cast<unsigned>(job.shape.count);
  float* const output = static_cast<float*>(job.output.data) + row * job.output.row_stride;
  uint32_t level = 0;
  float poison = 0;
#pragma unroll
  for (int tile = 0; tile < kTiles; ++tile) {
    float(&own)[4] = sums[tile];
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const float difference = own[c] - own[2 + c];
      poison = fma(difference, 0.F, poison);
      level |= std::abs(difference) < kLevel * std::abs(own[c]) ? 1U << (2 * tile + c) : 0;
      if (kWritesPairs && c > 0) continue;
      const int column = tile * kTile + own_column(lane) + c;
      float* to = output + shared.output_offsets[column];
      const unsigned first = row + shared.first_outputs[column];
#pragma unroll
      for (int j = 0; j < 2; ++j, to += job.output.row_stride) {
        if (kWritesPairs && first + j < count) *reinterpret_cast<float2*>(to) = {own[2 * j], own[2 * j + 1]};
        if (!kWritesPairs && first + j < count) *to = own[2 * j + c];
      }
    }
#pragma unroll
    for (float& sum : own) sum = 0;
  }
  if (poison != 0) raise(flags, 0);
  return level;
}

// A column past the last reads a real one, and writes nothing.
__device__ void locate_column(Shared& shared, const DeviceFirJob& job, const Division& division, int strip) {
  const int share = threadIdx.x % kTiles;
  const int c = threadIdx.x / kTiles;
  const int place = column_of(division, share, c);
  const bool is_real = strip * kStrip + place < division.columns;
  const int column = is_real ? strip * kStrip + place : division.columns - (division.reads_fours ? 4 : 1);
  const int channel = column % static_cast<int>(job.shape.channels);
  const int segment = column / static_cast<int>(job.shape.channels);
  const int first_output = segment * division.segment_blocks * kFirBlock;
  const int first_row = segment * division.segment_rows;
  shared.input_offsets[c][share] = job.input.channel_offset(channel) + first_row * job.input.row_stride;
  shared.output_offsets[place] = job.output.channel_offset(channel) + first_output * job.output.row_stride;
  shared.first_rows[c][share] = first_row;
  shared.first_outputs[place] = is_real ? first_output : 1 << 30;
}

#endif

// `levels` gets the results of write_sums(), as [FIR block][strip][lane].
__global__ void __launch_bounds__(kThreads, 1)
    warp_per_block_of_strip(const __grid_constant__ DeviceFirJob job,
                            const __grid_constant__ Division division, uint32_t* levels,
                            const __grid_constant__ Flags flags) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ uint4 memory[];
  Shared& shared = *reinterpret_cast<Shared*>(memory);
  const FirShape& shape = job.shape;
  const int lane = threadIdx.x % kWarp;
  const int strip = blockIdx.x % division.strips;
  const int turn = blockIdx.x / division.strips;
  const int stride = division.passes * kWarps;
  const int first_block = turn / division.passes * division.rounds * stride + turn % division.passes * kWarps;
  if (first_block >= division.segment_blocks) return;
  const int rounds = min(division.rounds, (division.segment_blocks - first_block + stride - 1) / stride);
  const int end_block = min(first_block + (rounds - 1) * stride + kWarps, division.segment_blocks);
  if (threadIdx.x < kStrip) locate_column(shared, job, division, strip);
  if (threadIdx.x < kRingChunks) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(barrier_of(shared, threadIdx.x)), "n"(kThreads)
                 : "memory");
  }
  __syncthreads();

  // Rows count from the start of `first_block`.
  const auto first_row = static_cast<int>(shape.first_row(shape.start_of(first_block)));
  const int rows = static_cast<int>(shape.first_row(shape.start_of(end_block - 1))) - first_row + shape.span;
  const int own_row = division.reads_along_time ? lane : threadIdx.x / kTiles;
  const int own_share = division.reads_along_time ? threadIdx.x / kWarp : threadIdx.x % kTiles;
  const auto fetch_chunk = [&](unsigned row) {
    if (row < rows)
      fetch(shared.fetched[row / kChunk % kFetches], job.input, division, shared, own_share,
            first_row + row + own_row);
    __pipeline_commit();
  };
#pragma unroll 1
  for (int chunk = 0; chunk < kFetches; ++chunk) fetch_chunk(chunk * kChunk);

  // The warp's present FIR block starts at `start`, and its sums hold the terms before `term`.
  int block = first_block + threadIdx.x / kWarp;
  const Progression at = shape.start_of(block);
  int start = static_cast<int>(shape.first_row(at)) - first_row;
  shared.remainders[threadIdx.x] = at.remainder;
  auto first_weight = static_cast<int>(shape.first_weight(block));
  int term = 0;
  float2 loaded[4];
  load_weights(loaded, job, first_weight, term, lane);
  Sums sums = {};
  const int tail = shape.half - shape.half / 3;
  const int tip = (shape.half + 2) / 6;

  for (unsigned chunk = 0; chunk * kChunk < rows + kLead * kChunk; ++chunk) {
    if (chunk * kChunk < rows) {
      __pipeline_wait_prior(kFetches - 1);
      store(shared, shared.fetched[chunk % kFetches], division, own_share,
            chunk % kRingChunks * kChunk + own_row);
      announce(shared, chunk);
      fetch_chunk((chunk + kFetches) * kChunk);
    }
    if (chunk < kLead) continue;
    wait_for(shared, chunk - kLead);
    const int stored = (chunk - kLead + 1) * kChunk;

    while (block < end_block && start + min(term + kDepth, shape.span) <= stored) {
      const Fragment weights[kPieces] = {take_piece(loaded), take_piece(loaded), take_piece(loaded)};
      load_weights(loaded, job, first_weight, term + kDepth, lane);
      // A row past the span has no weight, but a NaN in it would still count.
      const unsigned row = start + min(term + lane % kDepth, shape.span - 1);
      const auto address =
          static_cast<uint32_t>(__cvta_generic_to_shared(&shared.ring[0][row % kRingRows][lane / kDepth]));
      if (term + kDepth <= tip || term >= shape.span - tip) {
        add_rows<Zone::tip>(sums, weights, address);
      } else if (term + kDepth <= tail) {
        add_rows<Zone::first_tail>(sums, weights, address);
      } else if (term < shape.span - tail) {
        add_rows<Zone::centre>(sums, weights, address);
      } else {
        add_rows<Zone::last_tail>(sums, weights, address);
      }
      term += kDepth;
      if (term < shape.span) continue;
      levels[(int64_t{block} * division.strips + strip) * kWarp + lane] =
          division.writes_pairs ? write_sums<true>(sums, job, shared, block, lane, flags)
                                : write_sums<false>(sums, job, shared, block, lane, flags);
      block += stride;
      Progression next = division.round;
      next.whole = start;
      next.remainder = shared.remainders[threadIdx.x];
      next.advance();
      start = static_cast<int>(next.whole);
      shared.remainders[threadIdx.x] = next.remainder;
      const int table_size = static_cast<int>(shape.table_blocks) * shape.span * kFirBlock;
      first_weight += division.round_in_table;
      first_weight -= first_weight >= table_size ? table_size : 0;
      term = 0;
      load_weights(loaded, job, first_weight, term, lane);
    }
  }
#endif
}

// Keeps constants exact. It reads the input again, which in the kernel above would stall every warp.
__global__ void settle_levels(const __grid_constant__ DeviceFirJob job, Division division,
                              const uint32_t* levels) {
#if __CUDA_ARCH__ >= 800
  if (item_index() >= int64_t{division.segment_blocks} * division.strips * kWarp) return;
  uint32_t level = levels[item_index()];
  if (level == 0) return;
  const FirShape& shape = job.shape;
  const auto channels = static_cast<int>(shape.channels);
  const int lane = threadIdx.x % kWarp;
  const auto strip = static_cast<int>(item_index() / kWarp % division.strips);
  const auto output = static_cast<int>(item_index() / kWarp / division.strips) * kFirBlock + own_output(lane);
  Progression at = shape.positions.after(output);
  int lefts[2];
  for (int& left : lefts) {
    left = static_cast<int>(at.whole);
    at.advance();
  }
  for (; level != 0; level &= level - 1) {
    const int bit = __ffs(level) - 1;
    const int column = strip * kStrip + bit / 2 * kTile + own_column(lane) + bit % 2;
    if (column >= division.columns) return;
    const int segment = column / channels;
    const float* input = job.input.channel<float>(column % channels);
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const int row = segment * division.segment_blocks * kFirBlock + output + j - shape.skipped;
      if (row < 0 || row >= shape.count) continue;
      const int left = segment * division.segment_rows + lefts[j];
      float* result = job.output.channel<float>(column % channels) + row * job.output.row_stride;
      const float sum = *result;
      const float level_sum = settled_in_window(
          sum, shape.half, [&](int i) { return __ldg(input + job.input.row_offset(left + i)); });
      if (level_sum != sum) *result = level_sum;
    }
  }
#endif
}

bool has_groups(const StridedRows& rows, int size) {
  const int64_t strides = rows.inner | rows.outer_stride | rows.row_stride;
  return rows.inner_stride == 1 && strides % size == 0 &&
         reinterpret_cast<uintptr_t>(rows.data) % (size * sizeof(float)) == 0;
}

int attribute(cudaDeviceAttr name, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, device), "describe itself");
  return value;
}

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "describe itself");
  return device;
}

// Each run of rounds first spends about a round on filling the ring.
int64_t best_runs(int64_t rounds, int64_t blocks_per_run) {
  const int64_t resident = attribute(cudaDevAttrMultiProcessorCount, current_device());
  const auto time = [&](int64_t runs) {
    return divide_up(runs * blocks_per_run, resident) * (divide_up(rounds, runs) + 1);
  };
  int64_t best = 1;
  for (int waves = 1; waves <= 8; ++waves) {
    const int64_t runs = std::clamp<int64_t>(waves * resident / blocks_per_run, 1, rounds);
    if (time(runs) < time(best)) best = runs;
  }
  return best;
}

}  // namespace

// Only the GPUs for data centres multiply bf16 more than six times as fast as f32. A sum of more than
// kFirTerms products would be too inexact.
bool suits_tensor_cores(int span) {
  const int device = current_device();
  const int major = attribute(cudaDevAttrComputeCapabilityMajor, device);
  const bool is_a100 = major == 8 && attribute(cudaDevAttrComputeCapabilityMinor, device) == 0;
  if (span > kFirTerms * kDepth || !(is_a100 || major == 9 || major == 10)) return false;
  // A build for older GPUs runs here too, but has no such kernel.
  cudaFuncAttributes kernel{};
  check(cudaFuncGetAttributes(&kernel, warp_per_block_of_strip), "load a kernel");
  return kernel.ptxVersion >= 80;
}

void fir_on_tensor_cores(const CudaStream& queue, const DeviceFirJob& job, const DeviceScratch& scratch,
                         const Flags& flags) {
  const FirShape& shape = job.shape;
  const int64_t wanted_segments =
      std::clamp<int64_t>(shape.blocks() / kWarps, 1, kStrip / std::gcd<int64_t>(shape.channels, kStrip));
  const int64_t segment_blocks = std::min(
      divide_up(shape.blocks(), wanted_segments * shape.table_blocks) * shape.table_blocks, shape.blocks());
  const int64_t columns = divide_up(shape.blocks(), segment_blocks) * shape.channels;
  const int64_t strips = divide_up(columns, kStrip);

  // A warp's next FIR block must not start before its last one ends, or the rows would have left the ring.
  const Progression& at = shape.positions;
  const double step = at.step_whole + static_cast<double>(at.step_remainder) / at.denominator;
  const int64_t groups = divide_up(segment_blocks, kWarps);
  const auto passes =
      static_cast<int64_t>(std::min<double>(std::ceil(shape.span / (step * kFirBlock * kWarps)), groups));
  const int64_t rounds = divide_up(groups, passes);
  const int64_t run_rounds = divide_up(rounds, best_runs(rounds, strips * passes));

  const Division division{static_cast<int>(columns),
                          static_cast<int>(strips),
                          static_cast<int>(segment_blocks),
                          static_cast<int>(shape.start_of(segment_blocks).whole - at.whole),
                          static_cast<int>(passes),
                          static_cast<int>(run_rounds),
                          at.every(passes * kWarps * kFirBlock),
                          static_cast<int>(passes * kWarps % shape.table_blocks * shape.span * kFirBlock),
                          std::abs(job.input.row_stride) < 2 * kTile,
                          has_groups(job.input, 4),
                          has_groups(job.output, 2)};
  const int64_t words = segment_blocks * strips * kWarp;
  auto* levels = static_cast<uint32_t*>(scratch(ScratchUse::levels, words * sizeof(uint32_t)));
  check(cudaFuncSetAttribute(warp_per_block_of_strip, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(Shared)),
        "load a kernel");
  launch(warp_per_block_of_strip, strips * passes * divide_up(rounds, run_rounds), kThreads, sizeof(Shared),
         queue, job, division, levels, flags);
  launch_items(settle_levels, words, queue, job, division, levels);
}

}  // namespace sig::cuda
