#pragma once

#include "formats/csv/plan.h"

// The usual cells of a clean file, parsed where they stand. Any other cell is left for the caller.
namespace sig::csv {

// Parses the cells from `column` on, while they are plain and the row lasts, and returns the column after
// them. `row` takes the values, and `time` the time.
size_t parse_plain_cells(const Plan& plan, Cursor& cursor, size_t column, double* row, int64_t& time);
size_t parse_plain_cells(const Plan& plan, Cursor& cursor, size_t column, float* row, int64_t& time);

}  // namespace sig::csv
