#pragma once

#include "kernels/cuda/points.h"

// CUB's sort and scan, compiled once.
namespace sig::cuda {

// Sorts items by their keys. Items with equal keys keep their order.
class PairSorter {
 public:
  void reserve(int count);
  // Fill both before sort(), and ask for them again after it.
  [[nodiscard]] uint32_t* keys() const { return part(current_); }
  [[nodiscard]] uint32_t* items() const { return part(2 + current_); }
  // Compares the lowest `bits` of the keys.
  void sort(const CudaStream& queue, int bits = 32);

 private:
  [[nodiscard]] uint32_t* part(int64_t number) const { return memory_.get<uint32_t>() + number * count_; }

  int count_ = 0;
  int current_ = 0;
  PooledMemory memory_;
  PooledMemory scratch_;
};

// Replaces each number by the sum of those before it, modulo 2^32.
void sum_preceding(const CudaStream& queue, uint32_t* numbers, int count, PooledMemory& scratch);

}  // namespace sig::cuda
