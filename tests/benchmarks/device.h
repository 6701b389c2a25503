#pragma once

#include "kernels/cuda/flags.h"
#include "kernels/cuda/runtime.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {

// Several launches are timed at once, so that the wait at the end does not count.
inline double device_seconds(const cuda::CudaStream& queue, const std::function<void()>& launch) {
  constexpr int kLaunches = 10;
  const auto all = [&] {
    for (int i = 0; i < kLaunches; ++i) launch();
    queue.wait();
  };
  return median_seconds(all) / kLaunches;
}

// Clean flags for a kernel that is run alone.
class OwnFlags {
 public:
  OwnFlags(const cuda::CudaStream& queue, size_t count) {
    queue.clear(memory_.reserve<uint8_t>(sizeof(int) + count), sizeof(int) + count);
  }
  [[nodiscard]] cuda::Flags get() const {
    return {memory_.get<uint8_t>() + sizeof(int), memory_.get<int>(), any_.as<int>().data()};
  }

 private:
  cuda::DeviceMemory memory_;
  Bytes any_ = cuda::allocate_pinned(0, sizeof(int));
};

std::vector<Workload> device_job_workloads();
std::vector<Workload> device_point_workloads();

}  // namespace sig::benchmark
