#pragma once

#include "kernels/arrays/array_call.h"
#include "library/arrays/resample_job.h"

// A long signal can be resampled in pieces, on any machines, to the bits of one call. A piece reads a margin
// of rows beyond those of its results.
namespace sig {

struct SignalPiece {
  IndexRange output;  // Counted from the first row of the whole result.
  IndexRange input;
};

// Clips `output` to the result of a signal of `length` rows, and finds the input rows that it depends on.
// Those are all rows where a sample's reach has no limit.
SignalPiece plan_piece(const ResampleJob& job, ElementType type, int64_t length, IndexRange output);

// One call would find a column's limit for gaps from its first samples, and a piece takes that of the rows.
// Throws Error if a column starts in `values`, the host rows of `piece`, in a way that makes the two differ.
void check_columns_start_evenly(ArrayCall& call, const ResampleJob& job, const Array& values,
                                const SignalPiece& piece, int64_t length);

}  // namespace sig
