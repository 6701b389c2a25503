// How an Aligner changes its output times or its inputs' offsets while it runs: it discards the results that
// have not gone out, and resamples each input's recent rows again from the next output time on.

#include <algorithm>
#include <cmath>

#include "kernels/align/aligner.h"

namespace sig {

bool Aligner::has_bins() const {
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const ResampleOptions options = options_of(slot);
    if (is_bin(options.method) || std::ranges::any_of(options.column_methods, is_bin, &ColumnChoice::method))
      return true;
  }
  return false;
}

// In ticks. A list knows only the times from its last dropped one on.
Rational Aligner::time_of_row(int64_t row) const {
  if (list_) return list_->at(row);
  if (calendar_times_) return calendar_times_->stamps(row, 1).as<const int64_t>()[0];
  const Rational time = zero_.value_or(0) + row * output_.time.step();
  return output_.time.step() >= 1 ? time.round() : time;
}

// The time up to which the output has gone out, in ticks: that of the last row, or the end of its bin.
std::optional<Rational> Aligner::seam() const {
  if (!has_begun_ || next_ == row_after_change_) return seam_of_change_;
  const bool knows_next = !list_ || next_ < list_->end();
  return time_of_row(bins_start_at_rows_ && knows_next ? next_ : next_ - 1);
}

void Aligner::trim_histories() {
  if (next_ != trimmed_at_) {
    trimmed_at_ = next_;
    if (const auto time = seam()) seam_seconds_ = time->to_double() * output_.time.tick().to_double();
  }
  for (Source& source : sources_)
    source.aligned.trim_history(is_over_ ? INFINITY : seam_seconds_, change_.has_value());
}

bool Aligner::is_far_ahead(size_t input) const {
  const AlignedInput& aligned = current(input).aligned;
  return !aligned.input().is_live && !aligned.is_done() && aligned.passed() > next_ &&
         !aligned.results().is_unbounded() && aligned.is_crowded_after(seam_seconds_);
}

void Aligner::change(AlignChange change) {
  // Starting with these options throws whatever is wrong with them.
  AlignOptions options = options_;
  options.resample.target = change.target;
  std::vector<InputDescription> inputs = inputs_;
  for (const auto& [input, offset] : change.time_offsets) inputs.at(input).time_offset = offset;
  HeldWarnings unheard;
  const Aligner trial({context_.output, unheard}, std::move(inputs), std::move(options), 0);

  if (change_) change.time_offsets.merge(change_->time_offsets);
  change_ = std::move(change);
  update();
}

// The rows of the first input must not be lost if their times are the output's, so those times must go on
// rising.
void Aligner::rewind(Source& source, const AlignChange& change, const std::optional<Rational>& seam) {
  const auto moved = change.time_offsets.find(source.slot);
  const Rational offset =
      moved != change.time_offsets.end() ? moved->second : inputs_[source.slot].time_offset;
  const bool gives_times = timekeeper_ && timekeeper_->keeper() == source.slot && !change.target.rate &&
                           !change.target.calendar && last_listed_;
  inputs_[source.slot].time_offset = offset;
  source.aligned.rewind(offset, seam && gives_times ? last_listed_ : std::nullopt);
}

void Aligner::apply_change() {
  if (!change_ || is_over_) return;
  trim_histories();
  const auto reaches = [&](const Source& source) { return source.aligned.history_reaches(seam_seconds_); };
  if (!std::ranges::all_of(sources_, reaches)) return;
  const AlignChange change = std::move(*change_);
  change_.reset();
  const std::optional<Rational> time = seam();
  if (has_begun_ && next_ != row_after_change_)
    last_listed_ = list_ ? std::optional(list_->at(next_ - 1)) : std::nullopt;
  // Dejittering the rows again moves each a little.
  const double margin = list_ && options_.resample.dejitters ? list_->mean_step() / 2 : 0;
  for (Source& source : sources_) rewind(source, change, time);

  const TimeAxis before = output_.time;
  const std::optional<Rational> old_zero = zero_;
  const int64_t offset = has_begun_ ? next_ - origin_row_ : 0;
  Target target = change.target;
  if (time) {
    // A bin that starts at the seam is still to come. A row at the seam has gone out.
    const bool includes_seam = bins_start_at_rows_ && (!list_ || *time != last_listed_.value_or(0));
    const Rational next = includes_seam ? *time : *time + Rational(1, 1 << 20) + std::llround(margin);
    target.start = std::max(target.start.value_or(next), next);
  }
  set_target(std::move(target));
  for (size_t input = 0; input < slots_.size(); ++input) use_input(current(input));
  if (absent_passed_) absent_passed_ = AlignedInput::kNoRow;
  next_ = trimmed_at_ = AlignedInput::kNoRow;
  seam_of_change_ = time;
  if (time) find_next_row(before, old_zero, offset);
}

// Numbers the new output times. `offset` would have been that of the next row. It counts on if the caps stay.
void Aligner::find_next_row(const TimeAxis& before, const std::optional<Rational>& old_zero, int64_t offset) {
  const Rational start = options_.resample.target.start.value_or(0);
  const bool is_regular = output_.time.timing == Timing::regular;
  const bool keeps_rate = is_regular && before.timing == Timing::regular && before.rate == output_.time.rate;
  if (is_regular) {
    // Bins of a new width start at the seam, so that each input row is in exactly one.
    if (keeps_rate || !zero_) zero_ = old_zero;
    if (!keeps_rate && has_bins()) zero_ = seam_of_change_.value_or(0).round();
    next_ = to_int64(((start - zero_.value_or(0)) / output_.time.step()).floor());
    while (time_of_row(next_) < start) ++next_;
  } else {
    next_ = calendar_times_ ? calendar_times_->first_from(start.ceil()) : 0;
  }
  row_after_change_ = next_;
  if (keeps_rate || (!is_regular && output_.time == before)) {
    output_.time.origin = before.origin;
    if (!keeps_rate) origin_row_ = next_ - offset;
  } else {
    deliver([&] { announce(); });
  }
}

}  // namespace sig
