// How one ResampleCore takes over a signal from another.

#include <algorithm>
#include <utility>

#include "kernels/device_bytes.h"
#include "kernels/resample/resample_core.h"
#include "kernels/times/seam.h"

namespace sig {

void ResampleCore::pass_on_angles(ResampleOptions& options) const {
  const Tracks tracks = methods_.all();
  for (ColumnChoice& choice : options.column_methods) {
    for (int64_t i = 0; is_angle(choice.angle.unit) && choice.columns.size() == 1 && i < tracks.count; ++i) {
      if (tracks[i].channels[0] == choice.columns[0] && is_angle(tracks[i].angle.unit))
        choice.angle = tracks[i].angle;
    }
  }
}

Rows ResampleCore::with_held_values(Rows row) const {
  const Bytes given = std::exchange(row.values, allocate_bytes(row.values.size));
  std::copy_n(given.data, given.size, row.values.data);
  const auto fill = [&]<class T>(std::span<T> cells) {
    const auto holds = [&](const Track& track, Method method) {
      return track.method == method && limits_.of(track) == INT64_MAX && track.is_missing(cells.data());
    };
    const RowHistory& window = interpolator_.window();
    for (int64_t i = 0; i < rules_.tracks.count; ++i) {
      const Track track = rules_.tracks[i];
      for (int64_t held = window.size() - 1; held >= 0 && holds(track, Method::previous); --held) {
        const auto [kept, fresh] = window.values(held, held + 1);
        const Bytes earlier = on_host(kept.size > 0 ? kept : fresh);
        for (int p = 0; p < track.parts; ++p)
          cells[track.channels[p]] = earlier.as<const T>()[track.channels[p]];
      }
    }
    const Tracks reduced = methods_.of(Stage::reduced);
    for (int64_t i = 0; i < reduced.count; ++i) {
      const Track track = reduced[i];
      if (!holds(track, Method::average)) continue;
      const Value value = reduced_->last_value(i);
      for (int p = 0; p < track.parts; ++p) cells[track.channels[p]] = static_cast<T>(value.part[p]);
    }
  };
  input_.type.scalar == Scalar::f32 ? fill(row.values.as<float>()) : fill(row.values.as<double>());
  return row;
}

double ResampleCore::lead_in(const ResampleCore& before, bool has_holes) const {
  constexpr int kMostSamples = 24;  // A sample's influence on a spline falls below rounding within this many.
  constexpr double kHoleSteps = 10;
  constexpr double kRoomForJitter = 1.5;
  const double step = output_times_->mean_step();
  const Tracks tracks = methods_.all();
  double usual = 1;
  int samples = 1;
  for (int64_t i = 0; i < tracks.count; ++i) {
    usual = std::max(usual, before.limits_.usual_step(tracks[i]));
    samples = std::max(samples, std::min(reach_of(tracks[i].method, Scalar::f64), kMostSamples));
  }
  double knots = (samples - 1) * usual * kRoomForJitter;
  if (smoothed_) knots = std::max(knots, step);
  if (filter_) {
    // The lower of the two rates sets a filter's length. Even equal rates need one if their phases differ.
    const double rows_step = before.steps_.usual().value_or(1);
    knots =
        std::max(knots, sinc_delay(input_, options_.quality, rows_step, std::max(step, 1.01 * rows_step)) +
                            kMostSamples * usual);
  }
  return knots + (has_holes ? kHoleSteps * usual : 0);
}

void ResampleCore::number_from(int64_t knot, const ResampleCore& before) {
  limits_.inherit(before.limits_);
  apply_limits();
  output_times_->start(knot, bins_.has_value());
  has_schema_ = true;
}

int64_t ResampleCore::take_over(ResampleCore& before, Position<int64_t> earliest) {
  const Seam::Bins labelled =
      options_.labels_end ? Seam::Bins::labelled_at_end : Seam::Bins::labelled_at_start;
  const Seam seam = find_seam(*before.output_times_, *output_times_, earliest,
                              bins_ || before.bins_ ? labelled : Seam::Bins::none);
  before.output_times_->set_share({before.output_times_->share().first, seam.cut_row, seam.cut});
  before.output_stage_.stop_at(seam.end);
  output_times_->set_share({.first = seam.first});
  has_seam_ = before.has_seam_ = true;
  // Rows without times keep their caps, so their offsets must count on.
  if (!output_times_->knots().seconds)
    output_stage_.set_shift(before.output_stage_.shift() + seam.end - seam.first);
  return seam.cut.whole;
}

void ResampleCore::forget_seam() {
  output_times_->set_share({.first = output_times_->share().first});
  output_stage_.stop_at(INT64_MAX);
}

bool ResampleCore::has_handed_over() const {
  const int64_t reached = filter_ && filter_->is_alone() ? output_stage_.submitted_end() : settled();
  return output_times_->count_wanted(reached, output_stage_.end()) == 0;
}

}  // namespace sig
