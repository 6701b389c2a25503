#pragma once

// Lists that keep the K nearest of the rows that a search offers them.
//
// Every search ranks rows by one number: the squares of the differences, summed in double from the first
// coordinate to the last with fused multiply-adds. Cheaper arithmetic may only rule rows out. So an exact
// search gives the same bits on every backend and by every method.

#include <cmath>
#include <cstdint>

#include "kernels/base/portable.h"

namespace sig {

constexpr int kMostNeighbours = 1024;
constexpr int32_t kNoNeighbour = INT32_MAX;

struct Neighbour {
  double square = INFINITY;  // Of the distance.
  int32_t row = kNoNeighbour;

  // The lower row number wins a tie. A NaN is never nearer.
  SIG_PORTABLE bool operator<(const Neighbour& other) const {
    return square < other.square || (square == other.square && row < other.row);
  }
};

// `?:` would choose between two addresses, and so keep both out of a GPU's registers.
SIG_PORTABLE Neighbour either(bool takes_first, Neighbour first, Neighbour second) {
  return {takes_first ? +first.square : +second.square, takes_first ? +first.row : +second.row};
}

SIG_PORTABLE double add_square(double sum, double difference) {
  return std::fma(difference, difference, sum);
}

// Writes one neighbour into a result row, which holds K row numbers and then K distances.
SIG_PORTABLE void write_neighbour(const Neighbour& neighbour, int place, int k, double* result) {
  const bool is_found = neighbour.row != kNoNeighbour;
  result[place] = is_found ? neighbour.row : -1;
  result[k + place] = is_found ? std::sqrt(neighbour.square) : NAN;
}

// Lowe's ratio test on a result row with K of at least 2. If the nearest fails, its row number becomes −1.
SIG_PORTABLE void apply_ratio_test(double ratio, int64_t k, double* result) {
  if (!(result[k] < ratio * result[k + 1])) result[0] = -1;
}

// A sorted list for K up to kSize. It stays in registers, because no index depends on the data.
template <int kSize>
class FewNearest {
 public:
  SIG_PORTABLE explicit FewNearest(int k) : spare_(kSize - k) {
    SIG_UNROLL
    for (int i = 0; i < kSize; ++i) list_[i].square = i < spare_ ? -1 : INFINITY;
  }

  [[nodiscard]] SIG_PORTABLE Neighbour worst() const { return list_[kSize - 1]; }

  SIG_PORTABLE void offer(const Neighbour& next) {
    if (!(next < worst())) return;
    list_[kSize - 1] = next;
    SIG_UNROLL
    for (int i = kSize - 1; i > 0; --i) {
      const Neighbour before = list_[i - 1];
      const bool moves = next < before;
      list_[i] = either(moves, before, list_[i]);
      list_[i - 1] = either(moves, next, before);
    }
  }

  // Call once, after the last offer() and before each().
  SIG_PORTABLE void sort() {}
  // Calls `take(place, neighbour)` for each of the K, nearest first.
  template <class Take>
  SIG_PORTABLE void each(const Take& take) const {
    SIG_UNROLL
    for (int i = 0; i < kSize; ++i) {
      if (i >= spare_) take(i - spare_, list_[i]);
    }
  }

 private:
  Neighbour list_[kSize];
  int spare_;  // Unused entries at the front. Their square is −1, so nothing displaces them.
};

// Like FewNearest but for any K, as a max-heap in the caller's memory.
class ManyNearest {
 public:
  SIG_PORTABLE ManyNearest(int k, Neighbour* memory) : heap_(memory), k_(k) {
    for (int i = 0; i < k; ++i) heap_[i] = {};
  }

  [[nodiscard]] SIG_PORTABLE Neighbour worst() const { return heap_[0]; }

  SIG_PORTABLE void offer(const Neighbour& next) {
    if (next < worst()) replace_worst(next, k_);
  }

  SIG_PORTABLE void sort() {
    for (int size = k_ - 1; size > 0; --size) {
      const Neighbour last = heap_[size];
      heap_[size] = heap_[0];
      replace_worst(last, size);
    }
  }
  template <class Take>
  SIG_PORTABLE void each(const Take& take) const {
    for (int i = 0; i < k_; ++i) take(i, heap_[i]);
  }

 private:
  SIG_PORTABLE void replace_worst(const Neighbour& next, int size) {
    int place = 0;
    for (int child = 1; child < size; child = 2 * place + 1) {
      if (child + 1 < size && heap_[child] < heap_[child + 1]) ++child;
      if (!(next < heap_[child])) break;
      heap_[place] = heap_[child];
      place = child;
    }
    heap_[place] = next;
  }

  Neighbour* heap_;
  int k_;
};

}  // namespace sig
