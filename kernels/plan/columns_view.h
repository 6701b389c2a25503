#pragma once

#include "kernels/plan/curve.h"

namespace sig {

// The knots of a window of rows: their times, or for regular rows with none dropped, just their numbers.
struct RowKnots {
  const int64_t* times;
  int64_t first;

  SIG_PORTABLE int64_t operator[](int64_t i) const { return times != nullptr ? times[i] : first + i; }
};

// How the columns of a stream are interpolated.
struct ColumnRules {
  Rule rule;
  int64_t columns = 1;
  int64_t longest_step = INT64_MAX;  // Between two samples of a column. No job has a longer one between rows.
};

// A resample job in the memory of its backend. As a set of curves, each column is one.
// The window's first and last rows count as the signal's ends: the stream keeps false ends out of reach.
template <class T>
struct ColumnsView {
  using Knot = int64_t;

  const T* input;
  T* output;
  int64_t curves;
  int64_t knots;
  int64_t queries;
  RowKnots row_knots;
  Progression progression;
  ColumnRules rules;

  // Real numbers in a row.
  [[nodiscard]] SIG_PORTABLE int64_t lanes() const { return rules.columns * rules.rule.parts; }

  // The step between rows, in the sense of spline.h.
  SIG_PORTABLE double operator()(int64_t k) const {
    return k < 0 || k + 1 >= knots ? 0 : static_cast<double>(row_knots[k + 1] - row_knots[k]);
  }

  // Past the last row, interpolation holds its value.
  [[nodiscard]] SIG_PORTABLE Position<Knot> held(Position<Knot> at) const {
    const Knot last = row_knots[knots - 1];
    return at.whole >= last ? Position<Knot>{last} : at;
  }
  [[nodiscard]] SIG_PORTABLE Position<Knot> query(int64_t j) const {
    return held(progression.after(j).position());
  }

  [[nodiscard]] SIG_PORTABLE int most_parts() const { return rules.rule.parts; }
  [[nodiscard]] bool has_spline() const { return rules.rule.method == Method::spline; }
  [[nodiscard]] SIG_PORTABLE Rule rule(int64_t /*column*/) const { return rules.rule; }
  [[nodiscard]] SIG_PORTABLE Knot longest_step() const { return rules.longest_step; }
  static constexpr int kStages = kReductionStages<T>;

  // Whether the general path must work on the column. `flags` marks lanes where the fast path made a NaN.
  [[nodiscard]] SIG_PORTABLE bool is_wanted(int64_t column, const uint8_t* flags) const {
    return (flags[column * rules.rule.parts] | flags[(column + 1) * rules.rule.parts - 1]) != 0;
  }

  [[nodiscard]] SIG_PORTABLE bool is_falling(int64_t /*column*/) const { return false; }

  // Reads row i of the column. Returns whether it is a knot, which takes a number in every part.
  SIG_PORTABLE bool read(int64_t column, int64_t i, Knot& at, Value& value) const {
    at = row_knots[i];
    bool is_whole = true;
    for (int p = 0; p < rules.rule.parts; ++p) {
      value.part[p] = input[i * lanes() + column * rules.rule.parts + p];
      is_whole = is_whole && !std::isnan(value.part[p]);
    }
    return is_whole;
  }

  // Only what the fast path left as NaN is done again. Which cells those are depends on the rows near them
  // alone, so every cell has the same bits however the stream is cut.
  [[nodiscard]] SIG_PORTABLE bool needs(int64_t column, int64_t j) const {
    const T* cell = output + j * lanes() + column * rules.rule.parts;
    return std::isnan(cell[0]) || std::isnan(cell[rules.rule.parts - 1]);
  }

  SIG_PORTABLE void write(int64_t column, int64_t j, const Value& value) const {
    for (int p = 0; p < rules.rule.parts; ++p) {
      output[j * lanes() + column * rules.rule.parts + p] = static_cast<T>(value.part[p]);
    }
  }
};

}  // namespace sig
