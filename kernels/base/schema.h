#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/base/rational.h"
#include "kernels/base/sample_type.h"

namespace sig {

constexpr int64_t kMaxColumns = 16'777'216;

enum class Timing : uint8_t { none, regular, stamped };

// When a stream's rows were taken, and how its source writes that. Times are whole numbers of ticks.
struct TimeAxis {
  Timing timing = Timing::none;
  Rational rate = {};     // In Hz, for regular rows: row i is at origin + i / rate.
  int64_t origin = 0;     // In ticks. Stamps do not count from it.
  int tick_exp = -9;      // A tick is 10^tick_exp seconds.
  int utc_offset = 0;     // Seconds east of UTC at the first row. Days start at midnight in this offset.
  std::string zone = {};  // Such as "Europe/Berlin", if it is known.

  std::string name = {};        // Of the time column.
  std::string unit = {};        // "s", "ms" and so on, or "date". Empty if the source has no time column.
  bool has_day = true;          // False for dates that are times of day alone.
  bool is_elapsed = false;      // Whether such times count hours on past 24.
  bool ignores_stamps = false;  // Whether `rate` replaces times that the source has.

  [[nodiscard]] Rational tick() const { return Rational::power_of_ten(tick_exp); }
  // Ticks between regular rows.
  [[nodiscard]] Rational step() const { return 1 / (rate * tick()); }

  bool operator==(const TimeAxis&) const = default;
};

enum class ColumnType : uint8_t {
  number,  // Of the stream's sample type.
  // Integers that the sample type only stores. Rows::residuals holds the digits that f64 cannot.
  boolean,
  u32,
  i64,
  u64,
  whole,  // A table's column that began with whole numbers. It is exact as i64 is, but may also hold
          // fractions.
  index,  // Row numbers, which are never rounded.
  // Only for side columns.
  text,
  time,  // It has only a name and a position. Its cells are the rows' times.
};

// A column outside the matrix of values. Its cells are text in Rows::carried, also where its type is
// `number`.
struct SideColumn {
  std::string name;
  ColumnType type = ColumnType::text;
  int64_t before = 0;  // How many columns of the matrix stand to its left.

  bool operator==(const SideColumn&) const = default;
};

// What all rows of a stream have in common. Their values are one dense matrix of `columns` cells of `type`.
struct Schema {
  SampleType type;
  int64_t columns = 1;
  std::vector<std::string> names;  // One for each column, or none.
  std::vector<ColumnType> types;   // One for each column, or none if all are `number`.
  std::vector<SideColumn> side;    // From left to right.
  TimeAxis time;

  // Facts about the source.
  bool is_live = false;
  bool is_audio = false;
  bool is_text = false;
  bool has_header = true;     // False for a table without a row of names, whatever `names` holds now.
  bool is_24_bit = false;     // Whether i32 values are 24-bit audio.
  std::vector<bool> is_kept;  // For each column of the source, whether it is here. Empty if all are.
  std::string passthrough;    // What the stream's passthrough chunks hold, in words: "12 faces".
  // What a reader leaves for the writer of the same format, such as a table's separator. Each key starts with
  // the format's name, and no other code reads it.
  std::map<std::string, std::string> notes;

  // What has been done to the rows since.
  bool has_new_rows = false;      // They are no longer the source's rows, one for one.
  bool has_new_type = false;      // `type` was asked for, and replaces the source's types.
  bool has_unnamed_grid = false;  // The columns lie on a grid that was too long to give as names.
  // Only inside a resampler: the last columns hold the residuals of these. See exact_integers.h.
  std::vector<int64_t> residual_of;

  [[nodiscard]] size_t row_bytes() const { return type.size() * columns; }
  [[nodiscard]] ColumnType type_of(int64_t column) const {
    return types.empty() ? ColumnType::number : types[column];
  }
  // How many side columns have cells in Rows::carried.
  [[nodiscard]] int64_t carried_columns() const;
  // For messages: "column 'speed'" or "column 3".
  [[nodiscard]] std::string describe_column(int64_t column) const;

  // Makes the columns plain numbers of `type`, for a result whose type was asked for. Indices stay indices.
  void forget_column_types();

  bool operator==(const Schema&) const = default;
};

// Throws Error if a row of `columns` cells is empty or past the limit.
void check_columns(int64_t columns);

}  // namespace sig
