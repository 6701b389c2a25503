#pragma once

#include <vector>

#include "kernels/base/rows.h"

namespace sig {

using Sample = std::span<const RowRef>;

// Holds a stream's first buffers until defaults have been decided from them.
class FirstRows {
 public:
  void add(const Rows& rows);
  [[nodiscard]] int64_t count() const { return count_; }
  // The first `most` rows. They are valid until the next call of add() or take().
  [[nodiscard]] std::vector<RowRef> sample(int64_t most) const;
  std::vector<Rows> take();

 private:
  std::vector<Rows> held_;
  int64_t count_ = 0;
};

}  // namespace sig
