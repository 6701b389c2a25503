#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/base/bytes.h"
#include "kernels/base/schema.h"

namespace sig {

// UTF-8 cells, row after row.
class TextCells {
 public:
  void add(std::string_view cell) {
    text_ += cell;
    ends_.push_back(text_.size());
  }
  [[nodiscard]] std::string_view operator[](size_t index) const {
    const size_t begin = index == 0 ? 0 : ends_[index - 1];
    return std::string_view(text_).substr(begin, ends_[index] - begin);
  }
  [[nodiscard]] size_t size() const { return ends_.size(); }

 private:
  std::string text_;
  std::vector<size_t> ends_;
};

// Which line of a text file each row came from.
class LineMap {
 public:
  // Rows that were moved keep their first numbers this way too, with the unit "row".
  const char* unit = "line";

  // Rows are added in order. One that follows on from the last costs no memory and need not be added.
  void add(int64_t row, int64_t line) {
    if (runs_.empty() || line - row != runs_.back().line - runs_.back().row) runs_.push_back({row, line});
  }
  [[nodiscard]] int64_t line_of(int64_t row) const;
  [[nodiscard]] LineMap slice(int64_t first, int64_t count) const;

 private:
  struct Run {
    int64_t row;
    int64_t line;
  };
  std::vector<Run> runs_;
};

// Whole rows of a stream: the content of one buffer.
struct Rows {
  int64_t count = 0;
  Bytes values;  // count × Schema::row_bytes(), aligned for its scalar.
  Bytes times;   // count × int64 ticks, for stamped rows.
  // The number of the first row in its stream. For regular rows it gives the time, and may jump.
  int64_t offset = 0;
  std::shared_ptr<const TextCells> carried;  // count × Schema::carried_columns().
  std::shared_ptr<const LineMap> lines;      // For rows read from text.
  std::optional<int64_t> pts;                // The pipeline's time in nanoseconds, where it is known.
  std::optional<int64_t> duration;

  // Its stamp, or else its number.
  [[nodiscard]] int64_t knot(int64_t row) const {
    return times.size > 0 ? times.as<const int64_t>()[row] : offset + row;
  }
  // For messages: "line 7", or "row 6" where there are no lines. Both count from 1.
  [[nodiscard]] std::string describe(int64_t row) const;
};

// The exact time of a regular or stamped row, in ticks.
Rational time_of(const Schema& schema, const Rows& rows, int64_t row);

// One real cell, which a double holds exactly.
double cell_of(const Schema& schema, const Rows& rows, int64_t row, int64_t column);

// Rows `first` to `first + count`, sharing the values and times. Only a slice from the start keeps the PTS.
Rows slice(const Schema& schema, const Rows& rows, int64_t first, int64_t count);

}  // namespace sig
