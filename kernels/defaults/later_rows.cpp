#include "kernels/defaults/later_rows.h"

#include <cmath>
#include <utility>

#include "kernels/base/error.h"
#include "kernels/device_bytes.h"

namespace sig {

LaterRows::LaterRows(const Schema& schema, Sample sample, const Decision& decision)
    : schema_(schema), job_(decision.options.method), sample_rows_(std::ssize(sample)) {
  for (const ColumnKind& kind : decision.kinds) {
    if (kind.kind != ColumnKind::quaternion || schema.names.empty()) watched_.push_back({kind});
  }
  if (!decision.options.finds_key) return;
  for (const KeyColumn& column : named_keys(schema, sample)) devices_.push_back({column, {schema, {column}}});
}

bool LaterRows::agrees(Watched& watched, const RowRef& row) const {
  // A few resets early in a file are more than 1% of its steps so far.
  constexpr int64_t kLeastFalls = 16;
  const ColumnKind& kind = watched.kind;
  const double value = cell_of(schema_, *row.rows, row.row, kind.column);
  if (std::isnan(value)) return true;
  switch (kind.kind) {
    case ColumnKind::quaternion:
      return !(std::abs(quaternion_length(schema_, row, kind.column) - 1) > kLengthTolerance);
    case ColumnKind::logic:
      return value == 0 || value == 1;
    case ColumnKind::counter:
      watched.falls += value < std::exchange(watched.last, value) ? 1 : 0;
      return 100 * watched.falls < ++watched.steps || watched.falls < kLeastFalls;
    case ColumnKind::angle:
      return value >= -180 && value <= 360;
    default:
      return value == std::floor(value);
  }
}

void LaterRows::check(const Rows& rows) {
  if (is_on_device(rows.values) && !(watched_.empty() && devices_.empty())) return check(on_host(rows));
  for (int64_t row = 0; row < rows.count && !watched_.empty(); ++row) {
    for (Watched& watched : watched_) {
      if (agrees(watched, {&rows, row}) || rows_ + row < sample_rows_) continue;
      const int64_t column = watched.kind.column;
      const auto place = column + 1 + std::ranges::count_if(schema_.side, [&](const SideColumn& side) {
                           return side.before <= column;
                         });
      const std::string name = !schema_.names.empty()      ? schema_.names[column]
                               : watched.kind.width() == 1 ? fmt::format("#{}", place)
                                                           : fmt::format("#{}-{}", place, place + 3);
      throw Error(at(rows.describe(row)),
                  "{} looked like {} in the first rows, but this row does not fit; `column-method='{}={}'` "
                  "takes it as a plain measurement",
                  schema_.describe_column(column), describe(watched.kind.kind), name, name_of(job_));
    }
  }
  check_devices(rows);
  rows_ += rows.count;
}

void LaterRows::check_devices(const Rows& rows) {
  // With more values than this, a column is taken to number the rows.
  constexpr size_t kMostValues = 100'000;
  for (Device& device : devices_) {
    for (int64_t row = 0; row < rows.count && device.numbers.count() < kMostValues; ++row) {
      const size_t number = device.numbers.of({&rows, row});
      device.changes += number != std::exchange(device.last, number) ? 1 : 0;
      if (device.changes < 2 * device.numbers.count() || rows_ + row < sample_rows_) continue;
      const std::string name = name_of(schema_, device.column);
      throw Error(at(rows.describe(row)),
                  "the values of column '{0}' alternate, which the first rows did not show; `by='{0}'` keeps "
                  "their series apart, and `by=none` takes them as one",
                  name);
    }
  }
}

}  // namespace sig
