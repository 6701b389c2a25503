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
  void reserve(size_t cells, size_t bytes) {
    ends_.reserve(cells);
    text_.reserve(bytes);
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
  // "line", or "row" where the map holds the original row numbers of sorted or copied rows.
  const char* unit = "line";

  // If not empty, each row's line as int64, in place of the rows that add() takes.
  Bytes listed;

  // Add rows in order. A row on the line after the previous row's takes no memory and may be omitted.
  void add(int64_t row, int64_t line) {
    if (runs_.empty() || line - row != runs_.back().line - runs_.back().row) runs_.push_back({row, line});
  }
  [[nodiscard]] int64_t line_of(int64_t row) const {
    if (listed.size > 0) return listed.as<const int64_t>()[row];
    return runs_.size() == 1 ? runs_[0].line + (row - runs_[0].row) : search(row);
  }
  [[nodiscard]] LineMap slice(int64_t first, int64_t count) const;

 private:
  struct Run {
    int64_t row;
    int64_t line;
  };
  [[nodiscard]] int64_t search(int64_t row) const;

  std::vector<Run> runs_;
};

// Whole rows of a stream: the content of one buffer.
struct Rows {
  int64_t count = 0;
  Bytes values;  // count × Schema::row_bytes(), aligned for its scalar.
  Bytes times;   // count × int64 ticks, for stamped rows.
  // One int16 for each f64 value, so that value + residual is the exact 64-bit integer. For example, 2^53 + 1
  // is the value 2^53 with the residual 1. Empty if all residuals are 0.
  Bytes residuals;
  Bytes utc_offsets;  // count × int32 seconds, where each row's date has its own. See TimeAxis.
  Bytes given_times;  // The stamps before a WrappingClock changed them. Empty if it changed none.
  // The first row's number in the stream. It gives the time of regular rows, and jumps where rows are lost.
  int64_t offset = 0;
  std::shared_ptr<const TextCells> carried;  // count × Schema::carried_columns().
  std::shared_ptr<const LineMap> lines;      // For rows read from text.
  std::optional<int64_t> pts;                // The pipeline's time in nanoseconds, where it is known.
  std::optional<int64_t> duration;

  // The row's position on the interpolation axis: its timestamp, or its row number if it has none.
  [[nodiscard]] int64_t knot(int64_t row) const {
    return times.size > 0 ? times.as<const int64_t>()[row] : offset + row;
  }
  [[nodiscard]] const Bytes& times_as_given() const { return given_times.size > 0 ? given_times : times; }
  // For messages: "line 7", or "row 6" where there are no lines. Both count from 1.
  [[nodiscard]] std::string describe(int64_t row) const;
};

// One row of a buffer.
struct RowRef {
  const Rows* rows;
  int64_t row;

  [[nodiscard]] int64_t knot() const { return rows->knot(row); }
};

// Above this magnitude, f64 cannot hold every integer.
constexpr double kLeastLongInteger = 0x1p53;

// An integer of up to 64 bits, as a cell of Rows::values and one of Rows::residuals.
struct SplitInteger {
  explicit SplitInteger(Int128 integer)
      : value(static_cast<double>(integer)),
        residual(static_cast<int16_t>(integer - static_cast<Int128>(value))) {}

  double value;
  int16_t residual;
};

Bytes zero_residuals(size_t cells);
// Sets one residual, allocating the array at the first nonzero one. `rows.values` must have its final size.
void set_residual(Rows& rows, size_t cell, int16_t residual);
inline int16_t residual_at(const Rows& rows, size_t cell) {
  return rows.residuals.size > 0 ? rows.residuals.as<const int16_t>()[cell] : int16_t{0};
}
// Returns the index of the first cell with a nonzero residual.
std::optional<int64_t> first_residual(const Rows& rows);
// The exact value of a cell, if it is an integer that a float's shortest text would not show in full.
std::optional<Int128> long_integer_at(const Schema& schema, const Rows& rows, int64_t cell);

// The exact time of a regular or stamped row, in ticks.
Rational time_of(const Schema& schema, const Rows& rows, int64_t row);

// Returns one cell of a real (not complex) stream, without its residual.
double cell_of(const Schema& schema, const Rows& rows, int64_t row, int64_t column);

// A range of adjacent columns.
struct ColumnRun {
  int64_t first;
  int64_t count;
};
void add_to_runs(std::vector<ColumnRun>& runs, int64_t column);
// Copies some columns out of `rows` × `columns` cells of any type.
Bytes take_columns(const Bytes& cells, int64_t rows, int64_t columns, std::span<const ColumnRun> runs,
                   const Allocate& allocate);

// Returns `count` rows from `first` on, without copying their values. Only a slice from row 0 keeps the PTS.
Rows slice(const Schema& schema, const Rows& rows, int64_t first, int64_t count);

}  // namespace sig
