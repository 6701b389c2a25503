#pragma once

#include "formats/csv/detect/plan.h"

// Parses plain numbers in place, one cell at a time, for rows that parse_plain_rows() cannot take. Other
// cells are left to the caller.
namespace sig::csv {

// Parses the cells from `column` on, while they are plain and the row lasts, and returns the column after
// them. `row` takes the values, and `time` the time.
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, double* row, int64_t& time);
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, float* row, int64_t& time);

}  // namespace sig::csv
