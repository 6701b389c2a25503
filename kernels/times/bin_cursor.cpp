#include "kernels/times/bin_cursor.h"

#include <algorithm>
#include <cmath>

namespace sig {

Position<int64_t> BinCursor::edge(int64_t row) const {
  const TimeList* list = times_.listed();
  if (list == nullptr || (row >= 0 && row < list->end())) return times_.position(row);
  if (list->end() < 2 || (row >= 0 && (list->is_open() || row > list->end())))
    return {row < 0 ? -INT64_MAX : INT64_MAX};
  const Position<int64_t> outer = times_.position(row < 0 ? 0 : row - 1);
  const Position<int64_t> inner = times_.position(row < 0 ? 1 : row - 2);
  const double fraction = 2 * outer.fraction - inner.fraction;
  const Int128 whole = Int128{2} * outer.whole - inner.whole + static_cast<int>(std::floor(fraction));
  return {static_cast<int64_t>(std::clamp<Int128>(whole, -INT64_MAX, INT64_MAX)),
          fraction - std::floor(fraction)};
}

int64_t BinCursor::row_of(int64_t knot) const {
  const int64_t row = labels_end_ ? times_.first_from(knot) : times_.first_after(knot) - 1;
  if (is_cut(row)) return knot > last_knot_before(times_.share().cut) ? row + 1 : row;
  const TimeList* list = times_.listed();
  if (list == nullptr || row != (labels_end_ ? 0 : list->end() - 1)) return row;
  const Position<int64_t> outer = edge(labels_end_ ? -1 : row + 1);
  if (labels_end_) return knot <= outer.whole ? -1 : row;
  return knot - (outer.fraction > 0 ? 1 : 0) >= outer.whole ? row + 1 : row;
}

void BinCursor::go_to(int64_t row) {
  row_ = row;
  const int64_t next = row + (labels_end_ ? 0 : 1);
  if (uniform_ != nullptr) progression_ = uniform_->progression(next);
  end_ = uniform_ != nullptr ? progression_.position() : edge(next);
  if (is_cut(row)) end_ = times_.share().cut;
}

}  // namespace sig
