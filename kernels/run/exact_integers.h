#pragma once

#include "kernels/base/rows.h"

// The kernels compute in floating point. To keep 64-bit integers exact, a resampler appends one column for
// each integer column, holding its Rows::residuals. `previous` and `nearest` then pick value and residual
// from the same row, and ExactBins sums or compares the pairs.
namespace sig {

// Appends a residual column for each integer column other than a boolean. Only f64 schemas change.
Schema with_residual_columns(Schema schema);
Schema without_residual_columns(Schema schema);

// Move Rows::residuals into the residual columns, and back. Both take the schema with those columns.
Rows split_integers(const Schema& schema, Rows rows);
Rows join_integers(const Schema& schema, Rows rows);

}  // namespace sig
