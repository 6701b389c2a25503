#include "formats/table/style.h"

#include <algorithm>
#include <cstdlib>

namespace sig::csv {
namespace {

std::string pattern_key(size_t column) { return "csv-pattern-" + std::to_string(column + 1); }

}  // namespace

void store_style(const Style& style, Schema& schema) {
  const auto put = [&](const std::string& key, std::string_view value) {
    if (!value.empty()) schema.notes[key] = value;
  };
  put("csv-separator", {&style.separator, 1});
  put("csv-decimal", {&style.decimal, 1});
  schema.is_text = true;
  schema.has_header = style.header;
  put("csv-header-mark", style.header_mark);
  if (schema.time.timing == Timing::none) return;
  schema.time.name = style.time_name;
  schema.time.unit = style.has_dates() ? "date" : style.unit.name;
  schema.time.zone = style.zone;
  schema.time.has_offsets = style.has_offset && style.zone.empty() && !style.is_utc();
  schema.time.has_day = style.has_day;
  schema.time.is_elapsed = style.elapsed;
  put("csv-decimals", std::to_string(style.decimals));
  for (size_t i = 0; i < style.patterns.size(); ++i) put(pattern_key(i), style.patterns[i]);

  put("csv-offset", style.has_offset ? "yes" : "");

  put("csv-date-order", style.order == DateOrder::unknown ? "" : name_of(style.order));
  put("csv-time-format", style.time_format);
  put("csv-order-given", style.is_order_given ? "yes" : "");
  put("csv-unit-given", style.is_unit_given ? "yes" : "");
  put("csv-first-clock", style.first_clock > 0 ? std::to_string(style.first_clock) : "");
}

Style load_style(const Schema& schema) {
  const auto get = [&](const std::string& key) {
    const auto found = schema.notes.find(key);
    return found == schema.notes.end() ? std::string() : found->second;
  };
  Style style;
  if (const std::string mark = get("csv-separator"); !mark.empty()) style.separator = mark[0];
  if (get("csv-decimal") == ",") style.decimal = ',';
  style.header = schema.has_header;
  style.header_mark = get("csv-header-mark");
  style.time_name = schema.time.name;
  style.unit = time_unit_named(schema.time.unit).value_or(TimeUnit());
  style.decimals =
      static_cast<int>(std::clamp(std::strtol(get("csv-decimals").c_str(), nullptr, 10), 0L, 18L));
  while (schema.notes.contains(pattern_key(style.patterns.size()))) {
    style.patterns.push_back(get(pattern_key(style.patterns.size())));
  }
  style.has_day = schema.time.has_day;
  style.has_offset = get("csv-offset") == "yes";
  style.elapsed = schema.time.is_elapsed;
  style.zone = schema.time.zone;
  style.order = date_order_named(get("csv-date-order"));
  style.time_format = get("csv-time-format");
  style.is_order_given = get("csv-order-given") == "yes";
  style.is_unit_given = get("csv-unit-given") == "yes";
  style.first_clock = std::strtoll(get("csv-first-clock").c_str(), nullptr, 10);
  return style;
}

bool is_from_table(const Schema& schema) { return schema.notes.contains("csv-separator"); }

}  // namespace sig::csv
