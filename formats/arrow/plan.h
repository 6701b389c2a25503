#pragma once

#include "formats/arrow/batches.h"
#include "formats/csv/detect/plan.h"

namespace sig::arrow {

// Finds the time and the role of each column. It spells the first rows as text and hands them to the planner
// of text tables, so that a table gets the same defaults whether it is typed or in a file. Diagnostics call
// the rows lines.
csv::TablePlan plan_table(Batches& batches, const csv::Options& options, const ReadContext& context);

// Whether the plan's time is one column of a temporal type.
bool has_typed_time(const csv::TablePlan& plan, std::span<const Field> fields);

}  // namespace sig::arrow
