#include "formats/csv/detect/layout.h"

#include <algorithm>
#include <functional>
#include <map>

#include "formats/csv/detect/header.h"
#include "formats/csv/detect/joined.h"
#include "formats/table/labels.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

// Finds a row count, as in XYZ files: a lone whole number above rows of several numbers.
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

// False for a ruler such as "----", and for a dash that means "no unit".
bool is_label(std::string_view cell) {
  return !is_dashes(cell) && cell.find_first_not_of("-=_[]()") != std::string_view::npos;
}

// The layout, and which records are its rows.
struct Found {
  Layout layout;
  size_t first = 0;
  size_t end = 0;
};

class Finder {
 public:
  Finder(std::span<const Record> records, char separator, const Options& options, ReadHint hint, bool live)
      : records_(records), options_(options), hint_(hint), live_(live) {
    layout_.separator = separator;
  }

  Found find() {
    const size_t body = skip_settings(records_);
    find_shape(records_.subspan(body));
    find_first_row(body);
    layout_.instrument = find_instrument(records_.first(first_));
    choose_header();
    set_widths();
    // Where files were joined, the first one counts. The parser then meets the next header among its rows.
    const auto above = records_.first(header_ ? header_->record : first_);
    if (const size_t end = layout_.instrument ? 0 : end_of_earlier_table(above, layout_.names, *model_))
      return Finder(records_.first(end), layout_.separator, options_, hint_, live_).find();
    doubt_spaces();
    doubt_skipped_labels();
    return {std::move(layout_), first_, records_.size()};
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

  // Whether any column that holds values has a `wanted` cell in this record.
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

  // Whether the record is a row of missing values. Dashes do not count: they are more likely a ruler, or mean
  // "no unit".
  [[nodiscard]] bool is_missing_row(const Record& record) const {
    const bool needs_time = hint_ == ReadHint::resample && !options_.input_rate;
    if (needs_time || record.cells.size() != shape_.cells) return false;
    bool is_marked = false;
    for (size_t i = 0; i < shape_.cells; ++i) {
      if (!holds_values_[i]) continue;
      if (record.content(i) == Content::word || is_value(record.content(i))) return false;
      is_marked = is_marked || (record.content(i) == Content::missing && !is_dashes(record.text(i)));
    }
    return is_marked;
  }

  // Whether the value cells are all empty or missing, as in `a,,`, `a,-,-` and `NaN,NaN`. A title can look
  // the same.
  [[nodiscard]] bool is_valueless_row(const Record& record) const {
    if (record.is_comment() || record.cells.size() < shape_.filled || record.filled > shape_.cells ||
        has(record, [](Content c) { return c == Content::word || is_value(c); })) {
      return false;
    }
    return std::ranges::any_of(record.cells, is_label, &Cell::text);
  }

  // Whether `holds` is true of a word in the columns that hold values.
  template <class Holds>
  [[nodiscard]] bool has_word(const Record& record, Holds holds) const {
    for (size_t i = 0; i < shape_.cells; ++i) {
      if (holds_values_[i] && record.content(i) == Content::word && holds(record.text(i))) return true;
    }
    return false;
  }

  // Whether a line below the header is a row with bad cells, rather than units or a remark.
  [[nodiscard]] bool is_flawed_row(const Record& record) const {
    if (record.is_comment()) return false;
    const bool is_all_faults = record.cells.size() == shape_.cells && has_word(record, is_fault_word) &&
                               !has_word(record, std::not_fn(is_fault_word));
    if (is_all_faults || is_valueless_row(record)) return true;
    // A row of units may hold the number 1, but no other.
    const auto is_measured = [](const SampleCell& cell) {
      return is_value(cell.content) && cell.text != "1";
    };
    return has(record, is_value) && (!has_word(record, is_unit) ||
                                     (!holds_values_[0] && std::ranges::any_of(record.cells, is_measured)));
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
    if (hint_ == ReadHint::regrid) return row.words > 0 || has_knots(row, 2);
    if (is_led_by_value(row) && !empty_corner) return false;
    return (hint_ == ReadHint::points ? may_start_with_knots : starts_with_knots)(records_.subspan(first_));
  }

  void doubt_first_point() {
    layout_.warnings.push_back(
        {Code::guessed, at_line(records_[first_].line),
         Message("it is taken as a point, but its numbers could be names; a header of words settles it")});
  }

  // Whether the first row is 0, 1, 2 and so on, which is how pandas names the columns of an array.
  [[nodiscard]] bool first_point_counts_columns() const {
    const Record& row = records_[first_];
    if (hint_ != ReadHint::points || options_.header || row.filled < 2) return false;
    for (size_t column = 0; column < row.filled; ++column) {
      if (row.text(column) != std::to_string(column)) return false;
    }
    return true;
  }

  // Keeps a labelled first point that looks like a header of knots. Three coordinates are monotonic by chance
  // one time in 3, but eight only one time in 20,000.
  bool keeps_labelled_point() {
    const Record& row = records_[first_];
    if (hint_ != ReadHint::points || options_.header || row.words == 0 || row.values >= 8) return false;
    const auto has_fraction = [](const SampleCell& cell) {
      return cell.content == Content::number && cell.text.find_first_of(".,") != std::string_view::npos;
    };
    if (std::ranges::none_of(row.cells, has_fraction)) doubt_first_point();
    return true;
  }

  // A row with no values is the header only if no line above it can be.
  [[nodiscard]] std::optional<Header> look_for_header() const {
    const auto find_above = [&](size_t end) {
      return find_header(records_.first(end), *model_, shape_, layout_.separator,
                         layout_.instrument.has_value());
    };
    size_t top = first_;
    for (size_t i = first_; i-- > 0;) {
      if (records_[i].is_comment()) continue;
      if (!is_valueless_row(records_[i])) break;
      top = i;
    }
    std::optional<Header> header = find_above(top);
    return header || top == first_ ? header : find_above(first_);
  }

  [[nodiscard]] bool is_commented_knots(const Header& header) const {
    const Record& record = records_[header.record];
    return hint_ == ReadHint::regrid && has_knots(record, std::max<size_t>(model_->values, 2)) &&
           !starts_with_knots(records_.subspan(first_));
  }

  void choose_header() {
    const char separator = layout_.separator;
    header_ = look_for_header();
    if (header_) take_rows_below(header_->record);
    if (options_.header == false) {
      header_.reset();
      take_rows_above();
      return;
    }
    const bool is_certain =
        header_ && (!records_[header_->record].is_comment() || is_commented_knots(*header_));
    if ((first_row_is_header(is_certain) && !keeps_labelled_point()) ||
        (!header_ && options_.header == true && !is_below_names())) {
      header_ = header_at(records_, first_++, *model_, shape_, separator);
    } else if (!header_ && is_below_commented_knots()) {
      header_ = header_at(records_, first_ - 1, *model_, shape_, separator);
    } else if (!header_) {
      take_rows_above();
      if (first_ > 0) explain_line_above();
    }
    if (!header_ && first_point_counts_columns()) doubt_first_point();
  }

  // numpy.savetxt writes a header of knots as a comment.
  [[nodiscard]] bool is_below_commented_knots() const {
    if (first_ == 0 || hint_ != ReadHint::regrid) return false;
    const Record& above = records_[first_ - 1];
    return above.is_comment() && above.filled == shape_.filled && has_knots(above, shape_.filled);
  }

  [[nodiscard]] bool is_below_names() const {
    if (first_ == 0 || records_[first_].after_blank) return false;
    const Record& above = records_[first_ - 1];
    return !above.is_comment() && above.words > 1 && above.values == 0;
  }

  void take_rows_below(size_t header) {
    for (size_t i = header + 1; i < first_; ++i) {
      if (is_flawed_row(records_[i])) first_ = i;
    }
  }

  // With no header, the rows reach up to a blank line, a line of another length, or a setting such as
  // `Rate,100`.
  void take_rows_above() {
    for (size_t i = first_; i-- > 0;) {
      if (records_[i + 1].after_blank) break;
      const Record& record = records_[i];
      if (record.is_comment()) continue;
      const bool is_setting = holds_values_[0] && record.content(0) == Content::word &&
                              !is_fault_word(record.text(0)) && record.values < 2;
      if (record.cells.size() != shape_.cells || is_setting || !is_flawed_row(record)) break;
      first_ = i;
    }
  }

  // Below the header of labelled rows, `b,low,high` could be units or a row.
  void doubt_skipped_labels() {
    if (!header_ || holds_values_[0] || live_) return;
    const auto is_plain_word = [](const SampleCell& cell) {
      return cell.text.empty() || (is_label(cell.text) && !is_digit(cell.text[0]));
    };
    for (const Record& record : records_.first(first_).subspan(header_->record + 1)) {
      if (record.is_comment() || record.text(0).empty() || has_word(record, is_unit) ||
          !std::ranges::all_of(record.cells, is_plain_word)) {
        continue;
      }
      layout_.warnings.push_back({Code::left_out, at_line(record.line),
                                  Message("it has no values, and is skipped as a row of units or a remark")});
    }
  }

  // Handles a line just above the rows that does not fit as a header, with an error or a warning.
  void explain_line_above() {
    const Record& above = records_[first_ - 1];
    if (above.is_comment() || records_[first_].after_blank || live_) return;
    if (is_below_names() && layout_.separator != kSpaces) {
      // Takes it as the header anyway, so that the first row is reported as having the wrong length.
      header_ = header_at(records_, first_ - 1, *model_, shape_, layout_.separator);
      shape_ = {above.cells.size(), above.filled};
    } else if (above.cells.size() == 1 && could_be_decimal_commas()) {
      throw Error(at_line(above.line),
                  "it has one name, and the rows could be one column with decimal commas or two columns; "
                  "give `decimal=comma` or `separator=comma`");
    } else if (is_below_names() || has(above, is_value)) {
      layout_.warnings.push_back(
          {Code::left_out, at_line(above.line),
           Message(
               "it fits neither as a header nor as a row of {} columns, and is skipped; `skip={}` says so",
               shape_.filled, above.line)});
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
        {Code::guessed, at_line(model_->line),
         Message("it is split at its spaces, but could be split at its comma; `separator` settles it")});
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
      // An instrument's header also names its settings, or a comment column that few rows fill.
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
    layout_.holds_values = holds_values_;
    layout_.holds_values.resize(width);
  }

  std::span<const Record> records_;
  const Options& options_;
  ReadHint hint_;
  bool live_;
  Layout layout_;
  Shape shape_;
  std::vector<bool> holds_values_;
  const Record* model_ = nullptr;  // A clean row.
  size_t first_ = 0;
  std::optional<Header> header_;
};

std::vector<std::string> last_lines(std::span<const Record> records, std::string_view text) {
  constexpr size_t kMostLines = 64;
  constexpr size_t kLongestLine = 64 << 10;
  std::vector<std::string> lines;
  for (const Record& record : records.last(std::min(records.size(), kMostLines))) {
    const std::string_view rest = text.substr(record.start - text.data(), kLongestLine);
    if (!record.is_comment())
      lines.emplace_back(trimmed({rest.begin(), std::ranges::find_if(rest, is_line_end)}));
  }
  return lines;
}

std::optional<Survey> survey_of(Sample sample, std::string_view text, char separator, const Options& options,
                                ReadHint hint, bool live) {
  const Record* count = options.may_have_count ? find_count(sample.records()) : nullptr;
  const int64_t count_line = count != nullptr ? count->line : 0;
  const int64_t stated_count = count != nullptr ? std::stoll(std::string(count->text(0))) : 0;
  if (count != nullptr) sample.remove(*count);
  const std::span<const Record> records = sample.records();
  if (std::ranges::none_of(records, has_values)) return std::nullopt;

  auto [layout, first, end] = Finder(records, separator, options, hint, live).find();
  if (first == end) return std::nullopt;
  layout.preamble = last_lines(records.first(first), text);
  layout.start = records[first].start - text.data();
  layout.start_line = records[first].line;
  layout.count_line = count_line;
  layout.stated_count = stated_count;
  // In an XYZ file, the line below the count may hold any remark.
  if (count_line > 0 && layout.start_line == count_line + 2) layout.warnings.clear();
  std::vector<const Record*> rows;
  for (const Record& record : records.subspan(first, end - first)) {
    if (live && record.has_bad_quote) continue;
    if (!record.is_comment() && layout.fits(record)) rows.push_back(&record);
  }
  return Survey{std::move(sample), std::move(layout), std::move(rows)};
}

// Up to this line, a comment mark always starts a comment. It is the header's line, or 0 if the header may
// itself be a labelled row.
int64_t last_line_of_comments(const Survey& survey, const Options& options, ReadHint hint) {
  const Layout& layout = survey.layout;
  if (layout.header_mark.empty() || hint == ReadHint::regrid || options.header) return layout.header_line;
  const std::span<const Record> records = survey.sample.records();
  const auto header = std::ranges::find(records, layout.header_line, &Record::line);
  return header->values == 0 || starts_with_knots({header, records.end()}) ? layout.header_line : 0;
}

}  // namespace

