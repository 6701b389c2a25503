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

// A column of a table that is not among the stream's numeric columns.
struct SideColumn {
  enum class Kind : uint8_t {
    text,    // Carried unchanged.
    number,  // Carried as text with a decimal point; a writer may change the mark.
    time,    // Only a name and a place: its cells are the rows' times.
  };
  std::string name;
  Kind kind = Kind::text;
  int64_t before = 0;  // How many numeric columns stand to its left.

  bool operator==(const SideColumn&) const = default;
};

// What all rows of a stream share. The caps say the same.
struct Schema {
  SampleType type;
  int64_t columns = 1;
  Timing timing = Timing::none;
  Rational rate;                   // In Hz, for regular rows: row i is at origin + i / rate.
  int64_t origin = 0;              // In ticks. Stamps are whole times and do not count from it.
  int tick_exp = -9;               // A tick's power of ten in seconds.
  std::vector<std::string> names;  // One for each column, or none.

  std::vector<SideColumn> side;  // From left to right.
  int utc_offset = 0;            // Seconds east of UTC at the first row: days start at its midnight.
  // What a reader leaves for a writer, such as a table's separator. Elements between them pass it on.
  std::map<std::string, std::string> style;

  [[nodiscard]] size_t row_bytes() const { return type.size() * columns; }
  [[nodiscard]] Rational tick() const { return Rational::power_of_ten(tick_exp); }
  // Ticks between regular rows.
  [[nodiscard]] Rational step() const { return 1 / (rate * tick()); }
  // How many side columns have cells in Rows::carried.
  [[nodiscard]] int64_t carried_columns() const;
  // For messages: "column 'speed'" or "column 3".
  [[nodiscard]] std::string describe_column(int64_t column) const;

  bool operator==(const Schema&) const = default;
};

// Throws Error if a row of `columns` cells is empty or past the limit.
void check_columns(int64_t columns);

}  // namespace sig
