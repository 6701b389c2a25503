#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/plan/polynomials.h"

namespace sig {

// How a filter is computed.
enum class FilterForm : uint8_t {
  direct,      // As sums, in blocks.
  fft,         // The same filter by FFT, for steps such as 3 or 1/2, on long frames. Only the CPU has it.
  polynomial,  // A short filter at any step, for rows that are oversampled.
};

// A filter works on *blocks* of this many output rows, counted from the stream's origin. A block is one
// matrix product: its rows' weights, padded with zeros to a common span of input rows, times those rows.
constexpr int kFirBlock = 16;

// A longer f32 sum would miss the promised 120 dB, so filters add up partial sums of this many terms.
constexpr int kFirTerms = 256;

// Where a job's blocks lie among its input rows and in its table of weights.
struct FirShape {
  int64_t channels;       // Real numbers in a row.
  int half;               // Half the filter's length, in input rows.
  int span;               // Input rows that one block reads.
  Progression positions;  // Of the outputs, from the start of the first block.
  int skipped;            // Outputs to discard at the start of the first block.
  int64_t count;          // Outputs to write.
  int64_t table_blocks;   // The weights repeat after this many blocks.
  int64_t first_in_table;
  Polynomials polynomials = {};  // If it has pieces, the table holds these in place of blocks.

  [[nodiscard]] SIG_PORTABLE int64_t blocks() const { return (skipped + count + kFirBlock - 1) / kFirBlock; }
  [[nodiscard]] SIG_PORTABLE Progression start_of(int64_t block) const {
    return positions.after(block * kFirBlock);
  }
  [[nodiscard]] SIG_PORTABLE int64_t first_row(const Progression& start) const {
    return start.whole - half + 1;
  }
  // The index of the block's first weight. The layout is [input row][output of the block].
  [[nodiscard]] SIG_PORTABLE int64_t first_weight(int64_t block) const {
    // A job has far fewer blocks than 2^32, and a GPU divides 32 bits several times faster.
    return int64_t{static_cast<uint32_t>(first_in_table + block) % static_cast<uint32_t>(table_blocks)} *
           span * kFirBlock;
  }
  // The row of the result for output j of the block; negative if it is not wanted.
  [[nodiscard]] SIG_PORTABLE int64_t output_row(int64_t block, int j) const {
    const int64_t row = block * kFirBlock + j - skipped;
    return row < count ? row : -1;
  }

  // Divides a job with polynomials into parts of at most `most_bytes` of weights in blocks, or of one block.
  // Calls visit(shape, first output) for each. The shape is for a table that holds just that part's blocks.
  template <class T, class Visit>
  void for_each_part(size_t most_bytes, const Visit& visit) const {
    const auto most = std::max<int64_t>(static_cast<int64_t>(most_bytes / (sizeof(T) * span * kFirBlock)), 1);
    for (int64_t block = 0; block < blocks(); block += most) {
      const int64_t first = block > 0 ? output_row(block, 0) : 0;
      const int64_t end = std::min((block + most) * kFirBlock - skipped, count);
      visit(FirShape{channels, half, span, start_of(block), block > 0 ? 0 : skipped, end - first,
                     std::min(most, blocks() - block), 0},
            first);
    }
  }
};

// The largest relative error that settled() treats as rounding.
template <class T>
constexpr T kSumRounding = std::numeric_limits<T>::epsilon() * (sizeof(T) == 4 ? 8 : 32);

// A long sum's error sometimes exceeds kSumRounding, but not by this factor.
constexpr int kWorstRounding = 32;

// Snaps a filter's sum to the input samples on either side if they are equal and the sum is within rounding
// error of them, so that constants stay exact.
template <class T>
SIG_PORTABLE T settled(T sum, T left, T right) {
  return left == right && std::abs(sum - left) <= kSumRounding<T> * std::abs(left) ? left : sum;
}

}  // namespace sig
