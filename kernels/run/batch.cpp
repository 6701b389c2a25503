#include "kernels/run/batch.h"

#include <algorithm>
#include <utility>

#include "kernels/device_bytes.h"

namespace sig {
namespace {

constexpr size_t kSmallBytes = 128 << 10;
constexpr size_t kBatchBytes = 2 << 20;

}  // namespace

bool Batch::wants(const Schema& schema, const Rows& rows) {
  // Rows without times have only their buffer's PTS.
  return rows.values.size + rows.times.size < kSmallBytes && !rows.carried && !rows.lines &&
         rows.residuals.size == 0 && (schema.time.timing != Timing::none || !rows.pts) &&
         !is_on_device(rows.values);
}

bool Batch::fits(const Rows& rows) const {
  return is_empty() || (rows.offset - rows_.count == rows_.offset && rows_.count + rows.count <= most_rows_);
}

void Batch::add(const Rows& rows, const Allocate& allocate) {
  const size_t row_bytes = rows.values.size / rows.count;
  const size_t time_bytes = rows.times.size / rows.count;
  if (is_empty()) {
    most_rows_ = static_cast<int64_t>(kBatchBytes / (row_bytes + time_bytes));
    rows_.values = allocate(most_rows_ * row_bytes);
    if (time_bytes > 0) rows_.times = allocate_bytes(most_rows_ * time_bytes);
    rows_.offset = rows.offset;
    rows_.pts = rows.pts;
  }
  std::copy_n(rows.values.data, rows.values.size, rows_.values.data + rows_.count * row_bytes);
  std::copy_n(rows.times.data, rows.times.size, rows_.times.data + rows_.count * time_bytes);
  rows_.count += rows.count;
  rows_.duration.reset();
  if (rows_.pts && rows.pts && rows.duration && *rows.pts >= *rows_.pts)
    rows_.duration = to_int64(Int128{*rows.pts} - *rows_.pts + *rows.duration);
}

Rows Batch::take() {
  Rows rows = std::exchange(rows_, {});
  if (rows.count == 0) return rows;
  rows.values.size = rows.values.size / most_rows_ * rows.count;
  rows.times.size = rows.times.size / most_rows_ * rows.count;
  return rows;
}

}  // namespace sig
