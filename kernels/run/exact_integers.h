#pragma once

#include "kernels/base/rows.h"

// The kernels compute in floats. To keep a 64-bit integer exact, a resampler gives its residuals a column of
// their own, after all others. A method that picks rows then picks both parts alike, and ExactBins adds or
// compares the pairs.
namespace sig {

// `schema` with a residual column for each column that has an integer type.
Schema with_residual_columns(Schema schema);
Schema without_residual_columns(Schema schema);

// Both take the schema that has the residual columns.
Rows split_integers(const Schema& schema, Rows rows);
Rows join_integers(const Schema& schema, Rows rows);

}  // namespace sig
