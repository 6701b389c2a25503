#pragma once

#include "kernels/base/rows.h"

namespace sig {

// Gathers small buffers into one, since a job on a GPU costs as much as copying some 200 KB.
class Batch {
 public:
  // Whether the rows are few, and have nothing that would be lost among others.
  [[nodiscard]] static bool wants(const Schema& schema, const Rows& rows);

  [[nodiscard]] bool is_empty() const { return rows_.count == 0; }
  // Whether the rows follow on from those that it holds, and there is room for them.
  [[nodiscard]] bool fits(const Rows& rows) const;
  void add(const Rows& rows, const Allocate& allocate);
  Rows take();

 private:
  Rows rows_;  // Its values and times are the whole blocks.
  int64_t most_rows_ = 0;
};

}  // namespace sig
