#include "kernels/plan/fir_plan.h"

#include <algorithm>
#include <list>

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

// The last few tables that repeat. For a short signal a table takes far longer to make than to use.
class RecentTables {
 public:
  using Key = std::tuple<Rational, double, double, double, Rational, Scalar>;

  Bytes find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(tables_, key, &std::pair<Key, Bytes>::first);
    if (found == tables_.end()) return {};
    tables_.splice(tables_.begin(), tables_, found);
    return found->second;
  }

  void keep(const Key& key, const Bytes& table) {
    if (table.size > kMostBytes) return;
    const Bytes copy = allocate_bytes(table.size);
    std::copy_n(table.data, table.size, copy.data);
    const std::lock_guard lock(mutex_);
    tables_.emplace_front(key, copy);
    if (tables_.size() > kMostTables) tables_.pop_back();
  }

 private:
  static constexpr size_t kMostBytes = 2 << 20;
  static constexpr size_t kMostTables = 8;

  std::mutex mutex_;
  std::list<std::pair<Key, Bytes>> tables_;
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
  if (table_.size == 0) table_ = repeating_table();
  shape.first_in_table = block % period_;
  return {shape, table_};
}

Bytes FirPlan::repeating_table() {
  static auto* const recent = new RecentTables;  // Never destroyed, like the pool that its memory comes from.
  const RecentTables::Key key{design_.step, design_.pass_edge, design_.stop_edge, design_.decibels, phase_,
                              scalar_};
  const Bytes known = recent->find(key);
  Bytes table = known.size > 0 ? allocate_(known.size) : make_weights(0, period_);
  if (known.size == 0) recent->keep(key, table);
  std::copy_n(known.data, known.size, table.data);
  return table;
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
