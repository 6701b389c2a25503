#include "library/arrays/array_rows.h"

#include <algorithm>

namespace sig {
namespace {

bool is_long_integer(ElementType type) {
  return type == ElementType{NumberType::i64} || type == ElementType{NumberType::u64};
}

template <class Integer>
void split_cells(const Bytes& cells, Rows& rows) {
  const auto integers = cells.as<const Integer>();
  const auto values = rows.values.as<const double>();
  for (size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) >= kLeastLongInteger) set_residual(rows, i, SplitInteger(integers[i]).residual);
  }
}

// Cells without a residual keep what the plain conversion has made of them.
template <class Integer>
void join_cells(const Rows& rows, const Bytes& cells) {
  const auto values = rows.values.as<const double>();
  for (size_t i = 0; i < values.size(); ++i) {
    if (const int16_t residual = residual_at(rows, i); residual != 0 && std::isfinite(values[i]))
      cells.as<Integer>()[i] = static_cast<Integer>(static_cast<Int128>(values[i]) + residual);
  }
}

}  // namespace

Rows rows_of_array(ArrayCall& call, const Array& array, bool copies) {
  const ElementType type = ElementType::of(array.type.for_kernels());
  const Array values = copies ? call.allocate(type, array.shape) : call.dense(array, type);
  if (copies) call.copy(values, array);
  Rows rows;
  rows.count = array.shape[0];
  rows.values = values.bytes();
  if (is_long_integer(array.type)) {
    const Bytes cells = call.dense(array, array.type).bytes();
    array.type.element == NumberType::i64 ? split_cells<int64_t>(cells, rows)
                                          : split_cells<uint64_t>(cells, rows);
  }
  return rows;
}

void store_rows(ArrayCall& call, const Rows& rows, SampleType type, const Array& to) {
  const Array values = Array::over(rows.values, ElementType::of(type), to.shape);
  if (rows.residuals.size == 0 || !is_long_integer(to.type)) return call.copy(to, values);
  const Array cells = call.dense(values, to.type);
  to.type.element == NumberType::i64 ? join_cells<int64_t>(rows, cells.bytes())
                                     : join_cells<uint64_t>(rows, cells.bytes());
  call.copy(to, cells);
}

}  // namespace sig
