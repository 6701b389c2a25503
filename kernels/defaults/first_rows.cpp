#include "kernels/defaults/first_rows.h"

#include <utility>

#include "kernels/device_bytes.h"

namespace sig {

void FirstRows::add(const Rows& rows) {
  held_.push_back(rows);
  held_.back().values = on_host(rows.values);
  count_ += rows.count;
}

std::vector<RowRef> FirstRows::sample(int64_t most) const {
  std::vector<RowRef> sample;
  for (const Rows& rows : held_) {
    for (int64_t row = 0; row < rows.count && std::ssize(sample) < most; ++row)
      sample.push_back({&rows, row});
  }
  return sample;
}

std::vector<Rows> FirstRows::take() {
  count_ = 0;
  return std::exchange(held_, {});
}

}  // namespace sig
