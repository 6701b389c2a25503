#pragma once

#include <deque>

#include "kernels/resample/resample_core.h"

namespace sig {

// Feeds a ResampleCore whose list of output times is still growing. The core can start or end a signal only
// where that list has reached, its watermark, so rows at a start, an end or a gap wait here until it has.
class WatermarkBuffer final : public OrderedSink {
 public:
  // `core` must outlive this.
  WatermarkBuffer(const Schema& input, ResampleCore& core) : input_(input), core_(core) {}

  void preview(const Rows& rows) override { core_.preview(rows); }
  void feed(const Rows& rows, bool more_follows) override;
  void end_signal(bool /*is_last*/) override { feed({}, false); }
  // Feeds the core as far as the list has reached.
  void resume();

  [[nodiscard]] bool holds_rows() const { return !waiting_.empty(); }
  // How many gaps were passed on as the end of a signal, which the core does not count as gaps.
  [[nodiscard]] uint64_t gaps() const { return gaps_; }

 private:
  // Removes and returns what the core can take now, if anything.
  std::optional<Rows> next();

  std::optional<Rows> next_before_known_times();
  Rows take_front(int64_t count);

  const Schema& input_;
  ResampleCore& core_;
  std::deque<Rows> waiting_;  // An empty Rows marks the end of a signal.
  uint64_t gaps_ = 0;
  std::optional<int64_t> gap_from_;  // The knot before a gap whose end has not been passed on yet.
};

}  // namespace sig
