#include "formats/table/sentinels.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <bit>
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

constexpr std::array kSentinels = {-99.99, -999.0, -9999.0};

template <class T>
void lower(std::span<const T> cells, std::vector<double>& lowest) {
  const size_t width = lowest.size();
  for (size_t first = 0; first < cells.size(); first += width) {
    for (size_t c = 0; c < width; ++c)
      lowest[c] = cells[first + c] < lowest[c] ? cells[first + c] : lowest[c];
  }
}

}  // namespace

std::vector<double> lowest_values(const Schema& schema, const Rows& rows) {
  std::vector<double> lowest(schema.columns, INFINITY);
  schema.type.scalar == Scalar::f32 ? lower(rows.values.as<const float>(), lowest)
                                    : lower(rows.values.as<const double>(), lowest);
  return lowest;
}

template <class T>
void Sentinels::pass(Rows& rows, int64_t column, bool blanks) {
  Column& state = columns_[column];
  for (int64_t row = 0; row < rows.count; ++row) {
    T& cell = rows.values.as<T>()[row * schema_.columns + column];
    if (!(cell < kSentinels[0] / 2)) continue;
    const auto* sentinel =
        std::ranges::find(kSentinels, cell, [](double value) { return static_cast<T>(value); });
    const int bit = 1 << (sentinel - kSentinels.begin());
    if (sentinel != kSentinels.end() && (state.ruled_out & bit) == 0) {
      if (!blanks) continue;
      if (found_.count == 0)
        first_found_ = fmt::format("{} in {}", *sentinel, schema_.describe_column(column));
      found_.add(rows, row);
      state.blanked |= bit;
      cell = NAN;
      continue;
    }
    for (size_t i = 0; i < kSentinels.size() && cell < kSentinels.at(i) / 2; ++i) {
      state.ruled_out |= 1 << i;
      if ((state.blanked & 1 << i) == 0) continue;
      throw Error(at(rows.describe(row)),
                  "{0} has {1}, so its earlier {2} may have been a measurement; `missing=none` keeps {2}, "
                  "and `missing={2}` takes it as missing",
                  schema_.describe_column(column), cell, kSentinels.at(i));
    }
  }
}

void Sentinels::blank(Rows& rows, std::span<const double> lowest) {
  const bool is_first = columns_.empty();
  columns_.resize(schema_.columns);
  for (int64_t column = 0; column < schema_.columns; ++column) {
    // Sentinels are ruled out from the highest down.
    const size_t highest = std::countr_one(columns_[column].ruled_out);
    if (highest >= kSentinels.size() || lowest[column] >= kSentinels.at(highest) / 2) continue;
    for (const bool blanks : {false, true}) {
      if (!blanks && !is_first) continue;
      schema_.type.scalar == Scalar::f32 ? pass<float>(rows, column, blanks)
                                         : pass<double>(rows, column, blanks);
    }
  }
}

void Sentinels::warn(Reporter& reporter) {
  if (!found_.should_warn(true)) return;
  reporter.warn(Code::guessed, at(found_.first_place),
                "{} is taken as missing{}; `missing=none` keeps such values", first_found_,
                found_.count > 1 ? fmt::format(" ({} cells in all)", found_.count) : "");
}

}  // namespace sig::csv
