#include "formats/csv/detect/spelling.h"

#include <algorithm>

namespace sig::csv {
namespace {

// Numbers above 9 do not show whether they are padded, so one unpadded number decides.
void merge_padding(std::string& pattern, const std::string& other) {
  const auto has = [&](std::string_view part) { return other.find(part) != std::string::npos; };
  if (has("%-d") || has("%-m")) {
    replace_first(pattern, "%d", "%-d");
    replace_first(pattern, "%m", "%-m");
  }
  if (has("%-H")) replace_first(pattern, "%H", "%-H");
  if (has("%-I")) replace_first(pattern, "%I", "%-I");
  if (has("%B")) replace_first(pattern, "%b", "%B");  // "May" is both.
}

// The fullest spelling in the first rows: a spreadsheet leaves out the time at midnight.
std::string pattern_of(const Evidence& table, size_t column, DateOrder order, bool is_clock) {
  constexpr size_t kRows = 2000;
  std::string fullest;
  std::string padding;
  std::string pattern;
  for (const Record* row : table.rows.first(std::min(table.rows.size(), kRows))) {
    pattern.clear();
    const std::string_view cell = row->text(column);
    if (!(is_clock ? scan_clock(cell, &pattern) : scan_date(cell, order, &pattern))) continue;
    if (std::ranges::count(pattern, '%') > std::ranges::count(fullest, '%')) fullest = pattern;
    for (const std::string_view part : {"%-d", "%-m", "%-H", "%-I", "%B"}) {
      if (pattern.find(part) != std::string::npos && padding.find(part) == std::string::npos) padding += part;
    }
  }
  merge_padding(fullest, padding);
  return fullest;
}

}  // namespace

std::vector<std::string> find_patterns(const Evidence& table, const TimeColumns& time, DateOrder order) {
  std::vector<std::string> patterns;
  if (table.options.time_format.empty()) {
    for (const size_t column : time.columns) {
      patterns.push_back(pattern_of(table, column, order, !patterns.empty()));
    }
    if (patterns.size() > 1 && patterns.back().empty()) {
      std::string& clock = patterns[patterns.size() - 2];
      if (!replace_first(clock, "%H", "%I")) replace_first(clock, "%-H", "%-I");
      patterns.back() = "%p";
    }
    return patterns;
  }
  // The cells were joined by spaces.
  std::string rest = table.options.time_format;
  for (size_t i = 0; i + 1 < time.columns.size(); ++i) {
    size_t cut = rest.find(' ');
    for (const char c : table.rows[0]->text(time.columns[i])) {
      if (c == ' ' && cut != std::string::npos) cut = rest.find(' ', cut + 1);
    }
    patterns.push_back(rest.substr(0, cut));
    rest.erase(0, cut == std::string::npos ? cut : cut + 1);
  }
  patterns.push_back(rest);
  return patterns;
}

bool year_runs_fastest(const Evidence& table, size_t column) {
  int64_t balance = 0;
  std::optional<Date> last;
  for (const Record* row : table.rows) {
    const auto date = scan_date(row->text(column), DateOrder::dmy);
    if (!date || !date->short_year) continue;
    if (last && last->year != date->year) ++balance;
    if (last && last->day != date->day) --balance;
    if (last && last->month != date->month && last->year == date->year) --balance;
    last = date;
  }
  return balance > 0;
}

}  // namespace sig::csv
