#include "kernels/defaults/column_kinds.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <utility>
#include "kernels/defaults/column_names.h"

namespace sig {
namespace {

// With fewer values, a pattern in them may be chance.
constexpr int64_t kLeastValues = 16;

double cell(const Schema& schema, const RowRef& row, int64_t column) {
  return cell_of(schema, *row.rows, row.row, column);
}

// What a column's values have in common. Steps are counted within each group.
struct Values {
  Values(const Schema& schema, Sample sample, std::span<const size_t> groups, int64_t column) {
    std::vector<double> last(groups.empty() ? 1 : std::ranges::max(groups) + 1, NAN);
    for (size_t i = 0; i < sample.size(); ++i) {
      const double value = cell(schema, sample[i], column);
      if (std::isnan(value)) continue;
      ++count;
      least = std::min(least, value);
      most = std::max(most, value);
      are_whole = are_whole && value == std::floor(value);
      const double before = std::exchange(last[groups.empty() ? 0 : groups[i]], value);
      steps += std::isnan(before) ? 0 : 1;
      rises += value > before ? 1 : 0;
      falls += value < before ? 1 : 0;
    }
  }

  int64_t count = 0;
  double least = INFINITY;
  double most = -INFINITY;
  bool are_whole = true;
  int64_t steps = 0;
  int64_t rises = 0;
  int64_t falls = 0;
};

bool has_integer_type(const Schema& schema, int64_t column) {
  return schema.type_of(column) != ColumnType::number || !is_float(schema.type.scalar);
}

std::optional<ColumnKind::Kind> named_quaternion(const Schema& schema, Sample sample, int64_t first) {
  for (const RowRef& row : sample) {
    const double length = quaternion_length(schema, row, first);
    if (std::abs(length - 1) <= kLengthTolerance) return ColumnKind::quaternion;
    if (length > 0) return std::nullopt;
  }
  return ColumnKind::blank_quaternion;
}

// One-hot columns have unit length too, but hold only whole numbers.
bool holds_quaternions(const Schema& schema, Sample sample, int64_t first) {
  int64_t count = 0;
  for (const RowRef& row : sample) {
    const double length = quaternion_length(schema, row, first);
    if (std::abs(length - 1) > kLengthTolerance) return false;
    count += std::isnan(length) ? 0 : 1;
  }
  bool varies = false;
  for (int64_t column = first; column < first + 4 && count >= kLeastValues; ++column) {
    const Values values(schema, sample, {}, column);
    varies = varies || (values.least < values.most && !values.are_whole);
  }
  return varies;
}

std::optional<ColumnKind> kind_of(const Schema& schema, Sample sample, std::span<const size_t> groups,
                                  int64_t column) {
  const std::string_view name = schema.names.empty() ? std::string_view() : schema.names[column];
  const Values values(schema, sample, groups, column);
  if (values.count > 0 ? values.are_whole : has_integer_type(schema, column)) {
    // The reader has made text of integers that are all above 2^53.
    if (names_id(name)) return ColumnKind{ColumnKind::identifier, column};
    // The Status of a BDF file holds trigger codes. No other reader gives a named column the type u32.
    const bool is_bdf_status = name.ends_with("Status") && schema.type_of(column) == ColumnType::u32;
    if (names_trigger(name) || is_bdf_status) return ColumnKind{ColumnKind::trigger, column};
    if (names_code(name) || schema.type_of(column) == ColumnType::boolean)
      return ColumnKind{ColumnKind::code, column};
  }
  const bool has_pattern = values.count >= kLeastValues;
  if (has_pattern && values.are_whole && values.least == 0 && values.most == 1)
    return ColumnKind{ColumnKind::logic, column};

  std::optional<Angle> angle = values.least >= -180 && values.most <= 360 ? angle_named(name) : std::nullopt;
  if (angle && values.count > 0) {
    angle->watch(values.least, INT64_MIN);
    angle->watch(values.most, INT64_MIN);
    angle->unit = angle->unit_at(INT64_MIN);
  }
  if (has_pattern && values.rises > values.falls && 100 * values.falls < values.steps)
    return ColumnKind{ColumnKind::counter, column, angle.value_or(Angle())};
  return angle ? std::optional(ColumnKind{ColumnKind::angle, column, *angle}) : std::nullopt;
}

}  // namespace

double quaternion_length(const Schema& schema, const RowRef& row, int64_t first) {
  double squares = 0;
  for (int64_t column = first; column < first + 4; ++column)
    squares += std::pow(cell(schema, row, column), 2);
  return std::sqrt(squares);
}

bool holds_integers(const Schema& schema, Sample sample, int64_t column) {
  const Values values(schema, sample, {}, column);
  return values.count > 0 ? values.are_whole : has_integer_type(schema, column);
}

std::vector<ColumnKind> find_kinds(const Schema& schema, Sample sample, bool reads_values,
                                   std::span<const size_t> groups) {
  std::vector<ColumnKind> kinds;
  const bool has_nothing_to_go_by = schema.names.empty() && schema.types.empty() && !reads_values;
  if (schema.type.is_complex() || has_nothing_to_go_by) return kinds;
  for (int64_t column = 0; column < schema.columns; ++column) {
    std::optional<ColumnKind::Kind> rotation;
    if (column + 4 <= std::ssize(schema.names) && names_quaternion(schema.names, column)) {
      rotation = named_quaternion(schema, sample, column);
    } else if (reads_values && schema.names.empty() && column + 4 <= schema.columns &&
               holds_quaternions(schema, sample, column)) {
      rotation = ColumnKind::quaternion;
    }
    const auto kind = rotation ? ColumnKind{*rotation, column}
                               : kind_of(schema, reads_values ? sample : Sample(), groups, column);
    if (!kind) continue;
    kinds.push_back(*kind);
    column += kind->width() - 1;
  }
  return kinds;
}

const char* describe(ColumnKind::Kind kind) {
  constexpr std::array kNames = {"a quaternion", "a quaternion",  "an identifier", "a trigger",
                                 "a code",       "a logic level", "a counter",     "an angle"};
  return kNames.at(kind);
}

}  // namespace sig
