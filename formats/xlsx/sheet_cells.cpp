#include "formats/xlsx/sheet_cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::xlsx {
namespace {

constexpr int64_t kSheetColumns = 16'384;
// Excel stops at 1,048,576 rows, and LibreOffice can have sixteen times as many.
constexpr int64_t kSheetRows = 1 << 24;

}  // namespace

std::string cell_name(int64_t column, int64_t row) {
  std::string letters;
  for (; column >= 0; column = column / 26 - 1) letters.insert(0, 1, static_cast<char>('A' + column % 26));
  return letters + std::to_string(row);
}

SheetCells::SheetCells(const Workbook& workbook, const Sheet& sheet, const CellTables& tables, char decimal)
    : tables_(tables), decimal_(decimal), xml_(workbook.file(), workbook.entry(sheet.part), *this) {}

std::optional<SheetRow> SheetCells::next() {
  while (rows_.empty() && xml_.parse_more()) {
  }
  if (rows_.empty()) return std::nullopt;
  SheetRow row = std::move(rows_.front());
  rows_.pop_front();
  held_bytes_ -= row.text.size();
  return row;
}

void SheetCells::start(std::string_view name, Attributes attributes) {
  if (!is_in_data_) {
    is_in_data_ = name == "sheetData";
  } else if (name == "c") {
    start_cell(attributes);
  } else if (name == "v") {
    is_in_value_ = true;
  } else if (name == "f") {
    has_formula_ = true;
  } else if (name == "row") {
    if (!row_.cells.empty()) throw Error(place(), "it is outside the rows");
    // A row or a cell that states no place follows the one before it.
    const std::string_view stated = attributes["r"];
    const int64_t number = stated.empty() ? row_.number + 1 : index_in(stated).value_or(0);
    if (number <= row_.number || number > kSheetRows)
      throw Error("the row after row {} has the number {}", row_.number, csv::shown(stated));
    row_.number = number;
    column_ = -1;
  } else {
    inline_text_.start(name, attributes);
  }
}

void SheetCells::end(std::string_view name) {
  is_in_value_ = false;
  inline_text_.end(name);
  if (!is_in_data_) return;
  if (name == "c") {
    end_cell();
  } else if (name == "row" && !row_.cells.empty()) {
    const SheetRow& done = rows_.emplace_back(std::exchange(row_, {row_.number, {}, {}}));
    row_.cells.reserve(done.cells.size());
    row_.text.reserve(done.text.size() + 16);
  } else if (name == "sheetData") {
    is_in_data_ = false;
  }
}

void SheetCells::text(std::string_view part) {
  is_in_value_ ? append_to_cell(value_, part) : inline_text_.text(part);
}

void SheetCells::start_cell(Attributes attributes) {
  const std::string_view reference = attributes["r"];
  int64_t column = 0;
  for (const char letter : reference.substr(0, 4)) {
    if (!csv::is_letter(letter)) break;
    column = 26 * column + (letter & 0x1F);
  }
  column = reference.empty() ? column_ + 1 : column - 1;
  if (column <= column_ || column >= kSheetColumns)
    throw Error("row {} has a cell {} out of order, or past column XFD", row_.number, csv::shown(reference));
  column_ = column;
  type_ = attributes["t"];
  const auto style = static_cast<size_t>(index_in(attributes["s"]).value_or(0));
  shown_ = style < tables_.styles.size() ? tables_.styles[style] : Shown::number;
  value_.clear();
  has_formula_ = false;
}

void SheetCells::append_number(std::string_view number) {
  double value = 0;
  const char* const end = number.data() + number.size();
  // Excel writes 0.1 as 0.10000000000000001, and a column of times would keep that last digit.
  const bool is_long = number.size() > 16 && number.find_first_of(".eE") != std::string_view::npos;
  bool is_parsed = is_long || shown_ != Shown::number;
  if (is_parsed) {
    const auto [stop, failure] = std::from_chars(number.data(), end, value);
    is_parsed = failure == std::errc() && stop == end;
  }
  std::string& text = row_.text;
  if (is_parsed && shown_ != Shown::number &&
      append_serial_date(text, value, shown_, tables_.counts_from_1904))
    return;
  const size_t first = text.size();
  if (is_parsed) {
    fmt::format_to(std::back_inserter(text), "{}", value);
  } else {
    text += number;
  }
  if (const size_t point = text.find('.', first); point != std::string::npos) text[point] = decimal_;
}

void SheetCells::end_cell() {
  std::string& text = row_.text;
  const size_t first = text.size();
  const std::string_view value = csv::trimmed(value_);
  const std::string_view type = type_;
  if (type == "inlineStr" || type == "str") {
    text += value_.empty() ? inline_text_.take() : without_escapes(value_);
  } else if (value.empty()) {
    if (has_formula_ && first_without_result_.empty())
      first_without_result_ = cell_name(column_, row_.number);
  } else if (type == "s") {
    const auto index = static_cast<size_t>(index_in(value).value_or(INT64_MAX));
    if (index >= tables_.strings.size()) {
      throw Error(place(), "it refers to string {}, and the workbook has {}", csv::shown(value),
                  tables_.strings.size());
    }
    text += tables_.strings[index];
  } else if (type == "b") {
    text += value == "0" || value == "false" ? '0' : '1';
  } else if (type == "d") {
    text += value;
  } else if (type != "e") {
    append_number(value);
  }
  // An error such as #DIV/0! is a missing value, which still makes its row a row.
  if (text.size() > first || type == "e") row_.cells.push_back({column_, text.size()});
  held_bytes_ += text.size() - first;
  if (held_bytes_ > 64 << 20) throw Error(place(), "the rows around it have over 64 MiB of text");
}

}  // namespace sig::xlsx
