#pragma once

#include "formats/csv/detect/time_column.h"

// How the first rows spell their dates.
namespace sig::csv {

// A strftime pattern for each of the time columns, in their order.
std::vector<std::string> find_patterns(const Evidence& table, const TimeColumns& time, DateOrder order);

// Two-digit years are taken to stand last. That is in doubt if the last number is the one that runs.
bool year_runs_fastest(const Evidence& table, size_t column);

}  // namespace sig::csv
