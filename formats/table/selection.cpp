#include "formats/table/selection.h"

#include <algorithm>
#include <cmath>
#include "formats/table/names.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"

namespace sig::csv {

std::vector<Property> selection_properties() {
  return {
      Property::text(
          "time",
          "The time column, or in a table the columns that make it up: COL[,COL...]; none; or, for a table "
          "or raw "
          "stream, arrival to stamp live rows as they come, or pts to take the source's capture times"),
      Property::choice("time-unit", "Unit of a numeric time column",
                       {{"auto", "Go by the column's name and values"},
                        {"s", "Seconds"},
                        {"ms", "Milliseconds"},
                        {"us", "Microseconds"},
                        {"ns", "Nanoseconds"},
                        {"min", "Minutes"},
                        {"h", "Hours"},
                        {"d", "Days"}}),
      Property::list(
          "missing",
          "Further values that mean a missing cell: V,...; none keeps -999, -9999 and -99.99 in a table"),
      Property::list("select", "Keep only these columns: names, globs, #N or #N-M"),
      Property::list("where", "Keep only the rows with COL=VALUE"),
  };
}

Selection read_selection(const Settings& settings) {
  Selection selection;
  selection.time = settings.text("time");
  if (settings.text("time-unit") != "auto") selection.time_unit = settings.text("time-unit");
  for (const std::string& item : split_unescaped(settings.text("missing"), ",;")) {
    const std::string word = unescaped(trimmed(item));
    if (const auto number = read_number(word, {})) {
      const auto value = value_of<double>(*number);
      const auto decimal = decimal_of(*number);
      const bool is_integer = decimal && decimal->exponent == 0 && std::abs(value) <= 0x1p64;
      selection.missing_numbers.emplace_back(value, is_integer ? SplitInteger(decimal->digits).residual : 0);
    } else if (!word.empty()) {
      selection.missing_words.push_back(word);
      selection.keeps_sentinels = selection.keeps_sentinels || word == "none";
    }
  }
  selection.select = list_items(settings.text("select"));
  for (const std::string& item : list_items(settings.text("where"))) {
    const std::vector<std::string> parts = split_unescaped(item, "=");
    if (parts.size() < 2 || parts[0].empty()) throw UsageError("`where` takes COL=VALUE, not '{}'", item);
    selection.where.push_back(
        {parts[0], unescaped(trimmed(std::string_view(item).substr(parts[0].size() + 1)))});
  }
  return selection;
}

void mark_missing(const Selection& selection, const Schema& schema, Rows& rows) {
  const int parts = schema.type.parts;
  const auto mark = [&]<class T>(std::span<T> cells) {
    for (const auto& [value, residual] : selection.missing_numbers) {
      for (int64_t i = 0; i < std::ssize(cells); i += parts) {
        if (cells[i] != static_cast<T>(value) || (parts == 2 && cells[i + 1] != 0)) continue;
        if (residual_at(rows, i) != residual &&
            schema.type_of(i / parts % schema.columns) != ColumnType::number)
          continue;
        std::fill_n(&cells[i], parts, NAN);
        set_residual(rows, i, 0);
      }
    }
  };
  schema.type.scalar == Scalar::f32 ? mark(rows.values.as<float>()) : mark(rows.values.as<double>());
}

}  // namespace sig::csv
