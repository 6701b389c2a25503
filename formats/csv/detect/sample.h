#pragma once

#include <functional>
#include <span>
#include <vector>

#include "formats/csv/cells.h"
#include "formats/csv/options.h"
#include "formats/text/numbers.h"

namespace sig::csv {

enum class Content : uint8_t { empty, missing, number, date, clock, word };

constexpr bool is_value(Content c) {
  return c == Content::number || c == Content::date || c == Content::clock;
}

Content content_of(std::string_view cell, const Options& options);

// How numbers are read before their column is known.
Marks default_marks(const Options& options);

struct SampleCell : Cell {
  Content content = Content::empty;
};

// A line that is not blank, or several that a quoted cell joins.
struct Record {
  std::span<const SampleCell> cells;  // Of a comment: those after its mark.
  const char* start = nullptr;
  int64_t line = 0;
  uint32_t filled = 0;  // Cells up to the last that is not empty.
  uint32_t values = 0;
  uint32_t words = 0;
  uint16_t mark_size = 0;
  bool after_blank = false;
  bool has_bad_quote = false;

  [[nodiscard]] bool is_comment() const { return mark_size > 0; }
  [[nodiscard]] Content content(size_t column) const {
    return column < cells.size() ? cells[column].content : Content::empty;
  }
  [[nodiscard]] std::string_view text(size_t column) const {
    return column < cells.size() ? cells[column].text : std::string_view();
  }
  // The content of the first cell that is not empty.
  [[nodiscard]] Content lead() const;
  // Counts the next cell, whose `place` is counted from 1.
  void count(Content content, size_t place);
};

inline bool has_values(const Record& record) { return record.values > 0 && !record.is_comment(); }
inline bool is_led_by_value(const Record& record) { return has_values(record) && is_value(record.lead()); }

// The first lines of a file, cut into cells. It points into their text.
class Sample {
 public:
  // Whether a line that starts with this comment mark is really a row. cells[0] includes the mark.
  using RowTest = std::function<bool(int64_t line, std::string_view mark, std::span<const Cell> cells)>;

  Sample(std::string_view text, int64_t first_line, char separator, const Options& options,
         const RowTest& is_row = {});
  Sample(Sample&&) = default;
  Sample& operator=(Sample&&) = default;

  [[nodiscard]] std::span<const Record> records() const { return records_; }
  void remove(const Record& record) { records_.erase(records_.begin() + (&record - records_.data())); }

 private:
  std::vector<SampleCell> cells_;
  std::vector<Record> records_;
};

// Returns the separator that turns the most of `text` into numbers and dates, or 0 for a single column.
char find_separator(std::string_view text, const Options& options);

// Throws Error if this line has too many columns. It needs no other line, and no memory for the cells.
void check_width(std::string_view text, int64_t line, const Options& options);

}  // namespace sig::csv
