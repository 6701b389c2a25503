#pragma once

#include <span>

#include "kernels/plan/columns_view.h"

namespace sig::cpu {

// Locates rows.size() queries from `first` among `knot_count` rows. `rows` gets the last row at or before
// each query, and `shares` the fraction of the way to the next row, which is 0 after the last row.
void place_queries(const RowKnots& knots, int64_t knot_count, const Queries& first, std::span<int64_t> rows,
                   double* shares);

}  // namespace sig::cpu
