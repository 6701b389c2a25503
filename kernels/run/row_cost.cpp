#include "kernels/run/row_cost.h"

#include <algorithm>
#include <cmath>

#include "kernels/backend.h"
#include "kernels/base/threads.h"

namespace sig {
namespace {

constexpr double kGpuStartSeconds = 0.22;
constexpr double kBusBytesPerSecond = 50e9;  // Both ways together.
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
  return {1e-9 * (cost.per_number * width * static_cast<double>(columns * type.parts) + cost.per_row),
          2 * static_cast<double>(columns * type.size()), 0, method == Method::sinc};
}

bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads) {
  const auto count = static_cast<double>(rows.value_or(0));
  // Counting the cores loads libraries, which a short stream need not wait for.
  if (count * cost.core_seconds < kGpuStartSeconds) return false;
  const double reading = cost.file_bytes / kFileBytesPerSecond;
  const double on_gpu = std::max({reading, cost.bytes / kBusBytesPerSecond, cost.core_seconds / kCoresInGpu});
  const int cores = cpu::Threads(threads).count();
  const double crowding = cores > kCrowd && !cost.is_scanned ? kCrowdedReading : 1;
  const double on_cpu = std::max(reading * crowding, cost.core_seconds / std::pow(cores, kScaling));
  return kGpuStartSeconds + count * on_gpu < count * on_cpu;
}

}  // namespace sig
