#include "kernels/backend.h"

#include <fmt/format.h>
#include <hwy/targets.h>

#include "kernels/cpu/convert.h"
#include "kernels/cpu/deform.h"
#include "kernels/cpu/fir.h"
#include "kernels/cpu/knn.h"
#include "kernels/cpu/regrid.h"
#include "kernels/cpu/resample.h"
#include "kernels/plan/fir_weights.h"

namespace sig {
namespace cpu {
namespace {

class Done : public Work {
 public:
  explicit Done(const JobStats& job_stats) : job_stats_(job_stats) {}
  JobStats wait() override { return job_stats_; }

 private:
  JobStats job_stats_;
};

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(int threads) : threads_(threads) {}

  [[nodiscard]] std::string describe() const override {
    const int64_t usable = hwy::SupportedTargets() & HWY_TARGETS;
    const std::string_view best = hwy::TargetName(usable & -usable);
    return fmt::format("cpu ({}, {} thread{})", best == "AVX3" ? "AVX-512" : best, threads_.count(),
                       threads_.count() == 1 ? "" : "s");
  }
  [[nodiscard]] bool is_asynchronous() const override { return false; }
  [[nodiscard]] Allocate allocator() const override { return allocate_bytes; }
  [[nodiscard]] Threads* threads() override { return &threads_; }

  std::unique_ptr<Work> start(Job job) override {
    if (const auto* task = std::get_if<KnnTask>(&job.task)) {
      knn(threads_, {*task->index, job.input_scalar, job.input[job.input[0].size > 0 ? 0 : 1].data,
                     task->rows, job.output.as<double>().data()});
      return std::make_unique<Done>(JobStats{});
    }
    const bool is_single = job.scalar() == Scalar::f32;
    return std::make_unique<Done>(is_single ? run<float>(job, Scalar::f32) : run<double>(job, Scalar::f64));
  }

 private:
  template <class T>
  JobStats run(Job& job, Scalar scalar) {
    JobStats job_stats;
    const bool only_converts = std::holds_alternative<ConvertTask>(job.task);
    Bytes result = job.output;
    if (job.output_scalar != scalar)
      result = only_converts ? Bytes{} : allocate_bytes(job.output_count() * sizeof(T));
    if (only_converts && job.output_scalar == scalar) {
      join<T>(job, scalar, result);
    } else if (job.input_scalar != scalar) {
      join<T>(job, scalar, allocate_bytes(job.input_count() * sizeof(T)));
    }

    if (const auto* regrid_task = std::get_if<RegridTask>(&job.task)) {
      regrid_.run(threads_, *regrid_task, job.input[1].as<const T>().data(), result.as<T>().data(),
                  job.output_scalar == scalar, job_stats);
    } else if (const auto* resample_task = std::get_if<ResampleTask>(&job.task)) {
      run_resample(*resample_task, job, result.as<T>().data(), job_stats);
    } else if (const auto* filter = std::get_if<FirTask>(&job.task)) {
      job_stats.needs_mending = run_filter(*filter, job, result.as<T>().data());
    } else if (const auto* deform_task = std::get_if<DeformTask>(&job.task)) {
      deform(threads_, *deform_task, job.input[1].as<const T>().data(), result.as<T>().data());
    } else {
      result = job.input[1];
    }

    if (job.output_scalar != scalar) {
      narrow_all(threads_, result.as<const T>().data(), job.output_scalar, job.output.data,
                 job.output_count(), job_stats);
    }
    return job_stats;
  }

  // Converts the job's input to `scalar` and concatenates its pieces in `joined`.
  template <class T>
  void join(Job& job, Scalar scalar, const Bytes& joined) {
    T* to = joined.as<T>().data();
    for (const Bytes& piece : job.input) {
      const size_t count = piece.size / size_of(job.input_scalar);
      widen(threads_, job.input_scalar, piece.data, to, count);
      to += count;
    }
    job.input = {Bytes{}, joined};
    job.input_scalar = scalar;
  }

  template <class T>
  bool run_filter(const FirTask& task, const Job& job, T* output) {
    const FirJob<T> filter{task.shape,
                           {job.input[0].as<const T>(), job.input[1].as<const T>()},
                           task.weights.as<const T>().data(),
                           output};
    if (task.form == FilterForm::fft) return fir_fft(&threads_, filter, *task.fft, task.lead);
    if (task.form == FilterForm::polynomial) return fir_polynomial(&threads_, filter);
    return task.shape.polynomials.pieces > 0 ? run_filter_in_parts(filter) : fir(&threads_, filter);
  }

  // Weights that are used only once should still be in each thread's cache when the filter reads them.
  template <class T>
  bool run_filter_in_parts(const FirJob<T>& whole) {
    const size_t most_bytes = size_t{512 << 10} * std::min(threads_.count(), 32);
    bool is_spoiled = false;
    whole.shape.template for_each_part<T>(most_bytes, [&](const FirShape& part, int64_t first) {
      const Bytes weights = allocate_bytes(part.blocks() * part.span * kFirBlock * sizeof(T));
      lay_out_weights(&threads_, whole.shape.polynomials, whole.weights, part.positions, part.span,
                      sizeof(T) == 4 ? Scalar::f32 : Scalar::f64, weights);
      is_spoiled |= fir(&threads_, FirJob<T>{part, whole.input, weights.as<const T>().data(),
                                             whole.output + first * part.channels});
    });
    return is_spoiled;
  }

  template <class T>
  void run_resample(const ResampleTask& task, const Job& job, T* output, JobStats& job_stats) {
    const ColumnsView<T> view = task.view(job.input[0].as<const T>().data(), output,
                                          [&](size_t table) { return task.tables[table].data; });
    const int64_t kept = std::ssize(job.input[0].as<const T>()) / view.channels();
    resample(threads_, SplitWindow<T>{view, kept, job.input[1].as<const T>().data()}, job_stats);
  }

  Threads threads_;
  RegridRunner regrid_;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> make_cpu_backend(int threads) { return std::make_unique<cpu::CpuBackend>(threads); }

}  // namespace sig
