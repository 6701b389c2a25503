#include "kernels/resample/late_column_tracker.h"

#include <algorithm>

#include "kernels/resample/reach.h"

namespace sig {
namespace {

constexpr int64_t kStepsToWait = 3;

}  // namespace

// Takes the second longest of the last eight steps, so that one stall does not make a track count as slow,
// and an uneven track does not count as late.
void LateColumnTracker::Lapse::learn(int64_t next_step) {
  std::shift_right(steps.begin(), steps.end(), 1);
  steps[0] = next_step;
  auto sorted = steps;
  std::ranges::sort(sorted, std::greater());
  step = sorted[1] > 0 ? sorted[1] : sorted[0];
}

bool LateColumnTracker::is_missing(const Rows& rows, int64_t row, int64_t track) const {
  return schema_.type.scalar == Scalar::f32 ? tracks_[track].is_missing(cells_of<float>(rows, row))
                                            : tracks_[track].is_missing(cells_of<double>(rows, row));
}

bool LateColumnTracker::is_holding(int64_t track) const {
  const Lapse& lapse = lapses_[track];
  return lapse.is_watched && lapse.has_sample && lapse.missed >= reach_ && given_up_[track] == INT64_MAX;
}

bool LateColumnTracker::has_return(const Rows& rows, int64_t row) const {
  for (int64_t track = 0; watched_ > 0 && track < tracks_.count; ++track) {
    if (given_up_[track] != INT64_MAX && !is_missing(rows, row, track)) return true;
  }
  return false;
}

int64_t LateColumnTracker::watch(const Rows& rows, int64_t first, int64_t count) {
  const auto is_whole = [&](int64_t row, int64_t run) {
    const size_t row_bytes = schema_.row_bytes();
    return watched_ == 0 &&
           count_missing(schema_.type, rows.values.slice(row * row_bytes, run * row_bytes)) == 0;
  };
  int64_t row = first;
  while (row < first + count && (row == first || !has_return(rows, row))) {
    // Skips complete rows, 64 at a time.
    int64_t run = (row - first) % 64 == 0 ? std::min<int64_t>(64, first + count - row) : 1;
    if (!is_whole(row, run)) {
      run = 1;
      if (!is_whole(row, 1)) note(rows, row);
    }
    rows_ += run;
    row += run;
    last_knot_ = rows.knot(row - 1);
  }
  return row - first;
}

void LateColumnTracker::note(const Rows& rows, int64_t row) {
  lapses_.resize(tracks_.count);
  given_up_.resize(tracks_.count, INT64_MAX);
  const int64_t knot = rows.knot(row);
  slowest_ = 1;
  for (int64_t track = 0; track < tracks_.count; ++track) {
    note_cell(track, is_missing(rows, row, track), knot);
    slowest_ = std::max(slowest_, lapses_[track].step);
  }
  holding_ = 0;
  for (int64_t track = 0; track < tracks_.count; ++track) {
    if (!is_holding(track)) continue;
    if (incidents_.count == 0 && holding_ == 0) last_place_ = rows.describe(row);
    Lapse& lapse = lapses_[track];
    const int64_t rows_late = lapse.missed - (reach_ + lapse.step - 1);
    if (rows_late <= 0) lapse.due_knot = knot;
    const bool is_overdue = wait_ ? rows_late > 0 && static_cast<double>(knot - lapse.due_knot) >= *wait_
                                  : rows_late >= kStepsToWait * slowest_;
    is_overdue ? give_up(track) : static_cast<void>(++holding_);
  }
}

void LateColumnTracker::note_cell(int64_t track, bool is_missing, int64_t knot) {
  Lapse& lapse = lapses_[track];
  if (is_missing && !lapse.is_watched) {
    lapse = {.is_watched = true, .has_sample = rows_ > 0, .last_knot = last_knot_};
    std::fill_n(lapse.steps.begin(), std::clamp<int64_t>(rows_ - 1, 0, std::ssize(lapse.steps)), 1);
    ++watched_;
  }
  if (is_missing) ++lapse.missed;
  if (is_missing || !lapse.is_watched) return;
  if (std::exchange(lapse.has_sample, true)) lapse.learn(lapse.missed + 1);
  lapse.missed = 0;
  lapse.last_knot = knot;
  given_up_[track] = INT64_MAX;
  if (std::ranges::count(lapse.steps, 1) < std::ssize(lapse.steps)) return;
  lapse.is_watched = false;
  --watched_;
}

void LateColumnTracker::give_up(int64_t track) {
  given_up_[track] = lapses_[track].last_knot;
  const bool is_residual =
      tracks_[track].channels[0] >= schema_.columns * schema_.type.parts - std::ssize(schema_.residual_of);
  if (is_residual || incidents_.count++ > 0) return;
  incidents_.first_place = last_place_;
  first_track_ = track;
}

void LateColumnTracker::give_up() {
  for (int64_t track = 0; holding_ > 0 && track < tracks_.count; ++track) {
    if (is_holding(track)) give_up(track);
  }
  holding_ = 0;
}

void LateColumnTracker::clear() {
  for (Lapse& lapse : lapses_) lapse.has_sample = false;
  std::ranges::fill(given_up_, INT64_MAX);
  holding_ = rows_ = 0;
}

double LateColumnTracker::look_ahead(double usual, bool expects_lapse) const {
  const double step = static_cast<double>(slowest_) * usual;
  return reach_ * step + (expects_lapse || !lapses_.empty() ? wait_.value_or(kStepsToWait * step) : 0);
}

double LateColumnTracker::stall_timeout(double usual) const {
  const double step = static_cast<double>(slowest_) * usual;
  return step - usual + wait_.value_or(kStepsToWait * step);
}

}  // namespace sig
