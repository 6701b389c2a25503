#include "elements/formats/csv/block.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <set>
#include <utility>

#include "elements/formats/csv/names.h"
#include "elements/formats/csv/noise.h"
#include "elements/formats/csv/plain_cells.h"
#include "elements/formats/csv/plain_rows.h"
#include "elements/formats/csv/zone.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

using Role = Column::Role;
using Kind = TimeColumns::Kind;

// A row takes a byte for each cell, so blank lines cost no memory however wide the table is.
size_t most_rows(const Plan& plan, const Lines& lines) {
  return std::min<size_t>(lines.count, lines.text.size() / std::max<size_t>(plan.layout.least, 1));
}

// Each of the files that were joined may start with one.
std::string_view without_bom(std::string_view cell) {
  return cell.substr(cell.starts_with("\uFEFF") ? 3 : 0);
}

template <class T>
class Parser {
 public:
  Parser(const Plan& plan, const Lines& lines, Bytes values)
      : plan_(plan),
        layout_(plan.layout),
        first_line_(lines.first),
        cursor_(lines.text, plan.layout.separator, plan.multiline),
        counts_rows_(plan.options.input_rate || (plan.time.kind == Kind::instrument && !plan.time.indexed)) {
    block_.rows.values = std::move(values);
    row_ = block_.rows.values.template as<T>().data();
    if (plan.format.timing == Timing::stamped) {
      block_.rows.times = allocate_bytes(most_rows(plan, lines) * sizeof(int64_t));
    }
    if (plan.format.carried_columns() > 0) carried_ = std::make_shared<TextCells>();
    if (plan.live && !plan.style.zone.empty()) zone_.emplace(plan.style.zone);
  }

  Block parse() {
    const bool may_be_plain = may_have_plain_rows(plan_);
    const char* const start = cursor_.at();
    while (!cursor_.done() && !block_.error) {
      if (may_be_plain && cursor_.at() - start >= kPlainLookBack) read_plain_rows();
      if (!cursor_.done()) read_row();
    }
    Rows& rows = block_.rows;
    rows.values.size = rows.count * plan_.format.row_bytes();
    if (rows.times.size > 0) rows.times.size = rows.count * sizeof(int64_t);
    rows.carried = std::move(carried_);
    rows.lines = std::move(lines_);
    for (const double missing : plan_.options.missing_numbers) {
      std::ranges::replace(rows.values.as<T>(), static_cast<T>(missing), kMissing);
    }
    return std::move(block_);
  }

 private:
  static constexpr T kMissing = std::numeric_limits<T>::quiet_NaN();

  // A cell that was not a plain number. It waits until its row is known to be kept.
  struct Deferred {
    size_t column;
    Cell cell;
  };

  void read_plain_rows() {
    Rows& rows = block_.rows;
    const int64_t line = first_line_ + cursor_.lines();
    if (block_.short_end || block_.empty_line != 0 || line < next_plain_line_) return;
    int64_t* const times = rows.times.size > 0 ? rows.times.as<int64_t>().data() + rows.count : nullptr;
    const int64_t count = parse_plain_rows(plan_, cursor_, row_, times);
    // A try that ends soon costs more than it saves.
    if (count < 16) next_plain_line_ = line + 64;
    if (count == 0) return;
    block_.has_records = true;
    lines_->add(rows.count, line);
    rows.count += count;
    row_ += count * plan_.format.columns;
  }

  // Returns the number of cells.
  size_t split_row() {
    deferred_.clear();
    size_t count = 0;
    while (count < plan_.columns.size()) {
      if (plan_.columns[count].quick) count = parse_plain_cells(plan_, cursor_, count, row_, time_);
      if (!cursor_.row_ended() && count < plan_.columns.size())
        deferred_.push_back({count++, cursor_.next()});
      if (cursor_.row_ended()) return count;
    }
    last_filled_ = 0;
    for (; !cursor_.row_ended(); ++count) {
      if (!cursor_.next().text.empty()) last_filled_ = count + 1;
    }
    return count;
  }

