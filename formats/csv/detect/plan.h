#pragma once

#include "formats/csv/detect/time_plan.h"

namespace sig::csv {

struct Column {
  enum class Role : uint8_t { unused, number, text, time };

  Role role = Role::unused;
  // Whether the fast path for plain numbers may parse this column.
  bool quick = false;
  ColumnType type = ColumnType::number;
  bool is_declared = false;  // Whether the option `column-type` gave the type.
  bool is_empty = false;     // Whether its type is a guess, since the first rows have no cell in it.
  Marks marks;
  uint32_t index = 0;  // Among the columns of its role.
};

// The rows to keep: those with one of the values in a column.
struct Filter {
  size_t column = 0;
  Marks marks;
  std::vector<std::string> texts;
  std::vector<Decimal> numbers;

  [[nodiscard]] bool passes(const Cell& cell) const;
};

// Everything needed to parse any block of a table's rows.
struct TablePlan {
  Options options;
  Layout layout;
  std::vector<Column> columns;
  std::vector<Filter> filters;
  TimePlan time;
  Style style;
  Schema schema;
  Quotes quotes = Quotes::any_lines;
  bool live = false;
  bool finds_sentinels = false;
  bool has_points = false;         // Rows are points, identified by row number.
  bool has_numeric_names = false;  // If so, a row of quoted numbers may be a repeated header.

  // One unit of a numeric time column is 10^time_scale() ticks.
  [[nodiscard]] int time_scale() const { return style.unit.exponent - time.tick_exp; }
};

// The types of the columns, for a table that states them. A column without one is left out.
using StatedTypes = std::span<const std::optional<ColumnType>>;

TablePlan make_plan(const Survey& survey, const Options& options, const RestOfFile& remainder,
                    const ReadContext& context, StatedTypes stated = {});

}  // namespace sig::csv
