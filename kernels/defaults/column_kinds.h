// Finds the columns that are not plain measurements.
#pragma once

#include "kernels/defaults/first_rows.h"
#include "kernels/plan/tracks.h"

namespace sig {

struct ColumnKind {
  // The first that fits a column counts. A `blank_quaternion` is named as one, but has no value to prove it.
  enum Kind : uint8_t { quaternion, blank_quaternion, identifier, trigger, code, logic, counter, angle };

  Kind kind;
  int64_t column;       // A quaternion's first.
  Angle wrapping = {};  // Of an angle, which may be a counter too.

  [[nodiscard]] int64_t width() const { return kind <= blank_quaternion ? 4 : 1; }
};

// With `reads_values`, `sample` is a table's first MiB. Otherwise only names and types count, though a named
// quaternion is checked against a row. `groups` is empty, or has the group of each row of the sample.
std::vector<ColumnKind> find_kinds(const Schema& schema, Sample sample, bool reads_values,
                                   std::span<const size_t> groups = {});

// Whether the column holds only integers, as far as the sample or else its type shows.
bool holds_integers(const Schema& schema, Sample sample, int64_t column);

// For messages: "a counter".
const char* describe(ColumnKind::Kind kind);

// The length of the quaternion in the four columns from `first` on.
double quaternion_length(const Schema& schema, const RowRef& row, int64_t first);

// How far a quaternion's length may be from 1.
constexpr double kLengthTolerance = 0.01;

}  // namespace sig
