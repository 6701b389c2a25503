#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// The audio that a resampler has taken in, but not yet output. If its pad is linked to an element that needs
// another rate, a new stream starts from these rows. They share the memory of their buffers.
class RecentAudio {
 public:
  // `rows` must have a PTS and a duration. `position` is the PTS up to which the output has come.
  void add(Rows rows, std::optional<int64_t> position);
  // Removes all rows, and returns those from `position` on.
  std::vector<Rows> take_from(const Schema& schema, std::optional<int64_t> position);
  // The PTS after the last rows.
  [[nodiscard]] std::optional<int64_t> end() const;
  void clear() {
    rows_.clear();
    bytes_ = 0;
  }

 private:
  std::deque<Rows> rows_;
  size_t bytes_ = 0;
};

}  // namespace sig
