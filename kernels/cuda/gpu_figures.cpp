#include "kernels/gpu_figures.h"

#include <algorithm>
#include <fstream>

#include "kernels/base/error.h"
#include "kernels/cuda/runtime.h"

namespace sig {
namespace {

// The slower of the card and its slot sets the speed. The link's present speed is no guide, since it falls
// while the GPU is idle. A virtual machine may hide the link, which then counts as PCIe 4.0 with 16 lanes.
double bus_bytes_per_second(const std::string& folder) {
  const auto read = [&](const char* name, double otherwise) {
    double value = 0;
    return std::ifstream(folder + name) >> value && value > 0 ? value : otherwise;
  };
  const double own = read("max_link_speed", 16);
  const double gigatransfers = std::min(own, read("../max_link_speed", own));
  // Both ways together reach about four fifths of what one way has in theory.
  return 0.8 * gigatransfers * 1e9 * read("current_link_width", 16) / 8;
}

}  // namespace

std::optional<GpuFigures> figures_of_gpu(int device) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || device >= count) return std::nullopt;
  const auto get = [device](cudaDeviceAttr attribute) {
    int value = 0;
    cuda::check(cudaDeviceGetAttribute(&value, attribute, device), "describe itself");
    return value;
  };
  const int capability = 10 * get(cudaDevAttrComputeCapabilityMajor) + get(cudaDevAttrComputeCapabilityMinor);
  const double f32_units = (capability <= 80 ? 64.0 : 128.0) * get(cudaDevAttrMultiProcessorCount);
  GpuFigures gpu;
  // Clock rates are in kHz. A multiply-add is two operations, and memory moves data twice in a cycle.
  gpu.f32_flops = 2e3 * get(cudaDevAttrClockRate) * f32_units;
  gpu.f64_flops = gpu.f32_flops / std::max(get(cudaDevAttrSingleToDoublePrecisionPerfRatio), 1);
  gpu.memory_bytes_per_second =
      2e3 * get(cudaDevAttrMemoryClockRate) * get(cudaDevAttrGlobalMemoryBusWidth) / 8;
  // A GPU on the CPU's chip copies within one memory, which also serves its kernels.
  gpu.bus_bytes_per_second =
      get(cudaDevAttrIntegrated) != 0
          ? gpu.memory_bytes_per_second / 4
          : bus_bytes_per_second(fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/",
                                             get(cudaDevAttrPciDomainId), get(cudaDevAttrPciBusId),
                                             get(cudaDevAttrPciDeviceId)));
  return gpu;
}

size_t free_memory_of_gpu(int device) {
  size_t free = 0;
  size_t total = 0;
  const bool is_known = cudaSetDevice(device) == cudaSuccess && cudaMemGetInfo(&free, &total) == cudaSuccess;
  static_cast<void>(cudaGetLastError());
  return is_known ? free : 0;
}

}  // namespace sig
