#pragma once

#include "formats/arrow/field.h"
#include "formats/arrow/stream.h"
#include "kernels/base/rows.h"
#include "kernels/base/threads.h"

namespace sig::arrow {

// Gathers rows, and makes one Arrow batch of them with the columns that a text table would have. A column's
// type is settled at the end, when all its cells are known.
class ColumnWriter {
 public:
  struct Options {
    int64_t expected_rows = 0;  // Room for these is reserved, so that the columns need not move.
    cpu::Threads* threads = nullptr;
    bool finds_identifiers = true;  // Whether text from a file may become integers. See pack_identifiers().
    bool refuses_rounding = false;  // Whether it is an error if only f64 holds a column with long integers.
  };

  ColumnWriter(Schema schema, Options options);

  // For the rows that are added from now on. Only the timing and the origin may change.
  void set_time(const TimeAxis& time) { schema_.time = time; }
  void add(const Rows& rows);
  // Where `given` lacks a column or its type, the schema's notes may have it.
  [[nodiscard]] Data finish(const Fields& given) const;

 private:
  // One real column, or one part of a complex column.
  struct Channel {
    Bytes values;
    std::vector<int16_t> residuals;  // Up to the last that is not 0.
    bool has_missing = false;
  };

  void reserve(int64_t rows);
  template <class T>
  void add_values(const Rows& rows, int64_t first_row, int64_t end_row);
  void add_times(const Rows& rows);
  void add_value_columns(int64_t first, int64_t end, const Fields& sources, Data& batch) const;
  void add_time_column(const std::string& name, const Fields& sources, Data& batch) const;
  void add_text_column(size_t index, const SideColumn& side, const Fields& sources, Data& batch) const;

  Schema schema_;
  Options options_;
  int64_t count_ = 0;
  int64_t capacity_ = 0;
  std::vector<Channel> channels_;
  Bytes times_;
  std::vector<TextCells> texts_;
};

}  // namespace sig::arrow