  void read_row() {
    line_ = first_line_ + cursor_.lines();
    cursor_.begin_row();
    if (!is_digit(*cursor_.at()) && skip_comment()) return;
    const Cursor start = cursor_;
    const size_t cells = split_row();
    const bool may_be_header = plan_.has_numeric_names && cells >= layout_.width && defers_only_names();
    if (may_be_header) defer_row(start);
    const size_t filled = cells > layout_.width ? last_filled_ : 0;
    if (deferred_.size() == std::min(cells, layout_.width) && filled == 0 && is_no_row(cells)) return;

    block_.has_records = true;
    if (block_.short_end) {
      block_.error = block_.short_end;
      return;
    }
    if (cursor_.bad_quote()) return refuse("has a quote that is not closed");
    if (filled > layout_.most) return refuse(describe_length(layout_, cells));
    if (cells < layout_.least) {
      if (plan_.live) return refuse(describe_length(layout_, cells));
      block_.short_end = {line_, describe_length(layout_, cells)};
      return;
    }
    for (size_t column = cells; column < layout_.width; ++column) deferred_.push_back({column, {}});
    if (!check_order(deferred_, &Deferred::cell)) return;
    if (may_be_header && !layout_.names[0].empty() && is_name(deferred_[0])) {
      notice(Notices::other_header, [] { return "this row is read as data, but may be another header"; });
    }
    if (!passes_filters()) return;
    if (const Cell* noise = plan_.live && !deferred_.empty() ? find_noise() : nullptr)
      return refuse(fmt::format("has {} in place of a number", shown(noise->text)));
    if (!read_time()) return;
    if (filled > 0) {
      notice(Notices::ignored_cell,
             [&] { return fmt::format("cell {} is in no column, and is left out", filled); });
    }
    keep_row();
  }

  bool skip_comment() {
    const std::string_view mark = layout_.comments ? comment_mark(cursor_.rest(), layout_.separator) : "";
    if (mark.empty()) return false;
    if (plan_.columns[0].role == Role::text && !mark.ends_with(' ')) {  // "#7" may be a label.
      std::vector<Cell> cells;
      Cursor(cursor_).read_row(cells);
      if (cells.size() == layout_.width) return false;
    }
    if (!layout_.header_mark.empty()) {
      std::vector<Cell> cells;
      Cursor(cursor_.rest().substr(mark.size()), layout_.separator, false).read_row(cells);
      check_order(cells, std::identity());
    }
    cursor_.skip_line();
    return true;
  }

  // An empty row, or the header again where files were joined.
  bool is_no_row(size_t cells) {
    if (std::ranges::all_of(deferred_, [](const Deferred& d) { return d.cell.text.empty(); })) {
      // A quoted empty cell is how a row with nothing but missing values is written.
      if (cells >= layout_.least && deferred_[0].cell.quoted &&
          (plan_.format.timing != Timing::stamped || plan_.time.kind == Kind::arrival))
        return false;
      if ((counts_rows_ || plan_.has_points) && cells >= layout_.least && block_.empty_line == 0)
        block_.empty_line = line_;
      return true;
    }
    return layout_.header_line > 0 && cells >= layout_.least && defers_only_names();
  }

  [[nodiscard]] bool is_name(const Deferred& d) const {
    return without_bom(d.cell.text) == layout_.names[d.column];
  }

  [[nodiscard]] bool defers_only_names() const {
    return !deferred_.empty() &&
           std::ranges::all_of(deferred_, [&](const Deferred& d) { return is_name(d); });
  }

  // A header's numbers are compared as text.
  void defer_row(Cursor cursor) {
    deferred_.clear();
    while (deferred_.size() < layout_.width) deferred_.push_back({deferred_.size(), cursor.next()});
  }

  // Below the header in another order, rows would give their values to the wrong columns.
  template <class Cells, class CellOf>
  bool check_order(const Cells& cells, CellOf cell_of) {
    const auto text_of = [&](const auto& cell) { return without_bom(std::invoke(cell_of, cell).text); };
    const auto& names = layout_.names;
    if (cells.size() != layout_.width || layout_.header_line == 0 ||
        std::ranges::count(names, text_of(cells.back())) == 0 ||
        std::ranges::equal(cells, names, {}, text_of)) {
      return true;
    }
    std::multiset<std::string_view> texts;
    for (const auto& cell : cells) texts.insert(text_of(cell));
    if (texts != std::multiset<std::string_view>(names.begin(), names.end())) return true;
    block_.error = {line_, fmt::format("repeats the header (line {}) with its columns in another order",
                                       layout_.header_line)};
    return false;
  }

