#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/chars.h"
#include "formats/text/text_scan.h"

// Cutting text into rows and cells. All text here is UTF-8 and ends with a line end.
namespace sig::csv {

// As a separator: any run of spaces and tabs.
constexpr char kSpaces = ' ';

// Returns the comment mark that starts `line`, with the spaces after it, or "" if there is none.
std::string_view comment_mark(std::string_view line, char separator);

struct Cell {
  std::string_view text;  // Without padding or outer quotes. Inner quotes are still doubled.
  bool quoted = false;

  [[nodiscard]] std::string unquoted() const;
};

// How far a quoted cell may reach.
enum class Quotes : uint8_t {
  one_line,
  until_number,  // Not into a line that starts with a number, so that live noise swallows no row.
  any_lines,
};

// Walks through the cells of one row after another.
class Cursor {
 public:
  Cursor(std::string_view text, char separator, Quotes quotes)
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator), quotes_(quotes) {}

  [[nodiscard]] bool done() const { return at_ == end_; }
  [[nodiscard]] const char* at() const { return at_; }
  [[nodiscard]] const char* end() const { return end_; }
  [[nodiscard]] std::string_view rest() const { return {at_, end_}; }
  // Line ends passed so far.
  [[nodiscard]] int64_t lines() const { return lines_; }

  // Starts a row, and resets bad_quote() and open_quote().
  void begin_row() {
    bad_quote_ = false;
    open_quote_ = false;
    row_ended_ = false;
    skip_padding();
  }
  [[nodiscard]] bool row_ended() const { return row_ended_; }
  // A quote opened a cell of this row and nothing closed it. The cell then runs to the next separator.
  [[nodiscard]] bool bad_quote() const { return bad_quote_; }
  // The text ended inside that quote, so later text could still close it.
  [[nodiscard]] bool open_quote() const { return open_quote_; }

  Cell next();
  // Keeps only the first `most` cells.
  void read_row(std::vector<Cell>& cells, size_t most = SIZE_MAX);
  void skip_line();
  // Passes `count` whole lines, which end at `next`.
  void skip_lines(int64_t count, const char* next) {
    at_ = next;
    lines_ += count;
  }

  // For callers that parse a cell in place: moves on to the next cell if this one ends at `stop`.
  bool end_cell_at(const char* stop) {
    if (*stop == separator_ && separator_ != kSpaces) {
      at_ = stop + 1;
      skip_padding();
      return true;
    }
    if (*stop != '\n') return end_padded_cell_at(stop);
    at_ = stop + 1;
    ++lines_;
    row_ended_ = true;
    return true;
  }

 private:
  [[nodiscard]] bool pads(char c) const {
    return static_cast<unsigned char>(c) <= ' ' && is_padding(c) && (c != separator_ || c == kSpaces);
  }
  void skip_padding() {
    while (pads(*at_)) ++at_;
  }
  bool end_padded_cell_at(const char* stop) {
    const char* after = stop;
    while (pads(*after)) ++after;
    if (is_line_end(*after)) {
      at_ = after + (*after == '\r' && after + 1 != end_ && after[1] == '\n' ? 2 : 1);
      ++lines_;
      row_ended_ = true;
      return true;
    }
    if (separator_ == kSpaces ? after == stop : *after != separator_) return false;
    at_ = separator_ == kSpaces ? after : after + 1;
    skip_padding();
    return true;
  }

  bool read_quoted(Cell& cell);

  const char* at_;
  const char* end_;
  char separator_;
  Quotes quotes_;
  int64_t lines_ = 0;
  bool row_ended_ = false;
  bool bad_quote_ = false;
  bool open_quote_ = false;
};

// If `text` ends inside a quoted cell, returns the offset of that cell's row. Otherwise returns npos.
size_t find_open_row(std::string_view text, char separator, Quotes quotes);

bool needs_quotes(std::string_view text, char separator, bool starts_line);

// Writes `text` as one cell, quoted if necessary, and returns the end. It writes at most 2 × size + 2 bytes.
char* put_cell(char* out, std::string_view text, char separator, bool starts_line);

}  // namespace sig::csv
