#pragma once

#include "kernels/times/output_times.h"

namespace sig {

// Output times from a list, which may still be growing. A row's number is its index in the list.
class ListedTimes final : public OutputTimes {
 public:
  ListedTimes(const Schema& input, const Target& target) : OutputTimes(input, target), list_(target.times) {}

  [[nodiscard]] const TimeList* listed() const override { return list_.get(); }
  void set_timing(Schema& output) const override;
  [[nodiscard]] std::string describe() const override;
  [[nodiscard]] int64_t first_from(Int128 knot) const override;
  [[nodiscard]] int64_t first_after(Int128 knot) const override;
  [[nodiscard]] Position<int64_t> position(int64_t row) const override;
  void list_positions(int64_t first, std::span<Position<int64_t>> positions) const override;
  [[nodiscard]] Bytes stamps(int64_t first, int64_t count) const override {
    return list_->slice(first, count);
  }
  [[nodiscard]] double mean_step() const override { return list_->mean_step() / knots().ticks.to_double(); }
  [[nodiscard]] double step_at(int64_t row) const override;
  [[nodiscard]] bool is_over_at(int64_t row) const override;
  [[nodiscard]] bool is_known_to(Int128 knot) const override;

 private:
  [[nodiscard]] int64_t first_at_time(const Rational& ticks) const override;
  [[nodiscard]] int64_t first_kept() const override { return list_->first(); }

  [[nodiscard]] int64_t end_listed() const override { return list_->is_open() ? INT64_MAX : list_->end(); }

  std::shared_ptr<const TimeList> list_;
};

}  // namespace sig
