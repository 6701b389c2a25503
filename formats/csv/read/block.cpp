#include "formats/csv/read/block.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "formats/csv/detect/joined.h"
#include "formats/csv/detect/time_parts.h"
#include "formats/csv/read/plain_cells.h"
#include "formats/csv/read/plain_rows.h"
#include "formats/table/names.h"
#include "formats/table/sentinels.h"
#include "formats/table/time_format.h"
#include "formats/table/zone.h"
#include "formats/text/line_noise.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

using Role = Column::Role;
using Kind = TimeColumns::Kind;

// Leaves room below 2^63 for the zone offset that the Stamper may add.
constexpr double kMostTicks = 9.2e18;

constexpr std::string_view kMayBeHeader = "; the row has no number, and may be the header of a joined file";

// Each cell takes at least one byte of text, so blank lines cost no memory however wide the table is.
size_t most_rows(const TablePlan& plan, const Lines& lines) {
  return std::min<size_t>(lines.count, lines.text.size() / std::max<size_t>(plan.layout.least, 1));
}

std::string_view first_line_of(std::string_view text) {
  return trimmed({text.begin(), std::ranges::find_if(text, is_line_end)});
}

template <class T>
class Parser {
 public:
  Parser(const TablePlan& plan, const Lines& lines, Bytes values, std::vector<size_t> order)
      : plan_(plan),
        layout_(plan.layout),
        first_line_(lines.first),
        cursor_(lines.text, plan.layout.separator, plan.quotes),
        counts_rows_(plan.options.input_rate || (plan.time.kind == Kind::instrument && !plan.time.indexed)) {
    block_.order = std::move(order);
    block_.rows.values = std::move(values);
    row_ = block_.rows.values.template as<T>().data();
    if (plan.schema.time.timing == Timing::stamped) {
      block_.rows.times = allocate_bytes(most_rows(plan, lines) * sizeof(int64_t));
    }
    if (plan.schema.carried_columns() > 0) carried_ = std::make_shared<TextCells>();
    if (carried_)
      carried_->reserve(most_rows(plan, lines) * plan.schema.carried_columns(), lines.text.size() / 2);
    if (plan.time.kind == Kind::date && !plan.options.timezone.empty()) zone_.emplace(plan.options.timezone);
  }

  Block parse() {
    const bool may_be_plain = may_have_plain_rows(plan_) || may_have_labelled_rows(plan_);
    const char* const start = cursor_.at();
    while (!cursor_.done() && !block_.error) {
      if (may_be_plain && cursor_.at() - start >= kPlainLookBack) read_plain_rows();
      if (!cursor_.done()) read_row();
    }
    Rows& rows = block_.rows;
    rows.values.size = rows.count * plan_.schema.row_bytes();
    if (rows.residuals.size > 0) rows.residuals.size = rows.count * plan_.schema.columns * sizeof(int16_t);
    if (rows.times.size > 0) rows.times.size = rows.count * sizeof(int64_t);
    rows.carried = std::move(carried_);
    rows.lines = std::move(lines_);
    find_first_numbers();
    mark_missing(plan_.options, plan_.schema, rows);
    if (plan_.finds_sentinels) block_.lowest = lowest_values(plan_.schema, rows);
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
    if (block_.bad_end || block_.empty_line != 0 || line < next_plain_line_ || !block_.order.empty()) return;
    int64_t* const times = rows.times.size > 0 ? rows.times.as<int64_t>().data() + rows.count : nullptr;
    const int64_t count = carried_ ? parse_labelled_rows(plan_, cursor_, row_, times, *carried_)
                                   : parse_plain_rows(plan_, cursor_, row_, times);
    // The fast path does not pay for a few rows, so it is skipped for the next 64 lines.
    if (count < 16) next_plain_line_ = line + 64;
    if (count == 0) return;
    block_.has_records = true;
    lines_->add(rows.count, line);
    rows.count += count;
    row_ += count * plan_.schema.columns;
  }

