#include "kernels/defaults/decide.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/cpu/scan.h"
#include "kernels/resample/sinc_cascade.h"
#include "kernels/times/steps.h"

namespace sig {
namespace {

// In seconds.
constexpr double kLongStep = 60;
constexpr double kShortStep = 1;
constexpr double kLongestLiveDelay = 0.1;

// How the input's steps compare with the output's. Steps are in knot units.
struct Pace {
  StepPattern input;
  double output;   // 0 if unknown.
  double seconds;  // In a knot unit; 0 for rows without times.

  [[nodiscard]] bool falls() const {
    return input.count > 0 && output > (input.count >= kLeastSteps ? 1.2 : 2.5) * input.usual;
  }
};

StepPattern even_steps(double step) {
  StepPattern pattern(std::vector<int64_t>(kLeastSteps, 1));
  pattern.usual = step;
  return pattern;
}

StepPattern pattern_of(const Schema& schema, Sample sample, bool is_dejittered) {
  if (schema.time.timing != Timing::stamped) return even_steps(1);
  std::vector<int64_t> knots(sample.size());
  std::ranges::transform(sample, knots.begin(), &RowRef::knot);
  std::ranges::sort(knots);
  if (is_dejittered && knots.size() > kLeastSteps && knots.back() > knots.front())
    return even_steps(static_cast<double>(Int128{knots.back()} - knots.front()) /
                      static_cast<double>(knots.size() - 1));
  std::vector<int64_t> steps;
  for (size_t i = 1; i < knots.size() && steps.size() < kUsualSteps; ++i) {
    if (knots[i] > knots[i - 1])
      steps.push_back(static_cast<int64_t>(std::min<Int128>(Int128{knots[i]} - knots[i - 1], INT64_MAX)));
  }
  return StepPattern(std::move(steps));
}

// Whether the stamps stay about as near to a straight line as their pauses allow. Random events wander off.
bool has_steady_rate(Sample rows) {
  const auto count = static_cast<double>(rows.size());
  const auto time = [&](size_t i) { return static_cast<double>(Int128{rows[i].knot()} - rows[0].knot()); };
  double sum = 0;
  double moment = 0;
  double pauses = 0;
  for (size_t i = 1; i < rows.size(); ++i) {
    sum += time(i);
    moment += time(i) * (static_cast<double>(i) - (count - 1) / 2);
    pauses += std::pow(time(i) - time(i - 1), 2);
  }
  const double slope = moment / (count * (count * count - 1) / 12);
  double squares = 0;
  for (size_t i = 0; i < rows.size(); ++i)
    squares += std::pow(time(i) - sum / count - slope * (static_cast<double>(i) - (count - 1) / 2), 2);
  // The length of the pause that a moment in the sample lies in, on average.
  const double pause = pauses / time(rows.size() - 1);
  return slope > 0 && std::sqrt(squares / count) <= 0.75 * pause;
}

// Whether evenly sampled rows were stamped in batches, on arrival.
bool is_batched(Sample sample) {
  size_t repeats = 0;
  for (size_t i = 1; i < sample.size(); ++i) repeats += sample[i].knot() == sample[i - 1].knot() ? 1 : 0;
  if (5 * repeats < sample.size() || sample.size() - repeats <= kLeastSteps) return false;
  // A long sample is judged in quarters, of which a dropout may spoil one.
  const size_t parts = sample.size() >= 1024 ? 4 : 1;
  size_t steady = 0;
  for (size_t part = 0; part < parts; ++part)
    steady += has_steady_rate(sample.subspan(part * (sample.size() / parts), sample.size() / parts)) ? 1 : 0;
  return 4 * steady >= 3 * parts;
}

bool has_missing_cell(const Schema& schema, Sample sample) {
  return std::ranges::any_of(sample, [&](const RowRef& row) {
    return count_missing(schema.type,
                         row.rows->values.slice(row.row * schema.row_bytes(), schema.row_bytes())) > 0;
  });
}

Method method_for_files(const Schema& schema, const ResampleOptions& options, const Pace& pace) {
  const bool is_stamped = schema.time.timing == Timing::stamped;
  if (options.target.times || (options.follows_input && is_stamped)) return Method::linear;
  if (!is_stamped && !options.target.calendar) return Method::sinc;
  if (!pace.falls()) return Method::linear;
  const double step = pace.output * pace.seconds;
  if (step >= kLongStep * (1 - 1e-12) && options.averages_long_steps) return Method::average;
  return step < kShortStep * (1 - 1e-12) && pace.input.is_even ? Method::sinc : Method::smooth;
}

Method auto_method(const Schema& schema, const ResampleOptions& options, const Pace& pace, bool is_live) {
  const Method method = method_for_files(schema, options, pace);
  if (method != Method::sinc || !is_live ||
      sinc_delay(schema, options.quality, pace.input.usual, pace.output) * pace.seconds <= kLongestLiveDelay)
    return method;
  return pace.falls() ? Method::smooth : Method::linear;
}

// Gives `choice` the job's method, the short way round.
void turn_short_way(ColumnChoice& choice, const Angle& angle, Method job, const Schema& schema) {
  if (!is_angle(angle.unit) || !traits_of(job).has(MethodTraits::kBlends)) return;
  choice.angle = angle;
  // Integers have no room for the whole turns that a cubic or a filter needs.
  const bool may_unwrap = is_float(schema.type.scalar) || is_bin(job) || job == Method::smooth;
  choice.method = job == Method::linear || !may_unwrap ? angle.unit : job;
}

// Returns nothing where the job's method serves as it is.
std::optional<ColumnChoice> choice_for(const ColumnKind& kind, const Schema& schema,
                                       const ResampleOptions& options, const Pace& pace) {
  const Method job = options.method;
  const bool is_auto = options.is_method_auto;
  const bool is_named_bin = is_bin(job) && !is_auto;
  const bool blends = traits_of(job).has(MethodTraits::kBlends);
  ColumnChoice choice{{}, job};
  for (int64_t i = 0; i < kind.width(); ++i) choice.columns.push_back(kind.column + i);
  choice.reason = describe(kind.kind);
  const auto hold = [&](Method method) {
    choice.method = method;
    choice.is_code = true;
  };

  if (kind.kind == ColumnKind::identifier) hold(is_bin(job) ? Method::first : Method::previous);
  if (kind.kind == ColumnKind::trigger && !is_named_bin) hold(pace.falls() ? Method::max : Method::previous);
  if (kind.kind == ColumnKind::code && !is_named_bin) hold(Method::previous);
  if (kind.kind == ColumnKind::logic && is_auto && !is_bin(job)) hold(Method::previous);
  if (kind.kind == ColumnKind::quaternion && blends) {
    choice.is_quaternion = true;
    if (!is_named_bin) choice.method = Method::slerp;
  }
  if (kind.kind == ColumnKind::counter && is_auto && job == Method::average) {
    choice.method = Method::linear;
  } else if (is_angle(kind.wrapping.unit)) {
    choice.reason = describe(ColumnKind::angle);
  }
  turn_short_way(choice, kind.wrapping, choice.method, schema);
  const bool differs =
      choice.method != job || choice.is_code || choice.is_quaternion || is_angle(choice.angle.unit);
  return differs ? std::optional(choice) : std::nullopt;
}

void choose_for_columns(const Schema& schema, std::span<const ColumnKind> kinds, const Pace& pace,
                        Decision& decision) {
  ResampleOptions& options = decision.options;
  const Method job = options.method;
  std::vector<bool> is_given(kinds.empty() ? 0 : schema.columns);
  for (ColumnChoice& given : options.column_methods) {
    for (size_t i = 0; !kinds.empty() && i < given.columns.size(); ++i) is_given[given.columns[i]] = true;
    if (is_angle(given.method) && (options.is_method_auto || job == Method::mean || job == Method::average))
      turn_short_way(given, {.unit = given.method}, job, schema);
  }
  std::vector<ColumnChoice> choices;
  for (ColumnKind kind : kinds) {
    const auto first = is_given.begin() + kind.column;
    if (std::count(first, first + kind.width(), true) > 0) continue;
    if (kind.kind == ColumnKind::blank_quaternion && traits_of(job).has(MethodTraits::kBlends)) {
      decision.warnings.push_back({Code::guessed,
                                   {},
                                   Message("{} and the next three are named as a quaternion, but the first "
                                           "rows have none, so they were taken "
                                           "one by one; `column-method='{}=slerp'` turns them together",
                                           schema.describe_column(kind.column),
                                           fmt::join(std::span(schema.names).subspan(kind.column, 4), ","))});
    }
    const auto choice = choice_for(kind, schema, options, pace);
    if (!choice) continue;
    if (kind.kind == ColumnKind::counter && choice->reason == describe(ColumnKind::angle))
      kind.kind = ColumnKind::angle;
    decision.kinds.push_back(kind);
    // Columns of one kind share a phrase of the summary.
    const auto same = std::ranges::find_if(choices, [&](const ColumnChoice& other) {
      return other.is_code && choice->is_code && other.reason == choice->reason;
    });
    same != choices.end() ? same->columns.push_back(kind.column) : choices.push_back(*choice);
  }
  options.column_methods.insert(options.column_methods.begin(), choices.rbegin(), choices.rend());
}

void doubt_unit(const Schema& schema, const Pace& pace, Decision& decision) {
  constexpr double kMostRowsForEach = 50;
  const Message reading("the times state no unit, and in {} their usual step is {}", schema.time.unit,
                        describe_seconds(pace.input.usual * pace.seconds));
  if (pace.output > 0 && pace.input.usual >= kMostRowsForEach * pace.output) {
    throw Error("{}, which would give {:.0f} rows for each input row; give `time-unit=s`, ms, us or ns",
                reading, pace.input.usual / pace.output);
  }
  decision.warnings.push_back({Code::guessed, {}, Message("{}; `time-unit` settles it", reading)});
}

// What follows from the job's method.
void complete_decision(const Schema& schema, std::span<const ColumnKind> kinds, const Pace& pace,
                       bool is_live, Decision& decision) {
  ResampleOptions& options = decision.options;
  // Integers cannot be missing, so a gap that is left open would stop a recording.
  if (is_live && !is_float(options.output_type.value_or(schema.type).scalar)) options.limits_gaps = false;
  if (schema.has_placeholder) {
    options.method = Method::previous;
    options.duplicates.reset();
  } else {
    choose_for_columns(schema, kinds, pace, decision);
  }
}

Pace pace_for(const Schema& schema, const Target& target, StepPattern steps) {
  return {steps, new_step(schema, target).value_or(0), KnotAxis(schema).seconds.value_or(0).to_double()};
}

}  // namespace

std::optional<double> new_step(const Schema& schema, const Target& target) {
  if (target.times && target.times->is_open()) return std::nullopt;
  return make_output_times(schema, target)->mean_step();
}

Decision decide(const Schema& schema, Sample sample, std::span<const ColumnKind> kinds, ResampleOptions asked,
                bool is_live) {
  Decision decision{std::move(asked), {}, {}};
  ResampleOptions& options = decision.options;
  const auto pace_of = [&](bool is_dejittered) {
    return pace_for(schema, options.target, pattern_of(schema, sample, is_dejittered));
  };
  const auto method_at = [&](const Pace& pace) {
    return options.is_method_auto ? auto_method(schema, options, pace, is_live) : options.method;
  };
  const bool may_dejitter =
      schema.is_text && schema.time.timing == Timing::stamped && !is_live && !options.duplicates;
  if (may_dejitter && is_batched(sample) && !is_bin(method_at(pace_of(true)))) options.dejitters = true;
  const Pace pace = pace_of(options.dejitters);
  options.method = method_at(pace);
  if (options.is_method_auto && options.method == Method::sinc && schema.sample_rows > 0 && !is_live)
    options.expects_holes = has_missing_cell(schema, sample);
  if (schema.time.is_unit_in_doubt && pace.input.count > 0) doubt_unit(schema, pace, decision);
  decision.steps = pace.input;
  complete_decision(schema, kinds, pace, is_live, decision);
  return decision;
}

ResampleOptions decide_again(const Schema& schema, const Decision& first, std::span<const ColumnKind> kinds,
                             ResampleOptions asked, bool is_live) {
  Decision decision{std::move(asked), {}, {}};
  ResampleOptions& options = decision.options;
  const Pace pace = pace_for(schema, options.target, first.steps);
  options.dejitters = first.options.dejitters;
  options.expects_holes = first.options.expects_holes;
  if (options.is_method_auto) options.method = auto_method(schema, options, pace, is_live);
  complete_decision(schema, kinds, pace, is_live, decision);
  return options;
}

}  // namespace sig
