#include "kernels/plan/fir_plan.h"

#include <algorithm>

#include "kernels/base/threads.h"
#include "kernels/plan/fir_weights.h"

namespace sig {
namespace {

constexpr size_t kMostTableBytes = 16 << 20;
// Per thread. Weights that are used only once should still be in its cache when the filter reads them.
constexpr size_t kThreadsTableBytes = 512 << 10;

int64_t blocks_in(size_t bytes, int span, Scalar scalar) {
  return std::max<int64_t>(static_cast<int64_t>(bytes / (size_of(scalar) * span * kFirBlock)), 1);
}

int64_t period_of(const Rational& step, int64_t most_blocks) {
  const Int128 period = (step * kFirBlock).den();
  return period <= most_blocks ? static_cast<int64_t>(period) : 0;
}

}  // namespace

FirPlan::FirPlan(const FilterDesign& design, const Rational& start, int64_t channels, Scalar scalar,
                 Allocate allocate, cpu::Threads* threads)
    : clock_(start, design.step, false),
      channels_(channels),
      scalar_(scalar),
      allocate_(std::move(allocate)),
      threads_(threads),
      half_(design.half()),
      span_(2 * half_ + static_cast<int>((design.step * (kFirBlock - 1)).ceil())),
      sinc_(design, scalar, span_ - 2 * half_ + kFirBlock),
      most_blocks_(blocks_in(kThreadsTableBytes * (threads != nullptr ? std::min(threads->count(), 32) : 4),
                             span_, scalar)),
      period_(period_of(design.step, blocks_in(kMostTableBytes, span_, scalar))) {}

int64_t FirPlan::first_row(int64_t output_row) const {
  return clock_.from(output_row / kFirBlock * kFirBlock).whole - half_ + 1;
}

int64_t FirPlan::first_needing(int64_t row) const {
  const int64_t first = std::max<int64_t>(clock_.first_from(Int128{row} - span_ + half_), 0);
  return std::min(first / kFirBlock + (first % kFirBlock > 0 ? 1 : 0), INT64_MAX / kFirBlock) * kFirBlock;
}

FirTask FirPlan::task(int64_t first, int64_t end) {
  const int64_t block = first / kFirBlock;
  FirShape shape{
      channels_,   half_,   span_, clock_.from(block * kFirBlock), static_cast<int>(first % kFirBlock),
      end - first, period_, 0};
  shape.positions.whole = half_ - 1;
  if (period_ == 0) {
    shape.table_blocks = shape.blocks();
    return {shape, make_weights(block, shape.blocks())};
  }
  if (table_.size == 0) table_ = make_weights(0, period_);
  shape.first_in_table = block % period_;
  return {shape, table_};
}

Bytes FirPlan::make_weights(int64_t first_block, int64_t blocks) {
  const size_t block_bytes = size_of(scalar_) * span_ * kFirBlock;
  Bytes table = allocate_(blocks * block_bytes);
  const Progression at = clock_.from(first_block * kFirBlock);
  sinc_.prepare(at, blocks * kFirBlock);
  cpu::share(threads_, blocks, block_bytes, [&](int64_t first, int64_t end) {
    lay_out_weights(sinc_, at.after(first * kFirBlock), span_, end - first, table.data + first * block_bytes);
  });
  return table;
}

}  // namespace sig
