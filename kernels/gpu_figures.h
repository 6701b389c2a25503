#pragma once

#include <cstddef>
#include <optional>

namespace sig {

// What a GPU can do at best. The defaults are an H100's, for which the costs of `backend=auto` were measured.
struct GpuFigures {
  double f32_flops = 67e12;
  double f64_flops = 33e12;
  double memory_bytes_per_second = 3.35e12;
  double bus_bytes_per_second = 50e9;  // Both ways together.
};

// Asks the driver, without starting the GPU. Returns nothing if there is no such GPU.
std::optional<GpuFigures> figures_of_gpu(int device);

// The bytes that are free on a GPU that make_cuda_backend() has accepted.
size_t free_memory_of_gpu(int device);

}  // namespace sig
