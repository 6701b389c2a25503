#include "kernels/stream/sampler.h"

#include "kernels/base/error.h"

namespace sig {
namespace {

// A difference of two knots, and the sum of two such, must fit 64 bits.
constexpr int64_t kMostStep = INT64_MAX / 2;

int64_t longest_step(const Format& input, const ResampleOptions& options, const Timetable& timetable) {
  if (!options.max_gap) return INT64_MAX;
  const auto& unit = timetable.knot_seconds();
  if (!unit) throw Error("--max-gap needs times; give the rows' rate with --input-rate");
  if (input.timing == Timing::regular && *options.max_gap < *unit) {
    throw Error("--max-gap is shorter than the rows' step of {}", describe_seconds(unit->to_double()));
  }
  return static_cast<int64_t>(std::min<Int128>((*options.max_gap / *unit).floor(), INT64_MAX));
}

std::optional<Binner> make_binner(const Format& input, const ResampleOptions& options, const Tracks& tracks,
                                  const Timetable& timetable) {
  if (tracks.count == 0) return std::nullopt;
  return Binner(input, tracks, timetable, options.labels_end);
}

Scalar computed_in(const Format& input, const ResampleOptions& options, bool has_overlays) {
  const Scalar output = options.output_type.value_or(input.type).scalar;
  return compute_scalar(input.type.scalar,
                        Assembler::uses_host(has_overlays, options.drops_missing) ? Scalar::f64 : output);
}

}  // namespace

Sampler::Sampler(const StreamContext& context, const Format& input, const ResampleOptions& options,
                 const ColumnMethods& methods, Timetable& timetable, Delivery& delivery)
    : input_(input),
      options_(options),
      timetable_(timetable),
      rules_(rules_for(input, methods.interpolated(), options.ends, longest_step(input, options, timetable))),
      plain_step_(
          std::min(rules_.longest_step,
                   static_cast<int64_t>(std::min(
                       timetable.step().to_double() * static_cast<double>(options.max_fill) / 2, 0x1p61)))),
      binner_(make_binner(input, options, methods.binned(), timetable)),
      assembler_(input, timetable, options.drops_missing, delivery),
      interpolator_(context, input, computed_in(input, options, rules_.tracks.count < methods.all().count),
                    rules_, timetable, [this](Piece piece) { assembler_.add(std::move(piece)); }),
      steps_(input.timing == Timing::stamped) {
  if (binner_) assembler_.add_overlay(binner_->overlay());
  if (methods.filtered().count == 0) return;
  const bool is_alone = methods.filtered().count == methods.all().count && input.carried_columns() == 0 &&
                        !options.drops_missing;
  filter_.emplace(context, input, options, methods.filtered(), timetable, steps_, is_alone, delivery);
  if (!is_alone) assembler_.add_overlay(filter_->overlay());
}

// A side is the rows between two gaps.
void Sampler::start_side(int64_t first) {
  interpolator_.start(first);
  if (!filter_) return;
  // What lies before the side must leave before a filter that delivers its own rows starts.
  if (filter_->is_alone()) assembler_.release();
  filter_->start(first);
}

void Sampler::finish_side(int64_t end) {
  if (filter_) filter_->finish(end);
  interpolator_.finish(end, boundary());
}

void Sampler::feed(const Rows& rows, bool more_follows) {
  const auto times = rows.times.as<const int64_t>();
  const int64_t first_knot = times.empty() ? rows.offset : times.front();
  int64_t before = last_knot_.value_or(first_knot);
  if (!last_knot_) {
    begin(rows, first_knot);
  } else if (times.empty() && first_knot <= before) {
    throw Error("{}: the buffer's offset steps back without the DISCONT flag", rows.describe(0));
  }
  int64_t passed = 0;
  for (int64_t row = 0; row < std::max<int64_t>(std::ssize(times), 1); ++row) {
    const int64_t knot = times.empty() ? first_knot : times[row];
    if (Int128{knot} - before > plain_step_) check_jump(rows, row, before, knot);
    const bool is_gap = knot - before > rules_.longest_step;
    steps_.add(knot - before, !is_gap, rows, row);
    if (is_gap) {
      if (row > passed) pass(slice(input_, rows, passed, row - passed), true);
      passed = row;
      finish_side(timetable_.first_after(before));
      assembler_.add_outside(timetable_.first_after(before), timetable_.first_from(knot), last_text_);
      start_side(timetable_.first_from(knot));
    }
    before = knot;
  }
  pass(slice(input_, rows, passed, rows.count - passed), more_follows);
}

void Sampler::begin(const Rows& rows, int64_t knot) {
  const int64_t first = timetable_.first_from(knot);
  if (binner_) assembler_.add_outside(binner_->bin_of(knot), first, label_text(rows, 0));
  if (!std::exchange(has_begun_, true) && !timetable_.listed().empty()) {
    assembler_.add_outside(0, first, nullptr);
    listed_outside_ += timetable_.count_wanted(0, first);
  }
  start_side(first);
}

void Sampler::check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const {
  const Int128 step = Int128{knot} - before;
  const auto refuse = [&](const std::string& reason) {
    throw Error("{}: the time jumps by {}, {}", rows.describe(row), describe_knots(static_cast<double>(step)),
                reason);
  };
  const bool is_dropped = options_.drops_missing && step > rules_.longest_step;
  const int64_t fill = timetable_.count_wanted(timetable_.first_after(before), timetable_.first_from(knot));
  if (fill > options_.max_fill && !is_dropped && timetable_.listed().empty()) {
    refuse(fmt::format(
        "which takes {} output rows, past the limit of {}; mend the time, leave the gap out with --max-gap "
        "and --gaps drop, or raise --max-fill",
        fill, options_.max_fill));
  }
  if (step > kMostStep) refuse("which is more than 2^62 ticks; mend the time");
}

void Sampler::pass(const Rows& rows, bool more_follows) {
  // A filter's results wait in its overlay for the rest of their rows, so it gets about one job's worth at a
  // time.
  int64_t most = rows.count;
  if (filter_ && !filter_->is_alone()) {
    const double outputs_per_row = steps_.usual().value_or(1) / timetable_.step().to_double();
    const auto outputs = static_cast<double>(rows_per_job(rules_.lanes * sizeof(double)));
    most = static_cast<int64_t>(std::clamp(outputs / outputs_per_row, 1.0, static_cast<double>(most)));
  }
  for (int64_t first = 0; first < rows.count; first += most) {
    pass_part(slice(input_, rows, first, std::min(most, rows.count - first)),
              more_follows && most == rows.count);
  }
}

void Sampler::pass_part(const Rows& rows, bool more_follows) {
  last_knot_ = rows.times.size > 0 ? rows.times.as<const int64_t>().back() : rows.offset + rows.count - 1;
  last_text_ = label_text(rows, rows.count - 1);
  if (binner_) binner_->feed(rows);
  if (filter_) filter_->feed(rows);
  if (!filter_ || !filter_->is_alone()) interpolator_.feed(rows, more_follows, boundary());
  assembler_.release();
}

std::shared_ptr<const TextCells> Sampler::label_text(const Rows& rows, int64_t row) const {
  return binner_ && rows.carried ? slice(input_, rows, row, 1).carried : nullptr;
}

void Sampler::end_signal(bool is_last) {
  if (!last_knot_) return;
  // A regular row spans a step.
  int64_t end = input_.timing == Timing::stamped ? timetable_.first_after(*last_knot_)
                                                 : timetable_.first_from(Int128{*last_knot_} + 1);
  int64_t outside_end = end;
  if (binner_) {
    binner_->finish();
    outside_end = binner_->bin_of(*last_knot_) + 1;
    end = std::min(end, outside_end);
  } else if (is_last && !timetable_.listed().empty()) {
    outside_end = std::ssize(timetable_.listed());
    listed_outside_ += timetable_.count_wanted(end, outside_end);
  }
  finish_side(end);
  assembler_.add_outside(end, outside_end, last_text_);
  assembler_.release();
  clear();
}

void Sampler::clear() {
  if (binner_) binner_->clear();
  if (filter_) filter_->clear();
  interpolator_.clear();
  assembler_.clear();
  last_knot_.reset();
}

std::optional<double> Sampler::usual_seconds() const {
  const auto step = steps_.usual();
  const auto& unit = timetable_.knot_seconds();
  return step && unit ? std::optional(*step * unit->to_double()) : std::nullopt;
}

double Sampler::look_ahead() const {
  const double usual = steps_.usual().value_or(0);
  double knots = filter_ && filter_->is_alone() ? 0 : interpolator_.look_ahead() * usual;
  if (binner_) knots += timetable_.step().to_double();
  if (filter_) knots = std::max(knots, filter_->look_ahead(usual));
  return knots * timetable_.knot_seconds().value_or(0).to_double();
}

std::string Sampler::describe_track(int64_t index) const {
  return input_.describe_column(rules_.tracks[index].lanes[0] / input_.type.parts);
}

std::string Sampler::describe_knots(double knots) const {
  const auto& unit = timetable_.knot_seconds();
  return unit ? describe_seconds(knots * unit->to_double()) : fmt::format("{:.0f} rows", knots);
}

void Sampler::report(Reporter& reporter, const Tally& tally) {
  if (has_begun_ && !assembler_.has_delivered() && !(filter_ && filter_->has_delivered())) {
    const bool is_bounded = options_.target.start || options_.target.end;
    reporter.warn(is_bounded
                      ? "no output time lies within both the rows' times and --start to --end"
                      : "no output time lies within the rows' times; --origin first starts at the first row");
  }
  if (const int64_t outside = std::exchange(listed_outside_, 0); outside > 0 && !options_.drops_missing) {
    reporter.warn(
        fmt::format("{} of --like outside the rows' times, and missing; --gaps drop leaves them out",
                    counted(outside, "time", "times")));
  }
  if (const auto track = interpolator_.take_overlong()) {
    reporter.warn(fmt::format(
        "{} stays missing for more than the 256 MiB of rows that can be held back, so that run counts as a "
        "gap; --max-gap sets what is one",
        describe_track(*track)));
  }
  // The spline ahead of a filter sees every column, and gives the same warnings.
  if (filter_) {
    filter_->report();
  } else if (rules_.tracks.count > 0) {
    warn_of_steps(reporter, tally);
  }
}

void Sampler::warn_of_steps(Reporter& reporter, const Tally& tally) const {
  constexpr const char* kAdvice = "bridged with made-up values; --max-gap leaves longer gaps missing";
  const Steps::Gaps gaps = steps_.gaps();
  if (gaps.count > 0 && !options_.max_gap) {
    const std::string others =
        gaps.count > 1 ? fmt::format(", the longest of {} of more than 10 usual steps,", gaps.count) : "";
    reporter.warn(fmt::format("{}: a gap of {} before this row{} was {}", gaps.longest_place,
                              describe_knots(static_cast<double>(gaps.longest)), others, kAdvice));
  }
  const double bridge = tally.bridge.step();
  if (bridge > static_cast<float>(steps_.longest()) && steps_.is_gap(bridge) && !options_.max_gap) {
    reporter.warn(fmt::format("{} has no value for {}, which was {}", describe_track(tally.bridge.curve()),
                              describe_knots(bridge), kAdvice));
  }
  const bool is_uneven =
      static_cast<double>(steps_.longest()) > kMostStepRatio * static_cast<double>(steps_.shortest());
  if (rules_.has_spline && (is_uneven || tally.uneven > 0)) reporter.warn(kUnevenSpline);
  if (const double lowering = timetable_.step().to_double() / steps_.usual().value_or(INFINITY);
      lowering >= 1.9 && !is_bin(options_.method)) {
    reporter.warn(
        fmt::format("lowering the rate {:.3g} times by interpolation skips samples, so faster changes alias; "
                    "--method sinc "
                    "filters them out, and --method mean averages them",
                    lowering));
  }
}

}  // namespace sig
