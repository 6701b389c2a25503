#pragma once

#include <memory>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// The most text in the rows of one job, unless a single row has more.
constexpr size_t kMostTextBytes = 1 << 20;

// The length of cells `first` to `first + count`.
size_t text_bytes(const TextCells& cells, size_t first, size_t count);

// The carried cells of output rows, as runs of the input rows that they repeat. Rows that wait for their turn
// thus hold no copy of the text.
class CarriedText {
 public:
  // Adds `count` rows that each have the cells of `row` in `cells`. If that is null, they are empty.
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
