#include "formats/xlsx/xlsx.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "formats/csv/append_cell.h"
#include "formats/csv/csv.h"
#include "formats/csv/read/reader.h"
#include "formats/xlsx/sheet_cells.h"
#include "kernels/base/error.h"

namespace sig::xlsx {
namespace {

// A sheet as the text of a table. Line N is row N, and all rows have the same number of cells.
class SheetText : public DerivedSource {
 public:
  SheetText(const Workbook& workbook, const Sheet& sheet, const csv::Options& options, Reporter& reporter)
      : workbook_(workbook),
        sheet_(sheet),
        tables_(workbook.read_cell_tables()),
        separator_(options.separator),
        decimal_(options.decimal),
        reporter_(reporter) {
    SheetText::restart();
  }

 private:
  // The first rows show which columns are in use. A sheet states its size too, but often wrongly.
  void restart() override {
    cells_.emplace(workbook_, sheet_, tables_, decimal_);
    first_rows_.clear();
    text_.clear();
    sent_ = 0;
    last_row_ = 0;
    for (size_t size = 0; size < 1 << 20;) {
      std::optional<SheetRow> row = cells_->next();
      if (!row) break;
      first_column_ = std::min(first_column_, row->cells.front().column);
      last_column_ = std::max(last_column_, row->cells.back().column);
      size += row->text.size() + row->cells.size();
      first_rows_.push_back(std::move(*row));
    }
    warn_of_formulas();
    if (first_rows_.empty()) throw Error("the sheet '{}' is empty; `stream` chooses another", sheet_.name);
  }

  size_t produce(std::span<std::byte> into) override {
    if (sent_ == text_.size()) {
      text_.clear();
      sent_ = 0;
      if (!first_rows_.empty()) {
        add_row(first_rows_.front());
        first_rows_.pop_front();
      } else if (const std::optional<SheetRow> row = cells_->next()) {
        add_row(*row);
      }
      warn_of_formulas();
      // Empty cells and shared strings take next to no room in the file.
      check_expansion(position(), file_size().value_or(0), 256 << 20, 200);
    }
    const size_t count = std::min(into.size(), text_.size() - sent_);
    std::ranges::copy(std::as_bytes(std::span(text_)).subspan(sent_, count), into.begin());
    sent_ += count;
    return count;
  }
  [[nodiscard]] std::optional<int64_t> file_size() const override { return workbook_.file().size(); }
  [[nodiscard]] double share_read() const override { return cells_ ? cells_->share_read() : 0; }

  void add_row(const SheetRow& row) {
    if (const int64_t empty_rows = row.number - std::exchange(last_row_, row.number) - 1; empty_rows > 0)
      text_.append(last_column_ - first_column_, separator_).append(empty_rows, '\n');
    if (row.text.empty()) text_ += "\"\"";  // A row of missing values, and not an empty row.
    int64_t column = first_column_;
    size_t start = 0;
    for (const SheetRow::Cell& cell : row.cells) {
      const std::string_view text = std::string_view(row.text).substr(start, cell.end - start);
      start = cell.end;
      if (cell.column >= first_column_ && cell.column <= last_column_) {
        text_.append(cell.column - column, separator_);
        column = cell.column;
        // Unquoted, "# remark" is a comment, as in a table. So is a header that starts with "#".
        csv::append_cell(text_, text, separator_, false);
      } else if (!std::exchange(has_left_out_cells_, true)) {
        reporter_.warn(
            Code::left_out, at("cell " + cell_name(cell.column, row.number)),
            "cells outside the columns of the first rows are left out; a name in the header keeps a column");
      }
    }
    text_.append(last_column_ - column, separator_) += '\n';
  }

  void warn_of_formulas() {
    if (!cells_ || cells_->first_without_result().empty() || std::exchange(has_warned_of_formulas_, true))
      return;
    reporter_.warn(
        Code::left_missing, at("cell " + cells_->first_without_result()),
        "formulas with no stored result are taken as missing; a spreadsheet program stores the results "
        "when it saves the workbook");
  }

  const Workbook& workbook_;
  const Sheet& sheet_;
  CellTables tables_;
  char separator_;
  char decimal_;
  Reporter& reporter_;
  std::optional<SheetCells> cells_;
  std::deque<SheetRow> first_rows_;
  int64_t first_column_ = INT64_MAX;
  int64_t last_column_ = 0;
  int64_t last_row_ = 0;
  std::string text_;
  size_t sent_ = 0;
  bool has_left_out_cells_ = false;
  bool has_warned_of_formulas_ = false;
};

// Only the first sheet that is not hidden counts as numeric, so that it needs no flag.
std::vector<StreamInfo> streams_of(const Workbook& workbook) {
  const std::vector<Sheet>& sheets = workbook.sheets();
  const auto first = std::ranges::min_element(sheets, {}, &Sheet::is_hidden);
  std::vector<StreamInfo> streams;
  streams.reserve(sheets.size());
  for (const Sheet& sheet : sheets)
    streams.push_back({sheet.name, sheet.is_hidden ? "a hidden sheet" : "a sheet", &sheet == &*first});
  return streams;
}

const Sheet& chosen_sheet(const Workbook& workbook, const Settings& settings) {
  const std::vector<StreamInfo> streams = streams_of(workbook);
  return workbook.sheets().at(choose_stream(streams, settings.text("stream")));
}

csv::Options sheet_options(const Settings& settings) {
  csv::Options options = csv::read_options(settings);
  if (options.decimal == 0) options.decimal = '.';
  options.separator = options.decimal == ',' ? ';' : ',';
  options.has_typed_cells = true;
  return options;
}

class SheetReader : public Reader {
 public:
  SheetReader(const Settings& settings, const ReadContext& context)
      : workbook_(context.source),
        text_(workbook_, chosen_sheet(workbook_, settings), sheet_options(settings), context.reporter),
        table_(csv::make_table_reader(sheet_options(settings), csv::LineSyntax::separated,
                                      settings.integer("threads"), with_other_source(context, text_))) {}

  Schema open() override { return table_->open(); }
  std::optional<Rows> next() override { return table_->next(); }

 private:
  Workbook workbook_;
  SheetText text_;
  std::unique_ptr<Reader> table_;
};

}  // namespace
}  // namespace sig::xlsx

namespace sig {

FileFormat xlsx_format() {
  FileFormat format;
  format.name = "xlsx";
  format.media_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  format.extensions = {".xlsx", ".xlsm"};
  format.read_properties = table_properties_without({"separator", "encoding"});
  format.read_properties.push_back(stream_property());
  format.check_read = [](const Settings& settings) { csv::read_options(settings); };
  format.make_reader = [](const Settings& settings, const ReadContext& context) {
    return std::make_unique<xlsx::SheetReader>(settings, context);
  };
  format.list_streams = [](const Settings&, const ReadContext& context) {
    return xlsx::streams_of(xlsx::Workbook(context.source));
  };
  return format;
}

}  // namespace sig
