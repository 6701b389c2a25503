#include "formats/csv/detect/live_start.h"

#include <algorithm>
#include <cmath>

#include "formats/table/labels.h"
#include "formats/text/line_noise.h"

namespace sig::csv {
namespace {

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

bool needs_more_rows(const Survey& survey) {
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
  // A shorter number proves nothing: 0 is shorter than 10. A third row decides, but a pipe seldom starts
  // within a line, so it waits for one only if five digits are missing.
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
    note_garbled(notices, record.line, Message("is neither a header nor a row of the table"));
  }
}

}  // namespace sig::csv
