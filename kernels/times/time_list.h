#pragma once

#include <span>

#include "kernels/base/byte_queue.h"
#include "kernels/base/rational.h"

namespace sig {

// Sorted output times in ticks, numbered from 0. An open list can still grow, but only after its horizon: the
// time up to which it is complete.
class TimeList {
 public:
  TimeList() = default;
  // A closed list. `times` holds int64.
  explicit TimeList(Bytes times);

  // `times` must rise, and lie after the horizon. The last becomes the new horizon.
  void add(std::span<const int64_t> times);
  // Declares that no further time <= `time` will be added.
  void move_horizon(int64_t time) { horizon_ = time; }
  void close() { horizon_ = INT64_MAX; }
  void drop_before(int64_t number);

  [[nodiscard]] bool is_open() const { return horizon_ < INT64_MAX; }
  [[nodiscard]] int64_t horizon() const { return horizon_; }
  // The stored times have the numbers [first(), end()).
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t end() const { return first_ + std::ssize(held()); }
  // Returns the horizon for a time not yet listed. Of the dropped times, only the last is still known.
  [[nodiscard]] int64_t at(int64_t number) const;
  [[nodiscard]] int64_t first_from(Int128 time) const;
  [[nodiscard]] Bytes slice(int64_t first, int64_t count) const;
  [[nodiscard]] double mean_step() const;

 private:
  [[nodiscard]] std::span<const int64_t> held() const { return times_.bytes().as<const int64_t>(); }

  ByteQueue times_;
  int64_t first_ = 0;
  int64_t last_dropped_ = 0;
  int64_t horizon_ = INT64_MIN;
  int64_t earliest_ = 0;  // This and latest_ include the dropped times.
  int64_t latest_ = 0;
};

}  // namespace sig
