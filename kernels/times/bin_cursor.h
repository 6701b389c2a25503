#pragma once

#include "kernels/times/uniform_times.h"

namespace sig {

// Walks through the bins of output times. A bin runs from its row's time to the next row's, or with
// `labels_end`, from just after the previous row's. A list's outermost bin is as long as its neighbour.
class BinCursor {
 public:
  BinCursor(const OutputTimes& times, bool labels_end)
      : times_(times), uniform_(times.uniform()), labels_end_(labels_end) {}

  [[nodiscard]] int64_t row_of(int64_t knot) const;

  // Also call this with row() when the times may have changed, as those of a calendar or an open list do.
  void go_to(int64_t row);
  void advance() {
    if (uniform_ == nullptr) return go_to(row_ + 1);
    ++row_;
    progression_.advance();
    end_ = is_cut(row_) ? times_.share().cut : progression_.position();
  }
  // Moves forward to the bin of `knot`. That is usually the next one, which needs no division to find.
  void advance_to(int64_t knot) {
    advance();
    if (knot > last_knot()) go_to(row_of(knot));
  }

  [[nodiscard]] int64_t row() const { return row_; }
  [[nodiscard]] Position<int64_t> end() const { return end_; }
  // The last knot that falls in the bin.
  [[nodiscard]] int64_t last_knot() const { return last_knot_before(end_); }

 private:
  [[nodiscard]] bool is_cut(int64_t row) const {
    return row == times_.share().cut_row - (labels_end_ ? 0 : 1);
  }
  [[nodiscard]] int64_t last_knot_before(const Position<int64_t>& end) const {
    return end.whole - (labels_end_ || end.fraction > 0 ? 0 : 1);
  }
  // The position of a row, which may be just outside a list.
  [[nodiscard]] Position<int64_t> edge(int64_t row) const;

  const OutputTimes& times_;
  const UniformTimes* uniform_;
  bool labels_end_;
  int64_t row_ = 0;
  Progression progression_;  // From end_ on, for uniform times.
  Position<int64_t> end_{0};
};

}  // namespace sig
