#include "kernels/stream/overlay.h"

#include <algorithm>

namespace sig {

void Overlay::add(int64_t row, std::span<const double> values) {
  numbers_.push_back(row);
  values_.insert(values_.end(), values.begin(), values.end());
}

void Overlay::clear() {
  first_open = INT64_MAX;
  numbers_.clear();
  values_.clear();
}

int64_t Overlay::first_filled(int64_t first) {
  for (; !numbers_.empty() && numbers_.front() < first; numbers_.pop_front())
    values_.erase(values_.begin(), values_.begin() + lanes_);
  return numbers_.empty() ? INT64_MAX : numbers_.front();
}

Overlay::Part Overlay::take(int64_t first, int64_t end) {
  first_filled(first);
  const auto count = std::ranges::lower_bound(numbers_, end) - numbers_.begin();
  Part part{{numbers_.begin(), numbers_.begin() + count},
            {values_.begin(), values_.begin() + count * lanes_}};
  first_filled(end);
  return part;
}

void Overlay::write(const Part& part, int64_t first, std::span<double> rows) const {
  size_t next = 0;
  for (int64_t row = 0; row * lanes_ < std::ssize(rows); ++row) {
    const bool is_filled = next < part.numbers.size() && part.numbers[next] == first + row;
    for (int64_t i = 0; i < tracks_.count; ++i) {
      const Track track = tracks_[i];
      for (int p = 0; p < track.parts; ++p) {
        rows[row * lanes_ + track.lanes[p]] = is_filled ? part.values[next * lanes_ + track.lanes[p]] : NAN;
      }
    }
    next += is_filled ? 1 : 0;
  }
}

}  // namespace sig
