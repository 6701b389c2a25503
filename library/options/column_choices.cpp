#include "library/options/column_choices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "formats/table/names.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

std::vector<csv::Assignment> split_items(std::string_view text) {
  return csv::read_assignments(text, "column-method", method_names(Use::column));
}

// The columns as "#3" numbers them: all columns of the file, including those that the reader left out.
struct FileColumns {
  std::vector<std::string> names;
  std::vector<int64_t> numeric;  // Which of the stream's numeric columns each is, or -1.
  std::vector<int64_t> carried;  // Likewise for the carried columns.
};

FileColumns file_columns(const Schema& schema) {
  FileColumns columns;
  auto side = schema.side.begin();
  int64_t next = 0;
  int64_t next_carried = 0;
  const int64_t count = schema.columns + std::ssize(schema.side);
  const bool has_left_out = std::count(schema.is_kept.begin(), schema.is_kept.end(), true) == count;
  for (const bool is_kept : has_left_out ? schema.is_kept : std::vector<bool>(count, true)) {
    std::string name;
    int64_t numeric = -1;
    int64_t carried = -1;
    if (is_kept && side != schema.side.end() && (side->before <= next || next == schema.columns)) {
      if (side->type != ColumnType::time) carried = next_carried++;
      name = (side++)->name;
    } else if (is_kept) {
      numeric = next++;
      if (!schema.names.empty()) name = schema.names[numeric];
    }
    columns.names.push_back(std::move(name));
    columns.numeric.push_back(numeric);
    columns.carried.push_back(carried);
  }
  return columns;
}

// The names of the columns that the reader left out are not known here.
std::vector<size_t> find_kept(const std::string& list, const std::vector<std::string>& names,
                              const char* flag, const Schema& schema) {
  try {
    return csv::find_columns(list, names, flag);
  } catch (const Error& error) {
    if (std::count(schema.is_kept.begin(), schema.is_kept.end(), false) == 0) throw;
    throw Error("{}; if `select` leaves it out, add it there", error.diagnostic().message);
  }
}

}  // namespace

void check_column_choices(std::string_view text) { split_items(text); }

std::vector<ColumnChoice> parse_column_choices(std::string_view text, const Schema& schema) {
  if (text.empty()) return {};
  const auto [names, numeric, carried] = file_columns(schema);
  std::vector<ColumnChoice> choices;
  for (const csv::Assignment& item : split_items(text)) {
    ColumnChoice choice{{}, method_named(item.choice)};
    for (const size_t found : find_kept(item.names, names, "column-method", schema)) {
      if (numeric[found] >= 0) choice.columns.push_back(numeric[found]);
    }
    std::ranges::sort(choice.columns);
    choice.columns.erase(std::unique(choice.columns.begin(), choice.columns.end()), choice.columns.end());
    if (choice.columns.empty()) {
      throw Error(
          "`column-method`: '{}' names no numeric column that is kept; text always takes the previous row's, "
          "unless `column-type` makes it a number",
          item.names);
    }
    choices.push_back(std::move(choice));
  }
  return choices;
}

std::vector<int64_t> parse_numeric_columns(const std::string& text, const Schema& schema, const char* flag) {
  const auto [names, numeric, carried] = file_columns(schema);
  std::vector<int64_t> columns;
  for (const size_t found : csv::find_columns(text, names, flag)) {
    if (numeric[found] >= 0) columns.push_back(numeric[found]);
  }
  if (columns.empty() || schema.has_placeholder)
    throw Error("{}: '{}' names no column of numbers", Message::from_markup(fmt::format("`{}`", flag)), text);
  return columns;
}

std::vector<KeyColumn> parse_key(std::string_view text, const Schema& schema) {
  if (text.empty()) return {};
  const auto [names, numeric, carried] = file_columns(schema);
  std::vector<KeyColumn> key;
  for (const std::string& list : csv::list_items(text)) {
    for (const size_t found : find_kept(list, names, "by", schema)) {
      const KeyColumn column{carried[found] >= 0, std::max(carried[found], numeric[found])};
      if (column.index < 0) throw Error("`by` names column {}, which is the time or is left out", found + 1);
      if (std::ranges::count(key, column) == 0) key.push_back(column);
    }
  }
  return key;
}

std::string column_choices_among(std::string_view text, const Schema& schema,
                                 std::span<const std::string> labels) {
  const std::vector<std::string> columns = file_columns(schema).names;
  const auto is_there = [&](const std::string& names) {
    try {
      return !csv::find_columns(names, columns, "column-method").empty();
    } catch (const Error&) {
      return false;
    }
  };
  std::string kept;
  for (const csv::Assignment& item : split_items(text)) {
    std::vector<std::string> names =
        is_there(item.names) ? std::vector{item.names} : csv::split_unescaped(item.names, ",");
    for (std::string& name : names) {
      for (const std::string& label : labels) {
        if (name.starts_with(label + ".") && !is_there(name)) name.erase(0, label.size() + 1);
      }
    }
    std::erase_if(names, std::not_fn(is_there));
    if (!names.empty()) kept += fmt::format("{}={};", fmt::join(names, ","), item.choice);
  }
  return kept;
}

}  // namespace sig