bool looks_like_row(std::span<const Cell> cells, const Layout& layout, const Options& options) {
  if (cells.size() < layout.least || layout.width < 2) return false;
  int64_t values = 0;
  int64_t words = 0;
  for (size_t column = 1; column < cells.size(); ++column) {
    const std::string_view cell = cells[column].text;
    if (column >= layout.most && !cell.empty()) return false;
    if (column >= layout.width || !layout.holds_values[column]) continue;
    const Content content = content_of(cell, options);
    values += is_value(content) ? 1 : 0;
    words += content == Content::word && !is_fault_word(cell) ? 1 : 0;
  }
  // With spaces as the separator, any remark splits into cells too, so no word is allowed.
  return words == 0 || (words <= values && layout.separator != kSpaces);
}

std::optional<Survey> survey(std::string_view text, int64_t first_line, const Options& options, ReadHint hint,
                             bool live) {
  char separator = find_separator(text, options);
  // A single column gets a separator that does not occur in it.
  if (separator == 0) separator = text.find(',') == std::string_view::npos ? ',' : '\t';
  const auto survey_with = [&](const Sample::RowTest& is_row) {
    return survey_of(Sample(text, first_line, separator, options, is_row), text, separator, options, hint,
                     live);
  };
  std::optional<Survey> found = survey_with({});
  if (!found) {
    // Perhaps every row starts with a label such as #1. A live stream then needs a header, or those lines
    // could be settings.
    found = survey_with([&](int64_t, std::string_view mark, std::span<const Cell> cells) {
      return !mark.ends_with(' ') && cells.size() > 1 &&
             std::ranges::any_of(cells.subspan(1),
                                 [&](const Cell& cell) { return is_value(content_of(cell.text, options)); });
    });
    if (!found || (live && found->layout.header_line == 0 && options.header != false)) return std::nullopt;
  }
  if (found->layout.holds_values[0] || std::ranges::none_of(found->sample.records(), &Record::is_comment))
    return found;

  // The rows have labels, so some of the comments may be rows.
  const int64_t last_comment = last_line_of_comments(*found, options, hint);
  const Layout layout = std::move(found->layout);
  found.reset();
  return survey_with([&](int64_t line, std::string_view mark, std::span<const Cell> cells) {
    // The parser warns of `# 1,0,1`, so the rows must start early enough for it to see one.
    const bool is_below_header = last_comment > 0 && line < layout.start_line;
    return line > last_comment && (!mark.ends_with(' ') || is_below_header) &&
           looks_like_row(cells, layout, options);
  });
}

}  // namespace sig::csv
