#include "kernels/stream/steps.h"

#include <algorithm>

namespace sig {
namespace {

constexpr size_t kUsualSteps = 64;

}  // namespace

void Steps::add(std::span<const int64_t> knots) {
  for (size_t i = 0; i < knots.size() && first_steps_.size() < kUsualSteps; ++i) {
    if (last_)
      first_steps_.insert(std::ranges::upper_bound(first_steps_, knots[i] - *last_), knots[i] - *last_);
    last_ = knots[i];
  }
}

std::optional<double> Steps::usual() const {
  if (first_steps_.empty()) return std::nullopt;
  const size_t count = first_steps_.size();
  return (static_cast<double>(first_steps_[(count - 1) / 2]) + static_cast<double>(first_steps_[count / 2])) /
         2;
}

}  // namespace sig