  // Returns the number of cells.
  size_t split_row() {
    deferred_.clear();
    size_t count = 0;
    if (!block_.order.empty()) {
      while (count < block_.order.size() && !cursor_.row_ended())
        deferred_.push_back({block_.order[count++], cursor_.next()});
      std::ranges::sort(deferred_, {}, &Deferred::column);
      if (cursor_.row_ended()) return count;
    }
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
    const size_t filled = cells > layout_.width ? last_filled_ : 0;
    if (deferred_.size() == std::min(cells, layout_.width) && filled == 0 && is_empty_row(cells)) return;
    const bool fits = cells >= layout_.least && filled <= layout_.most;
    if ((!fits || may_be_header(cells)) && skip_header(start)) return;

    block_.has_records = true;
    if (block_.bad_end) {
      block_.error = header_ahead(start).value_or(*block_.bad_end);
      return;
    }
    if (cursor_.bad_quote() || (cursor_.lines() > start.lines() + 1 && has_quoted_rows()))
      return refuse(Message("has a quote that is not closed"));
    if (!fits && plan_.live) return refuse(describe_length(layout_, cells));
    if (!fits) {
      const Fault fault = {line_, describe_length(layout_, cells)};
      if (cells < layout_.least) {
        block_.bad_end = fault;
      } else {
        block_.error = header_ahead(cursor_).value_or(fault);
      }
      return;
    }
    for (size_t column = cells; column < layout_.width; ++column) deferred_.push_back({column, {}});
    if (!passes_filters()) return;
    if (const Cell* noise = plan_.live && !deferred_.empty() ? find_noise() : nullptr)
      return refuse(Message("has {} in place of a number", shown(noise->text)));
    if (!read_time()) return;
    if (filled > 0) {
      notice(Notices::ignored_cell,
             [&] { return Message("cell {} is in no column, and is left out", filled); });
    }
    keep_row();
  }

  // The cells of a line: enough to classify it, but a bounded number however long it is.
  std::span<const Cell> cells_at(Cursor cursor) {
    cursor.read_row(cells_, 2 * layout_.most + 1024);
    return cells_;
  }

  bool skip_comment() {
    const std::string_view mark = comment_mark(cursor_.rest(), layout_.separator);
    if (mark.empty()) return false;
    if (!is_commented_header(mark) && (!layout_.holds_values[0] || plan_.columns[0].role == Role::text) &&
        looks_like_row(cells_at(cursor_), layout_, plan_.options)) {
      if (!mark.ends_with(' ')) return false;  // "#7" is a label.
      if (std::ranges::any_of(std::span(cells_).subspan(1),
                              [](const Cell& c) { return read_number(c.text, {}).has_value(); })) {
        notice(Notices::row_like_comment, [] {
          return Message(
              "a comment that looks like a row is skipped; if it is a row, put its first cell in quotes");
        });
      }
    }
    cursor_.skip_line();
    return true;
  }

  // A comment is a header if it has the header's length, and starts with its first name or that of a time.
  bool is_commented_header(std::string_view mark) {
    if (layout_.header_line == 0) return false;
    const std::string_view line = first_line_of(cursor_.rest());
    const auto cells = cells_at({cursor_.rest().substr(mark.size()), layout_.separator, Quotes::one_line});
    if (cells.size() != layout_.width) return false;
    const LineKind kind = judge_line(cells, layout_, plan_.options);
    if (kind == LineKind::same_header || kind == LineKind::reordered) return meet_header(kind);
    const bool starts_as_header =
        cells[0].text == layout_.names[0] || time_likeness(cells[0].text) == Likeness::exact;
    return kind == LineKind::other_header && starts_as_header && !is_remark(line) &&
           std::ranges::count(layout_.preamble, line) == 0 && meet_header(kind);
  }

  // Whether the comment in `cells_` is prose, such as "# t, in seconds" or "# t 12": it has phrases or
  // numbers, and the header has none.
  [[nodiscard]] bool is_remark(std::string_view line) const {
    const auto is_phrase = [](std::string_view text) {
      return std::ranges::adjacent_find(text, [](char a, char b) { return a == ' ' && is_letter(b); }) !=
             text.end();
    };
    const auto is_number = [](std::string_view text) { return read_number(text, {}).has_value(); };
    const auto only_here = [&](auto holds) {
      return std::ranges::any_of(cells_, holds, &Cell::text) && std::ranges::none_of(layout_.names, holds);
    };
    return only_here(is_number) || (line.find(", ") != std::string_view::npos && only_here(is_phrase));
  }