  // A stray word is a missing value. But bytes outside ASCII are line noise, and a line with neither a time
  // nor a number is a sensor's message.
  [[nodiscard]] const Cell* find_noise() const {
    const Cell* word = nullptr;
    int64_t without_number = 0;
    for (const auto& [place, cell] : deferred_) {
      const Column& column = plan_.columns[place];
      if (column.role != Role::number || read_number(cell.text, column.marks)) continue;
      ++without_number;
      if (cell.text.empty() || is_missing(cell.text)) continue;
      if (std::ranges::any_of(cell.text, [](char c) { return (c & 0x80) != 0; })) return &cell;
      word = &cell;
    }
    return plan_.time.columns.empty() && without_number == plan_.format.columns ? word : nullptr;
  }

  [[nodiscard]] bool is_missing(std::string_view cell) const {
    return means_missing(cell) || std::ranges::count(plan_.options.missing_words, trimmed(cell)) > 0;
  }

  void refuse(const std::string& cause) {
    if (plan_.live) {
      note_garbled(block_.notices, line_, cause);
    } else {
      block_.error = {line_, cause};
    }
  }

  template <class Describe>
  void notice(Notices::Kind kind, Describe describe) {
    block_.notices.add(kind, line_, describe);
  }

  [[nodiscard]] const Cell& deferred(size_t column) const {
    return std::ranges::lower_bound(deferred_, column, {}, &Deferred::column)->cell;
  }

  [[nodiscard]] bool passes_filters() const {
    return std::ranges::all_of(plan_.filters, [&](const Filter& f) { return f.passes(deferred(f.column)); });
  }

  std::optional<Number> number_in(size_t column, std::string_view cell) {
    const Marks marks = plan_.columns[column].marks;
    auto number = read_number(cell, marks);
    const bool is_decimal = marks.other == Marks::Other::likely_decimal;
    if (number && number->doubtful != 0 && number->doubtful != marks.decimal &&
        (is_decimal || marks.other == Marks::Other::likely_thousands)) {
      notice(Notices::doubtful_mark, [&] {
        return fmt::format("{} in {} is read as {}, taking its mark for a {} mark; --decimal settles it",
                           shown(cell), describe_column(layout_.names, column), number->text,
                           is_decimal ? "decimal" : "thousands");
      });
    }
    return number;
  }

  // Returns whether the row is kept.
  bool read_time() {
    const TimePlan& time = plan_.time;
    if (time.kind == Kind::none || time.kind == Kind::arrival || counts_rows_) return true;
    if (!std::ranges::binary_search(deferred_, time.columns[0], {}, &Deferred::column)) return true;
    std::array<std::string_view, 3> cells;
    for (size_t i = 0; i < time.columns.size(); ++i) cells.at(i) = deferred(time.columns[i]).text;
    if (time.kind == Kind::date) return read_date_in(std::span(cells).first(time.columns.size()));
    const auto number = number_in(time.columns[0], cells[0]);
    auto decimal = number ? decimal_of(*number) : std::nullopt;
    if (!decimal) return drop_untimed(cells[0]);
    decimal->digits *= plan_.style.unit.factor;
    return set_time(decimal->scaled(time.indexed ? 0 : plan_.time_scale()), cells[0]);
  }

  bool read_date_in(std::span<const std::string_view> cells) {
    const Style& style = plan_.style;
    const auto date = read_date(cells, style.order, style.time_format);
    if (!date || date->has_day != style.has_day) return drop_untimed(cells.back());
    if (!date->exists() || (date->needs_order && style.order == DateOrder::unknown)) {
      refuse(fmt::format("has the date {}, which {}{}", shown(cells[0]),
                         date->exists() ? "could have the day or the month first" : "does not exist",
                         date->needs_order ? "; --date-order gives the order of day and month" : ""));
      return false;
    }
    if (!set_time(Decimal{date->ticks(plan_.time.tick_exp)}.scaled(0), cells[0])) return false;
    if (zone_ && !date->offset && !zone_->offset_of_next(to_int64(date->local_seconds()))) {
      refuse(fmt::format("has a time that clocks in {} skip; check --timezone", style.zone));
      return false;
    }
    if (!style.zone.empty()) {
      block_.is_local.push_back(!date->offset);
    } else if (date->offset.value_or(0) != 0 ? !style.has_offset : !date->offset && style.has_offset) {
      notice(Notices::no_offset, [] {
        return "only some dates have an offset, and the others are taken as UTC; --timezone gives their zone";
      });
    }
    if (block_.rows.count == 0) block_.first_offset = date->offset;
    block_.last_offset = date->offset;
    return true;
  }

