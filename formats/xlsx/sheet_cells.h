#pragma once

#include <deque>
#include <string>
#include <vector>

#include "formats/xlsx/workbook.h"

namespace sig::xlsx {

// A row with at least one filled cell.
struct SheetRow {
  struct Cell {
    int64_t column;  // From 0.
    size_t end;      // In `text`.
  };
  int64_t number = 0;       // From 1.
  std::vector<Cell> cells;  // The filled ones, from left to right.
  std::string text;         // Their texts, joined.
};

// "B7" for column 1 of row 7.
std::string cell_name(int64_t column, int64_t row);

// Reads the rows of a sheet, with each cell as the text that a table would have for it.
class SheetCells : private XmlHandler {
 public:
  // The arguments must outlive it.
  SheetCells(const Workbook& workbook, const Sheet& sheet, const CellTables& tables, char decimal);

  // Returns nothing at the end.
  std::optional<SheetRow> next();
  [[nodiscard]] double share_read() const { return xml_.share_read(); }
  // The first cell so far whose formula has no stored result, or "".
  [[nodiscard]] const std::string& first_without_result() const { return first_without_result_; }

 private:
  void start(std::string_view name, Attributes attributes) override;
  void end(std::string_view name) override;
  void text(std::string_view part) override;

  void start_cell(Attributes attributes);
  void end_cell();
  void append_number(std::string_view number);
  [[nodiscard]] Location place() const { return at("cell " + cell_name(column_, row_.number)); }

  const CellTables& tables_;
  char decimal_;
  std::deque<SheetRow> rows_;
  size_t held_bytes_ = 0;  // The text of `rows_` and `row_`.
  std::string first_without_result_;
  bool is_in_data_ = false;

  // The present row and cell.
  SheetRow row_;
  int64_t column_ = -1;
  std::string type_;
  Shown shown_ = Shown::number;
  std::string value_;
  RichText inline_text_;
  bool is_in_value_ = false;
  bool has_formula_ = false;

  XmlPart xml_;
};

}  // namespace sig::xlsx
