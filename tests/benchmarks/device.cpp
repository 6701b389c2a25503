// Kernels on data that is already on the GPU, beside a peer or a copy of as many bytes as they read and
// write.

#include "tests/benchmarks/device.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/cuda/fir.h"
#include "kernels/cuda/regrid.h"

namespace sig::benchmark {
namespace {

template <class T>
Figure regrid(SampleType type, Method method, bool is_uneven) {
  const auto plan = standard_plan(type, method, is_uneven);
  const int64_t rows = (int64_t{1} << 30) / (kKnots * static_cast<int64_t>(type.size()));
  const int64_t in_row = kKnots * type.parts;
  const int64_t out_row = kPoints * type.parts;
  const cuda::CudaStream queue;
  cuda::DeviceMemory memory[2];
  T* input = memory[0].reserve<T>(rows * in_row);
  T* output = memory[1].reserve<T>(rows * in_row);
  const OwnFlags flags(queue, rows);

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
      device_seconds(queue, [&] { kernel.run(queue, kernel.view<T>(input, output, rows), flags.get()); });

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
  report(regrid<float>({Scalar::f32}, method, is_uneven));
  report(regrid<double>({Scalar::f64, 2}, method, is_uneven));
}

double torchaudio_speed(int64_t rows, int64_t columns, int from, int to) {
  return python_number(
      fmt::format("import timeit, torch, torchaudio\n"
                  "y = torch.rand({}, {}, device='cuda')\n"
                  "r = torchaudio.transforms.Resample({}, {}, lowpass_filter_width=64, rolloff=.95, "
                  "resampling_method='sinc_interp_kaiser').cuda()\n"
                  "print(y.numel() / 1e9 / sorted(timeit.repeat(lambda: (r(y), torch.cuda.synchronize()), "
                  "number=1, repeat=7))[3])",
                  columns, rows, from, to),
      "torchaudio");
}

Figure sinc(int from, int to) {
  constexpr int64_t kRows = 600'000;
  constexpr int64_t kColumns = 384;
  const std::vector<FilterDesign> cascade =
      design_cascade(Rational(from, to), Quality::high, Split::fewest_jobs);
  if (cascade.size() != 1) throw Error("this times one filter, but the plan has {}", cascade.size());
  FirPlan plan(cascade.front(), 0, kColumns, Scalar::f32, allocate_bytes);
  const int64_t first_row = plan.first_row(0);
  const FirTask task = plan.task(0, plan.first_needing(first_row + kRows));

  // The tones repeat after 200 output steps, and so after this many rows.
  const int64_t period = 200 * Rational(from, std::min(from, to)).num();
  std::vector<float> tones(period * kColumns);
  for (int64_t i = 0; i < std::ssize(tones); ++i)
    tones[i] = static_cast<float>(tone(first_row + i / kColumns, i % kColumns, from, to));
  const cuda::CudaStream queue;
  cuda::DeviceMemory memory[3];
  std::array<cuda::DeviceMemory, 2> scratch;
  auto* input = memory[0].reserve<float>(kRows * kColumns);
  auto* output = memory[1].reserve<float>(task.shape.count * kColumns);
  for (int64_t row = 0; row < kRows; row += period) {
    queue.copy(input + row * kColumns, tones.data(),
               std::min(period, kRows - row) * kColumns * sizeof(float));
  }
  queue.copy(memory[2].reserve<std::byte>(task.weights.size), task.weights.data, task.weights.size);
  const OwnFlags flags(queue, 1);
  const double seconds = device_seconds(queue, [&] {
    cuda::fir(queue, task.shape, task.form, input, memory[2].get<float>(), output, scratch, flags.get());
  });

  std::vector<float> result(kColumns);
  for (int64_t row = task.shape.count - 1; row >= 0; row -= 1001) {
    queue.copy(result.data(), output + row * kColumns, kColumns * sizeof(float));
    queue.wait();
    for (int64_t column = 0; column < kColumns; ++column) {
      if (!(std::abs(result[column] - tone(row, column, to, from)) <= 2e-6))
        throw Error("row {}, column {} is wrong", row, column);
    }
  }
  return {fmt::format("sinc high, 384 columns, {} to {} Hz", from, to),
          kRows * kColumns / seconds / 1e9,
          "torchaudio",
          torchaudio_speed(kRows, kColumns, from, to),
          "Ginput/s",
          from > to ? 12 : 11.4,  // 90% of a trial kernel on an H200.
          from > to ? 25 : 21};
}

void sinc_both_ratios(const Report& report) {
  report(sinc(44100, 48000));
  report(sinc(30000, 2500));
}

}  // namespace

std::vector<Workload> device_workloads() {
  std::vector<Workload> workloads = {
      {"G1", [](const Report& report) { regrid_both_types(report, Method::linear, false); }},
      {"G2",
       [](const Report& report) {
         for (const bool is_uneven : {false, true}) regrid_both_types(report, Method::spline, is_uneven);
       }},
      {"G5", sinc_both_ratios},
  };
  std::ranges::copy(device_point_workloads(), std::back_inserter(workloads));
  std::ranges::copy(device_job_workloads(), std::back_inserter(workloads));
  std::ranges::sort(workloads, {}, [](const Workload& workload) { return std::stoi(workload.id.substr(1)); });
  for (Workload& workload : workloads) {
    workload.run = [run = workload.run](const Report& report) {
      make_cuda_backend(0, 1);  // Says why, if there is no GPU.
      run(report);
    };
  }
  return workloads;
}

}  // namespace sig::benchmark
