#include "formats/csv/detect/header.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "formats/table/labels.h"

namespace sig::csv {
namespace {

using Names = std::vector<std::string>;

size_t filled_size(const Names& names) {
  return std::find_if(names.rbegin(), names.rend(), [](const std::string& n) { return !n.empty(); }).base() -
         names.begin();
}

// Rejoins the words of a space-separated header wherever `joins` returns true.
template <class Joins>
Names joined_names(const Record& record, Joins joins) {
  Names names;
  for (size_t i = 0; i < record.filled; ++i) {
    if (i > 0 && joins(names.back(), record.cells[i - 1], record.cells[i])) {
      names.back() += " " + record.cells[i].unquoted();
    } else {
      names.push_back(record.cells[i].unquoted());
    }
  }
  return names;
}

// Other ways to split a header that is space-separated, or is a comment with a separator of its own.
std::vector<Names> other_cuts(const Record& record, const Names& names, const Record& first_row,
                              char separator) {
  std::vector<Names> cuts;
  if (record.is_comment() && names[0].ends_with(':')) cuts.emplace_back(names.begin() + 1, names.end());
  if (separator == kSpaces) {
    cuts.push_back(joined_names(record, [](const std::string& name, const Cell&, const Cell& next) {
      const size_t bracket = name.find_last_of("([])");
      return next.text.starts_with('(') || next.text.starts_with('[') ||
             (bracket != std::string::npos && (name[bracket] == '(' || name[bracket] == '['));
    }));
    cuts.push_back(joined_names(record, [](const std::string&, const Cell& last, const Cell& next) {
      return last.text.end() + 1 == next.text.begin() && *last.text.end() == ' ';
    }));
    // One name may stand over a date and its time of day.
    for (size_t i = 0; i < names.size(); ++i) {
      if (first_row.content(i) != Content::date || first_row.content(i + 1) != Content::clock) continue;
      cuts.push_back(names);
      cuts.back().emplace(cuts.back().begin() + static_cast<ptrdiff_t>(i) + 1);
    }
  }
  if (record.is_comment()) {
    const std::string line =
        std::string(record.start + record.mark_size, record.cells.back().text.end()) + '\n';
    for (const char other : {',', kSpaces}) {
      std::vector<Cell> cells;
      Cursor(line, other, Quotes::one_line).read_row(cells);
      cuts.emplace_back();
      for (const Cell& cell : cells) cuts.back().push_back(cell.unquoted());
    }
  }
  return cuts;
}

bool fits(const Names& names, Shape shape, bool instrument) {
  if (instrument)
    return filled_size(names) >= std::min<size_t>(shape.filled, 2) && names.size() >= shape.filled;
  const auto count =
      static_cast<size_t>(std::ranges::count_if(names, [](const auto& n) { return !n.empty(); }));
  // A spreadsheet pads a title to the table's width.
  const bool is_title = 2 * count <= shape.filled && filled_size(names) < shape.filled;
  return names.size() >= shape.filled && filled_size(names) <= shape.cells && !is_title;
}

bool names_a_time(const Record& record) {
  return std::ranges::any_of(record.cells, [](const SampleCell& cell) {
    return cell.content == Content::word && time_likeness(cell.text) == Likeness::exact &&
           !is_unit(cell.text);
  });
}

bool is_all_names(const Record& record) { return record.values == 0 && record.words > 1; }

// Whether a short line that starts with a value, such as a date, belongs to the preamble: a blank line and
// the first header follow it.
bool is_value_in_preamble(std::span<const Record> records, size_t at) {
  constexpr size_t kMostLines = 16;
  if (records[at].filled > 2) return false;
  const auto top = records.first(std::min(records.size(), kMostLines));
  const auto header =
      std::ranges::find_if(top, [](const Record& r) { return r.values == 0 && names_a_time(r); });
  return header != top.end() && &*header > &records[at] && header->after_blank && !header->is_comment();
}

// Whether a row of names comes after rows that have a header like it, as where files were joined.
bool follows_a_table(std::span<const Record> records, size_t at) {
  const Record& names = records[at];
  for (size_t i = 0; i + 1 < at; ++i) {
    const Record& earlier = records[i];
    if (is_all_names(earlier) && earlier.filled == names.filled && has_values(records[i + 1]) &&
        (earlier.text(1) == names.text(1) || (names.filled > 2 && records[i + 1].filled > 2))) {
      return true;
    }
  }
  return false;
}

// A header has many different names. Rows of units, settings and groups have few.
int64_t score(const Record& record, const Names& names) {
  const bool knots = has_knots(record, 2);
  std::unordered_set<std::string_view> different;
  for (const std::string& name : names) {
    if (record.is_comment() && name.ends_with(':')) continue;  // The key of a setting.
    const Content content = content_of(name, {});
    if (content == Content::word ? !is_unit(name) && !is_fault_word(name)
                                 : content == Content::number && knots)
      different.insert(name);
  }
  const bool is_setting = 2 * record.values >= record.filled && !knots;
  return 2 * std::ssize(different) + (names_a_time(record) && !is_setting ? 3 : 0) - (is_setting ? 2 : 0) -
         (record.is_comment() ? 1 : 0);
}

// Whether `record` has the shape of the labelled `row`, with a value or a fault word such as ERR.
bool may_be_labelled_row(const Record& record, const Record& row) {
  return record.cells.size() == row.cells.size() && row.lead() == Content::word &&
         (record.values > 0 || std::ranges::any_of(record.cells, is_fault_word, &Cell::text));
}

std::vector<double> numbers_in(const Record& record) {
  std::vector<double> numbers;
  for (const SampleCell& cell : record.cells) {
    if (cell.content != Content::number) continue;
    if (const auto number = read_number(cell.text, {})) numbers.push_back(value_of<double>(*number));
  }
  return numbers;
}

bool overlap(const Record& a, const Record& b) {
  const std::vector<double> first = numbers_in(a);
  const std::vector<double> second = numbers_in(b);
  return !first.empty() && !second.empty() && std::ranges::min(first) <= std::ranges::max(second) &&
         std::ranges::min(second) <= std::ranges::max(first);
}

}  // namespace

bool may_start_with_knots(std::span<const Record> rows) {
  if (rows.size() < 2 || !has_knots(rows[0], 3)) return false;
  return !has_knots(rows[1], 3) ||
         (rows.size() > 2 && !overlap(rows[0], rows[1]) && overlap(rows[1], rows[2]));
}

bool starts_with_knots(std::span<const Record> rows) {
  return may_start_with_knots(rows) &&
         (rows[0].values >= 8 || rows[0].content(0) == Content::empty || !overlap(rows[0], rows[1]));
}

bool has_knots(const Record& record, size_t least) {
  const std::vector<double> numbers = numbers_in(record);
  return numbers.size() >= least &&
         (std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end() ||
          std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end());
}

size_t skip_settings(std::span<const Record> records) {
  constexpr size_t kMostSettings = 1000;
  for (size_t i = 0; i + 1 < std::min(records.size(), kMostSettings); ++i) {
    const Record& record = records[i];
    const auto rest = records.subspan(i + 1);
    if (is_led_by_value(record) && !is_value_in_preamble(records, i)) break;
    if (!is_all_names(record) || !has_values(rest[0]) || rest[0].cells.size() < 2) continue;
    if (follows_a_table(records, i)) break;
    if (is_led_by_value(rest[0])) {
      if (2 * std::ranges::count_if(rest, is_led_by_value) > std::ranges::count_if(rest, has_values))
        return i + 1;
    } else if ((record.after_blank || names_a_time(record)) && record.filled == rest.back().filled &&
               std::ranges::none_of(rest, is_all_names)) {
      return i + 1;
    }
  }
  return 0;
}

Header header_at(std::span<const Record> records, size_t record, const Record& first_row, Shape shape,
                 char separator) {
  const Record& line = records[record];
  Header header{record, {}, std::string(line.start, line.mark_size)};
  Names& names = header.names;
  for (const Cell& cell : line.cells) names.emplace_back(trimmed(cell.unquoted()));
  if (line.is_comment() && names[0].empty()) {  // The mark is a cell of its own.
    if (line.filled > shape.cells) {
      names.erase(names.begin());
      header.mark += separator;
    } else {
      names[0] = trimmed(std::exchange(header.mark, ""));
    }
  }
  if (names.size() >= shape.filled && filled_size(names) <= shape.cells) return header;
  for (Names& cut : other_cuts(line, names, first_row, separator)) {
    if (cut.size() != shape.filled) continue;
    names = std::move(cut);
    break;
  }
  return header;
}

std::optional<Header> find_header(std::span<const Record> records, const Record& first_row, Shape shape,
                                  char separator, bool instrument) {
  constexpr size_t kMostRows = 8;  // Below the header: units, rulers and remarks.
  std::optional<Header> best;
  int64_t best_score = 0;
  for (size_t i = records.size(), rows = 0; i-- > 0 && rows < kMostRows;) {
    const Record& record = records[i];
    rows += (record.is_comment() && !best) || may_be_labelled_row(record, first_row) ? 0 : 1;
    const bool is_near = !record.is_comment() || i + kMostRows >= records.size();
    const bool is_faulty_row =
        record.values > 0 && std::ranges::count_if(record.cells, is_fault_word, &Cell::text) == record.words;
    if (record.words > 0 && is_near && !is_faulty_row) {
      Header header = header_at(records, i, first_row, shape, separator);
      if (fits(header.names, shape, instrument)) {
        const int64_t points = score(record, header.names);
        if (!best || points > best_score) {
          best = std::move(header);
          best_score = points;
        }
      }
    }
    if (record.after_blank && best_score > 0) break;
  }
  // "Rate,100" is a setting.
  if (best && best_score <= 0 && records[best->record].values > 0) return std::nullopt;
  return best;
}

}  // namespace sig::csv
