#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "kernels/base/bytes.h"
#include "kernels/base/schema.h"
#include "kernels/times/progression.h"
#include "kernels/times/time_list.h"

namespace sig {

class Calendar;
class UniformTimes;

// The times to resample to. Exactly one of `rate`, `ratio`, `times` and `calendar` is set.
struct Target {
  std::optional<Rational> rate;                // In Hz.
  std::optional<Rational> ratio;               // Rows out for each row in.
  std::shared_ptr<const TimeList> times = {};  // In the input's ticks.
  std::shared_ptr<Calendar> calendar = {};
  bool is_like = true;  // For messages: whether the option `like` gave `times`.
  // If true, the output grid starts at the first row. Else it passes through local midnight of the epoch.
  bool counts_from_first = false;
  std::optional<Rational> origin = {};  // If set, the grid passes through this time, in ticks.
  // Only output times in [start, end) are wanted. Both are in ticks.
  std::optional<Rational> start = {};
  std::optional<Rational> end = {};
  std::optional<Rational> zero = {};  // As `origin`, but a knot. Calendar rows then keep fixed numbers.
  // For a piece of a signal: the knot at which the whole signal starts. Output rows are numbered as for the
  // whole, so that filters form the same blocks and give the same bits.
  std::optional<int64_t> whole_start = {};
};

// Converts knots to times. A row's knot is its stamp, or its number if it has no stamp.
struct KnotAxis {
  explicit KnotAxis(const Schema& input);

  [[nodiscard]] Rational time_at(const Rational& knot) const { return origin + knot * ticks; }
  [[nodiscard]] Rational knot_at(const Rational& time) const { return (time - origin) / ticks; }

  bool is_stamped;
  std::optional<Rational> seconds;  // Seconds per knot unit; unset for rows without times.
  Rational ticks = 1;               // In one knot unit.
  Rational origin;                  // The time of knot 0, in whole ticks.
};

// Numbers the output rows and gives each one's position among the input's knots. make_output_times() picks
// the subclass.
class OutputTimes {
 public:
  virtual ~OutputTimes() = default;

  // Each returns null for the other subclasses. Filters need uniform times.
  [[nodiscard]] virtual const UniformTimes* uniform() const { return nullptr; }
  [[nodiscard]] virtual const TimeList* listed() const { return nullptr; }

  [[nodiscard]] virtual Calendar* calendar() const { return nullptr; }

  // Starts a signal at `knot`. With `lead`, its output may start one row earlier. Returns whether the rows
  // were renumbered, which happens for the first signal and whenever a row number would be negative.
  bool start(int64_t knot, bool lead);
  // Sets the timing, rate and origin of `output`.
  virtual void set_timing(Schema& output) const = 0;
  // For the summary: "100 Hz".
  [[nodiscard]] virtual std::string describe() const = 0;

  // The first row at or after `knot`, and the first row after it.
  [[nodiscard]] virtual int64_t first_from(Int128 knot) const = 0;
  [[nodiscard]] virtual int64_t first_after(Int128 knot) const = 0;
  [[nodiscard]] virtual Position<int64_t> position(int64_t row) const = 0;
  // Fills `positions` for the rows from `first` on.
  virtual void list_positions(int64_t first, std::span<Position<int64_t>> positions) const;
  // The stamps of output rows. Empty if the output is regular.
  [[nodiscard]] virtual Bytes stamps(int64_t /*first*/, int64_t /*count*/) const { return {}; }
  // The mean distance between output rows, in knot units.
  [[nodiscard]] virtual double mean_step() const = 0;

  // The distance from a row to its nearest neighbour, in knot units.
  [[nodiscard]] virtual double step_at(int64_t /*row*/) const { return mean_step(); }

  // Where these times take over a signal from others, and where they hand it on. See seam.h.
  struct Share {
    int64_t first = 0;  // The first row that is wanted.
    // The bin that would end at the row `cut_row` ends at `cut`, where the first bin of the other times
    // starts.
    int64_t cut_row = INT64_MAX;
    Position<int64_t> cut{0};
  };
  [[nodiscard]] const Share& share() const { return share_; }
  void set_share(const Share& share) { share_ = share; }

  // Clips the rows [first, end) to the share, and to the target's `start` and `end`. If no row is left,
  // returns first >= end.
  [[nodiscard]] std::pair<int64_t, int64_t> wanted(int64_t first, int64_t end) const {
    return {std::max({first, first_wanted_, share_.first, first_kept()}),
            std::min({end, end_wanted_, end_listed()})};
  }
  [[nodiscard]] int64_t count_wanted(int64_t first, int64_t end) const {
    std::tie(first, end) = wanted(first, end);
    return first < end ? end - first : 0;
  }
  // Whether no row from `row` on is wanted.
  [[nodiscard]] virtual bool is_over_at(int64_t row) const { return row >= end_wanted_; }
  // Whether all output times up to `knot` are known. They may not be while a list is still growing.
  [[nodiscard]] virtual bool is_known_to(Int128 /*knot*/) const { return true; }

  [[nodiscard]] const KnotAxis& knots() const { return knots_; }

 protected:
  OutputTimes(const Schema& input, const Target& target)
      : knots_(input), start_time_(target.start), end_time_(target.end), whole_start_(target.whole_start) {}

 private:
  // Numbers the rows so that at least `margin` of them lie before `knot`.
  virtual void renumber(int64_t /*knot*/, int /*margin*/) {}
  // The first row whose time is at least `ticks`.
  [[nodiscard]] virtual int64_t first_at_time(const Rational& ticks) const = 0;
  // The first row whose time is still stored. A TimeList drops its old times.
  [[nodiscard]] virtual int64_t first_kept() const { return 0; }

  [[nodiscard]] virtual int64_t end_listed() const { return INT64_MAX; }

  KnotAxis knots_;
  std::optional<Rational> start_time_;
  std::optional<Rational> end_time_;
  std::optional<int64_t> whole_start_;
  bool has_started_ = false;
  Share share_;
  int64_t first_wanted_ = 0;
  int64_t end_wanted_ = INT64_MAX;
};

// Throws Error if the input's timing does not suit the target.
std::unique_ptr<OutputTimes> make_output_times(const Schema& input, const Target& target);

}  // namespace sig
