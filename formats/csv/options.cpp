#include "formats/csv/options.h"

#include "formats/csv/cells.h"
#include "formats/io/arrival.h"
#include "formats/table/names.h"
#include "formats/table/time_format.h"
#include "formats/table/zone.h"
#include "formats/text/decoder.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig::csv {
namespace {

char separator_of(const std::string& text) {
  if (text.empty() || text == "auto") return 0;
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space" || text == "spaces") return kSpaces;
  if (text == "comma") return ',';
  if (text == "semicolon") return ';';
  if (text.size() == 1 && std::string_view("\t !#$%&*,/:;=?@^_|~").find(text[0]) != std::string_view::npos) {
    return text[0];
  }
  throw UsageError("`separator` takes tab, space or one character such as , ; or |, not '{}'", text);
}

char decimal_of(const std::string& text) {
  if (text.empty() || text == "auto") return 0;
  if (text == "." || text == "point" || text == "dot") return '.';
  if (text == "," || text == "comma") return ',';
  throw UsageError("`decimal` takes point or comma, not '{}'", text);
}

SampleType type_of(const std::string& text) {
  if (text == "f32") return {Scalar::f32};
  if (text == "f64" || text == "auto") return {Scalar::f64};
  throw UsageError("a table is read with `type=f32` or f64; `output-type={}` converts it", text);
}

std::string find_decimal_comma(const std::string& list) {
  const std::vector<std::string> items = split_unescaped(list, ",");
  for (size_t i = 1; i < items.size(); ++i) {
    std::string pair = items[i - 1] + ',' + items[i];
    if (pair.find('.') == std::string::npos && read_number(pair, {})) return pair;
  }
  return "";
}

}  // namespace

Options read_options(const Settings& settings) {
  Options options;
  static_cast<Selection&>(options) = read_selection(settings);
  options.type = type_of(settings.text("type"));
  if (const std::string& rate = settings.text("input-rate"); !rate.empty()) {
    options.input_rate = parse_rate(rate, "input-rate");
  }

  if (options.time == kArrival && options.input_rate)
    throw UsageError("give `time=arrival` or `input-rate`, not both");

  options.time_format = expand_pattern(settings.text("time-format"));
  if (options.time_format == "%s" || options.time_format == "%s.%f") {  // A plain number.
    options.time_format.clear();
    options.time_unit = "s";
  }
  if (!options.time_format.empty() && options.time_format.find('%') == std::string::npos) {
    throw UsageError("`time-format` takes a pattern such as '%d.%m.%Y %H:%M', not '{}'", options.time_format);
  }
  options.date_order = date_order_named(settings.text("date-order"));
  options.timezone = settings.text("timezone");
  if (!options.timezone.empty()) Zone{options.timezone};

  for (const std::string& list : split_unescaped(settings.text("missing"), ";")) {
    if (options.doubtful_missing.empty()) options.doubtful_missing = find_decimal_comma(list);
  }
  options.column_types =
      read_assignments(settings.text("column-type"), "column-type", {"text", "i64", "f64"});
  if (options.type.scalar == Scalar::f32 &&
      std::ranges::any_of(options.column_types, [](const Assignment& item) { return item.choice != "text"; }))
    throw UsageError("with `type=f32` all numbers are f32, so `column-type` takes only text");
  // JSON lines and workbooks have only some of the layout's options.
  const auto text_of = [&](const char* name) { return settings.has(name) ? settings.text(name) : ""; };
  options.separator = separator_of(text_of("separator"));
  options.decimal = decimal_of(text_of("decimal"));
  options.skip = settings.integer("skip");
  if (const std::string header = text_of("header"); header == "yes" || header == "no")
    options.header = header == "yes";
  options.encoding = text_of("encoding");
  if (!options.encoding.empty()) check_encoding(options.encoding);
  return options;
}

}  // namespace sig::csv
