// The method `smooth` over time.
#include <algorithm>

#include "kernels/methods/interpolate.h"
#include "kernels/methods/smooth.h"
#include "kernels/resample/reducer.h"

namespace sig {
namespace {

// Holds the samples under the next output's triangle, since an end or a gap may yet narrow it.
class Smoother final : public Reducer {
 public:
  Smoother(const Track& track, const OutputTimes& times) : track_(track), times_(times) {}

  void refresh() override {
    if (!knots_.empty()) go_to(row_);
  }

  void add(int64_t knot, const Value& value) override {
    if (knots_.empty()) go_to(times_.first_from(knot));
    // While the next triangle lies ahead, only the latest sample matters.
    if (!knots_.empty() && distance_to(knot) >= reach_) drop(std::ssize(knots_));
    knots_.push_back(knot);
    values_.insert(values_.end(), value.part, value.part + track_.parts);
    if (-distance_to(knot) < reach_) return;
    while (-distance_to(knot) >= reach_) emit();
    drop(std::ranges::partition_point(knots_, [&](int64_t kept) { return distance_to(kept) >= reach_; }) -
         knots_.begin() - 1);
  }

  void end_run(double /*hold*/) override {
    if (knots_.empty()) return;
    // A regular signal lasts one step beyond its last row.
    const bool is_stamped = times_.knots().is_stamped;
    while (is_stamped ? distance_to(knots_.back()) <= 0 : distance_to(knots_.back()) < 1) emit();
    drop(std::ssize(knots_));
  }

  int64_t settle(int64_t knot) override { return knots_.empty() ? times_.first_after(knot) : row_; }

 private:
  // From `knot` forward to the next output.
  [[nodiscard]] double distance_to(int64_t knot) const {
    return is_over_ ? INFINITY : static_cast<double>(Int128{at_.whole} - knot) + at_.fraction;
  }

  void go_to(int64_t row) {
    const auto [first, end] = times_.wanted(row, INT64_MAX);
    row_ = first;
    const TimeList* list = times_.listed();
    is_over_ = first >= end || (list != nullptr && first >= list->end());
    if (first >= end) row_ = INT64_MAX;
    if (is_over_) return;
    at_ = times_.position(row_);
    reach_ = times_.step_at(row_);
  }

  void drop(int64_t count) {
    if (count <= 0) return;
    knots_.erase(knots_.begin(), knots_.begin() + count);
    values_.erase(values_.begin(), values_.begin() + count * track_.parts);
  }

  // Makes the angles continuous, from the first that the triangle can touch.
  const double* unwrapped(int64_t first, int64_t end, Method unit) {
    turns_.assign(1, values_[first]);
    for (int64_t i = first + 1; i < end; ++i)
      turns_.push_back(turns_.back() + turn_between(values_[i - 1], values_[i], unit));
    return turns_.data();
  }

  void emit() {
    const auto count_before = [&](auto is_before) {
      return std::ranges::partition_point(knots_, is_before) - knots_.begin();
    };
    const int64_t first =
        std::max<int64_t>(count_before([&](int64_t knot) { return distance_to(knot) >= reach_; }) - 1, 0);
    const int64_t end = std::min(count_before([&](int64_t knot) { return -distance_to(knot) < reach_; }) + 1,
                                 std::ssize(knots_));
    const Method unit = track_.angle.unit_at(knots_[end - 1]);
    const Curve<int64_t> curve{
        &knots_[first], is_angle(unit) ? unwrapped(first, end, unit) : &values_[first * track_.parts],
        nullptr,        end - first,
        INT64_MAX,      {Method::linear, Ends::natural, Outside::hold, track_.parts}};
    const int64_t k = last_not_above(curve.knots, curve.count, at_.whole);
    const double reach = reach_within(curve, at_, reach_);
    Value value = reach > 0 ? smoothed(curve, k, at_, reach) : answer_at(curve, k, at_).value;
    value.part[0] = wrapped_if_angle(value.part[0], unit, knots_[end - 1] >= track_.angle.signed_from);
    results.push_back({row_, value});
    go_to(row_ + 1);
  }

  const Track& track_;
  const OutputTimes& times_;
  std::vector<int64_t> knots_;  // Empty between runs.
  std::vector<double> values_;
  std::vector<double> turns_;
  int64_t row_ = 0;  // The next output, with its position and reach.
  Position<int64_t> at_{0};
  double reach_ = 0;
  bool is_over_ = false;  // No further output is wanted, or listed yet.
};

}  // namespace

std::unique_ptr<Reducer> make_smoother(const Track& track, const OutputTimes& times) {
  return std::make_unique<Smoother>(track, times);
}

}  // namespace sig
