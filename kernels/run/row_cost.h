#pragma once

#include <cstdint>
#include <optional>

#include "kernels/base/sample_type.h"
#include "kernels/methods/method.h"

// The fixed rule of backend=auto. Its figures are round ones from `gst-sig-benchmark auto`, never timings.
namespace sig {

struct RowCost {
  double core_seconds = 0;  // Of the work that a GPU would take over.
  double bytes = 0;         // To the GPU and back.
  double file_bytes = 0;    // Read from a file, which sets the pace of both backends where the work is light.
  bool is_scanned = false;  // The host's threads pass over the row, with either backend.
};

RowCost row_cost(Use use, Method method, SampleType type, int64_t columns);

// Whether a GPU would finish sooner, its start included. `rows` is the length of the stream, where it is
// known.
bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads);

}  // namespace sig
