#pragma once

#include "formats/csv/detect/plan.h"

namespace sig::csv {

// Whether parse_plain_rows() may be called.
bool may_have_plain_rows(const TablePlan& plan);

// parse_plain_rows() also reads this many bytes before the cursor.
constexpr int64_t kPlainLookBack = 16;

// Parses rows, one to a line, while they hold bare numbers and missing cells, and returns their count. It may
// leave the last few. `times` may be null.
int64_t parse_plain_rows(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times);
int64_t parse_plain_rows(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times);

}  // namespace sig::csv
