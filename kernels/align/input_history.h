#pragma once

#include <cmath>
#include <deque>

#include "kernels/base/rows.h"

namespace sig {

// The recent rows of one input of an Aligner, as they were given. When the output times or the input's
// `time-offset` change, they are resampled again. Times are the input's own, in seconds.
class InputHistory {
 public:
  explicit InputHistory(bool is_live) : is_live_(is_live) {}

  void add(const Schema& schema, Rows rows);
  // Marks the end of a signal, as an empty Rows.
  void add_break();
  // Drops the buffers that lie wholly before `time`, except the last. Then drops more, down to the usual
  // limit in bytes, or with `is_awaited` to a far higher one.
  void trim(double time, bool is_awaited);

  [[nodiscard]] std::deque<Rows> rows() const;
  // Whether every row after `time` is still there.
  [[nodiscard]] bool reaches(double time) const { return dropped_to_ <= time; }
  // Whether the rows after `time` take half of the limit.
  [[nodiscard]] bool is_crowded_after(double time) const;

 private:
  struct Entry {
    Rows rows;
    double last;         // The time of the last row.
    size_t bytes_after;  // Of all entries so far, with this one.
  };

  // A live input cannot be held back while another is late.
  [[nodiscard]] size_t most_bytes() const { return size_t{is_live_ ? 64U : 8U} << 20; }

  bool is_live_;
  std::deque<Entry> entries_;
  size_t added_bytes_ = 0;
  size_t dropped_bytes_ = 0;
  double dropped_to_ = -INFINITY;
};

}  // namespace sig
