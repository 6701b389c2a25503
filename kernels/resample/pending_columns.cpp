#include "kernels/resample/pending_columns.h"

#include <algorithm>

namespace sig {

void PendingColumns::add(std::span<const int64_t> rows, std::span<const double> values) {
  const auto append = [](ByteQueue& queue, std::span<const std::byte> bytes) {
    std::ranges::copy(bytes, queue.extend(bytes.size(), allocate_bytes));
  };
  append(numbers_, std::as_bytes(rows));
  append(values_, std::as_bytes(values));
}

void PendingColumns::clear() {
  first_open = INT64_MAX;
  numbers_ = values_ = {};
}

size_t PendingColumns::count_before(int64_t row) const {
  const auto numbers = numbers_.bytes().as<const int64_t>();
  return std::ranges::lower_bound(numbers, row) - numbers.begin();
}

int64_t PendingColumns::first_filled(int64_t first) {
  const size_t count = count_before(first);
  numbers_.drop(count * sizeof(int64_t));
  values_.drop(count * channels_ * sizeof(double));
  return numbers_.bytes().size == 0 ? INT64_MAX : numbers_.bytes().as<const int64_t>().front();
}

PendingColumns::Part PendingColumns::take(int64_t first, int64_t end) {
  first_filled(first);
  const size_t count = count_before(end);
  Part part{numbers_.bytes().slice(0, count * sizeof(int64_t)),
            values_.bytes().slice(0, count * channels_ * sizeof(double))};
  first_filled(end);
  return part;
}

void PendingColumns::write(const Part& part, int64_t first, std::span<double> rows) const {
  const auto numbers = part.numbers.as<const int64_t>();
  const auto values = part.values.as<const double>();
  if (tracks_.list == nullptr && values.size() == rows.size()) {
    std::ranges::copy(values, rows.begin());
    return;
  }
  size_t next = 0;
  for (int64_t row = 0; row * channels_ < std::ssize(rows); ++row) {
    const bool is_filled = next < numbers.size() && numbers[next] == first + row;
    for (int64_t i = 0; i < tracks_.count; ++i) {
      const Track track = tracks_[i];
      for (int p = 0; p < track.parts; ++p) {
        rows[row * channels_ + track.channels[p]] =
            is_filled ? values[next * channels_ + track.channels[p]] : empty_value(track.method);
      }
    }
    next += is_filled ? 1 : 0;
  }
}

}  // namespace sig
