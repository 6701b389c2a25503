#include "kernels/resample/core_relay.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"
#include "kernels/times/seam.h"

namespace sig {

CoreRelay::CoreRelay(const StreamContext& context, const Schema& input, const ResampleOptions& options)
    : context_(context), first_(std::make_unique<ResampleCore>(context, input, options)) {}

int64_t CoreRelay::change(Schema input, ResampleOptions options) {
  options.gets_repeats = first_->order_options().duplicates == Duplicates::keep;
  asked_ = std::make_unique<Leg>(context_, Setup{std::move(input), std::move(options)});
  drop_next();
  return asked_->core.order_options().longest_jump;
}

void CoreRelay::preview(const Rows& rows) {
  first_->preview(rows);
  if (later_) later_->core.preview(rows);
  if (next_) next_->core.preview(rows);
}

void CoreRelay::feed(const Rows& rows, bool more_follows) {
  if (!asked_ && !next_) {
    // Rows that waited on a GPU for an earlier core may be of no use there to this one.
    const bool needs_host = later_ && is_on_device(rows.values) && !core().takes_device_rows();
    return needs_host ? core().feed(on_host(rows), more_follows) : core().feed(rows, more_follows);
  }
  const Rows host = on_host(rows);
  next_ ? feed_next(host) : start_next(host);
  if (!core().last_knot()) return hand_over();
  core().feed(host, false);
  if (core().has_handed_over()) hand_over();
}

void CoreRelay::start_next(const Rows& rows) {
  const std::unique_ptr<Leg> asked = std::move(asked_);
  Setup setup = asked->setup;
  const Schema& input = asked->setup.input;
  Target& target = setup.options.target;
  ResampleCore& before = core();
  before.pass_on_angles(setup.options);
  unshifted_.reset();
  const int64_t knot = rows.knot(0);
  const Rows first = slice(input, rows, 0, 1);
  const bool continues = before.last_knot().has_value();
  const bool has_holes = continues && count_missing(input.type, first.values) > 0;

  const double lead_in =
      std::max(asked->core.lead_in(before, has_holes), knot == before.last_knot() ? 1.0 : 0);
  Position<int64_t> earliest{to_int64(knot + static_cast<Int128>(std::ceil(lead_in)))};
  // The old core may not yet have reached the seam at which it took over.
  if (const OutputTimes& times = before.output_times(); times.share().first > 0)
    earliest.whole = std::max(earliest.whole, times.position(times.share().first).whole + 1);
  // Audio is played with no regard to its times, so its new grid must start on the old one.
  if (const UniformTimes* grid = asked->core.output_times().uniform();
      continues && grid != nullptr && (target.ratio || target.counts_from_first || input.is_audio)) {
    unshifted_ = std::make_unique<Setup>(setup);
    earliest = continue_grid(target, grid->step(), earliest.whole);
  }
  next_ = std::make_unique<Leg>(context_, std::move(setup));
  next_->core.preview(rows);
  next_->core.number_from(knot, before);
  seam_knot_ = continues ? next_->core.take_over(before, earliest) : knot;
  if (!has_holes) return feed_next(rows);
  feed_next(before.with_held_values(first));
  if (rows.count > 1) feed_next(slice(input, rows, 1, rows.count - 1));
}

// Makes the grid of `target` pass through an old output time from the knot `earliest` on, and returns that
// time.
Position<int64_t> CoreRelay::continue_grid(Target& target, const Rational& step, int64_t earliest) const {
  constexpr int64_t kMostRows = 1024;
  const OutputTimes& times = core().output_times();
  int64_t row = times.first_from(earliest);
  // At the input's own rate, a grid through an input row needs no filter.
  for (int64_t later = row; step == 1 && later < row + kMostRows; ++later) {
    if (times.position(later).fraction > 0) continue;
    row = later;
    break;
  }
  target.counts_from_first = false;
  target.zero = knot_for_grid(times.position(row), step);
  return times.position(row);
}

void CoreRelay::feed_next(const Rows& rows) {
  const auto all = std::views::iota(int64_t{0}, rows.count);
  const int64_t early =
      std::ranges::partition_point(all, [&](int64_t row) { return rows.knot(row) < seam_knot_; }) -
      all.begin();
  const Schema& input = next_->setup.input;
  if (early > 0) next_->core.feed(slice(input, rows, 0, early), false);
  if (early < rows.count) held_.push_back(slice(input, rows, early, rows.count - early));
}

void CoreRelay::hand_over() {
  // Setting the schema waits for the old core's jobs.
  next_->core.announce();
  ResampleCore& before = core();
  before.count(earlier_);
  before.clear();
  const std::unique_ptr<Leg> retired = std::exchange(later_, std::move(next_));
  for (const Rows& rows : std::exchange(held_, {})) core().feed(rows, false);
  before.warn(true);
}

void CoreRelay::end_signal(bool is_last) {
  if (next_) {
    core().end_signal(false);
    hand_over();
  }
  core().end_signal(is_last);
  forget_signal();
}

void CoreRelay::clear() {
  if (next_ && !unshifted_) asked_ = std::make_unique<Leg>(context_, next_->setup);
  drop_next();
  core().clear();
  forget_signal();
}

void CoreRelay::drop_next() {
  next_.reset();
  held_.clear();
  core().forget_seam();
}

void CoreRelay::forget_signal() {
  if (unshifted_ && !asked_) asked_ = std::make_unique<Leg>(context_, *unshifted_);
  unshifted_.reset();
}

void CoreRelay::give_up() {
  core().give_up();
  if (!next_ || !core().has_handed_over()) return;
  hand_over();
  core().give_up();
}

void CoreRelay::count(Stats& stats) const {
  stats.add(earlier_);
  core().count(stats);
}

double CoreRelay::look_ahead(int64_t rows_upstream) const {
  return std::max(core().look_ahead(rows_upstream, true),
                  next_ ? next_->core.look_ahead(rows_upstream, true) : 0);
}

}  // namespace sig
