#include "elements/column_choices.h"

#include <fmt/format.h>

#include <algorithm>

#include "elements/formats/csv/names.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

struct Item {
  std::string names;
  Method method;
};

std::vector<Item> split_items(std::string_view text) {
  const std::vector<std::string> methods = method_names(Use::column);
  std::vector<Item> items;
  for (const std::string& item : csv::split_unescaped(text, ";")) {
    if (item.empty()) continue;
    const size_t mark = item.rfind('=');
    if (mark == std::string::npos || mark == 0 || std::ranges::count(methods, item.substr(mark + 1)) == 0) {
      throw UsageError("--column-method takes NAME[,NAME...]=METHOD with one of {}, not '{}'",
                       fmt::join(methods, ", "), item);
    }
    items.push_back({item.substr(0, mark), method_named(item.substr(mark + 1))});
  }
  return items;
}

}  // namespace

void check_column_choices(std::string_view text) { split_items(text); }

std::vector<ColumnChoice> parse_column_choices(std::string_view text, const Format& format) {
  if (text.empty()) return {};
  // All columns of the table, as "#3" counts them, and which numeric column each is.
  std::vector<std::string> names;
  std::vector<int64_t> numeric;
  auto side = format.side.begin();
  for (int64_t column = 0; column <= format.columns; ++column) {
    for (; side != format.side.end() && side->before <= column; ++side) {
      names.push_back(side->name);
      numeric.push_back(-1);
    }
    if (column == format.columns) break;
    names.push_back(format.names.empty() ? "" : format.names[column]);
    numeric.push_back(column);
  }

  std::vector<ColumnChoice> choices;
  for (const Item& item : split_items(text)) {
    ColumnChoice choice{{}, item.method};
    for (const size_t found : csv::find_columns(item.names, names, "column-method")) {
      if (numeric[found] >= 0) choice.columns.push_back(numeric[found]);
    }
    std::ranges::sort(choice.columns);
    choice.columns.erase(std::unique(choice.columns.begin(), choice.columns.end()), choice.columns.end());
    if (choice.columns.empty()) {
      throw Error("--column-method: '{}' names no numeric column; text always takes the previous row's",
                  item.names);
    }
    choices.push_back(std::move(choice));
  }
  return choices;
}

}  // namespace sig
