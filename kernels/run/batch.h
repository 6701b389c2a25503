#pragma once

#include "kernels/base/rows.h"

namespace sig {

// Concatenates small buffers, since the overhead of one GPU job equals a copy of about 200 KB.
class Batch {
 public:
  // Whether `rows` is a small host buffer without data that batching would lose, such as text or residuals.
  [[nodiscard]] static bool wants(const Schema& schema, const Rows& rows);

  [[nodiscard]] bool is_empty() const { return rows_.count == 0; }
  // Whether `rows` directly follow the batched rows, and there is room for them.
  [[nodiscard]] bool fits(const Rows& rows) const;
  void add(const Rows& rows, const Allocate& allocate);
  Rows take();

 private:
  Rows rows_;  // Until take(), `values` and `times` have the size of the whole allocation.
  int64_t most_rows_ = 0;
};

}  // namespace sig
