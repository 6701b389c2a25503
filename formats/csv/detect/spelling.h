#pragma once

#include "formats/csv/detect/time_column.h"

// How the first rows spell their dates.
namespace sig::csv {

// A strftime pattern for each of the time columns, in their order.
std::vector<std::string> find_patterns(const Evidence& table, const TimeColumns& time, DateOrder order);

// Whether the last number of dates such as 26/03/14 changes most often, and so may be the day, not the year.
bool year_runs_fastest(const Evidence& table, size_t column);

}  // namespace sig::csv
