#include "kernels/resample/exact_bins.h"

#include <algorithm>
#include <utility>

#include "kernels/base/rows.h"

namespace sig {

ExactBins::ExactBins(const Schema& schema, const Tracks& tracks) : width_(schema.columns) {
  const std::vector<int64_t>& sources = schema.residual_of;
  const int64_t first_residual = width_ - std::ssize(sources);
  for (int64_t i = 0; i < tracks.count && !sources.empty(); ++i) {
    const int64_t index = tracks[i].channels[0];
    if (index < first_residual) continue;
    const int64_t source = sources[index - first_residual];
    columns_.push_back({source, index, tracks[i].method, schema.type_of(source)});
  }
}

void ExactBins::Bin::add(Method method, double cell, double cell_residual) {
  if (std::isnan(cell)) return;
  is_whole = is_whole && std::abs(cell) <= 0x1p64 &&
             (std::abs(cell) >= 0x1p52 || cell == static_cast<double>(static_cast<int64_t>(cell)));
  const std::pair next(cell, cell_residual);
  const std::pair now(value, residual);
  if (std::isnan(residual) || (method == Method::min && next < now) ||
      (method == Method::max && next > now)) {
    std::tie(value, residual) = next;
  } else if (method == Method::sum) {
    // Knuth's TwoSum: the residual takes exactly what the addition rounds away.
    const double sum = value + cell;
    const double added = sum - value;
    if (std::isfinite(sum)) residual += (value - (sum - added)) + (cell - added) + cell_residual;
    value = sum;
  }
}

std::vector<ExactBins::Overflow> ExactBins::add(const double* rows, std::span<const int64_t> ends,
                                                double* results) {
  std::vector<Overflow> overflows;
  int64_t row = 0;
  for (size_t bin = 0; bin < ends.size(); ++bin) {
    for (; row < ends[bin]; ++row) {
      const double* cells = rows + row * width_;
      for (Column& column : columns_)
        column.open.add(column.method, cells[column.index], cells[column.residual_index]);
    }
    if (bin + 1 == ends.size()) break;
    for (Column& column : columns_) {
      const Bin closed = std::exchange(column.open, {});
      double* result = results + bin * width_;
      result[column.index] = closed.value + closed.residual;
      result[column.residual_index] = std::isnan(closed.residual) ? NAN : 0;
      if (!closed.is_whole || !(std::abs(result[column.index]) >= kLeastLongInteger)) continue;
      const Int128 exact = static_cast<Int128>(closed.value) + static_cast<Int128>(closed.residual);
      const bool fits = exact >= (column.type == ColumnType::u64 ? 0 : INT64_MIN) &&
                        exact <= (column.type == ColumnType::i64 ? INT64_MAX : UINT64_MAX);
      if (column.method == Method::sum && !fits) overflows.push_back({bin, column.index});
      result[column.residual_index] = SplitInteger(exact).residual;
    }
  }
  return overflows;
}

}  // namespace sig
