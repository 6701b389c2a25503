#include "kernels/stream/fir_stage.h"

#include <algorithm>

#include "kernels/stream/delivery.h"

namespace sig {

FirStage::FirStage(Format format, const FilterDesign& design, const Rational& start, Scalar computed_in,
                   const Allocate& allocate, Emit emit)
    : format_(std::move(format)),
      plan_(design, start, format_.columns * format_.type.parts, computed_in, allocate),
      emit_(std::move(emit)),
      window_(format_, allocate),
      margin_(design.half() + static_cast<int64_t>((design.step * kFirBlock).ceil()) + 2) {}

void FirStage::start(int64_t first, int64_t end) {
  window_.clear();
  has_start_ = false;
  next_ = first;
  end_ = end;
}

void FirStage::feed(const Rows& rows) {
  // Only the rows that the reflection takes are copied for it.
  const int64_t head = has_start_ ? 0 : std::min(rows.count, margin_ + 1 - window_.size());
  if (head > 0) {
    window_.append(slice(format_, rows, 0, head));
    window_.keep_from(0);
    if (window_.size() > margin_) reflect_start();
    if (!has_start_) return;
  }
  if (head < rows.count) window_.append(slice(format_, rows, head, rows.count - head));
  emit_until(plan_.first_needing(last_row() + 1));
  const int64_t needed = next_ < end_ ? plan_.first_row(next_) - window_.knots()[0] : window_.size();
  window_.keep_from(std::clamp<int64_t>(needed, 0, window_.size() - margin_ - 1));
}

Rows FirStage::mirrored(int64_t first, int64_t end) const {
  Rows rows;
  rows.count = end - first;
  rows.offset = window_.knots()[0] + first;
  rows.values = allocate_bytes(rows.count * format_.row_bytes());
  for (int64_t row = first; row < end; ++row) {
    std::copy_n(window_.row(reflected(row, 0, window_.size() - 1)), format_.row_bytes(),
                rows.values.data + (row - first) * format_.row_bytes());
  }
  return rows;
}

void FirStage::reflect_start() {
  const Rows extended = mirrored(-margin_, window_.size());
  window_.clear();
  window_.append(extended);
  window_.keep_from(0);
  has_start_ = true;
}

void FirStage::finish(int64_t end) {
  if (!has_start_) reflect_start();
  window_.append(mirrored(window_.size(), window_.size() + margin_));
  emit_until(end);
  window_.clear();
}

void FirStage::emit_until(int64_t end) {
  const int64_t rows = std::max<int64_t>(rows_per_job(format_.columns * format_.type.parts *
                                                      std::max(size_of(format_.type.scalar), sizeof(float))),
                                         2 * plan_.span());
  const int64_t most = std::min(rows, plan_.most_outputs());
  for (end = std::min(end, end_); next_ < end;) {
    const int64_t first_row = plan_.first_row(next_);
    const int64_t stop =
        std::min({end, (next_ + most) / kFirBlock * kFirBlock, plan_.first_needing(first_row + rows)});
    const int64_t origin = window_.knots()[0];
    emit_(plan_.task(next_, stop),
          window_.values(first_row - origin, plan_.first_row(stop - 1) + plan_.span() - origin), next_);
    next_ = stop;
  }
}

}  // namespace sig
