#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernels/cuda/sort.h"

namespace sig::cuda {
namespace {

// A call of CUB without memory says how much it needs.
template <class Call>
void with_scratch(PooledMemory& scratch, const Call& call) {
  size_t bytes = 0;
  check(call(nullptr, bytes), "sort");
  check(call(scratch.reserve<std::byte>(bytes), bytes), "sort");
}

}  // namespace

void PairSorter::reserve(int count) {
  memory_.reserve<uint32_t>(size_t{4} * count);
  count_ = count;
}

void PairSorter::sort(const CudaStream& queue, int bits) {
  cub::DoubleBuffer<uint32_t> both_keys(keys(), part(1 - current_));
  cub::DoubleBuffer<uint32_t> both_items(items(), part(3 - current_));
  with_scratch(scratch_, [&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, both_keys, both_items, count_, 0, bits,
                                           queue.get());
  });
  current_ ^= both_keys.selector;
}

void sum_preceding(const CudaStream& queue, uint32_t* numbers, int count, PooledMemory& scratch) {
  with_scratch(scratch, [&](void* memory, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(memory, bytes, numbers, numbers, count, queue.get());
  });
}

}  // namespace sig::cuda