  // Two stray quotes, or the ditto marks of two rows, make one cell of all the rows between them.
  [[nodiscard]] bool has_quoted_rows() const {
    const auto ends_cell = [&](char c) { return c == layout_.separator || is_line_end(c); };
    return layout_.separator != kSpaces && std::ranges::any_of(deferred_, [&](const Deferred& d) {
             const std::string_view text = d.cell.text;
             const size_t end = text.find_last_of("\r\n");
             if (end == std::string_view::npos ||
                 std::ranges::count(text, layout_.separator) + 1 < std::ssize(layout_.names))
               return false;
             const bool goes_on_as_row =
                 layout_.holds_values[d.column] && end + 1 < text.size() && starts_number(text[end + 1]);
             return goes_on_as_row ||
                    (layout_.width > 1 && ends_cell(text.front()) && ends_cell(text.back()));
           });
  }

  bool is_empty_row(size_t cells) {
    if (!std::ranges::all_of(deferred_, [](const Deferred& d) { return d.cell.text.empty(); })) return false;
    // A quoted empty cell is how a row with nothing but missing values is written.
    if (cells >= layout_.least && deferred_[0].cell.quoted &&
        (plan_.schema.time.timing != Timing::stamped || plan_.time.kind == Kind::arrival))
      return false;
    if ((counts_rows_ || plan_.has_points) && cells >= layout_.least && block_.empty_line == 0)
      block_.empty_line = line_;
    return true;
  }

  // A quick test that rules out nearly all rows. A header has a name from the first header, or words in place
  // of values.
  [[nodiscard]] bool may_be_header(size_t cells) const {
    bool has_number = deferred_.size() < std::min(cells, layout_.width);
    const Deferred* word = nullptr;
    size_t names = 0;
    for (const Deferred& d : deferred_) {
      const std::string_view text = d.cell.text;
      if (without_bom(text) == layout_.names[d.column] && (++names == deferred_.size() || !text.empty()))
        return plan_.has_numeric_names || !text.empty();
      if (text.empty() || !layout_.holds_values[d.column]) continue;
      if (starts_number(text[0]) && !text.starts_with("--")) {
        has_number = true;
      } else if (word == nullptr) {
        word = &d;
      }
    }
    if (word == nullptr) return plan_.has_numeric_names && !has_number;
    const bool leads = word->column == 0 && plan_.time.kind != Kind::date;
    return (!has_number || leads || plan_.has_numeric_names) && !is_missing(word->cell.text);
  }

  // Returns whether the line at `start` is a header, or repeats a line of the preamble.
  bool skip_header(const Cursor& start) {
    LineKind kind = judge_line(cells_at(start), layout_, plan_.options);
    if (kind != LineKind::same_header &&
        std::ranges::count(layout_.preamble, without_bom(first_line_of(start.rest()))) > 0)
      return true;
    // A line of words is a row of stray words, unless it starts with a BOM or stands where units follow a
    // header.
    const bool is_units_row =
        line_ == repeated_header_line_ + 1 && !std::ranges::all_of(layout_.units, &std::string::empty);
    if (kind == LineKind::names && !plan_.live && !is_units_row &&
        without_bom(start.rest()).size() == start.rest().size())
      kind = LineKind::row;
    return meet_header(kind);
  }

  // Handles the line in `cells_` if it is a header, and returns whether it was one.
  bool meet_header(LineKind kind) {
    if (kind == LineKind::same_header) {
      block_.order.clear();
      repeated_header_line_ = line_;
    }
    if (kind == LineKind::row || kind == LineKind::same_header) return kind == LineKind::same_header;
    if (plan_.live) return meet_live_header(kind);
    block_.has_records = true;
    const bool follows_bad_line = block_.bad_end.has_value();
    if (!std::exchange(has_other_header_, true)) block_.bad_end = header_fault(line_, kind);
    if (follows_bad_line) block_.error = block_.bad_end;
    return true;
  }

  // A live stream stops only at a header that would put values under the wrong names. Other lines of names
  // are dropped as messages.
  bool meet_live_header(LineKind kind) {
    if (kind == LineKind::reordered) {
      block_.order = order_of_columns(std::span(cells_).first(layout_.width), layout_);
      notice(Notices::reordered,
             [] { return Message("the header has its columns in another order, which is followed"); });
      return true;
    }
    const bool fits = cells_.size() >= layout_.width &&
                      (cells_.size() == layout_.width || cells_[layout_.width].text.empty());
    const bool has_number =
        std::ranges::any_of(cells_, [](const Cell& c) { return read_number(c.text, {}).has_value(); });
    if (kind == LineKind::other_header && layout_.header_line > 0 && fits &&
        has_number == plan_.has_numeric_names && !is_damaged_header(cells_, layout_)) {
      block_.error = header_fault(line_, kind);
    } else {
      refuse(Message("has names in place of values"));
    }
    return true;
  }

