// Kernels on data that is already on the GPU, beside a copy of as many bytes as they read and write.

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/cuda/regrid.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

// Several launches are timed at once, so that the wait at the end does not count.
double device_seconds(const cuda::Queue& queue, const std::function<void()>& launch) {
  constexpr int kLaunches = 10;
  const auto all = [&] {
    for (int i = 0; i < kLaunches; ++i) launch();
    queue.wait();
  };
  return median_seconds(all) / kLaunches;
}

template <class T>
Figure regrid(SampleType type, Method method, bool is_uneven) {
  const auto plan = standard_plan(type, method, is_uneven);
  const int64_t rows = (int64_t{1} << 30) / (kKnots * static_cast<int64_t>(type.size()));
  const int64_t in_row = kKnots * type.parts;
  const int64_t out_row = kPoints * type.parts;
  const cuda::Queue queue;
  cuda::DeviceMemory memory[3];
  T* input = memory[0].reserve<T>(rows * in_row);
  T* output = memory[1].reserve<T>(rows * in_row);
  const Bytes any_flag = cuda::allocate_pinned(0, sizeof(int));
  const cuda::Flags flags{memory[2].reserve<uint8_t>(rows), any_flag.as<int>().data()};
  queue.clear(flags.raised, rows);

  // An odd number of distinct rows, so that a row in the wrong place shows.
  constexpr int64_t kDistinct = 4099;
  std::vector<T> noise(kDistinct * in_row);
  fill_with_noise(noise.data(), noise.size());
  for (int64_t row = 0; row < rows; row += kDistinct) {
    queue.copy(input + row * in_row, noise.data(), std::min(kDistinct, rows - row) * in_row * sizeof(T));
  }

  const size_t bytes = rows * (in_row + out_row) * sizeof(T);
  const double copy = device_seconds(queue, [&] { queue.copy(output, input, bytes / 2); });
  const cuda::DeviceRegrid kernel(plan, type.scalar);
  const double ours =
      device_seconds(queue, [&] { kernel.run(queue, kernel.view<T>(input, output, rows), flags); });

  std::vector<T> result(out_row);
  for (int64_t row = rows - 1; row >= 0; row -= 1001) {
    queue.copy(result.data(), output + row * out_row, out_row * sizeof(T));
    queue.wait();
    check_row(*plan, &noise[row % kDistinct * in_row], result.data());
  }
  const bool is_spline = method == Method::spline;
  return {
      fmt::format("regrid {}, {}, {} knots", name_of(method), type.name(), is_uneven ? "uneven" : "uniform"),
      static_cast<double>(bytes) / ours / 1e9,
      "copy",
      static_cast<double>(bytes) / copy / 1e9,
      "GB/s",
      is_spline ? 0.80 : 0.85,
      is_spline ? 0.92 : 0.95};
}

void regrid_both_types(const Report& report, Method method, bool is_uneven) {
  make_cuda_backend(0, 1);
  report(regrid<float>({Scalar::f32}, method, is_uneven));
  report(regrid<double>({Scalar::f64, 2}, method, is_uneven));
}

}  // namespace

std::vector<Workload> device_workloads() {
  return {
      {"G1", [](const Report& report) { regrid_both_types(report, Method::linear, false); }},
      {"G2",
       [](const Report& report) {
         for (const bool is_uneven : {false, true}) regrid_both_types(report, Method::spline, is_uneven);
       }},
  };
}

}  // namespace sig::benchmark
