#include "kernels/resample/hole_filler.h"

#include <algorithm>
#include <utility>

namespace sig {

void HoleFiller::regularize(const Rows& rows) {
  if (!is_splining_) {
    if (pass(rows)) return;
    start_spline();
  }
  feed_spline(rows);
}

bool HoleFiller::pass(const Rows& rows) {
  if (remembered_ == 0) passed_end_ = rows.offset;
  if (rows.offset != passed_end_ || !emit_(rows, true)) return false;
  passed_end_ += rows.count;
  remembered_ = std::min<int64_t>(remembered_ + rows.count, reach());
  if (window_ == nullptr) {
    history_.append(rows);
    history_.keep_from(passed_end_ - remembered_);
  }
  return true;
}

void HoleFiller::start_spline() {
  is_splining_ = true;
  if (spline() == nullptr) make_spline({.rate = {}, .ratio = 1});
  shift_.reset();
  Rows before;
  before.offset = passed_end_ - remembered_;
  const FirHistory& history = window_ != nullptr ? *window_ : history_;
  for (const Bytes& piece : history.values(before.offset, passed_end_)) {
    before.offset += std::exchange(before.count, static_cast<int64_t>(piece.size / schema().row_bytes()));
    before.values = piece;
    feed_spline(before);
  }
  history_.clear();
}

// The spline's first results repeat the remembered rows, which have been emitted already.
void HoleFiller::take(Rows rows) {
  count_fill(rows.count);
  if (!shift_) shift_ = passed_end_ - remembered_ - rows.offset;
  rows.offset += *shift_;
  const int64_t passed = std::max<int64_t>(passed_end_ - rows.offset, 0);
  if (passed < rows.count) emit_(slice(schema(), rows, passed, rows.count - passed), false);
}

void HoleFiller::clear() {
  Regularizer::clear();
  history_.clear();
  window_ = nullptr;
  remembered_ = 0;
}

}  // namespace sig