  [[nodiscard]] Fault header_fault(int64_t line, LineKind kind) const {
    if (kind == LineKind::reordered)
      return {line,
              Message("repeats the header (line {}) with its columns in another order", layout_.header_line)};
    return {line,
            Message("is a header that differs from {}; tables with different columns cannot be joined{}",
                    layout_.header_line > 0 ? fmt::format("the first (line {})", layout_.header_line)
                                            : "the rows above it",
                    plan_.live ? Message() : Message(", and `skip={}` reads from there", line - 1))};
  }

  // A line of the wrong length may be a concatenated file's title. Returns a Fault for that file's header.
  std::optional<Fault> header_ahead(Cursor cursor) {
    constexpr int kMostTitleLines = 16;
    for (int i = 0; i < kMostTitleLines && !cursor.done() && !starts_number(*cursor.at()); ++i) {
      const LineKind kind = judge_line(cells_at(cursor), layout_, plan_.options);
      const bool is_comment = !comment_mark(cursor.rest(), layout_.separator).empty();
      if (kind == LineKind::same_header || has_other_header_) break;
      if (kind != LineKind::row && !is_comment) return header_fault(first_line_ + cursor.lines(), kind);
      cursor.skip_line();
    }
    return std::nullopt;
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
    return plan_.time.columns.empty() && without_number == plan_.schema.columns ? word : nullptr;
  }

  [[nodiscard]] bool is_missing(std::string_view cell) const {
    return means_missing(cell) || std::ranges::count(plan_.options.missing_words, trimmed(cell)) > 0;
  }

