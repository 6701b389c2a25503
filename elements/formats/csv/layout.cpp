#include "elements/formats/csv/layout.h"

#include <algorithm>
#include <map>

#include "elements/formats/csv/header.h"
#include "elements/formats/csv/labels.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

// Rows such as "#1,0.5" under a header are no comments.
bool marks_are_text(std::span<const Record> records) {
  if (std::ranges::count(records, false, &Record::is_comment) != 1) return false;
  const Record& header = *std::ranges::find(records, false, &Record::is_comment);
  const Record& last = records.back();
  return &header != &last && header.words > 0 && last.mark_size == 1 && last.values > 0 &&
         last.cells.size() == header.cells.size();
}

// A lone whole number above rows of several numbers.
const Record* find_count(std::span<const Record> records) {
  constexpr size_t kMostDigits = 18;
  const auto first = std::ranges::find_if(records, is_led_by_value);
  if (first == records.end() || first->cells.size() != 1 || first->text(0).size() > kMostDigits ||
      !std::ranges::all_of(first->text(0), is_digit)) {
    return nullptr;
  }
  const auto rest = std::span(first + 1, records.end());
  const auto rows =
      std::ranges::count_if(rest, [](const Record& r) { return has_values(r) && r.values > 1; });
  return 2 * rows >= std::ranges::count_if(rest, has_values) && rows > 0 ? &*first : nullptr;
}

bool is_dashes(std::string_view cell) {
  return cell == "\u2013" || cell == "\u2014" ||
         (!cell.empty() && cell.find_first_not_of('-') == std::string_view::npos);
}

class Finder {
 public:
  Finder(std::span<const Record> records, char separator, const Options& options, Purpose purpose, bool live)
      : records_(records), options_(options), purpose_(purpose), live_(live) {
    layout_.separator = separator;
  }

  // Returns the layout, and the record that is its first row.
  std::pair<Layout, size_t> find() {
    const size_t body = skip_settings(records_);
    find_shape(records_.subspan(body));
    find_first_row(body);
    layout_.instrument = find_instrument(records_.first(first_));
    choose_header();
    set_widths();
    doubt_spaces();
    return {std::move(layout_), first_};
  }

 private:
  void find_shape(std::span<const Record> body) {
    std::map<size_t, int64_t> weights;
    for (const Record& record : body) {
      if (has_values(record)) weights[record.cells.size()] += record.values;
    }
    shape_.cells =
        std::ranges::max_element(weights, {}, [](const auto& entry) { return entry.second; })->first;
    std::vector<int64_t> balance(shape_.cells);
    holds_values_.resize(shape_.cells);
    for (const Record& record : body) {
      if (!has_values(record) || record.cells.size() != shape_.cells) continue;
      shape_.filled = std::max<size_t>(shape_.filled, record.filled);
      for (size_t i = 0; i < shape_.cells; ++i) {
        const Content content = record.content(i);
        balance[i] += is_value(content) ? 1 : content == Content::word ? -1 : 0;
        holds_values_[i] = (holds_values_[i] || is_value(content)) && balance[i] >= 0;
      }
    }
  }

