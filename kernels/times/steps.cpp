#include "kernels/times/steps.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace sig {

StepPattern::StepPattern(std::vector<int64_t> steps) : count(steps.size()) {
  if (steps.empty()) return;
  std::ranges::sort(steps);
  usual = (static_cast<double>(steps[(count - 1) / 2]) + static_cast<double>(steps[count / 2])) / 2;
  const auto is_near = [this](int64_t step) {
    return 2 * std::abs(static_cast<double>(step) - usual) <= usual;
  };
  is_even =
      count >= kLeastSteps && 4 * static_cast<size_t>(std::ranges::count_if(steps, is_near)) >= 3 * count;
}

void Steps::note(int64_t step, bool is_bridged, const Rows& rows, int64_t row) {
  if (step == 0) return;
  if (!is_settled_) {
    early_.insert(std::ranges::upper_bound(early_, step, {}, &Early::step), {step, is_bridged});
    const size_t count = early_.size();
    const int64_t lower = early_[(count - 1) / 2].step;
    const int64_t upper = early_[count / 2].step;
    usual_ = (static_cast<double>(lower) + static_cast<double>(upper)) / 2;
    is_settled_ = count == kUsualSteps;
  } else if (!is_bridged || is_gap(static_cast<double>(step))) {
    later_gaps_ += is_bridged ? 1 : 0;
    ++all_later_gaps_.first;
    all_later_gaps_.second += static_cast<double>(step);
  }
  if (!is_bridged) return;
  shortest_ = std::min(shortest_, step);
  if (step > longest_) {
    longest_ = step;
    longest_place_ = rows.describe(row);
  }
  unremarkable_ = static_cast<int64_t>(std::min(static_cast<double>(longest_), 10 * usual_.value_or(0)));
}

std::optional<double> Steps::usual() const { return usual_; }

std::pair<uint64_t, double> Steps::all_gaps() const {
  auto [count, length] = all_later_gaps_;
  // early_ is sorted by length, so the gaps are at its end.
  for (const Early& early : early_ | std::views::reverse) {
    if (early.is_bridged && !is_gap(static_cast<double>(early.step))) break;
    ++count;
    length += static_cast<double>(early.step);
  }
  return {count, length};
}

Steps::Gaps Steps::gaps() const {
  const auto is_early_gap = [&](const Early& early) {
    return early.is_bridged && is_gap(static_cast<double>(early.step));
  };
  return {later_gaps_ + std::ranges::count_if(early_, is_early_gap), longest_, longest_place_};
}

}  // namespace sig
