#include "kernels/resample/fir_stage.h"

#include <algorithm>

#include "kernels/base/threads.h"
#include "kernels/plan/strided_rows.h"
#include "kernels/run/output_stage.h"

namespace sig {

namespace {

Allocate allocator_of(Output& output) {
  return [&output](size_t size) { return output.allocate(size); };
}

// A job reads the filter's whole span even for one block of outputs. So with a large span it waits for more
// new rows: 4 MiB, or a second span if the rows are copied to a GPU.
size_t least_window(const StreamContext& context, size_t span_bytes, bool gathers) {
  constexpr size_t kLarge = 4 << 20;
  if (span_bytes > kLarge && !context.is_live)
    return span_bytes + (context.is_asynchronous ? span_bytes : kLarge);
  if (!gathers) return 0;
  // Each thread fetches a span of rows from the others' caches before its first sum.
  return std::min(std::clamp(context.threads->count() / 2, 3, 8) * span_bytes, kLarge);
}

}  // namespace

int64_t reflected_rows(const FilterDesign& design) {
  return design.half() + static_cast<int64_t>((design.step * kFirBlock).ceil()) + 2;
}

FirStage::FirStage(const StreamContext& context, Schema schema, const FilterDesign& design,
                   const Rational& start, Scalar computed_in, bool gathers, Emit emit)
    : schema_(std::move(schema)),
      threads_(context.threads),
      plan_(design, start, schema_.columns * schema_.type.parts, computed_in, allocator_of(context.output),
            context.threads),
      emit_(std::move(emit)),
      window_(context, schema_.row_bytes(), allocator_of(context.output)),
      half_(design.half()),
      margin_(reflected_rows(design)),
      least_bytes_(plan_.unit() == kFirBlock
                       ? least_window(context, schema_.row_bytes() * plan_.span(), gathers)
                       : 0) {}

void FirStage::start(int64_t first, int64_t end) {
  window_.clear();
  has_start_ = false;
  next_ = first;
  end_ = end;
}

bool FirStage::feed(const Rows& rows) {
  // At the start of a signal, copies only as many rows as the reflection needs.
  const int64_t head = has_start_ ? 0 : std::min(rows.count, margin_ + 1 - window_.size());
  if (head > 0) {
    window_.append(slice(schema_, rows, 0, head));
    window_.keep_from(window_.first());
    if (window_.size() > margin_) reflect_start();
    if (!has_start_) return true;
  }
  if (head < rows.count) window_.append(slice(schema_, rows, head, rows.count - head));
  if (window_.bytes() >= least_bytes_ && !emit_until(plan_.first_needing(window_.end()))) {
    window_.take_back(rows.count);
    return false;
  }
  const int64_t needed = next_ < end_ ? plan_.first_row(next_) : window_.end();
  window_.keep_from(std::clamp(needed, window_.first(), window_.end() - margin_ - 1));
  return true;
}

int64_t FirStage::would_use(const Rows& rows) const {
  const int64_t end = std::min(plan_.first_needing(rows.offset + rows.count), end_);
  if (!has_start_ || least_bytes_ > 0 || end <= next_) return 0;
  return std::max<int64_t>(clock().from(end - 1).whole + half_ + 1 - rows.offset, 0);
}

Rows FirStage::mirrored(int64_t first, int64_t end) const {
  Rows rows;
  rows.count = end - first;
  rows.offset = first;
  rows.values = allocate_bytes(rows.count * schema_.row_bytes());
  cpu::share(threads_, rows.count, schema_.row_bytes(), [&](int64_t from, int64_t to) {
    for (int64_t row = from; row < to; ++row) {
      std::copy_n(window_.row(reflected(first + row, window_.first(), last_row())), schema_.row_bytes(),
                  rows.values.data + row * schema_.row_bytes());
    }
  });
  return rows;
}

void FirStage::reflect_start() {
  const Rows extended = mirrored(window_.first() - margin_, window_.end());
  window_.clear();
  window_.append(extended);
  window_.keep_from(extended.offset);
  has_start_ = true;
}

void FirStage::finish(int64_t end) {
  if (!has_start_) reflect_start();
  window_.append(mirrored(window_.end(), window_.end() + margin_));
  emit_until(end);
  window_.clear();
}

bool FirStage::emit_until(int64_t end) {
  const size_t row_bytes =
      schema_.columns * schema_.type.parts * std::max(size_of(schema_.type.scalar), sizeof(float));
  const int64_t unit = plan_.unit();
  const bool has_frames = unit > kFirBlock;
  const int64_t rows = std::max<int64_t>(rows_per_job(row_bytes), (has_frames ? 1 : 3) * plan_.span());
  int64_t most = rows;
  // An FFT is quick enough to wait for memory, so its results should still be cached when they are read.
  if (has_frames && threads_ != nullptr)
    most = std::min(most, threads_->count() * int64_t{128 << 10} / static_cast<int64_t>(row_bytes));
  most = std::max(most, unit);
  for (end = std::min(end, end_); next_ < end;) {
    const int64_t first_row = plan_.first_row(next_);
    const int64_t stop = std::min({end, (next_ + most) / unit * unit, plan_.first_needing(first_row + rows)});
    // A frame may reach beyond the ends of the signal and their reflections.
    const int64_t low = std::max(first_row, window_.first());
    FirTask task = plan_.task(next_, stop);
    task.shape.positions.whole -= low - first_row;
    if (!emit_(std::move(task), window_.values(low, plan_.first_row(stop - 1) + plan_.span()), next_))
      return false;
    next_ = stop;
  }
  return true;
}

}  // namespace sig