  // In the columns that hold values.
  [[nodiscard]] bool has(const Record& record, bool (*wanted)(Content)) const {
    for (size_t i = 0; i < shape_.cells; ++i) {
      if (holds_values_[i] && wanted(record.content(i))) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_surely_row(const Record& record) const {
    return has_values(record) && record.cells.size() == shape_.cells &&
           !has(record, [](Content c) { return c == Content::word; }) &&
           (is_value(record.lead()) || 2 * size_t{record.filled} > shape_.filled);
  }

  // Without a value, it still has its place among the rows. Dashes are rather a ruler, or stand for no unit.
  [[nodiscard]] bool is_missing_row(const Record& record) const {
    const bool needs_time = purpose_ == Purpose::resample && !options_.input_rate;
    if (needs_time || record.cells.size() != shape_.cells) return false;
    bool is_marked = false;
    for (size_t i = 0; i < shape_.cells; ++i) {
      if (!holds_values_[i]) continue;
      if (record.content(i) == Content::word || is_value(record.content(i))) return false;
      is_marked = is_marked || (record.content(i) == Content::missing && !is_dashes(record.text(i)));
    }
    return is_marked;
  }

  // A label with no values. Only below a header is it sure to be no title.
  [[nodiscard]] bool is_bare_label(const Record& record) const {
    return keeps_rows(purpose_) && record.cells.size() == shape_.cells &&
           !has(record, [](Content c) { return c != Content::empty; });
  }

  void find_first_row(size_t body) {
    const auto rest = records_.subspan(body);
    auto sure = std::ranges::find_if(rest, [&](const Record& r) { return is_surely_row(r); });
    if (sure == rest.end()) sure = std::ranges::find_if(rest, has_values);
    first_ = body + (sure - rest.begin());
    model_ = &*sure;
    // Rows above it may have a stray word or the wrong length.
    for (size_t i = first_; i-- > body;) {
      if (records_[i].is_comment()) continue;
      if (!is_led_by_value(records_[i]) && !is_missing_row(records_[i])) break;
      first_ = i;
    }
  }

  // Whether what looks like the first row is a header with numbers for names.
  [[nodiscard]] bool first_row_is_header(bool has_other_header) const {
    const Record& row = records_[first_];
    const Record* next = first_ + 1 < records_.size() ? &records_[first_ + 1] : nullptr;
    const bool empty_corner =
        row.content(0) == Content::empty && next != nullptr && next->content(0) != Content::empty;
    if (has_other_header || is_missing_row(row) || (row.words == 0 && !empty_corner)) return false;
    if (purpose_ == Purpose::regrid) return row.words > 0 || has_knots(row, 2);
    if (is_led_by_value(row) && !empty_corner) return false;
    return starts_with_knots(records_.subspan(first_));
  }

  void doubt_first_point() {
    layout_.warnings.push_back(fmt::format(
        "line {} is taken as a point, but its numbers could be names; a header of words settles it",
        records_[first_].line));
  }

  // As pandas names the columns of an array.
  [[nodiscard]] bool first_point_counts_columns() const {
    const Record& row = records_[first_];
    if (purpose_ != Purpose::points || options_.header || row.filled < 2) return false;
    for (size_t column = 0; column < row.filled; ++column) {
      if (row.text(column) != std::to_string(column)) return false;
    }
    return true;
  }

  // A third of all points in space rise or fall along their row as knots do; of 8 numbers, 1 in 20,000.
  bool keeps_labelled_point() {
    const Record& row = records_[first_];
    if (purpose_ != Purpose::points || options_.header || row.words == 0 || row.values >= 8) return false;
    const auto has_fraction = [](const SampleCell& cell) {
      return cell.content == Content::number && cell.text.find_first_of(".,") != std::string_view::npos;
    };
    if (std::ranges::none_of(row.cells, has_fraction)) doubt_first_point();
    return true;
  }

  void choose_header() {
    const char separator = layout_.separator;
    header_ = find_header(records_.first(first_), *model_, shape_, separator, layout_.instrument.has_value());
    if (header_) take_rows_below(header_->record);
    if (options_.header == false) {
      header_.reset();
      return;
    }
    const bool is_certain = header_ && !records_[header_->record].is_comment();
    if ((first_row_is_header(is_certain) && !keeps_labelled_point()) ||
        (!header_ && options_.header == true && !is_below_names())) {
      header_ = header_at(records_, first_++, *model_, shape_, separator);
    } else if (!header_ && is_below_commented_knots()) {
      header_ = header_at(records_, first_ - 1, *model_, shape_, separator);
    } else if (!header_ && first_ > 0) {
      explain_line_above();
    }
    if (!header_ && first_point_counts_columns()) doubt_first_point();
  }

  // As numpy.savetxt writes them.
  [[nodiscard]] bool is_below_commented_knots() const {
    if (first_ == 0 || purpose_ != Purpose::regrid) return false;
    const Record& above = records_[first_ - 1];
    return above.is_comment() && above.filled == shape_.filled && has_knots(above, shape_.filled);
  }

  [[nodiscard]] bool is_below_names() const {
    if (first_ == 0 || records_[first_].after_blank) return false;
    const Record& above = records_[first_ - 1];
    return !above.is_comment() && above.words > 1 && above.values == 0;
  }

  // Between a header and the first clean row, a line with values and no units is a row too.
  void take_rows_below(size_t header) {
    for (size_t i = header + 1; i < first_; ++i) {
      const Record& record = records_[i];
      const bool has_units = std::ranges::any_of(
          record.cells, [](const SampleCell& c) { return c.content == Content::word && is_unit(c.text); });
      if (!record.is_comment() && !has_units && (has(record, is_value) || is_bare_label(record))) first_ = i;
    }
  }

  // The line above the rows fits them as no header does.
  void explain_line_above() {
    const Record& above = records_[first_ - 1];
    if (above.is_comment() || records_[first_].after_blank || live_) return;
    if (is_below_names() && layout_.separator != kSpaces) {
      // Taken as the header, it makes the first row of another length an error.
      header_ = header_at(records_, first_ - 1, *model_, shape_, layout_.separator);
      shape_ = {above.cells.size(), above.filled};
    } else if (above.cells.size() == 1 && could_be_decimal_commas()) {
      throw Error(
          "line {} has one name, and the rows could be one column with decimal commas or two columns; "
          "give --decimal comma or --separator comma",
          above.line);
    } else if (is_below_names() || has(above, is_value)) {
      layout_.warnings.push_back(fmt::format(
          "line {} fits neither as a header nor as a row of {} columns, and is skipped; --skip {} says so",
          above.line, shape_.filled, above.line));
    }
  }

  [[nodiscard]] bool could_be_decimal_commas() const {
    if (layout_.separator != ',' || shape_.cells != 2 || options_.separator != 0 || options_.decimal != 0) {
      return false;
    }
    return std::ranges::all_of(records_.subspan(first_), [](const Record& row) {
      return row.values == row.cells.size() && row.text(0).find_first_of(".:") == std::string_view::npos &&
             std::ranges::all_of(row.text(1), is_digit);
    });
  }

  // "Room 1,17" could as well be a label and a count.
  void doubt_spaces() {
    if (layout_.separator != kSpaces || options_.separator != 0 || options_.decimal != 0) return;
    const auto has_comma = [](std::string_view text) { return text.find(',') != std::string_view::npos; };
    if (header_ && std::ranges::none_of(layout_.names, has_comma)) return;
    const auto is_doubtful = [&](const Record& row) {
      return !has_values(row) ||
             (row.words > 0 && std::ranges::count_if(row.cells, has_comma, &Cell::text) == 1);
    };
    if (!std::ranges::all_of(records_.subspan(first_), is_doubtful)) return;
    layout_.warnings.push_back(
        fmt::format("line {} is split at its spaces, but could be split at its comma; --separator settles it",
                    model_->line));
  }

  void set_widths() {
    size_t width = shape_.filled;
    size_t named = 0;
    if (header_) {
      named = header_->names.size();
      while (named > 0 && header_->names[named - 1].empty()) --named;
    }
    layout_.least = layout_.most = width = layout_.instrument ? width : std::max(width, named);
    if (layout_.instrument && named > width) {
      // Its header also names settings, or a comment that few rows have.
      layout_.most = named;
      for (const Record& row : records_.subspan(first_)) {
        if (has_values(row) && row.filled <= named) width = std::max<size_t>(width, row.filled);
      }
    }
    layout_.width = width;
    if (header_) {
      layout_.header_line = records_[header_->record].line;
      layout_.header_mark = header_->mark;
      layout_.names = std::move(header_->names);
      for (size_t i = header_->record + 1; i < first_ && layout_.units.empty(); ++i) {
        if (records_[i].words == 0 || records_[i].cells.size() < std::min<size_t>(width, 2)) continue;
        for (size_t column = 0; column < width; ++column)
          layout_.units.emplace_back(records_[i].text(column));
      }
    }
    layout_.names.resize(width);
  }

  std::span<const Record> records_;
  const Options& options_;
  Purpose purpose_;
  bool live_;
  Layout layout_;
  Shape shape_;
  std::vector<bool> holds_values_;
  const Record* model_ = nullptr;  // A clean row.
  size_t first_ = 0;
  std::optional<Header> header_;
};

}  // namespace

std::optional<Survey> survey(std::string_view text, int64_t first_line, const Options& options,
                             Purpose purpose, bool live) {
  char separator = find_separator(text, options);
  // A single column takes a separator that it does not hold.
  if (separator == 0) separator = text.find(',') == std::string_view::npos ? ',' : '\t';
  Sample sample(text, first_line, separator, true, options);
  const bool comments = !marks_are_text(sample.records());
  if (!comments) sample = Sample(text, first_line, separator, false, options);
  const Record* count = options.may_have_count ? find_count(sample.records()) : nullptr;
  const int64_t count_line = count != nullptr ? count->line : 0;
  const int64_t stated_count = count != nullptr ? std::stoll(std::string(count->text(0))) : 0;
  if (count != nullptr) sample.remove(*count);
  const std::span<const Record> records = sample.records();
  if (std::ranges::none_of(records, has_values)) return std::nullopt;

  auto [layout, first] = Finder(records, separator, options, purpose, live).find();
  if (first == records.size()) return std::nullopt;
  layout.comments = comments;
  layout.start = records[first].start - text.data();
  layout.start_line = records[first].line;
  layout.count_line = count_line;
  layout.stated_count = stated_count;
  // The line below a count is free for a remark.
  if (count_line > 0 && layout.start_line == count_line + 2) layout.warnings.clear();
  std::vector<const Record*> rows;
  for (const Record& record : records.subspan(first)) {
    if (live && record.has_bad_quote) continue;
    if (!record.is_comment() && layout.fits(record)) rows.push_back(&record);
  }
  return Survey{std::move(sample), std::move(layout), std::move(rows)};
}

}  // namespace sig::csv
