#pragma once

#include "elements/formats/csv/plan.h"

// The usual cells of a clean file, parsed where they stand. Any other cell is left for the caller.
namespace sig::csv {

// Parses the cells from `column` on, while they are plain and the row lasts, and returns the column after
// them. `row` takes the values, and `time` the time.
size_t parse_plain_cells(const Plan& plan, Cursor& cursor, size_t column, double* row, int64_t& time);
size_t parse_plain_cells(const Plan& plan, Cursor& cursor, size_t column, float* row, int64_t& time);

// Parses whole rows of plain cells, one to a line, and returns their count. `times` may be null.
int64_t parse_plain_rows(const Plan& plan, Cursor& cursor, double* rows, int64_t* times);
int64_t parse_plain_rows(const Plan& plan, Cursor& cursor, float* rows, int64_t* times);

}  // namespace sig::csv