  void refuse(const Message& cause) {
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
        return Message("{} in {} is read as {}, taking its mark for a {} mark; `decimal` settles it",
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
    std::array<std::string_view, kMostTimeColumns>& cells = time_cells_;
    for (size_t i = 0; i < time.columns.size(); ++i) cells.at(i) = deferred(time.columns[i]).text;
    if (time.kind == Kind::date) return read_date_in(std::span(cells).first(time.columns.size()));
    const auto number = number_in(time.columns[0], cells[0]);
    auto decimal = number ? decimal_of(*number) : std::nullopt;
    if (!decimal) return drop_untimed(cells[0]);
    if (!time.parts.empty()) return read_split_second(*decimal, cells[1]);
    decimal->digits *= plan_.style.unit.factor;
    if (!time.indexed) return set_time(decimal->scaled(plan_.time_scale()), cells[0]);
    const std::optional<int64_t> index = decimal->scaled(0);
    const double ticks = time.axis.start.to_double() +
                         static_cast<double>(index.value_or(0)) * time.axis.increment.to_double();
    return set_time(std::abs(ticks) < kMostTicks ? index : std::nullopt, cells[0]);
  }

  bool read_split_second(const Decimal& seconds, std::string_view cell) {
    const auto number = number_in(plan_.time.columns[1], cell);
    const auto fraction = number ? decimal_of(*number) : std::nullopt;
    if (!fraction) return drop_untimed(cell);
    const auto whole = seconds.scaled(plan_.time_scale());
    const auto rest = fraction->scaled(plan_.time_scale() - decimals_of(plan_.time.parts[1]));
    int64_t ticks = 0;
    const bool fits = whole && rest && !__builtin_add_overflow(*whole, *rest, &ticks);
    return set_time(fits ? std::optional(ticks) : std::nullopt, time_cells_[0]);
  }

  bool read_date_in(std::span<const std::string_view> cells) {
    const Style& style = plan_.style;
    auto date = read_date(cells, plan_.time.parts, style.order, style.time_format);
    if (!date || date->has_day != style.has_day) return drop_untimed(cells.back());
    if (zone_ && date->zone[0] != 0 && date->exists()) zone_->resolve_abbreviation(*date);
    if (!is_one_moment(*date, style)) {
      refuse(describe_bad_date(*date, cells[0], plan_));
      return false;
    }
    const Int128 ticks = date->ticks(plan_.time.tick_exp);
    constexpr auto kMost = static_cast<Int128>(kMostTicks);
    if (!set_time(ticks > -kMost && ticks < kMost ? std::optional(static_cast<int64_t>(ticks)) : std::nullopt,
                  cells[0]))
      return false;
    // The Stamper would stop a live run at such a time.
    if (plan_.live && zone_ && date->has_day && !date->offset &&
        !zone_->offset_of_next(to_int64(date->local_seconds()))) {
      refuse(Message("has a time that clocks in {} skip; check `timezone`", style.zone));
      return false;
    }
    add_offset(*date, plan_, line_, block_);
    return true;
  }

  bool set_time(std::optional<int64_t> ticks, std::string_view cell) {
    if (!ticks)
      refuse(Message("has the time {}, which is too far from those of the first rows", shown(cell)));
    time_ = ticks.value_or(0);
    return ticks.has_value();
  }

  bool drop_untimed(std::string_view cell) {
    if (plan_.has_points) {
      refuse(Message("has {}; `time=none` reads that column as any other",
                     cell.empty() ? "no time" : shown(cell) + " in place of a time"));
      return false;
    }
    notice(Notices::no_time, [&] {
      return cell.empty() ? Message("a row with no time is dropped")
                          : Message("{} is not a time, and its row is dropped{}", shown(cell),
                                    has_no_number() ? kMayBeHeader : "");
    });
    return false;
  }

  [[nodiscard]] bool has_no_number() const {
    return layout_.width > 1 && deferred_.size() == layout_.width &&
           std::ranges::none_of(deferred_, [&](const Deferred& d) {
             return layout_.holds_values[d.column] &&
                    std::ranges::any_of(d.cell.text.substr(0, 1), starts_number);
           });
  }

  [[nodiscard]] Message type_advice(size_t column, std::string_view type) const {
    return Message("`column-type='#{}={}'` keeps it", column + 1, type);
  }

  // Stores the residual of a long integer: the part that the double `value` has rounded away.
  void keep_digits(size_t place, const Number& number, double value) {
    const Column& column = plan_.columns[place];
    const auto decimal =
        number.text.find_first_of(".e") == std::string::npos ? decimal_of(number) : std::nullopt;
    if (!decimal || (column.is_declared && column.type == ColumnType::number)) return;
    if (std::abs(value) <= 0x1p64) {
      const size_t cell = block_.rows.count * plan_.schema.columns + column.index;
      return set_residual(block_.rows, cell, SplitInteger(decimal->digits).residual);
    }
    if (column.type == ColumnType::number || fmt::format("{:.0f}", value) == number.text) return;
    const Message cause("has an integer of more than 64 bits in {}; {}, and =f64 rounds it",
                        describe_column(layout_.names, place), type_advice(place, "text"));
    if (plan_.live)
      return notice(Notices::rounded, [&] { return Message("a value is rounded: it {}", cause); });
    block_.error = {line_, cause};
  }

  // Notes the columns that were empty in the first rows, and have a number here before any text.
  void find_first_numbers() {
    const Rows& rows = block_.rows;
    const auto values = rows.values.as<const T>();
    for (size_t place = 0; place < plan_.columns.size(); ++place) {
      const Column& column = plan_.columns[place];
      if (!column.is_empty || column.role != Role::number) continue;
      int64_t row = 0;
      while (row < rows.count && std::isnan(values[row * plan_.schema.columns + column.index])) ++row;
      if (row == rows.count) continue;
      std::optional<Fault>& text = block_.first_cells[place];
      if (text && rows.lines->line_of(row) < text->line) text.reset();
    }
  }

  T value_in(size_t column, std::string_view cell) {
    if (cell.empty()) return kMissing;
    if (const auto number = number_in(column, cell)) {
      const T value = value_of<T>(*number);
      if (std::is_same_v<T, double> && std::abs(value) >= kLeastLongInteger)
        keep_digits(column, *number, value);
      return value;
    }
    if (!is_missing(cell)) {
      const bool may_be_text = plan_.columns[column].is_empty && !is_fault_word(cell);
      if (may_be_text && !plan_.live && !block_.first_cells.contains(column))
        block_.first_cells[column] = {
            line_, Message("has {} in {}, which was empty in the first rows and is read as numbers; {}",
                           shown(cell), describe_column(layout_.names, column), type_advice(column, "text"))};
      const bool is_all_words = has_no_number();
      notice(is_all_words ? Notices::row_of_words : Notices::stray_word, [&] {
        return Message("{} in {} is no number, and is taken as missing; `missing` names such values{}{}",
                       shown(cell), describe_column(layout_.names, column),
                       may_be_text ? Message(", and {}", type_advice(column, "text")) : Message(),
                       is_all_words ? kMayBeHeader : "");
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
    row_ += plan_.schema.columns;
  }

  const TablePlan& plan_;
  const Layout& layout_;
  int64_t first_line_;
  Cursor cursor_;
  bool counts_rows_;  // A row's time comes from its number.
  std::optional<Zone> zone_;
  Block block_;
  std::shared_ptr<TextCells> carried_;
  std::shared_ptr<LineMap> lines_ = std::make_shared<LineMap>();
  int64_t next_plain_line_ = 0;
  bool has_other_header_ = false;
  int64_t repeated_header_line_ = -1;
  std::vector<Cell> cells_;  // Of a line that is looked at more closely.

  // The current row.
  T* row_ = nullptr;
  int64_t line_ = 0;
  int64_t time_ = 0;
  std::array<std::string_view, kMostTimeColumns> time_cells_;
  size_t last_filled_ = 0;  // Among the cells past the table's width, counted from 1.
  std::vector<Deferred> deferred_;
};

}  // namespace

Message describe_bad_date(const Date& date, std::string_view cell, const TablePlan& plan) {
  if (date.month == 2 && date.day == 29 && !date.exists() && lacks_year(plan.style.time_format)) {
    return Message(
        "has the date {}, but dates with no year are read in years of 365 days; add the year to "
        "the dates, and %Y to `time-format`",
        shown(cell));
  }
  if (!date.exists() || (date.needs_order && plan.style.order == DateOrder::unknown)) {
    return Message("has the date {}, which {}{}", shown(cell),
                   date.exists() ? "could have the day or the month first" : "does not exist",
                   date.needs_order ? Message("; `date-order` gives the order of day and month") : Message());
  }
  return Message("has {}", describe_unclear_zone(date, plan.options.timezone));
}

void add_offset(const Date& date, const TablePlan& plan, int64_t line, Block& block) {
  const Style& style = plan.style;
  if (!style.zone.empty()) {
    block.is_local.push_back(!date.offset);
  } else if (date.offset.value_or(0) != 0 ? !style.has_offset : !date.offset && style.has_offset) {
    block.notices.add(Notices::no_offset, line, [] {
      return Message(
          "only some dates have an offset, and the others are taken as UTC; `timezone` gives their zone");
    });
  }
  if (block.rows.count == 0) block.first_offset = date.offset;
  block.last_offset = date.offset;
  if (plan.schema.time.has_offsets) block.offsets.push_back(date.offset.value_or(0));
}

void note_empty_row(Notices& notices, const TablePlan& plan, int64_t line) {
  notices.add(Notices::empty_row, line, [&] {
    return Message("an empty row is skipped, and {}; a missing value can be written as NaN",
                   plan.has_points ? "is not counted" : "takes up no time");
  });
}

// One row more, because a row is written before its length is known.
size_t most_value_bytes(const TablePlan& plan, const Lines& lines) {
  return std::min<size_t>(most_rows(plan, lines) + 1, lines.count) * plan.schema.row_bytes();
}

Block parse_block(const TablePlan& plan, const Lines& lines, Bytes values, std::vector<size_t> order) {
  if (plan.schema.type.scalar == Scalar::f32)
    return Parser<float>(plan, lines, std::move(values), std::move(order)).parse();
  return Parser<double>(plan, lines, std::move(values), std::move(order)).parse();
}

Message describe_length(const Layout& layout, size_t cells) {
  const bool may_be_decimal =
      cells == 1 && layout.width == 2 && layout.separator == ',' && layout.header_line == 0;
  return Message(
      "has {} cell{}, but {} {}{}", cells, cells == 1 ? "" : "s",
      layout.header_line > 0 ? fmt::format("the header (line {}) has", layout.header_line)
                             : "the other rows have",
      layout.width,
      may_be_decimal ? Message(" (for one column of numbers such as 1,5 give `decimal=comma`)") : Message());
}

}  // namespace sig::csv
