// The latency, statistics and warnings of a ResampleCore.

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/resample/resample_core.h"
#include "kernels/run/warnings.h"
#include "kernels/times/calendar.h"

namespace sig {

double ResampleCore::seconds_of(double knots) const {
  return knots * output_times_->knots().seconds.value_or(0).to_double();
}

std::optional<double> ResampleCore::usual_seconds() const {
  const auto step = steps_.usual();
  return step && output_times_->knots().seconds ? std::optional(seconds_of(*step)) : std::nullopt;
}

double ResampleCore::look_ahead(int64_t rows_upstream, bool reserves_wait) const {
  return own_look_ahead(reserves_wait) + static_cast<double>(rows_upstream) * usual_seconds().value_or(0);
}

double ResampleCore::own_look_ahead(bool reserves_wait) const {
  const double usual = steps_.usual().value_or(0);
  const bool expects_lapse = options_.wait && reserves_wait;
  double knots = filter_ && filter_->is_alone() ? 0 : interpolator_.look_ahead(usual, expects_lapse);
  if (bins_ || smoothed_) knots += output_times_->mean_step();
  if (merger_ && merger_->waits()) knots += usual;
  // Rows that come unevenly may be later than the usual step says. That step is a median of 64, whose error
  // adds up over the rows of the look-ahead.
  const double jitter = input_.time.timing == Timing::stamped
                            ? std::clamp(static_cast<double>(steps_.longest()) - usual, 0.0, usual)
                            : 0;
  if (jitter > 0) knots += jitter * std::max(knots / usual / 8, 1.0);
  if (!filter_) return seconds_of(knots);
  // Stamped rows are not filtered before their usual step is known.
  if (input_.time.timing == Timing::stamped)
    knots = std::max(knots, (usual + jitter / 8) * kUsualSteps + jitter);
  // The spline ahead of the filter may wait for a late column too.
  const double spline = filter_spline() != nullptr ? filter_spline()->own_look_ahead(false) : 0;
  return std::max({seconds_of(knots), seconds_of(filter_->look_ahead(usual)),
                   seconds_of(filter_->look_ahead(0)) + spline});
}

std::optional<double> ResampleCore::stall_timeout() const {
  const LateColumnTracker* late_columns = interpolator_.late_columns();
  if (late_columns == nullptr || !late_columns->holds_rows())
    return filter_spline() != nullptr ? filter_spline()->stall_timeout() : std::nullopt;
  return std::max(seconds_of(late_columns->stall_timeout(steps_.usual().value_or(0))),
                  options_.wait ? 0 : kLeastPause);
}

void ResampleCore::measure(int64_t steps, Int128 length) {
  all_steps_.steps += steps;
  all_steps_.seconds += seconds_of(static_cast<double>(length));
  const auto [gaps, gap_length] = steps_.all_gaps();
  meter_.note({all_steps_.steps - static_cast<int64_t>(gaps), all_steps_.seconds - seconds_of(gap_length)});
}

void ResampleCore::count(Stats& stats) const {
  Stats inner;
  if (filter_spline() != nullptr) filter_spline()->count(inner);
  stats.stalls += std::max(
      inner.stalls, interpolator_.late_columns() != nullptr ? interpolator_.late_columns()->count() : 0);
  if (merger_) stats.duplicate += merger_->repeats();
  stats.gaps += steps_.all_gaps().first;
  stats.rate = meter_.rate();
}

std::string ResampleCore::describe_track(int64_t index) const {
  return input_.describe_column(rules_.tracks[index].channels[0] / input_.type.parts);
}

std::string ResampleCore::describe_knots(double knots) const {
  return output_times_->knots().seconds ? describe_seconds(seconds_of(knots))
                                        : fmt::format("{:.0f} rows", knots);
}

void ResampleCore::warn(bool is_end) {
  if (merger_) merger_->report(reporter_, is_end);
  left_open_.warn(reporter_, is_end, seconds_of(1));
  if (is_end) return warn_at_end();
  if (filter_spline() != nullptr) filter_spline()->warn(false);
  warn_of_stalls(false);
  if (steps_.is_settled()) warn_of_steps(false);
}

void ResampleCore::summarize(std::optional<double> fitted_step) const {
  // Prefers the fitted step, since the usual step comes from the first rows, before a live fit has settled.
  if (const auto step = fitted_step ? fitted_step : usual_seconds())
    reporter_.summarize(fmt::format("{} to {}", describe_rate(1 / *step), output_times_->describe()));
  if (span_ && output_times_->knots().seconds) {
    const auto time = [&](int64_t knot) {
      return describe_time(output_times_->knots().time_at(knot) * input_.time.tick(), input_.time.utc_offset);
    };
    reporter_.summarize(fmt::format("{} from {} to {}",
                                    counted(input_.columns - input_.residual_of.size(), "column", "columns"),
                                    time(span_->first), time(span_->second)));
  }
  reporter_.summarize(methods_.describe());
}

void ResampleCore::warn_at_end() {
  const JobStats job_stats = output_stage_.report();
  const bool has_delivered = join_.has_delivered() || (filter_ && filter_->has_delivered());
  if (first_row_ && !has_delivered && !has_seam_ && options_.pads)
    warn_of_no_output(reporter_, options_.target.start || options_.target.end);
  if (const int64_t outside = std::exchange(listed_outside_, 0); outside > 0 && !options_.drops_missing) {
    reporter_.warn(Code::left_missing,
                   "{} of `like` outside the rows' times, and missing; `gaps=drop` leaves them out",
                   counted(outside, "time", "times"));
  }
  if (const auto track = interpolator_.take_overlong()) {
    reporter_.warn(Code::left_missing,
                   "{} stays missing for more than the 256 MiB of rows that can be held back, so that run "
                   "counts as a gap; `max-gap` sets what is one",
                   describe_track(*track));
  }
  const bool has_scanned = input_.is_text || is_live_;
  if (job_stats.outside > 0 && !has_scanned && !left_open_.has_warned() &&
      (limits_.is_default() || (options_.is_inner && options_.limits_gaps))) {
    warn_of_open_gaps(reporter_);
  }
  // The spline ahead of a filter sees every column, and gives the warnings of bridged gaps and curves.
  if (filter_spline() != nullptr) filter_spline()->warn_at_end();
  warn_of_stalls(true);
  warn_of_steps(true);
  if (!filter_ && rules_.tracks.count > 0) warn_of_curves(job_stats);
}

void ResampleCore::warn_of_stalls(bool is_end) {
  for (ReducedColumns* columns : {reduced_.get(), smoothed_.get()}) {
    if (columns == nullptr || !columns->given_up().should_warn(is_end)) continue;
    reporter_.warn(
        Code::left_missing, at(columns->given_up().first_place),
        "a column has been missing for longer than rows can wait, so that run counts as a gap; {}",
        is_live_ ? Message("`wait` sets how long they wait") : Message("`max-gap` sets what is one"));
  }
  LateColumnTracker* late_columns = interpolator_.late_columns();
  if (late_columns == nullptr || !late_columns->incidents().should_warn(is_end)) return;
  const std::string others =
      late_columns->count() > 1
          ? fmt::format(" (the first of {} times that a column was)", late_columns->count())
          : "";
  reporter_.warn(Code::late, at(late_columns->incidents().first_place),
                 "{} was late{}, and rows went out with it missing; `wait` sets how long they wait, and "
                 "`live=no` waits for every sample",
                 describe_track(late_columns->first_track()), others);
}

void ResampleCore::warn_of_steps(bool is_end) {
  warn_of_aliasing();
  // Bins make nothing up, and neither do codes that keep their value.
  bool bridges = smoothed_ != nullptr;
  for (int64_t i = 0; i < rules_.tracks.count && !bridges; ++i) bridges = !rules_.tracks[i].is_code;
  if (!bridges || input_.has_placeholder || (is_bin(options_.method) && options_.is_method_auto)) return;
  const Steps::Gaps gaps = steps_.gaps();
  gaps_.count = gaps.count;
  if (!filter_ && !options_.max_gap && gaps.count > 0 && gaps_.should_warn(is_end)) {
    const std::string others =
        gaps.count > 1 ? fmt::format(", the longest of {} of more than 10 usual steps,", gaps.count) : "";
    reporter_.warn(Code::inaccurate, at(gaps.longest_place), "a gap of {} before this row{} was {}",
                   describe_knots(static_cast<double>(gaps.longest)), others, bridged());
  }
}

void ResampleCore::warn_of_aliasing() {
  const Method method = options_.method;
  if (rules_.tracks.count == 0 || output_times_->listed() != nullptr || options_.follows_input ||
      input_.has_placeholder || is_bin(method) || method == Method::sinc || method == Method::smooth)
    return;
  // `auto` chose by the first rows, so it also looks at the recent rate.
  const double recent = options_.is_method_auto ? seconds_of(output_times_->mean_step()) * meter_.rate() : 0;
  const double lowering = std::max(output_times_->mean_step() / steps_.usual().value_or(INFINITY),
                                   all_steps_.steps >= static_cast<int64_t>(kUsualSteps) ? recent : 0);
  const bool has_pattern = all_steps_.steps >= static_cast<int64_t>(kLeastSteps);
  const double most = !options_.is_method_auto ? kAliasingStep : (has_pattern ? 1.3 : 2.6);
  if (lowering >= most && !std::exchange(has_told_aliasing_, true))
    warn_of_skipped_samples(reporter_, lowering);
}

void ResampleCore::warn_of_curves(const JobStats& job_stats) const {
  const double bridge = job_stats.bridge.step();
  const Track track = rules_.tracks[job_stats.bridge.curve()];
  // A sparse column goes by its own steps. An inner core does not know them, but its limits were applied.
  const bool is_usual =
      options_.limits_gaps && (options_.is_inner || bridge <= 10 * limits_.usual_step(track));
  if (bridge > static_cast<float>(steps_.longest()) && steps_.is_gap(bridge) && !options_.max_gap &&
      !is_usual && !track.is_code && !is_bin(options_.method)) {
    warn_of_bridge(reporter_, describe_track(job_stats.bridge.curve()), describe_knots(bridge));
  }
  const bool is_uneven =
      static_cast<double>(steps_.longest()) > kMostStepRatio * static_cast<double>(steps_.shortest());
  if (!rules_.has_spline || (!is_uneven && job_stats.uneven == 0)) return;
  options_.is_inner ? warn_of_uneven_sinc(reporter_) : warn_of_uneven_spline(reporter_);
}

}  // namespace sig
