#pragma once

#include <memory>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// The most text in the rows of one job, unless a single row has more.
constexpr size_t kMostTextBytes = 1 << 20;

// The total length in bytes of `count` cells from `first` on.
size_t text_bytes(const TextCells& cells, size_t first, size_t count);

// The carried text of output rows, run-length encoded as references to input rows, so that queued output rows
// hold no copy of it.
class CarriedText {
 public:
  // Adds `count` copies of row `row` of `cells`. If `cells` is null, the rows have empty text.
  void add(const std::shared_ptr<const TextCells>& cells, int64_t row, int64_t count);
  // The cells of all rows, with `width` in each.
  [[nodiscard]] std::shared_ptr<const TextCells> expand(int64_t width) const;

 private:
  struct Run {
    const TextCells* cells;
    int64_t row;
    int64_t count;
  };

  std::vector<std::shared_ptr<const TextCells>> owners_;
  std::vector<Run> runs_;
};

}  // namespace sig
