#include "formats/csv/noise.h"

#include <algorithm>
#include <cmath>

#include "formats/csv/labels.h"

namespace sig::csv {
namespace {

constexpr size_t kLongestLoneCell = 64 << 10;

// A serial port gives NUL for a byte that it could not frame, so here it is no padding. DOS ends a file with
// 0x1A.
constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\x1A';
}

// With no early exit, the compiler uses vectors.
bool has_control(std::string_view text) {
  uint8_t found = 0;
  for (const char c : text) found |= static_cast<uint8_t>(is_control(c));
  return found != 0;
}

bool is_endless_cell(std::string_view line) {
  return line.size() > kLongestLoneCell &&
         line.substr(0, kLongestLoneCell).find_first_of(",;|\t \r\n") == std::string_view::npos;
}

double value_at(const Record& row, const Options& options) {
  const auto number = read_number(row.text(0), default_marks(options));
  return number ? value_of<double>(*number) : NAN;
}

size_t whole_digits(const Record& row) {
  return std::min(row.text(0).find_first_of(".,"), row.text(0).size());
}

bool may_be_several_names(const std::string& name) {
  return name.find_first_of(",;\t") != std::string::npos ||
         time_likeness(name.substr(0, name.find(' '))) == Likeness::exact;
}

bool is_row_of_units(const Record& record) {
  return std::ranges::any_of(record.cells, [](const SampleCell& cell) {
    return is_unit(cell.text) || cell.text.starts_with('[') || cell.text.starts_with('(');
  });
}

}  // namespace

void note_garbled(Notices& notices, int64_t line, std::string_view cause) {
  notices.add(Notices::garbled, line, [&] { return "a garbled row is dropped: it " + std::string(cause); });
}

std::optional<std::string> without_noise(std::string_view text, int64_t first_line, Notices& notices) {
  if (!has_control(text) && !is_endless_cell(text)) return std::nullopt;
  std::string clean;
  for (int64_t number = first_line; !text.empty(); ++number) {
    const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
    const bool is_binary = has_control(line);
    const bool is_noise = is_binary || is_endless_cell(line);
    if (is_noise) note_garbled(notices, number, is_binary ? "has bytes that are no text" : "is too long");
    text.remove_prefix(line.size());
    const std::string_view end = text.substr(0, text.starts_with("\r\n") ? 2 : 1);
    // A space keeps a CR and an LF on either side from becoming one line end.
    clean.append(is_noise ? " " : line).append(end);
    text.remove_prefix(end.size());
  }
  return clean;
}

bool needs_second_opinion(const Survey& survey) {
  if (survey.rows.size() != 1) return false;
  const Record& row = *survey.rows[0];
  const std::vector<std::string>& names = survey.layout.names;
  // A row that was cut to one cell makes the whole header one name.
  if (names.size() == 1 && may_be_several_names(names[0])) return true;
  for (size_t column = 0; column < names.size(); ++column) {
    if (row.content(column) == Content::word && time_likeness(names[column]) == Likeness::exact) return true;
  }
  const auto may_be_damaged_number = [](const SampleCell& cell) {
    return cell.content == Content::word &&
           std::ranges::any_of(cell.text, [](char c) { return is_digit(c) || (c & 0x80) != 0; });
  };
  return (row.words > 0 && row.values < 2) || std::ranges::any_of(row.cells, may_be_damaged_number);
}

FirstLine judge_first_line(const Survey& survey, const Options& options, Link link) {
  const auto& rows = survey.rows;
  if (link == Link::datagrams || rows.size() < 2 || rows[0]->line != 1) return FirstLine::whole;
  const auto lost = std::ssize(rows[1]->text(0)) - std::ssize(rows[0]->text(0));
  if (lost <= 0) return FirstLine::whole;
  if (rows[1]->content(0) == Content::date && rows[0]->content(0) != Content::date) return FirstLine::cut;
  // 0 is shorter than 10 as well. Only a third row tells, and a pipe seldom starts within a line.
  const bool is_likely = link == Link::device || whole_digits(*rows[1]) >= whole_digits(*rows[0]) + 5;
  if (!is_likely) return FirstLine::whole;
  if (rows.size() < 3) return FirstLine::undecided;
  const double jump = std::abs(value_at(*rows[1], options) - value_at(*rows[0], options));
  const double step = std::abs(value_at(*rows[2], options) - value_at(*rows[1], options));
  return jump > 10 * step ? FirstLine::cut : FirstLine::whole;
}

void note_skipped_lines(const Survey& survey, Link link, Notices& notices) {
  const Layout& layout = survey.layout;
  if (layout.instrument) return;
  for (const Record& record : survey.sample.records()) {
    if (record.line >= layout.start_line) break;
    if (record.is_comment() || record.line == layout.header_line) continue;
    // A file on a pipe may have a title above its header, and units below.
    if (record.line < layout.header_line ? link == Link::stream
                                         : layout.header_line > 0 && is_row_of_units(record)) {
      continue;
    }
    note_garbled(notices, record.line, "is neither a header nor a row of the table");
  }
}

}  // namespace sig::csv
