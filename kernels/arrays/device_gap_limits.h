#pragma once

#include "kernels/arrays/device_stage.h"
#include "kernels/device_rows.h"
#include "kernels/resample/gap_limits.h"

namespace sig {

// Applies the rules of a GapLimits to the columns of one signal on a GPU. Only the row numbers of their first
// samples come to the host, and only if a cell is missing early on.
class DeviceGapLimits {
 public:
  struct Change {
    int64_t row;  // It holds for the outputs that need this row or a later one.
    int64_t column;
    int64_t limit;
  };

  // `rules` must outlive this. `unlimited` stands for no limit, since rows cannot wait for ever.
  DeviceGapLimits(const GapLimits& rules, Method method, int64_t unlimited, int64_t columns);

  // Learns from the next rows, of which the first has the number `first_row`. Returns the changes that they
  // cause, in the order of their rows.
  std::vector<Change> watch(ArrayCall& call, DeviceNumber& number, const DeviceCells& cells,
                            int64_t first_row);
  void apply(const Change& change);

  // The limit of a column that has no missing cell. No other limit is less.
  [[nodiscard]] int64_t least() const { return least_; }
  // Each column's limit, on the GPU. Empty if all have the least.
  Bytes table(ArrayCall& call);
  [[nodiscard]] double usual_step(int64_t column) const { return usual_.empty() ? 1 : usual_[column]; }

 private:
  [[nodiscard]] int64_t bounded(int64_t limit) const {
    return limit == INT64_MAX ? std::max(unlimited_, least_) : limit;
  }
  void learn(int64_t column, std::span<const int32_t> rows, int64_t first_row, std::vector<Change>& changes);

  const GapLimits& rules_;
  Method method_;
  int64_t unlimited_;
  int64_t columns_;
  int64_t least_ = 0;
  int64_t whole_rows_ = 0;  // The rows at the start that are known to miss no cell.
  // These are empty unless a cell is missing early on.
  std::vector<std::vector<int64_t>>
      samples_;  // For each column, the rows of its samples until it is settled.
  std::vector<int32_t> unsettled_;
  std::vector<double> usual_;
  std::vector<int64_t> limits_;
  std::optional<Bytes> table_;  // Unset while it is out of date.
};

}  // namespace sig
