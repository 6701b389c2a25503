#pragma once

#include <array>
#include <optional>

#include "kernels/base/rows.h"

namespace sig {

// Lets a counter of 16 or 32 bits run on where it wraps. A step back is a wrap if, with 2^16 or 2^32 added,
// it is about as long as the steps before it.
class WrappingClock {
 public:
  // `time.may_wrap` must be set.
  explicit WrappingClock(const TimeAxis& time);

  // Takes all buffers in order. Where it changes their stamps, it keeps the old ones as Rows::given_times.
  void unwrap(Rows& rows);
  [[nodiscard]] bool has_wrapped() const { return period_ > 0; }
  // Whether a step back of this many ticks is long enough for a wrap.
  [[nodiscard]] bool may_be_wrap(Int128 back) const { return back > unit_ << 15; }

 private:
  // Returns the ticks to add to this stamp.
  int64_t follow(int64_t time);

  int64_t unit_;                    // This and the rest are in ticks.
  std::array<int64_t, 8> steps_{};  // The latest that were forward.
  size_t step_count_ = 0;
  std::optional<int64_t> first_;
  int64_t last_ = 0;
  int64_t period_ = 0;  // Of the last wrap.
  int64_t added_ = 0;
};

}  // namespace sig
