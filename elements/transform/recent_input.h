#pragma once

#include <deque>
#include <optional>

#include "kernels/base/rows.h"

namespace sig {

// The rows that a resampler has taken in but not yet output, and a filter's length before them. If downstream
// refuses the current caps, a new stream starts from these rows. They share the memory of their buffers.
class RecentInput {
 public:
  // Returns whether trim() is due.
  bool add(Rows rows);
  // A copy of the last rows, for a buffer that passes through and must stay writable.
  static Rows tail_of(const Schema& schema, const Rows& rows);
  // Drops the rows that are not needed to go on from the time `reached`, in ticks, or that take too much
  // room.
  void trim(const Schema& schema, const std::optional<Rational>& reached);

  [[nodiscard]] const std::deque<Rows>& rows() const { return rows_; }
  // Whether all rows from the time `reached` on are here, or without it, all rows of the signal.
  [[nodiscard]] bool covers(const Schema& schema, const std::optional<Rational>& reached) const;

  // Call for rows of the signal that are not added.
  void skip() {
    rows_.clear();
    bytes_ = 0;
    is_whole_ = false;
  }
  void clear() {
    skip();
    is_whole_ = true;
  }

 private:
  std::deque<Rows> rows_;
  size_t bytes_ = 0;
  size_t untrimmed_bytes_ = 0;
  bool is_whole_ = true;
};

}  // namespace sig
