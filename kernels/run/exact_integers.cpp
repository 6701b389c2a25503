#include "kernels/run/exact_integers.h"

#include <algorithm>
#include <cmath>

#include <utility>
#include "kernels/device_bytes.h"

namespace sig {

Schema with_residual_columns(Schema schema) {
  if (schema.type != SampleType{Scalar::f64}) return schema;
  for (int64_t column = 0; column < std::ssize(schema.types); ++column) {
    if (schema.types[column] != ColumnType::number && schema.types[column] != ColumnType::boolean)
      schema.residual_of.push_back(column);
  }
  for (const int64_t column : schema.residual_of) {
    if (!schema.names.empty()) schema.names.push_back(schema.names[column]);
    schema.types.push_back(ColumnType::number);
    ++schema.columns;
  }
  return schema;
}

Schema without_residual_columns(Schema schema) {
  schema.columns -= std::ssize(std::exchange(schema.residual_of, {}));
  if (!schema.names.empty()) schema.names.resize(schema.columns);
  if (!schema.types.empty()) schema.types.resize(schema.columns);
  return schema;
}

Rows split_integers(const Schema& schema, Rows rows) {
  const int64_t columns = schema.columns - std::ssize(schema.residual_of);
  const Bytes given = on_host(std::exchange(rows.values, allocate_bytes(rows.count * schema.row_bytes())));
  const auto from = given.as<const double>();
  double* to = rows.values.as<double>().data();
  for (int64_t first = 0; first < std::ssize(from); first += columns) {
    to = std::copy_n(&from[first], columns, to);
    for (const int64_t column : schema.residual_of)
      *to++ = std::isnan(from[first + column]) ? NAN : static_cast<double>(residual_at(rows, first + column));
  }
  rows.residuals = {};
  return rows;
}

Rows join_integers(const Schema& schema, Rows rows) {
  const int64_t columns = schema.columns - std::ssize(schema.residual_of);
  const Bytes given = std::exchange(rows.values, allocate_bytes(rows.count * columns * sizeof(double)));
  const double* from = given.as<const double>().data();
  const auto to = rows.values.as<double>();
  for (int64_t first = 0; first < std::ssize(to); first += columns) {
    std::copy_n(from, columns, &to[first]);
    from += columns;
    for (const int64_t column : schema.residual_of) {
      const double residual = *from++;
      // Averaging rows with equal times can leave a residual on a value below 2^53, which needs none.
      if (std::abs(to[first + column]) >= kLeastLongInteger && std::abs(residual) <= INT16_MAX)
        set_residual(rows, first + column, static_cast<int16_t>(residual));
    }
  }
  return rows;
}

}  // namespace sig
