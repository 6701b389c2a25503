#pragma once

#include <cstdint>
#include <optional>

#include "kernels/base/sample_type.h"
#include "kernels/gpu_figures.h"
#include "kernels/methods/method.h"

// The cost of one row, for `backend=auto`. The figures are rounded from `gst-sig-benchmark auto`, and are
// never measured at run time.
namespace sig {

// How many CPU cores do the work of the default GpuFigures.
constexpr double kCoresInGpu = 500;

struct RowCost {
  double core_seconds = 0;  // Time on one CPU core for the work that a GPU would take over.
  double bytes = 0;         // Copied to the GPU and back.
  double file_bytes = 0;    // Read from a file. Reading limits both backends if the work is light.
  bool is_scanned = false;  // Whether host threads scan the row, with either backend.
  bool is_f64 = false;      // Whether a GPU computes it in f64.
  double held_rows = 16;    // The fewest rows that a GPU must hold for its jobs in flight.
  double fixed_bytes = 0;   // What it holds besides, such as the reference of knn.
};

RowCost row_cost(Use use, Method method, SampleType type, int64_t columns);

// Whether a GPU would finish sooner, including its start-up. `rows` is the stream's length, if known.
bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads, const GpuFigures& gpu = {});

// The GPU memory that such a stream needs, with room to spare.
double gpu_bytes_needed(const RowCost& cost);

}  // namespace sig
