#pragma once

#include "kernels/cuda/runtime.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {

// Several launches are timed at once, so that the wait at the end does not count.
inline double device_seconds(const cuda::Queue& queue, const std::function<void()>& launch) {
  constexpr int kLaunches = 10;
  const auto all = [&] {
    for (int i = 0; i < kLaunches; ++i) launch();
    queue.wait();
  };
  return median_seconds(all) / kLaunches;
}

std::vector<Workload> device_point_workloads();

}  // namespace sig::benchmark
