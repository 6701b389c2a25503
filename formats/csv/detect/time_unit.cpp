#include "formats/csv/detect/time_unit.h"

#include <algorithm>
#include <cmath>
#include "formats/table/time_scale.h"

namespace sig::csv {
namespace {

// Spreadsheets count days from 1900. Whole seconds then take many decimals.
bool may_count_days(const Evidence& table, size_t column, const Trend& trend) {
  if (trend.first < 15'000 || trend.largest > 80'000) return false;
  if (mentions_date(table.layout.names[column])) return true;
  bool has_many_decimals = false;
  for (const Record* row : table.rows) {
    const auto number = read_number(row->text(column), table.profiles[column].marks);
    if (!number) continue;
    const double value = value_of<double>(*number);
    if (std::abs(std::remainder(value * kSecondsPerDay, 1.0)) > 0.05) return false;
    has_many_decimals = has_many_decimals || std::abs(std::remainder(value * 1e4, 1.0)) > 0.01;
  }
  return has_many_decimals;
}

}  // namespace

FoundUnit find_unit(const Evidence& table, size_t column, const Trend& trend) {
  if (const auto unit = time_unit_named(table.options.time_unit)) return {*unit, false, true, ""};
  const std::string& name = table.layout.names[column];
  const std::string odd = has_odd_unit(name) ? "its name may state another unit" : "";
  if (const auto unit = time_unit_in(name)) return {*unit, false, true, odd};
  if (!table.layout.units.empty()) {
    if (const auto unit = time_unit_in(table.layout.units[column])) return {*unit, true, true, ""};
  }
  if (const auto unit = time_unit_named(table.options.usual_time_unit)) return {*unit, false, true, ""};
  if (const auto unit = epoch_unit(trend.first)) return {*unit, false, false, ""};
  if (std::abs(trend.first) >= 1e10L)
    return {{}, false, false, "it states no unit and its numbers are large"};
  if (may_count_days(table, column, trend))
    return {{}, false, false, "it may be a spreadsheet's count of days (save it as dates)"};
  return {{}, false, false, odd};
}

}  // namespace sig::csv
