#include "kernels/run/bad_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <vector>

namespace sig {

template <class T>
Bytes BadRows::blank_as(const Bytes& values, const Rows& rows) {
  const auto cells = values.as<const T>();
  std::vector<double> wide(cells.size() / rows.count);
  Bytes result = values;
  for (int64_t row = 0; row < rows.count; ++row) {
    std::ranges::copy(cells.subspan(row * wide.size(), wide.size()), wide.begin());
    if (!is_bad_(wide)) continue;
    found_.add(rows, row);
    if (result.data == values.data) {
      result = allocate_bytes(values.size);
      std::copy_n(values.data, values.size, result.data);
    }
    std::ranges::fill(result.as<T>().subspan(row * wide.size(), wide.size()),
                      std::numeric_limits<T>::quiet_NaN());
  }
  return result;
}

Bytes BadRows::blank(Scalar scalar, const Bytes& values, const Rows& rows) {
  if (!is_float(scalar)) return values;
  return scalar == Scalar::f32 ? blank_as<float>(values, rows) : blank_as<double>(values, rows);
}

void BadRows::warn(Reporter& reporter, bool is_end) {
  if (!found_.should_warn(is_end)) return;
  reporter.warn(Code::left_missing, at(found_.first_place), "{}; {} taken as missing", cause_,
                counted(found_.count, "such row is", "such rows are"));
}

}  // namespace sig
