#pragma once

#include "formats/csv/detect/plan.h"

// Parses plain numbers in place, one cell at a time, for rows that parse_plain_rows() cannot take. Other
// cells are left to the caller.
namespace sig::csv {

// Parses cells from `column` until one is not a plain number or the row ends, and returns the next column.
// Stores the values in `row` and the timestamp in `time`.
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, double* row, int64_t& time);
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, float* row, int64_t& time);

// Whether parse_labelled_rows() may be called.
bool may_have_labelled_rows(const TablePlan& plan);

// Parses rows, one to a line, while they hold plain numbers and unquoted text, and returns their count. It
// may leave the last few. `times` may be null.
int64_t parse_labelled_rows(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times,
                            TextCells& texts);
int64_t parse_labelled_rows(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times,
                            TextCells& texts);

}  // namespace sig::csv
