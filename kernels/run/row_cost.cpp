#include "kernels/run/row_cost.h"

#include <algorithm>
#include <cmath>

#include "kernels/backend.h"
#include "kernels/base/threads.h"

namespace sig {
namespace {

constexpr double kGpuStartSeconds = 0.22;
constexpr double kFileBytesPerSecond = 4e9;
// Sixteen threads do the work of about nine.
constexpr double kScaling = 0.8;
// More threads than this slow the reader of a file, by the factor below or more.
constexpr int kCrowd = 4;
constexpr double kCrowdedReading = 1.11;

}  // namespace

RowCost row_cost(Use use, Method method, SampleType type, int64_t columns) {
  const MethodCost cost =
      use == Use::regrid ? traits_of(method).regrid_cost : traits_of(method).resample_cost;
  const double width = compute_scalar(type.scalar, type.scalar) == Scalar::f64 ? 2 : 1;
  return {
      1e-9 * (cost.per_number * width * static_cast<double>(columns * type.parts) + cost.per_row),
      2 * static_cast<double>(columns * type.size()),
      0,
      method == Method::sinc,
      width == 2 || !(has_fixed_weights(method) || method == Method::sinc),
      method == Method::sinc ? 4096.0 : (use == Use::resample && method == Method::spline ? 1024.0 : 16.0)};
}

bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads, const GpuFigures& gpu) {
  const auto count = static_cast<double>(rows.value_or(0));
  // Counting the cores loads libraries, which a short stream need not wait for.
  if (count * cost.core_seconds < kGpuStartSeconds) return false;
  const double reading = cost.file_bytes / kFileBytesPerSecond;
  const GpuFigures measured;
  const double share =
      std::min(cost.is_f64 ? gpu.f64_flops / measured.f64_flops : gpu.f32_flops / measured.f32_flops,
               gpu.memory_bytes_per_second / measured.memory_bytes_per_second);
  const double on_gpu =
      std::max({reading, cost.bytes / gpu.bus_bytes_per_second, cost.core_seconds / (share * kCoresInGpu)});
  const int cores = cpu::Threads(threads).count();
  const double crowding = cores > kCrowd && !cost.is_scanned ? kCrowdedReading : 1;
  const double on_cpu = std::max(reading * crowding, cost.core_seconds / std::pow(cores, kScaling));
  return kGpuStartSeconds + count * on_gpu < count * on_cpu;
}

double gpu_bytes_needed(const RowCost& cost) {
  constexpr double kBuffers = 512 << 20;  // Jobs of narrow rows, and the pool that they come from.
  return kBuffers + cost.held_rows * cost.bytes + 2 * cost.fixed_bytes;
}

}  // namespace sig
