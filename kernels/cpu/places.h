#pragma once

#include <span>

#include "kernels/plan/columns_view.h"

namespace sig::cpu {

// Places queries among `knot_count` rows, starting with `first`. For each it gives the last row that is not
// after it, and how far it lies towards the next row: 0 on a row, and past the last.
void place_queries(const RowKnots& knots, int64_t knot_count, const Queries& first, std::span<int64_t> rows,
                   double* shares);

}  // namespace sig::cpu
