#include "formats/csv/detect/sample.h"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/table/labels.h"
#include "formats/table/time_format.h"
#include "kernels/base/error.h"
#include "kernels/base/schema.h"

namespace sig::csv {
namespace {

// A separator that text does not contain, so that each line is one cell.
constexpr char kNoSeparator = '\x1F';

// The last lines of `text`, which are past any preamble, each cut to a bounded length.
std::string excerpt_of(std::string_view text, bool with_comments) {
  constexpr int kLines = 200;
  constexpr size_t kLineBytes = 4096;
  std::string excerpt;
  for (int count = 0; count < kLines && !text.empty();) {
    const size_t start = std::find_if(text.rbegin(), text.rend(), is_line_end).base() - text.begin();
    const std::string_view line = text.substr(start, kLineBytes);
    text = text.substr(0, start == 0 ? 0 : start - 1);
    if (trimmed(line).empty() || (!with_comments && !comment_mark(trimmed(line), ';').empty())) continue;
    excerpt += line;
    excerpt += '\n';
    ++count;
  }
  return excerpt;
}

// How well a separator splits the lines. Only lines in which it finds a value count.
struct Rating {
  char separator = 0;
  int64_t digits = 0;  // In numbers and dates.
  int64_t lines = 0;
  int64_t words = 0;
  int64_t words_with_commas = 0;
};

Rating rate(std::string_view excerpt, char separator, const Options& options) {
  Rating rating{separator};
  std::vector<Cell> cells;
  for (Cursor cursor(excerpt, separator, Quotes::one_line); !cursor.done();) {
    cursor.read_row(cells);
    if (cells.size() < 2 && separator != kNoSeparator) continue;
    Rating with_line = rating;
    for (const Cell& cell : cells) {
      const Content content = content_of(cell.text, options);
      if (is_value(content)) with_line.digits += std::ranges::count_if(cell.text, is_digit);
      if (content != Content::word) continue;
      ++with_line.words;
      if (!cell.quoted && cell.text.find(',') != std::string_view::npos) ++with_line.words_with_commas;
    }
    ++with_line.lines;
    if (with_line.digits > rating.digits) rating = with_line;
  }
  return rating;
}

// The first line with a value, and the line above it. Each is empty if there is none.
struct Top {
  std::string_view header;
  std::string_view row;
};

Top top_of(std::string_view text, char separator, const Options& options) {
  Top top;
  for (Cursor cursor(text, separator, Quotes::one_line); !cursor.done();) {
    const std::string_view rest = cursor.rest();
    bool has_value = false;
    for (cursor.begin_row(); !cursor.row_ended();) {
      const Cell cell = cursor.next();
      has_value = has_value || is_value(content_of(cell.text, options));
    }
    const std::string_view line = trimmed({rest.begin(), std::ranges::find_if(rest, is_line_end)});
    if (has_value && comment_mark(line, separator).empty()) {
      top.row = line;
      break;
    }
    if (!line.empty()) top.header = line;
  }
  return top;
}

size_t count_cells(std::string_view line, char separator) {
  const std::string ended = std::string(line) + '\n';
  Cursor cursor(ended, separator, Quotes::one_line);
  size_t cells = 0;
  for (cursor.begin_row(); !cursor.row_ended(); cursor.next()) ++cells;
  return cells;
}

// Whether the header has several names. Returns nothing if there is no header, or for one such as "Load, kN".
std::optional<bool> header_splits(std::string_view header, char separator) {
  const size_t comma = header.rfind(", ");
  if (header.empty() || (comma != std::string_view::npos && is_unit(trimmed(header.substr(comma + 1)))))
    return std::nullopt;
  return count_cells(header, separator) > 1;
}

// Whether the header's commas separate names. They do not in a title, where a space follows them, or before a
// unit as in "Sample Load,kN".
bool is_comma_header(std::string_view header) {
  const bool has_spaces = header.find(' ') != std::string_view::npos;
  return comment_mark(header, ',').empty() && header.find(", ") == std::string_view::npos &&
         !(has_spaces && is_unit(header.substr(header.rfind(',') + 1)));
}

// "Room 1,17" splits at either its space or its comma. A header such as "name,count" decides for the comma.
bool header_wants_commas(const Top& top, const Rating& spaces) {
  const auto fits = [&](char separator) {
    const size_t cells = count_cells(top.row, separator);
    return cells > 1 && cells == count_cells(top.header, separator);
  };
  return is_comma_header(top.header) && fits(',') && (spaces.words > 0 || !fits(kSpaces));
}

// "1,5" and "1 500" can be one number or two. Lines without the mark suggest one column, but they may be rows
// that were cut off, so the header decides. Failing that, it is one column if over 5% of the lines lack the
// mark, not counting the last.
bool is_one_column(std::string_view text, std::string_view excerpt, const Rating& whole, const Rating& split,
                   const Options& options) {
  if (whole.digits <= split.digits) return false;
  if (split.separator != ',' && split.separator != kSpaces) return true;
  if (split.lines < whole.lines / 2) return true;
  const std::string_view header = top_of(text, split.separator, options).header;
  if (const auto splits = header_splits(header, split.separator)) return !*splits;
  const bool ends_short =
      rate(excerpt.substr(0, excerpt.find('\n') + 1), split.separator, options).lines == 0;
  return 20 * (whole.lines - split.lines - (ends_short ? 1 : 0)) > whole.lines;
}

Rating best_rating(std::string_view text, bool with_comments, const Options& options) {
  const std::string excerpt = excerpt_of(text, with_comments);
  Rating best;
  for (const char separator : {'\t', ';', ',', '|'}) {
    Rating rating = rate(excerpt, separator, options);
    // With `decimal=comma`, commas separate only if the numbers are in quotes.
    if (separator == options.decimal && excerpt.find('"') == std::string_view::npos) continue;
    if (rating.digits > best.digits) best = rating;
  }
  // Splitting at spaces also finds numbers inside text cells, so more digits alone do not make it the better
  // choice.
  const Rating spaces = rate(excerpt, kSpaces, options);
  const bool explains = spaces.words == 0 || 2 * best.lines < spaces.lines ||
                        (best.separator == ',' && spaces.words_with_commas == 0);
  if (spaces.digits > best.digits && explains &&
      (best.separator != ',' || !header_wants_commas(top_of(text, ',', options), spaces))) {
    best = spaces;
  }
  const Rating whole = rate(excerpt, kNoSeparator, options);
  return is_one_column(text, excerpt, whole, best, options) ? whole : best;
}

// The writer marks a row of missing values by quoting its first empty cell. This recognises such a row.
bool is_marked_missing(const std::vector<Cell>& row) {
  return std::ranges::count(row, true, &Cell::quoted) == 1 && row[0].quoted &&
         std::ranges::all_of(row, [](const Cell& cell) { return cell.text.empty(); });
}

// A sampled cell takes 30 times the memory of its shortest text, so the cells are counted first.
void check_widths(std::string_view text, int64_t first_line, char separator, const Options& options) {
  for (Cursor cursor(text, separator, Quotes::any_lines); std::ssize(cursor.rest()) > kMaxColumns;) {
    const int64_t line = first_line + cursor.lines();
    std::array<std::string_view, 2> lead;
    int64_t cells = 0;
    for (cursor.begin_row(); !cursor.row_ended();) {
      const Cell cell = cursor.next();
      if (cells < 2) lead.at(cells) = cell.text;
      if (++cells <= kMaxColumns || (cell.text.empty() && cursor.row_ended())) continue;
      if (cells == kMaxColumns + 1) {
        // A first column of times or labels does not count.
        const bool is_side =
            content_of(lead[0], options) != Content::number &&
            (content_of(lead[1], options) == Content::number || time_likeness(lead[0]) == Likeness::exact);
        if (is_side) continue;
      }
      throw Error(at_line(line), "it is past the limit of 16,777,216 columns");
    }
  }
}

}  // namespace

Marks default_marks(const Options& options) {
  return options.decimal != 0 ? Marks{options.decimal, Marks::Other::never_decimal} : Marks{};
}

Content content_of(std::string_view cell, const Options& options) {
  cell = trimmed(cell);
  if (cell.empty()) return Content::empty;
  if (read_number(cell, default_marks(options))) return Content::number;
  if (means_missing(cell) || std::ranges::count(options.missing_words, cell) > 0) return Content::missing;
  auto date = options.time_format.empty() ? std::nullopt : parse_date(cell, options.time_format);
  if (!date) date = scan_date(cell, options.date_order);
  if (!date) return Content::word;
  return date->has_day ? Content::date : Content::clock;
}

Content Record::lead() const {
  const auto first =
      std::ranges::find_if(cells, [](const SampleCell& c) { return c.content != Content::empty; });
  return first == cells.end() ? Content::empty : first->content;
}

void Record::count(Content content, size_t place) {
  if (content != Content::empty) filled = place;
  values += is_value(content) ? 1 : 0;
  words += content == Content::word ? 1 : 0;
}

Sample::Sample(std::string_view text, int64_t first_line, char separator, const Options& options,
               const RowTest& is_row) {
  check_widths(text, first_line, separator, options);
  std::vector<uint32_t> sizes;
  std::vector<Cell> row;
  records_.reserve(count_lines(text));
  bool after_blank = false;
  bool in_rows = false;
  bool may_hold_text = false;  // Among nothing but numbers, an open quote is noise.
  for (Cursor cursor(text, separator, Quotes::any_lines); !cursor.done();) {
    Record record;
    record.line = first_line + cursor.lines();
    cursor.begin_row();
    record.start = cursor.at();
    const std::string_view mark = comment_mark(cursor.rest(), separator);
    if (!mark.empty() && is_row) Cursor(cursor).read_row(row);
    if (mark.empty() || (is_row && is_row(record.line, mark, row))) {
      cursor.read_row(row);
      record.has_bad_quote = cursor.bad_quote();
      // The lines that follow are inside a cell whose end has not been read.
      if (cursor.open_quote() && in_rows && may_hold_text) break;
    } else {
      record.mark_size = static_cast<uint16_t>(std::min<size_t>(mark.size(), UINT16_MAX));
      Cursor(cursor.rest().substr(mark.size()), separator, Quotes::one_line).read_row(row);
      cursor.skip_line();
    }
    const size_t first = cells_.size();
    for (const Cell& cell : row) {
      const Content content = content_of(cell.text, options);
      cells_.push_back({cell, content});
      record.count(content, cells_.size() - first);
    }
    in_rows = in_rows || has_values(record);
    if (has_values(record) && !cursor.open_quote())
      may_hold_text = may_hold_text || record.values < row.size();
    record.after_blank = std::exchange(after_blank, record.filled == 0);
    if (!in_rows && !record.is_comment() && is_marked_missing(row)) {
      cells_[first].content = Content::missing;
      record.filled = 1;
      after_blank = false;
    }
    if (record.filled == 0) {
      cells_.resize(first);
    } else {
      sizes.push_back(row.size());
      records_.push_back(record);
    }
  }
  const SampleCell* cell = cells_.data();
  for (size_t i = 0; i < records_.size(); cell += sizes[i++]) records_[i].cells = {cell, sizes[i]};
}

char find_separator(std::string_view text, const Options& options) {
  if (options.separator != 0) return options.separator;
  Rating best = best_rating(text, false, options);
  if (best.digits == 0) best = best_rating(text, true, options);
  return best.separator == kNoSeparator ? '\0' : best.separator;
}

void check_width(std::string_view text, int64_t line, const Options& options) {
  if (std::ssize(text) <= kMaxColumns) return;
  const std::string start = std::string(text.substr(0, 4096)) + '\n';
  char separator = find_separator(start, options);
  // A header has no numbers to go by.
  if (separator == 0) separator = start[std::min(start.find_first_of("\t;,|"), start.size() - 1)];
  check_widths(text, line, separator == '\n' ? kSpaces : separator, options);
}

}  // namespace sig::csv
