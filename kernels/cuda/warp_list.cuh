#pragma once

#include <algorithm>

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/points.h"

// The pieces of a search in which a whole warp takes one query.
namespace sig::cuda {

constexpr unsigned kAllLanes = ~0U;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x) % kWarp; }

// The smallest entries so far, sorted, in shared memory. All lanes of the warp must make every call.
template <class Entry>
class WarpList {
 public:
  // Starts with the entries at `from`, or else with Entry{}, which sorts after all others.
  __device__ WarpList(Entry* memory, int size, const Entry* from = nullptr) : entries_(memory), size_(size) {
    for (int i = lane_index(); i < size; i += kWarp) entries_[i] = from != nullptr ? Entry(from[i]) : Entry{};
    __syncwarp();
  }

  __device__ Entry& operator[](int i) const { return entries_[i]; }

  // Every lane must pass the same entry. The entries before `first` do not move.
  __device__ void insert(const Entry& entry, int first = 0) {
    for (int top = size_; top > first; top -= kWarp) {
      const int i = top - 1 - lane_index();
      const bool moves = i >= first && entry < entries_[i];
      Entry before = entry;
      if (moves && i > first) before = entries_[i - 1];
      const bool shifts = entry < before;
      __syncwarp();
      if (!shifts) before = entry;
      if (moves) entries_[i] = before;
      __syncwarp();
      if (!__all_sync(kAllLanes, shifts)) return;
    }
  }

 private:
  Entry* entries_;
  int size_;
};

// Exact for u8, and so the same as the sum in double.
__device__ inline double square_between(const uint8_t* row, const uint8_t* query, int /*stride*/) {
  unsigned sum = 0;
  const auto add = [&](unsigned a, unsigned b) {
    const unsigned differences = __vabsdiffu4(a, b);
    sum = __dp4a(differences, differences, sum);
  };
  for (int i = 0; i < kByteStride / 16; ++i) {
    const uint4 a = reinterpret_cast<const uint4*>(row)[i];
    const uint4 b = reinterpret_cast<const uint4*>(query)[i];
    add(a.x, b.x);
    add(a.y, b.y);
    add(a.z, b.z);
    add(a.w, b.w);
  }
  return sum;
}

template <class T>
__device__ double square_between(const T* row, const T* query, int stride) {
  double sum = 0;
  for (int i = 0; i < stride / Pack<T>::kSize; ++i) {
    const Pack<T> a = reinterpret_cast<const Pack<T>*>(row)[i];
    const Pack<T> b = reinterpret_cast<const Pack<T>*>(query)[i];
    for (int j = 0; j < Pack<T>::kSize; ++j) sum = add_square(sum, double{a.lane[j]} - double{b.lane[j]});
  }
  return sum;
}

// Offers `count` dense rows to `nearest`, a lane for each. `row_at(i)` returns a dense row, or −1 to skip.
template <class T, class RowAt>
__device__ void offer_rows(const DenseView& dense, const T* query, int count, const RowAt& row_at,
                           WarpList<Neighbour>& nearest) {
  for (int first = 0; first < count; first += kWarp) {
    const int64_t row = first + lane_index() < count ? row_at(first + lane_index()) : -1;
    Neighbour own;
    if (row >= 0)
      own = {square_between(static_cast<const T*>(dense.cells) + row * dense.stride, query, dense.stride),
             dense.rows[row]};
    for (unsigned lanes = __ballot_sync(kAllLanes, own < nearest[dense.k - 1]); lanes != 0;
         lanes &= lanes - 1) {
      const int lane = __ffs(static_cast<int>(lanes)) - 1;
      nearest.insert({__shfl_sync(kAllLanes, own.square, lane), __shfl_sync(kAllLanes, own.row, lane)});
    }
  }
}

__device__ inline void write_result(const WarpList<Neighbour>& nearest, int k, double* result) {
  for (int place = lane_index(); place < k; place += kWarp) write_neighbour(nearest[place], place, k, result);
}

// Returns how many warps, up to four, fit in a block if each needs `bytes` of shared memory.
inline int warps_per_block(size_t bytes) { return static_cast<int>(std::min<size_t>((48 << 10) / bytes, 4)); }

}  // namespace sig::cuda
