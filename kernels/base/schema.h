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

// The timing of a stream's rows, and how the source writes its times. Times are whole numbers of ticks.
struct TimeAxis {
  Timing timing = Timing::none;
  Rational rate = {};     // In Hz, for regular rows: row i is at origin + i / rate.
  int64_t origin = 0;     // In ticks, for regular rows. Timestamps are absolute.
  int tick_exp = -9;      // A tick is 10^tick_exp seconds.
  int utc_offset = 0;     // Seconds east of UTC at the first row. Days start at midnight in this offset.
  std::string zone = {};  // Such as "Europe/Berlin", if it is known.

  std::string name = {};          // Of the time column.
  std::string unit = {};          // "s", "ms" and so on, or "date". Empty if the source has no time column.
  bool has_day = true;            // False for times of day without a date, such as 12:30:05.
  bool is_elapsed = false;        // Whether times without a date run past 24 hours, as in 25:00:00.
  bool ignores_stamps = false;    // Whether `rate` replaces the source's own timestamps.
  bool has_offsets = false;       // Whether each date has its own UTC offset. See Rows::utc_offsets.
  bool is_unit_in_doubt = false;  // Whether `unit` is a guess, for a clock that counts in whole numbers.
  bool may_wrap = false;          // Whether the stamps may come from a counter of 16 or 32 bits.
  bool is_calendar =
      false;  // Whether the rows are calendar steps, which are written in their own UTC offsets.
  bool is_arrival = false;  // Whether the times are on the clock of `time=arrival`.

  [[nodiscard]] Rational tick() const { return Rational::power_of_ten(tick_exp); }
  // Ticks between regular rows.
  [[nodiscard]] Rational step() const { return 1 / (rate * tick()); }

  bool operator==(const TimeAxis&) const = default;
};

enum class ColumnType : uint8_t {
  number,  // A plain value of the stream's sample type.
  // Integer types, stored in the stream's sample type. Rows::residuals holds the digits that f64 cannot.
  boolean,
  u32,
  i64,
  u64,
  whole,  // A text column that began with integers. Exact like i64, but may also hold fractions.
  index,  // Row numbers, which are never rounded.
  // Only for side columns.
  text,
  time,  // Marks the name and position of the time column. Its cells are the rows' times.
};

// A column outside the matrix of values. Its cells are text in Rows::carried, even if its type is `number`.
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
  bool has_header = true;        // False for a table without a row of names, whatever `names` holds now.
  bool has_placeholder = false;  // Whether the source has no numbers, so that the one column is a dummy.
  int64_t sample_rows = 0;    // The rows in a table's first MiB. Defaults may be inferred from their values.
  bool is_24_bit = false;     // Whether i32 values are 24-bit audio.
  std::vector<bool> is_kept;  // For each source column, whether it was selected. Empty if all were.
  std::string passthrough;    // What the stream's passthrough chunks hold, in words: "12 faces".
  // What a reader leaves for the writer of the same format, such as a table's separator. Each key starts with
  // the format's name, and no other code reads it.
  std::map<std::string, std::string> notes;

  // What processing has changed since the source.
  bool has_new_rows = false;      // The rows no longer match the source's one for one.
  bool has_new_type = false;      // The user chose `type`, which replaces the source's column types.
  bool has_unnamed_grid = false;  // The columns lie on a grid that was too long to give as names.
  // Only inside a resampler: the columns whose residuals are appended as extra columns. See exact_integers.h.
  std::vector<int64_t> residual_of;

  [[nodiscard]] size_t row_bytes() const { return type.size() * columns; }
  [[nodiscard]] ColumnType type_of(int64_t column) const {
    return types.empty() ? ColumnType::number : types[column];
  }
  // How many side columns have cells in Rows::carried.
  [[nodiscard]] int64_t carried_columns() const;
  // For messages: "column 'speed'" or "column 3".
  [[nodiscard]] std::string describe_column(int64_t column) const;

  // Makes every column a plain number of `type`, as `output-type` does. Index columns keep their type.
  void forget_column_types();

  bool operator==(const Schema&) const = default;
};

// Throws Error if a row of `columns` cells is empty or past the limit.
void check_columns(int64_t columns);

}  // namespace sig
