#include "kernels/backend.h"

#include "kernels/cpu/threads.h"
#include "kernels/points/row_cost.h"

namespace sig {
namespace {

// Round figures from docs/speed.md. The GPU's is that of pageable input, which is the slower kind.
constexpr double kGpuStartSeconds = 0.5;
constexpr double kGpuBytesPerSecond = 20e9;

}  // namespace

std::vector<std::string> describe_backends() {
  std::vector<std::string> lines = describe_gpus();
  lines.insert(lines.begin(), make_cpu_backend(0)->describe());
  return lines;
}

bool gpu_is_faster(Method method, SampleType type, int64_t columns, std::optional<int64_t> rows,
                   int threads) {
  const double core_bytes_per_second = method == Method::sinc ? 1e9 : (method == Method::spline ? 5e9 : 6e9);

  if (!rows) return false;
  const double bytes = static_cast<double>(*rows) * static_cast<double>(columns * type.size());
  const double cpu_seconds = bytes / (core_bytes_per_second * cpu::Threads(threads).count());
  return kGpuStartSeconds + bytes / kGpuBytesPerSecond < cpu_seconds;
}

bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads) {
  constexpr double kCoresInGpu = 200;
  const auto count = static_cast<double>(rows.value_or(0));
  const double gpu_seconds = cost.bytes / kGpuBytesPerSecond + cost.core_seconds / kCoresInGpu;
  return kGpuStartSeconds + count * gpu_seconds < count * cost.core_seconds / cpu::Threads(threads).count();
}

}  // namespace sig
