#pragma once

#include <cstdint>
#include <optional>

#include "kernels/base/sample_type.h"
#include "kernels/methods/method.h"

// The cost of one row, for `backend=auto`. The figures are rounded from `gst-sig-benchmark auto`, and are
// never measured at run time.
namespace sig {

constexpr double kCoresInGpu = 500;

struct RowCost {
  double core_seconds = 0;  // Time on one CPU core for the work that a GPU would take over.
  double bytes = 0;         // Copied to the GPU and back.
  double file_bytes = 0;    // Read from a file. Reading limits both backends if the work is light.
  bool is_scanned = false;  // Whether host threads scan the row, with either backend.
};

RowCost row_cost(Use use, Method method, SampleType type, int64_t columns);

// Whether a GPU would finish sooner, including its start-up. `rows` is the stream's length, if known.
bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads);

}  // namespace sig
