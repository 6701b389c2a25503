#pragma once

#include "formats/csv/read/block.h"
#include "formats/table/zone.h"
#include "kernels/order/wrapping_clock.h"

namespace sig::csv {

// Reverses the rows of a block, for a file with the newest row first.
void reverse(Block& block, const Schema& schema);

// Completes timestamps that depend on earlier rows: time zones, clocks that wrap and an instrument's row
// count.
class Stamper {
 public:
  explicit Stamper(const TablePlan& plan);

  // Takes the blocks in order of time, with Rows::offset set.
  void stamp(Block& block);

  // Seconds east of UTC at the first row.
  [[nodiscard]] int first_offset() const { return first_offset_.value_or(0); }
  [[nodiscard]] bool has_wrapped() const { return counter_ && counter_->has_wrapped(); }
  // For times of day: the first row's, in seconds.
  [[nodiscard]] int64_t first_clock() const { return first_clock_; }

 private:
  void apply_zone(Block& block);

  void pass_midnights(Rows& rows);
  void forget_stray_clock(int64_t clock, int64_t period);
  void count_increments(Rows& rows) const;

  const TablePlan& plan_;
  int64_t ticks_per_second_;
  std::optional<Zone> zone_;
  std::optional<int> first_offset_;
  std::optional<WrappingClock> counter_;
  int64_t first_clock_ = 0;
  std::optional<int64_t> last_clock_;
  int64_t periods_ = 0;
  std::optional<int64_t> earlier_clock_;  // last_clock_ and periods_ one row earlier.
  int64_t earlier_periods_ = 0;
};

}  // namespace sig::csv
