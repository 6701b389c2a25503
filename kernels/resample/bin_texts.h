#pragma once

#include <deque>

#include "kernels/base/rows.h"
#include "kernels/times/bin_cursor.h"

namespace sig {

// Keeps the carried text of each bin's first row, until the bin is output.
class BinTexts {
 public:
  // The references must outlive this.
  BinTexts(const Schema& input, const OutputTimes& times, bool labels_end)
      : input_(input), times_(times), bin_(times, labels_end) {}

  void feed(const Rows& rows);
  // Ends the signal.
  void finish() { is_open_ = false; }
  void clear() {
    finish();
    texts_.clear();
  }
  // Gives each of these output rows its bin's text. An empty bin keeps the text that it has.
  void apply(Rows& rows);

 private:
  const Schema& input_;
  const OutputTimes& times_;
  BinCursor bin_;
  bool is_open_ = false;
  std::deque<std::pair<int64_t, std::shared_ptr<const TextCells>>> texts_;  // By output row.
};

}  // namespace sig
