// Regrid on the CPU, beside other libraries and memcpy.

#include <gsl/gsl_spline.h>

#include <cstring>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

constexpr int64_t kRows = 8192;
constexpr double kMegasamples = kRows * kKnots / 1e6;

// Seconds for a Python statement over the rows `y`, knots `x` and points `q`.
double python_seconds(const std::string& statement) {
  const std::string script = fmt::format(
      "import timeit, numpy as np, scipy.interpolate as si\n"
      "y = np.random.default_rng(1).random(({}, {}), 'f4'); x = np.arange({}.0); q = np.linspace(0, x[-1], "
      "{})\n"
      "print(sorted(timeit.repeat(lambda: {}, number=1, repeat=3))[1])",
      kRows, kKnots, kKnots, kPoints, statement);
  return python_number(script, "SciPy");
}

class RegridRows {
 public:
  explicit RegridRows(Method method) : plan_(standard_plan({Scalar::f32}, method, false)) {
    fill_with_noise(input_.as<float>().data(), kRows * kKnots);
  }

  [[nodiscard]] double ours(int threads = 1) const {
    const auto backend = make_cpu_backend(threads);
    std::memset(output_.data, 0xff, output_.size);
    const double seconds = median_seconds(
        [&] {
          backend->start({RegridTask{plan_, kRows}, Scalar::f32, {Bytes{}, input_}, Scalar::f32, output_})
              ->wait();
        },
        21);
    for (int64_t row = kRows - 1; row >= 0; row -= 257) {
      check_row(*plan_, &input_.as<float>()[row * kKnots], &output_.as<float>()[row * kPoints]);
    }
    return kMegasamples / seconds;
  }

  // As many bytes as the job reads and writes.
  [[nodiscard]] double copy() const {
    const Bytes to = allocate_bytes((input_.size + output_.size) / 2);
    return kMegasamples / median_seconds([&] { std::memcpy(to.data, input_.data, to.size); }, 21);
  }

  [[nodiscard]] double gsl() const {
    const std::unique_ptr<gsl_spline, void (*)(gsl_spline*)> spline(
        gsl_spline_alloc(gsl_interp_cspline, kKnots), gsl_spline_free);
    std::vector<double> row(kKnots);
    const auto all_rows = [&] {
      for (int64_t r = 0; r < kRows; ++r) {
        std::copy_n(&input_.as<float>()[r * kKnots], kKnots, row.begin());
        gsl_spline_init(spline.get(), plan_->knots().data(), row.data(), kKnots);
        gsl_interp_accel cursor{};
        for (int64_t j = 0; j < kPoints; ++j) {
          output_.as<float>()[r * kPoints + j] =
              static_cast<float>(gsl_spline_eval(spline.get(), plan_->grid()[j], &cursor));
        }
      }
    };
    const double seconds = median_seconds(all_rows, 1);
    check_row(*plan_, input_.as<float>().data(), output_.as<float>().data());
    return kMegasamples / seconds;
  }

 private:
  std::shared_ptr<const RegridPlan> plan_;
  Bytes input_ = allocate_bytes(kRows * kKnots * sizeof(float));
  Bytes output_ = allocate_bytes(kRows * kPoints * sizeof(float));
};

void regrid_spline(const Report& report) {
  const RegridRows rows(Method::spline);
  const double scipy = kMegasamples / python_seconds("si.CubicSpline(x, y, 1, 'natural')(q)");
  on_each_instruction_set([&](const std::string& name) {
    const std::string workload = "regrid spline, f32, " + name;
    const auto [ours, gsl] = in_turns([&] { return rows.ours(); }, [&] { return rows.gsl(); });
    report({workload, ours, "GSL", gsl, "Msample/s", 40, {}});
    report({workload, ours, "SciPy", scipy, "Msample/s", 40, {}});
    report({workload, ours, "memcpy", rows.copy(), "Msample/s", {}, 0.7});
  });
}

void regrid_linear(const Report& report) {
  const RegridRows rows(Method::linear);
  const double numpy = kMegasamples / python_seconds("[np.interp(q, x, row) for row in y]");
  on_each_instruction_set([&](const std::string& name) {
    const std::string workload = "regrid linear, f32, " + name;
    const double ours = rows.ours();
    report({workload, ours, "numpy.interp", numpy, "Msample/s", {}, {}});
    report({workload, ours, "memcpy", rows.copy(), "Msample/s", 0.5, 0.9});
  });
}

void regrid_on_all_cores(const Report& report) {
  const RegridRows rows(Method::spline);
  const double copy = kMegasamples / parallel_copy_seconds(kRows * (kKnots + kPoints) * sizeof(float));
  report_scaling(
      report, "regrid spline, f32", [&](int threads) { return rows.ours(threads); }, copy, "Msample/s");
}

}  // namespace

std::vector<Workload> regrid_workloads() {
  return {{"C1", regrid_spline}, {"C2", regrid_linear}, {"C7", regrid_on_all_cores}};
}

}  // namespace sig::benchmark
