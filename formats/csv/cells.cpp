#include "formats/csv/cells.h"

#include <algorithm>
#include <cstring>

namespace sig::csv {
namespace {

// A quick test that spares the thread that cuts blocks a walk through every cell. Quotes inside a cell come
// in pairs, so a cell can be open only if the last odd-length run of quotes is at the start of a cell.
bool may_end_in_quotes(std::string_view text, char separator) {
  while (const void* quote = memrchr(text.data(), '"', text.size())) {
    const size_t end = static_cast<const char*>(quote) - text.data() + 1;
    text = text.substr(0, text.find_last_not_of('"', end - 1) + 1);
    if ((end - text.size()) % 2 == 0) continue;
    return text.empty() || text.back() == separator || is_line_end(text.back()) || is_padding(text.back());
  }
  return false;
}

}  // namespace

std::string_view comment_mark(std::string_view line, char separator) {
  if (line.empty() || line[0] == separator) return {};
  if (line[0] != '#' && line[0] != '%' && line[0] != ';' && !line.starts_with("//")) return {};
  for (const std::string_view error : {"#N/A", "#NV", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"}) {
    if (line.starts_with(error)) return {};
  }
  return line.substr(0, line.find_first_not_of(' ', line.find_first_not_of(line[0])));
}

std::string Cell::unquoted() const {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    plain += text[i];
    if (quoted && text[i] == '"' && i + 1 < text.size() && text[i + 1] == '"') ++i;
  }
  return plain;
}

bool Cursor::read_quoted(Cell& cell) {
  bool spans_lines = false;
  const char* close = at_ + 1;
  for (; close != end_; ++close) {
    if (is_line_end(*close)) {
      spans_lines = true;
      if (quotes_ == Quotes::one_line) break;
      if (quotes_ == Quotes::until_number) {
        const char* next = std::find_if_not(close + 1, end_, is_padding);
        if (next != end_ && starts_number(*next)) break;
      }
    } else if (*close == '"') {
      if (close[1] != '"') break;
      ++close;
    }
  }
  const std::string_view text(at_ + 1, close);
  if (close != end_ && *close == '"' && end_cell_at(close + 1)) {
    if (spans_lines) lines_ += count_lines(text);
    cell = {text, true};
    return true;
  }
  // Text such as `"a" or "b"` is taken as it stands.
  bad_quote_ = bad_quote_ || spans_lines;
  open_quote_ = open_quote_ || close == end_;
  return false;
}

Cell Cursor::next() {
  if (Cell cell; *at_ == '"' && read_quoted(cell)) return cell;
  const char* const start = at_;
  const char* stop = at_;
  if (separator_ == kSpaces) {
    while (!is_padding(*stop) && !is_line_end(*stop)) ++stop;
  } else {
    while (*stop != separator_ && !is_line_end(*stop)) ++stop;
  }
  end_cell_at(stop);
  while (stop != start && is_padding(stop[-1])) --stop;
  return {{start, stop}, false};
}

void Cursor::read_row(std::vector<Cell>& cells, size_t most) {
  cells.clear();
  begin_row();
  while (!row_ended_ && cells.size() < most) cells.push_back(next());
  while (!row_ended_) next();
}

void Cursor::skip_line() { end_padded_cell_at(std::find_if(at_, end_, is_line_end)); }

size_t find_open_row(std::string_view text, char separator, Quotes quotes) {
  if (!may_end_in_quotes(text, separator)) return std::string_view::npos;
  for (Cursor cursor(text, separator, quotes); !cursor.done();) {
    const size_t start = cursor.at() - text.data();
    cursor.begin_row();
    if (!comment_mark(cursor.rest(), separator).empty()) cursor.skip_line();
    while (!cursor.row_ended()) cursor.next();
    if (cursor.open_quote()) return start;
  }
  return std::string_view::npos;
}

bool needs_quotes(std::string_view text, char separator, bool starts_line) {
  const auto is_special = [&](char c) {
    return c == separator || c == '"' || is_line_end(c) || (separator == kSpaces && is_padding(c));
  };
  if (text.empty()) return separator == kSpaces;
  return std::ranges::any_of(text, is_special) || is_padding(text.front()) || is_padding(text.back()) ||
         (starts_line && !comment_mark(text, separator).empty());
}

char* put_cell(char* out, std::string_view text, char separator, bool starts_line) {
  if (!needs_quotes(text, separator, starts_line)) return std::ranges::copy(text, out).out;
  *out++ = '"';
  for (const char c : text) {
    *out++ = c;
    if (c == '"') *out++ = c;
  }
  *out++ = '"';
  return out;
}

}  // namespace sig::csv
