#include "kernels/plan/fir_plan.h"

#include <algorithm>
#include <list>

#include "kernels/base/threads.h"
#include "kernels/plan/fft_plan.h"
#include "kernels/plan/fir_weights.h"
#include "kernels/plan/polynomial_weights.h"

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

struct FilterTables {
  std::tuple<FilterDesign, Rational, Scalar, int> key;  // With the phase, and the lanes of a vector.
  Bytes weights;
  std::shared_ptr<const FftPlan> fft;
};

// The last few tables that repeat. For a short signal a table takes far longer to make than to use.
class RecentTables {
 public:
  // Sets the tables of `wanted` if its key is known.
  void find(FilterTables& wanted) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(tables_, wanted.key, &FilterTables::key);
    if (found == tables_.end()) return;
    tables_.splice(tables_.begin(), tables_, found);
    wanted = *found;
  }

  void keep(const FilterTables& made) {
    if (made.weights.size > kMostBytes) return;
    const std::lock_guard lock(mutex_);
    tables_.push_front(made);
    if (tables_.size() > kMostTables) tables_.pop_back();
  }

 private:
  static constexpr size_t kMostBytes = 2 << 20;
  static constexpr size_t kMostTables = 16;

  std::mutex mutex_;
  std::list<FilterTables> tables_;
};

}  // namespace

FirPlan::FirPlan(const FilterDesign& design, const Rational& start, int64_t channels, Scalar scalar,
                 Allocate allocate, cpu::Threads* threads)
    : design_(design),
      phase_(start - start.floor()),
      clock_(start, design.step, false),
      channels_(channels),
      scalar_(scalar),
      allocate_(std::move(allocate)),
      threads_(threads),
      half_(design.half()),
      span_(2 * half_ + static_cast<int>((design.step * (kFirBlock - 1)).ceil())),
      unit_(design.form == FilterForm::fft ? FftShape(design).outputs() : kFirBlock),
      unit_span_(design.form == FilterForm::fft ? FftShape(design).rows() : span_),
      sinc_(design, scalar, span_ - 2 * half_ + kFirBlock),
      most_blocks_(blocks_in(kThreadsTableBytes * (threads != nullptr ? std::min(threads->count(), 32) : 4),
                             span_, scalar)),
      period_(design.form == FilterForm::polynomial
                  ? 1
                  : period_of(design.step, blocks_in(kMostTableBytes, span_, scalar))) {}

int64_t FirPlan::first_row(int64_t output_row) const {
  return clock_.from(output_row / unit_ * unit_).whole - half_ + 1;
}

int64_t FirPlan::first_needing(int64_t row) const {
  const int64_t first = std::max<int64_t>(clock_.first_from(Int128{row} - unit_span_ + half_), 0);
  return std::min(first / unit_ + (first % unit_ > 0 ? 1 : 0), INT64_MAX / unit_) * unit_;
}

FirShape FirPlan::shape_of(int64_t first, int64_t end) const {
  const int64_t block = first / kFirBlock;
  FirShape shape{channels_,
                 half_,
                 span_,
                 clock_.from(block * kFirBlock),
                 static_cast<int>(first % kFirBlock),
                 end - first,
                 period_,
                 period_ > 0 ? block % period_ : 0};
  shape.positions.whole -= first_row(first);
  if (period_ == 0) shape.table_blocks = shape.blocks();
  return shape;
}

FirTask FirPlan::task(int64_t first, int64_t end) {
  const FirShape shape = shape_of(first, end);
  if (period_ == 0) return {shape, make_weights(first / kFirBlock, shape.blocks(), allocate_)};
  if (table_.size == 0) load_tables();
  return {shape, table_, false, design_.form, fft_, first % unit_ - shape.skipped};
}

void FirPlan::load_tables() {
  static auto* const recent = new RecentTables;  // Never destroyed, like the pool that its memory comes from.
  const int lanes = vector_lanes(scalar_);
  FilterTables tables{{design_, phase_, scalar_, lanes}, {}, {}};
  recent->find(tables);
  if (tables.weights.size == 0) {
    tables.weights = design_.form == FilterForm::polynomial ? make_polynomial_weights(design_, scalar_)
                                                            : make_weights(0, period_, allocate_bytes);
    if (design_.form == FilterForm::fft)
      tables.fft =
          std::make_shared<FftPlan>(FftShape(design_), shape_of(0, 1), tables.weights, scalar_, lanes);
    recent->keep(tables);
  }
  table_ = allocate_(tables.weights.size);
  std::copy_n(tables.weights.data, table_.size, table_.data);
  fft_ = tables.fft;
}

Bytes FirPlan::make_weights(int64_t first_block, int64_t blocks, const Allocate& allocate) {
  const size_t block_bytes = size_of(scalar_) * span_ * kFirBlock;
  Bytes table = allocate(blocks * block_bytes);
  const Progression at = clock_.from(first_block * kFirBlock);
  sinc_.prepare(at, blocks * kFirBlock);
  cpu::share(threads_, blocks, block_bytes, [&](int64_t first, int64_t end) {
    lay_out_weights(sinc_, at.after(first * kFirBlock), span_, end - first, table.data + first * block_bytes);
  });
  return table;
}

}  // namespace sig