  bool set_time(std::optional<int64_t> ticks, std::string_view cell) {
    if (!ticks)
      refuse(fmt::format("has the time {}, which is too far from those of the first rows", shown(cell)));
    time_ = ticks.value_or(0);
    return ticks.has_value();
  }

  bool drop_untimed(std::string_view cell) {
    if (plan_.has_points) {
      refuse(fmt::format("has {}; --time none reads that column as any other",
                         cell.empty() ? "no time" : shown(cell) + " in place of a time"));
      return false;
    }
    notice(Notices::no_time, [&] {
      return cell.empty() ? "a row with no time is dropped"
                          : fmt::format("{} is not a time, and its row is dropped", shown(cell));
    });
    return false;
  }

  T value_in(size_t column, std::string_view cell) {
    if (cell.empty()) return kMissing;
    if (const auto number = number_in(column, cell)) return value_of<T>(*number);
    if (!is_missing(cell)) {
      notice(Notices::stray_word, [&] {
        return fmt::format("{} in {} is no number, and is taken as missing; --missing names such values",
                           shown(cell), describe_column(layout_.names, column));
      });
    }
    return kMissing;
  }

  void keep_row() {
    for (const auto& [place, cell] : deferred_) {
      const Column& column = plan_.columns[place];
      if (column.role == Role::number) {
        row_[column.index] = value_in(place, cell.text);
      } else if (column.role == Role::text) {
        carried_->add(cell.quoted && cell.text.find('"') != std::string_view::npos ? cell.unquoted()
                                                                                   : cell.text);
      }
    }
    if (block_.empty_line != 0) note_empty_row(block_.notices, plan_, std::exchange(block_.empty_line, 0));
    Rows& rows = block_.rows;
    if (rows.times.size > 0) rows.times.as<int64_t>()[rows.count] = time_;
    lines_->add(rows.count++, line_);
    row_ += plan_.format.columns;
  }

  const Plan& plan_;
  const Layout& layout_;
  int64_t first_line_;
  Cursor cursor_;
  bool counts_rows_;          // A row's time comes from its number.
  std::optional<Zone> zone_;  // When live, to drop the rows that would fail in the Stamper.
  Block block_;
  std::shared_ptr<TextCells> carried_;
  std::shared_ptr<LineMap> lines_ = std::make_shared<LineMap>();
  int64_t next_plain_line_ = 0;

  // Of the row in hand.
  T* row_ = nullptr;
  int64_t line_ = 0;
  int64_t time_ = 0;
  size_t last_filled_ = 0;  // Among the cells past the table's width, counted from 1.
  std::vector<Deferred> deferred_;
};

}  // namespace

void note_empty_row(Notices& notices, const Plan& plan, int64_t line) {
  notices.add(Notices::empty_row, line, [&] {
    return fmt::format("an empty row is skipped, and {}; a missing value can be written as NaN",
                       plan.has_points ? "is not counted" : "takes up no time");
  });
}

// One row more, because a row is written before its length is known.
size_t most_value_bytes(const Plan& plan, const Lines& lines) {
  return std::min<size_t>(most_rows(plan, lines) + 1, lines.count) * plan.format.row_bytes();
}

Block parse_block(const Plan& plan, const Lines& lines, Bytes values) {
  if (plan.format.type.scalar == Scalar::f32) return Parser<float>(plan, lines, std::move(values)).parse();
  return Parser<double>(plan, lines, std::move(values)).parse();
}

std::string describe_length(const Layout& layout, size_t cells) {
  const bool may_be_decimal =
      cells == 1 && layout.width == 2 && layout.separator == ',' && layout.header_line == 0;
  return fmt::format("has {} cell{}, but {} {}{}", cells, cells == 1 ? "" : "s",
                     layout.header_line > 0 ? fmt::format("the header (line {}) has", layout.header_line)
                                            : "the other rows have",
                     layout.width,
                     may_be_decimal ? " (for one column of numbers such as 1,5 give --decimal comma)" : "");
}

}  // namespace sig::csv
