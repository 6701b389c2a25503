#pragma once

#include <cstdint>

#include "kernels/base/portable.h"

namespace sig {

// Maps `row` into [first, last] by mirroring at both ends. For rows 0 to 3, −1 gives 1 and 5 gives 1.
template <class Row>
SIG_PORTABLE Row reflected(Row row, Row first, Row last) {
  if (row >= first && row <= last) return row;
  const Row period = last > first ? 2 * (last - first) : 1;
  const Row phase = (row < first ? first - row : row - first) % period;
  return first + (2 * phase < period ? phase : period - phase);
}

// The input or the output of a filter, as it lies in an array. Its channels span at most two axes, which
// covers time first, last or in between. Strides count numbers.
struct StridedRows {
  void* data;  // Row `first`.
  int64_t row_stride;
  int inner;  // The length of the inner axis of channels.
  int64_t inner_stride;
  int64_t outer_stride;
  int first;  // The rows that are stored. Any other row is read by reflection.
  int last;

  static StridedRows dense(const void* data, int64_t rows, int64_t channels) {
    return {const_cast<void*>(data),   channels, static_cast<int>(channels), 1, 0, 0,
            static_cast<int>(rows - 1)};
  }

  [[nodiscard]] SIG_PORTABLE int64_t channel_offset(int channel) const {
    return channel / inner * outer_stride + channel % inner * inner_stride;
  }
  [[nodiscard]] SIG_PORTABLE int64_t row_offset(int row) const {
    return (reflected(row, first, last) - first) * row_stride;
  }
  template <class T>
  [[nodiscard]] SIG_PORTABLE T* channel(int index) const {
    return static_cast<T*>(data) + channel_offset(index);
  }
};

}  // namespace sig
