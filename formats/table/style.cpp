#include "formats/table/style.h"

#include <algorithm>
#include <cstdlib>

namespace sig::csv {
namespace {

// A 1 or a 0 for each column of the file, if any is left out.
constexpr const char* kKept = "csv-kept";

std::string pattern_key(size_t column) { return "csv-pattern-" + std::to_string(column + 1); }

}  // namespace

void store_style(const Style& style, Schema& schema) {
  const auto put = [&](const std::string& key, std::string_view value) {
    if (!value.empty()) schema.style[key] = value;
  };
  put("csv-separator", {&style.separator, 1});
  put("csv-decimal", {&style.decimal, 1});
  put("csv-header", style.header ? "" : "no");
  put("csv-header-mark", style.header_mark);
  if (schema.timing == Timing::none) return;
  put("time-name", style.time_name);
  put("time-unit", style.has_dates() ? "date" : style.unit.name);
  put("csv-decimals", std::to_string(style.decimals));
  for (size_t i = 0; i < style.patterns.size(); ++i) put(pattern_key(i), style.patterns[i]);
  put("csv-day", style.has_day ? "" : "no");
  put("csv-offset", style.has_offset ? "yes" : "");
  put("csv-elapsed", style.elapsed ? "yes" : "");
  put("csv-zone", style.zone);
  put("csv-date-order", style.order == DateOrder::unknown ? "" : name_of(style.order));
  put("csv-time-format", style.time_format);
  put("csv-order-given", style.is_order_given ? "yes" : "");
  put("csv-unit-given", style.is_unit_given ? "yes" : "");
  put("csv-first-clock", style.first_clock > 0 ? std::to_string(style.first_clock) : "");
}

Style load_style(const Schema& schema) {
  const auto get = [&](const std::string& key) {
    const auto found = schema.style.find(key);
    return found == schema.style.end() ? std::string() : found->second;
  };
  Style style;
  if (const std::string mark = get("csv-separator"); !mark.empty()) style.separator = mark[0];
  if (get("csv-decimal") == ",") style.decimal = ',';
  style.header = get("csv-header") != "no";
  style.header_mark = get("csv-header-mark");
  style.time_name = get("time-name");
  style.unit = time_unit_named(get("time-unit")).value_or(TimeUnit());
  style.decimals =
      static_cast<int>(std::clamp(std::strtol(get("csv-decimals").c_str(), nullptr, 10), 0L, 18L));
  while (schema.style.contains(pattern_key(style.patterns.size()))) {
    style.patterns.push_back(get(pattern_key(style.patterns.size())));
  }
  style.has_day = get("csv-day") != "no";
  style.has_offset = get("csv-offset") == "yes";
  style.elapsed = get("csv-elapsed") == "yes";
  style.zone = get("csv-zone");
  style.order = date_order_named(get("csv-date-order"));
  style.time_format = get("csv-time-format");
  style.is_order_given = get("csv-order-given") == "yes";
  style.is_unit_given = get("csv-unit-given") == "yes";
  style.first_clock = std::strtoll(get("csv-first-clock").c_str(), nullptr, 10);
  return style;
}

bool is_from_table(const Schema& schema) { return schema.style.contains("csv-separator"); }

void store_kept(const std::vector<bool>& is_kept, Schema& schema) {
  if (std::count(is_kept.begin(), is_kept.end(), false) == 0) return;
  std::string& flags = schema.style[kKept];
  for (const bool flag : is_kept) flags += flag ? '1' : '0';
}

std::vector<bool> load_kept(const Schema& schema) {
  const int64_t columns = schema.columns + std::ssize(schema.side);
  std::vector<bool> is_kept;
  const auto flags = schema.style.find(kKept);
  // After a regrid the columns are no longer the file's.
  if (flags == schema.style.end() || std::ranges::count(flags->second, '1') != columns) {
    is_kept.assign(columns, true);
  } else {
    for (const char flag : flags->second) is_kept.push_back(flag == '1');
  }
  return is_kept;
}

}  // namespace sig::csv
