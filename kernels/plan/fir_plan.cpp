#include "kernels/plan/fir_plan.h"

#include <algorithm>
#include <cstring>

namespace sig {
namespace {

constexpr size_t kMostTableBytes = 16 << 20;

int64_t period_of(const Rational& step, int64_t most_blocks) {
  const Int128 period = (step * kFirBlock).den();
  return period <= most_blocks ? static_cast<int64_t>(period) : 0;
}

}  // namespace

FirPlan::FirPlan(const FilterDesign& design, const Rational& start, int64_t lanes, Scalar scalar,
                 Allocate allocate)
    : clock_(start, design.step, false),
      sinc_(design),
      lanes_(lanes),
      scalar_(scalar),
      allocate_(std::move(allocate)),
      half_(design.half()),
      span_(2 * half_ + static_cast<int>((design.step * (kFirBlock - 1)).ceil())),
      most_blocks_(static_cast<int64_t>(kMostTableBytes / (span_ * kFirBlock * size_of(scalar)))),
      period_(period_of(design.step, most_blocks_)) {}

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
      lanes_,      half_,   span_, clock_.from(block * kFirBlock), static_cast<int>(first % kFirBlock),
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
  Bytes table = allocate_(blocks * span_ * kFirBlock * size_of(scalar_));
  std::memset(table.data, 0, table.size);
  Progression at = clock_.from(first_block * kFirBlock);
  for (int64_t block = 0; block < blocks; ++block) {
    const int64_t first_whole = at.whole;
    for (int j = 0; j < kFirBlock; ++j, at.advance()) {
      const std::vector<double>& weights = sinc_.at(at.position().fraction);
      const int64_t first = (block * span_ + at.whole - first_whole) * kFirBlock + j;
      const auto spread = [&]<class T>(std::span<T> to) {
        for (size_t i = 0; i < weights.size(); ++i) to[first + i * kFirBlock] = static_cast<T>(weights[i]);
      };
      scalar_ == Scalar::f32 ? spread(table.as<float>()) : spread(table.as<double>());
    }
  }
  return table;
}

}  // namespace sig
