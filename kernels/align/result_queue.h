#pragma once

#include <algorithm>
#include <deque>

#include "kernels/resample/carried_text.h"

namespace sig {

// Holds the resampled rows of one input, in order, until the other inputs have caught up.
class ResultQueue {
 public:
  struct Result {
    Rows rows;
    double arrival;  // When the input rows that completed this result arrived.
    bool is_early;   // The input ended or stalled, so these rows did not wait for their look-ahead.
    size_t text_bytes;

    [[nodiscard]] int64_t end() const { return rows.offset + rows.count; }
    // Even a few rows take a whole block of memory.
    [[nodiscard]] size_t bytes() const { return rows.values.size + text_bytes + 512; }
  };

  void add(Rows rows, double arrival, bool is_early) {
    const size_t text = rows.carried ? text_bytes(*rows.carried, 0, rows.carried->size()) : 0;
    results_.push_back({std::move(rows), arrival, is_early, text});
    bytes_ += results_.back().bytes();
  }
  // Drops the results that end at or before `row`.
  void drop_before(int64_t row) {
    for (; !empty() && results_.front().end() <= row; results_.pop_front())
      bytes_ -= results_.front().bytes();
  }
  // Lifts the queue's size limit, for use while another input waits for this input's times.
  void set_unbounded(bool is_unbounded) { is_unbounded_ = is_unbounded; }

  [[nodiscard]] bool is_unbounded() const { return is_unbounded_; }
  [[nodiscard]] bool empty() const { return results_.empty(); }
  [[nodiscard]] bool is_full() const { return bytes_ >= kMostBytes && !is_unbounded_; }
  // The results that end after `row`.
  [[nodiscard]] auto after(int64_t row) const {
    return std::ranges::subrange(std::ranges::upper_bound(results_, row, {}, &Result::end), results_.end());
  }

 private:
  static constexpr size_t kMostBytes = 4 << 20;

  std::deque<Result> results_;
  size_t bytes_ = 0;
  bool is_unbounded_ = false;
};

}  // namespace sig
