#pragma once

#include <cstdint>
#include <optional>

namespace sig {

// What backend=auto weighs for a job on points. Round figures, never timings.
struct RowCost {
  double core_seconds = 0;
  double bytes = 0;  // To the GPU and back.
};

bool gpu_is_faster(const RowCost& cost, std::optional<int64_t> rows, int threads);

}  // namespace sig
