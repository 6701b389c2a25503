// Whole jobs of the CUDA backend, with their input and output on the device: planning, kernels, the search
// for missing cells and the wait at the end.

#include <algorithm>
#include <random>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/device_bytes.h"
#include "kernels/plan/grid.h"
#include "kernels/resample/interpolator.h"
#include "tests/benchmarks/device.h"
#include "tests/kernels/reference.h"

namespace sig::benchmark {
namespace {

using test::Real;

// `count` items on the device, which repeat those of `pattern`.
template <class T>
Bytes repeated(const std::vector<T>& pattern, size_t count) {
  const cuda::CudaStream queue;
  Bytes bytes = allocate_on_device(0, count * sizeof(T));
  for (size_t first = 0; first < count; first += pattern.size())
    queue.copy(bytes.as<T>().data() + first, pattern.data(),
               std::min(pattern.size(), count - first) * sizeof(T));
  queue.wait();
  return bytes;
}

template <class T>
std::vector<T> noise(size_t count, double missing) {
  std::vector<T> values(count);
  fill_with_noise(values.data(), count);
  std::mt19937 engine(2);
  std::bernoulli_distribution is_missing(missing);
  for (T& value : values) value = is_missing(engine) ? NAN : value;
  return values;
}

// Stamps in nanoseconds, whose steps vary by `jitter` either way around a millisecond.
std::vector<int64_t> stamps(int64_t count, double jitter) {
  std::mt19937 engine(3);
  std::uniform_real_distribution step(1e6 * (1 - jitter), 1e6 * (1 + jitter));
  std::vector<int64_t> times(count, 1'760'000'000'000'000'000);
  for (int64_t i = 1; i < count; ++i) times[i] = times[i - 1] + std::llround(step(engine));
  return times;
}

double job_seconds(const Job& job) {
  const auto backend = make_cuda_backend(0, 1);
  return median_seconds([&] { backend->start(job)->wait(); });
}

Figure beside_copy(std::string workload, const Job& job, double must, double goal) {
  size_t bytes = job.input[1].size + job.output.size;
  if (const auto* task = std::get_if<ResampleTask>(&job.task)) bytes += task->tables[0].size;
  const double ours = job_seconds(job);
  const cuda::CudaStream queue;
  cuda::DeviceMemory memory;
  auto* from = memory.reserve<std::byte>(bytes);
  queue.copy(from, job.input[1].data, job.input[1].size);
  const double copy =
      device_seconds(queue, [&] { queue.copy(from + bytes / 512 * 256, from, bytes / 2 - 256); });
  const double gigabytes = static_cast<double>(bytes) / 1e9;
  return {std::move(workload), gigabytes / ours, "copy", gigabytes / copy, "GB/s", must, goal};
}

void check_value(Real got, Real wanted, double tolerance, int64_t row, int64_t column) {
  if (std::isnan(got) != std::isnan(wanted) || std::abs(got - wanted) > tolerance)
    throw Error("row {}, column {} is {}, not {}", row, column, static_cast<double>(got),
                static_cast<double>(wanted));
}

ResampleTask resample_task(const Schema& schema, Method method, const std::vector<int64_t>& times) {
  ResampleTask task{rules_for(schema, {nullptr, schema.columns, method}, Ends::natural, true),
                    std::ssize(times),
                    times.front(),
                    0,
                    {},
                    {repeated(times, times.size())}};
  return task;
}

Figure resample_spline(double missing, double must, double goal) {
  constexpr int64_t kRows = 1'000'000;
  constexpr int64_t kColumns = 384;
  constexpr int64_t kDistinct = 10'007;
  Schema schema;
  schema.type = {Scalar::f32};
  schema.columns = kColumns;
  const std::vector<int64_t> times = stamps(kRows, 0.2);
  const std::vector<float> values = noise<float>(kDistinct * kColumns, missing);
  ResampleTask task = resample_task(schema, Method::spline, times);
  task.progression = {times.front(), 0, 10'000'000 / 11, 10'000'000 % 11, 11};
  task.queries = (times.back() - times.front()) * 11 / 10'000'000 + 1;
  const Job job{task,
                Scalar::f32,
                {Bytes{}, repeated(values, kRows * kColumns)},
                Scalar::f32,
                allocate_on_device(0, task.queries * kColumns * sizeof(float))};
  Figure figure = beside_copy(
      fmt::format("resample spline, 384 columns of 1M stamped rows{}", missing > 0 ? ", 1% missing" : ""),
      job, must, goal);

  const Bytes output = on_host(job.output);
  std::vector<Real> knots(kRows);
  std::vector<Real> signal(kRows);
  for (const int64_t column : {0, 101, 383}) {
    for (int64_t row = 0; row < kRows; ++row) {
      knots[row] = static_cast<Real>(times[row] - times.front());
      signal[row] = values[row % kDistinct * kColumns + column];
    }
    const test::Reference reference(knots, signal, Method::spline);
    for (int64_t row = 0; row < task.queries; ++row) {
      check_value(output.as<float>()[row * kColumns + column],
                  reference.at(static_cast<Real>(row) * 10'000'000 / 11), 2e-6, row, column);
    }
  }
  return figure;
}

double cupy_speed(int64_t knots, int64_t queries) {
  return python_number(
      fmt::format("import timeit, cupy as cp\n"
                  "x = cp.cumsum(cp.random.uniform(.5, 1.5, {0}))\n"
                  "y, q = cp.random.rand({0}), cp.sort(cp.random.rand({1})) * (x[-1] - x[0]) + x[0]\n"
                  "print(q.size / 1e9 / sorted(timeit.repeat(lambda: (cp.interp(q, x, y), "
                  "cp.cuda.Device().synchronize()), number=1, repeat=9))[4])",
                  knots, queries),
      "CuPy");
}

Figure one_curve() {
  constexpr int64_t kRows = 16 << 20;
  constexpr int64_t kQueries = 64 << 20;
  Schema schema;
  schema.type = {Scalar::f64};
  schema.columns = 1;
  const std::vector<int64_t> times = stamps(kRows, 0.5);
  const std::vector<double> values = noise<double>(kRows, 0);
  // Random steps, as between sorted random numbers.
  std::vector<Position<int64_t>> queries(kQueries);
  std::minstd_rand engine(4);
  std::exponential_distribution step(1.001 * kQueries / static_cast<double>(times.back() - times.front()));
  int64_t time = times.front();
  for (auto& query : queries)
    query = {time = std::min(time + std::llround(step(engine)), 0LL + times.back())};
  ResampleTask task = resample_task(schema, Method::linear, times);
  task.queries = kQueries;
  task.tables[ResampleTask::query_table] = repeated(queries, kQueries);
  const Job job{task,
                Scalar::f64,
                {Bytes{}, repeated(values, kRows)},
                Scalar::f64,
                allocate_on_device(0, kQueries * sizeof(double))};
  const double seconds = job_seconds(job);

  const Bytes output = on_host(job.output);
  for (int64_t j = 0, k = 0; j < kQueries; ++j) {
    while (k + 2 < kRows && times[k + 1] <= queries[j].whole) ++k;
    const Real t =
        static_cast<Real>(queries[j].whole - times[k]) / static_cast<Real>(times[k + 1] - times[k]);
    check_value(output.as<double>()[j], values[k] + t * (values[k + 1] - values[k]), 1e-12, j, 0);
  }
  return {"linear, one curve of 16M knots, 64M sorted queries, f64",
          kQueries / seconds / 1e9,
          "cupy.interp",
          cupy_speed(kRows, kQueries),
          "Gquery/s",
          2.5,
          4.5};
}

// A gibibyte of rows that repeat those of `values`.
template <class T>
Job regrid_job(const std::shared_ptr<const RegridPlan>& plan, const std::vector<T>& values,
               int64_t row_numbers) {
  const int64_t rows = (int64_t{1} << 30) / (row_numbers * static_cast<int64_t>(sizeof(T)));
  const Scalar scalar = sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
  return {RegridTask{plan, rows},
          scalar,
          {Bytes{}, repeated(values, rows * row_numbers)},
          scalar,
          allocate_on_device(0, rows * kPoints * plan->rule().parts * sizeof(T))};
}

// An odd number, so that a row in the wrong place shows.
constexpr int64_t kDistinctRows = 4099;

template <class T>
Figure regrid_with_holes(SampleType type, bool is_uneven) {
  const auto plan = standard_plan(type, Method::spline, is_uneven);
  const int64_t in_row = kKnots * type.parts;
  std::vector<T> values = noise<T>(kDistinctRows * in_row, 0.01 / type.parts);
  for (size_t i = 0; type.parts == 2 && i < values.size(); i += 2) {
    if (std::isnan(values[i] + values[i + 1])) values[i] = values[i + 1] = NAN;
  }
  const Job job = regrid_job(plan, values, in_row);
  Figure figure = beside_copy(
      fmt::format("regrid spline, {}, {} knots, 1% missing", type.name(), is_uneven ? "uneven" : "uniform"),
      job, 0.35, 0.6);
  const Bytes output = on_host(job.output);
  for (int64_t row = std::get<RegridTask>(job.task).rows - 1; row >= 0; row -= 101)
    check_row(*plan, &values[row % kDistinctRows * in_row], &output.as<T>()[row * kPoints * type.parts]);
  return figure;
}

Figure regrid_inline() {
  std::mt19937 engine(5);
  std::vector<float> values = noise<float>(kDistinctRows * 2 * kKnots, 0);
  for (int64_t row = 0; row < kDistinctRows; ++row) {
    for (int64_t i = 0; i < kKnots; ++i)
      values[row * 2 * kKnots + i] = static_cast<float>(i) + 0.4F * values[row * 2 * kKnots + i];
  }
  std::vector<double> grid = spread(kPoints, 1, kKnots - 2);
  std::ranges::shuffle(grid, engine);
  const auto plan = std::make_shared<RegridPlan>(Scalar::f32, Rule{}, std::vector<double>(), kKnots, grid);
  const Job job = regrid_job(plan, values, 2 * kKnots);
  Figure figure = beside_copy("regrid linear, f32, inline knots, unsorted grid", job, 0.55, 0.8);
  const Bytes output = on_host(job.output);
  for (int64_t row = std::get<RegridTask>(job.task).rows - 1; row >= 0; row -= 101) {
    const float* x = &values[row % kDistinctRows * 2 * kKnots];
    const test::Reference reference({x, x + kKnots}, {x + kKnots, x + 2 * kKnots}, Method::linear);
    for (int64_t j = 0; j < kPoints; ++j)
      check_value(output.as<float>()[row * kPoints + j], reference.at(grid[j]), 2e-6, row, j);
  }
  return figure;
}

void with_holes(const Report& report) {
  for (const bool is_uneven : {false, true}) report(regrid_with_holes<float>({Scalar::f32}, is_uneven));
  report(regrid_with_holes<double>({Scalar::f64, 2}, true));
  report(resample_spline(0.01, 0.35, 0.6));
}

}  // namespace

std::vector<Workload> device_job_workloads() {
  return {{"G3", [](const Report& report) { report(resample_spline(0, 0.7, 0.85)); }},
          {"G4", [](const Report& report) { report(one_curve()); }},
          {"G9", with_holes},
          {"G10", [](const Report& report) { report(regrid_inline()); }}};
}

}  // namespace sig::benchmark
