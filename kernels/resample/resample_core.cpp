#include "kernels/resample/resample_core.h"

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/device_bytes.h"
#include "kernels/run/exact_integers.h"
#include "kernels/times/calendar.h"

namespace sig {
namespace {

// A difference of two knots, and the sum of two such, must fit 64 bits.
constexpr int64_t kMostStep = INT64_MAX / 2;

// Steps are screened in runs of this many, and looked at one by one only if a run has an unusual one.
constexpr int64_t kRunRows = 512;

// The length of `share` × `max-fill` output steps, in knot units. Listed times have no such limit.
int64_t step_within_fill(const ResampleOptions& options, const OutputTimes& output_times, double share) {
  const double fill = output_times.mean_step() * static_cast<double>(options.max_fill) * share;
  return static_cast<int64_t>(output_times.listed() != nullptr ? 0x1p61 : std::min(fill, 0x1p61));
}

// Whether the core itself drops all-missing rows. Without padding the caller does so, except with bins, which
// produce rows inside gaps, possibly too many to pass on.
bool drops_missing(const ResampleOptions& options, const ColumnMethods& methods) {
  return options.drops_missing && (options.pads || methods.bins() > 0);
}

// The channels of codes, which keep their value in a gap but must not keep its rows from being dropped.
std::vector<int32_t> codes_to_drop(const ResampleOptions& options, const ColumnMethods& methods) {
  const Tracks tracks = methods.all();
  std::vector<int32_t> channels;
  for (int64_t i = 0; options.drops_missing && tracks.list != nullptr && i < tracks.count; ++i) {
    if (tracks[i].is_code && tracks[i].method == Method::previous) channels.push_back(tracks[i].channels[0]);
  }
  if (std::ssize(channels) == tracks.count) channels.clear();
  return channels;
}

std::optional<double> wait_in_knots(const ResampleOptions& options, const OutputTimes& output_times) {
  if (!options.wait) return std::nullopt;
  const auto& unit = output_times.knots().seconds;
  if (!unit) throw Error("`wait` needs times; give the rows' rate with `input-rate`");
  return (*options.wait / *unit).to_double();
}

// Results that the host completes are computed in f64.
Scalar computed_in(const Schema& input, const ResampleOptions& options, const ColumnMethods& methods,
                   const AngleUnwrapper& angles) {
  const bool uses_host = methods.of(ColumnMethods::Stage::interpolated).count < methods.all().count ||
                         drops_missing(options, methods) || angles.is_needed() ||
                         !codes_to_drop(options, methods).empty();
  return compute_scalar(input.type.scalar,
                        uses_host ? Scalar::f64 : options.output_type.value_or(input.type).scalar);
}

// How long a track on the host waits for its next sample while other rows come, in knot units. A file waits
// as long as 256 MiB of results allow.
double patience_of(const StreamContext& context, const Schema& input, const ResampleOptions& options,
                   const OutputTimes& output_times) {
  if (!context.is_live) {
    if (output_times.listed() != nullptr) return INFINITY;
    return 0x1p28 / static_cast<double>(input.columns * sizeof(Reducer::Result)) * output_times.mean_step();
  }
  const auto& unit = output_times.knots().seconds;
  return wait_in_knots(options, output_times).value_or(unit ? (10 / *unit).to_double() : 1000);
}

}  // namespace

GapLimits::Options gap_options(const Schema& input, const ResampleOptions& options,
                               const OutputTimes& output_times) {
  if (!options.max_gap)
    return {std::nullopt, options.limits_gaps && !options.is_inner,
            output_times.listed() != nullptr ? 0 : output_times.mean_step(),
            options.target.whole_start.has_value()};
  const auto& unit = output_times.knots().seconds;
  if (!unit) throw Error("`max-gap` needs times; give the rows' rate with `input-rate`");
  if (input.time.timing == Timing::regular && *options.max_gap < *unit) {
    throw Error("`max-gap` is shorter than the rows' step of {}", describe_seconds(unit->to_double()));
  }
  return {static_cast<int64_t>(std::min<Int128>((*options.max_gap / *unit).floor(), INT64_MAX))};
}

Schema working_schema(Schema input, const ResampleOptions& options) {
  input.types = result_types(input, options.method, options.column_methods);
  input.has_new_rows = true;
  return options.output_type.value_or(input.type) == input.type ? with_residual_columns(input) : input;
}

ResampleCore::ResampleCore(const StreamContext& context, const Schema& input, const ResampleOptions& options)
    : reporter_(context.reporter),
      is_live_(context.is_live),
      input_(input),
      options_(options),
      output_times_(make_output_times(input, options.target)),
      output_stage_(context, input.type, options.output_type.value_or(input.type),
                    options.drops_missing ? Message() : Message("`gaps=drop` if the whole row is, or else ")),
      methods_(input, options.method, options.column_methods),
      angles_(input, methods_.all()),
      limits_(input, gap_options(input, options, *output_times_)),
      left_open_(input, methods_.all(), limits_),
      rules_(rules_for(input, methods_.of(Stage::interpolated), options.ends, !context.is_live)),
      join_(input, *output_times_, drops_missing(options, methods_), output_stage_),
      interpolator_(context, input, computed_in(input, options, methods_, angles_), rules_, *output_times_,
                    wait_in_knots(options, *output_times_),
                    [this](Piece piece) { join_.add(std::move(piece)); }),
      steps_(input.time.timing == Timing::stamped) {
  if (options.source_type) output_stage_.set_source_type(*options.source_type);
  add_stages(context);
  apply_limits();
  if (options.duplicates == Duplicates::keep && methods_.bins() < methods_.all().count) {
    throw Error("`duplicates=keep` is for bins, but some columns are interpolated ({})", methods_.describe());
  }
  if (const auto fill = ratio(); fill && fill->floor() > options.max_fill) {
    throw Error("{} output rows between two input rows are past the limit of {}; `max-fill` raises it",
                fill->to_double(), options.max_fill);
  }
}

void ResampleCore::add_stages(const StreamContext& context) {
  const auto add_bounded = [&](PendingColumns& pending) {
    join_.add_pending_columns(pending);
    bounded_.push_back(&pending);
  };
  const auto make_reduced = [&](Stage stage) -> std::unique_ptr<ReducedColumns> {
    if (methods_.of(stage).count == 0) return nullptr;
    auto made =
        std::make_unique<ReducedColumns>(input_, methods_.of(stage), *output_times_, options_.labels_end,
                                         limits_, patience_of(context, input_, options_, *output_times_));
    add_bounded(made->pending());
    return made;
  };
  if (methods_.bins() > 0) bins_.emplace(*output_times_, options_.labels_end);
  if (const Tracks binned = methods_.of(Stage::binned); binned.count > 0)
    add_bounded(
        binner_.emplace(input_, binned, *output_times_, options_.labels_end, context.threads).pending());
  reduced_ = make_reduced(Stage::reduced);
  smoothed_ = make_reduced(Stage::smoothed);
  if (bins_ && is_bin(options_.method) && input_.carried_columns() > 0) {
    bin_texts_ = std::make_unique<BinTexts>(input_, *output_times_, options_.labels_end);
    join_.set_bin_texts(*bin_texts_);
  }
  if ((bins_ || options_.gets_repeats) && methods_.bins() < methods_.all().count && !options_.duplicates &&
      input_.time.timing == Timing::stamped)
    merger_ = std::make_unique<Merger>(input_, methods_.all(), usual_duplicates(is_live_), is_live_);
  if (angles_.is_needed()) join_.set_angles(angles_);
  join_.set_codes(codes_to_drop(options_, methods_));

  const Tracks filtered = methods_.of(Stage::filtered);
  if (filtered.count == 0) return;
  if (output_times_->uniform() == nullptr) {
    throw UsageError("sinc needs an even output rate; give {}, or `method=smooth`",
                     output_times_->calendar() != nullptr ? Message("`every` in hours, such as 24h")
                     : options_.target.is_like            ? Message("`rate` or `every` in place of `like`")
                                                          : Message("`rate` or `every`"));
  }
  const bool is_alone = filtered.count == methods_.all().count && input_.carried_columns() == 0 &&
                        !drops_missing(options_, methods_) && !angles_.is_needed();
  filter_ = std::make_unique<SincCascade>(context, input_, options_, filtered, *output_times_->uniform(),
                                          steps_, is_alone, output_stage_);
  if (!is_alone) join_.add_pending_columns(filter_->pending());
}

void ResampleCore::prime(std::span<const RowRef> sample) {
  limits_.prime(sample);
  apply_limits();
}

void ResampleCore::set_limits(const std::vector<int64_t>& limits) {
  if (limits.empty()) return;
  if (last_knot_) interpolator_.resume(boundary());
  const auto [least, most] = std::ranges::minmax(limits);
  bridged_step_ = longest_step_ = least;
  if (is_float(input_.type.scalar)) longest_step_ = most;
  plain_step_ = std::min(bridged_step_, step_within_fill(options_, *output_times_, 0.5));
  if (options_.is_inner) interpolator_.set_limits(limits);
}

// Hands the tracks' present limits to the stages.
void ResampleCore::apply_limits() {
  const auto limits_of = [&](const Tracks& tracks) {
    std::vector<int64_t> limits(tracks.count);
    for (int64_t i = 0; i < tracks.count; ++i) limits[i] = limits_.of(tracks[i]);
    return limits;
  };
  const std::vector<int64_t> all = limits_of(methods_.all());
  set_limits(all);
  interpolator_.set_limits(limits_of(rules_.tracks));
  if (!filter_) return;
  // The filter works on every column, though only its own tracks are used.
  const Tracks filtered = methods_.of(Stage::filtered);
  std::vector<int64_t> by_column(input_.columns, limits_.of(filtered[0]));
  for (int64_t i = 0; i < filtered.count; ++i)
    by_column[filtered[i].channels[0] / input_.type.parts] = limits_.of(filtered[i]);
  filter_->set_limits(std::move(by_column));
}

int64_t ResampleCore::boundary() const {
  int64_t first = INT64_MAX;
  for (const PendingColumns* pending : bounded_) first = std::min(first, pending->first_open);
  return first;
}

void ResampleCore::preview(const Rows& rows) {
  methods_.watch_angles(rows);
  if (Calendar* calendar = output_times_->calendar()) calendar->learn(rows, input_.time.tick());
}

RowOrderer::Options ResampleCore::order_options() const {
  // A little less than `max-fill` allows, so that rounding cannot take a bridged jump past the limit.
  const int64_t longest_jump = step_within_fill(options_, *output_times_, 1 - 0x1p-20);
  const auto duplicates = bins_ && !options_.duplicates ? Duplicates::keep : options_.duplicates;
  return {methods_.all(),     options_.reorder, duplicates,
          options_.dejitters, longest_jump,     options_.refuses_restarts && !is_live_};
}

// Bins, filters, angles, residuals and the LateColumnTracker all read the values on the host.
bool ResampleCore::takes_device_rows() const {
  const Tracks tracks = methods_.of(Stage::interpolated);
  return !is_live_ && input_.residual_of.empty() && tracks.list == nullptr && tracks.count > 0;
}

std::optional<Rational> ResampleCore::ratio() const {
  const UniformTimes* uniform = output_times_->uniform();
  if (input_.time.timing == Timing::stamped || uniform == nullptr) return std::nullopt;
  return 1 / uniform->step();
}

void ResampleCore::set_output_schema() {
  Schema output = input_;
  output.type = options_.output_type.value_or(input_.type);
  output.sample_rows = 0;
  output.time.may_wrap = output.time.is_calendar = output.time.is_unit_in_doubt = false;
  output_times_->set_timing(output);
  output_stage_.set_schema(output);
  has_schema_ = true;
}

void ResampleCore::start_segment(int64_t first) {
  interpolator_.start(first);
  if (!filter_) return;
  // A filter that delivers its own rows bypasses join_, so earlier rows must be delivered first.
  if (filter_->is_alone()) join_.release(true);
  filter_->start(first);
}

void ResampleCore::flush_merger() {
  if (!merger_) return;
  for (const Rows& rows : merger_->flush()) pass_distinct(rows, true);
}

void ResampleCore::finish_segment(int64_t end) {
  flush_merger();
  if (filter_) filter_->finish(end);
  interpolator_.finish(end, boundary());
}

// Returns the length of the first run of steps between `times`, or 0 if one of them is unusual.
int64_t ResampleCore::plain_run(std::span<const int64_t> times) const {
  const int64_t run = std::min(kRunRows, std::ssize(times) - 1);
  const auto [least, most] = step_range(times.first(run + 1));
  return most <= plain_step_ && steps_.are_unremarkable(least, most) ? run : 0;
}

// A limit changes at exactly the row that settles it, so that buffer boundaries do not affect the result.
void ResampleCore::feed(const Rows& rows, bool more_follows) {
  int64_t first = 0;
  for (int64_t row = options_.is_inner ? rows.count : limits_.watch(rows, 0); row < rows.count;
       row = limits_.watch(rows, row + 1)) {
    if (row > first) split_at_gaps(slice(input_, rows, first, row - first), true);
    first = row;
    apply_limits();
  }
  first == 0 ? split_at_gaps(rows, more_follows)
             : split_at_gaps(slice(input_, rows, first, rows.count - first), more_follows);
}

void ResampleCore::split_at_gaps(const Rows& rows, bool more_follows) {
  const auto times = rows.times.as<const int64_t>();
  const int64_t first_knot = rows.knot(0);
  int64_t before = last_knot_.value_or(first_knot);
  if (!last_knot_) {
    begin_signal(rows, first_knot);
  } else if (times.empty() && first_knot <= before) {
    throw Error(at(rows.describe(0)), "the buffer's offset steps back without the DISCONT flag");
  }
  const int64_t steps = rows.count - (last_knot_ ? 0 : 1);
  const Int128 length = Int128{rows.knot(rows.count - 1)} - before;
  int64_t passed = 0;
  for (int64_t row = 0; row < std::max<int64_t>(std::ssize(times), 1); ++row) {
    if (const int64_t run = row % kRunRows == 1 ? plain_run(times.subspan(row - 1)) : 0; run > 0) {
      row += run - 1;
      before = times[row];
      continue;
    }
    const int64_t knot = times.empty() ? first_knot : times[row];
    if (Int128{knot} - before > plain_step_) check_jump(rows, row, before, knot);
    const bool is_gap = knot - before > bridged_step_;
    steps_.add(knot - before, !is_gap, rows, row);
    if (is_gap) {
      if (row > passed) pass(slice(input_, rows, passed, row - passed), true);
      passed = row;
      pass_gap(rows, row, before);
    }
    before = knot;
  }
  measure(steps, length);
  passed == 0 ? pass(rows, more_follows)
              : pass(slice(input_, rows, passed, rows.count - passed), more_follows);
}

// Handles the step from the knot `before` to `row`, which is a gap for some tracks or for all.
void ResampleCore::pass_gap(const Rows& rows, int64_t row, int64_t before) {
  const int64_t knot = rows.knot(row);
  count_gap(rows, row, before);
  // A segment can end only where the output times are known.
  if (knot - before <= longest_step_ || !output_times_->is_known_to(knot)) return mark_gap(before + 1);
  finish_segment(output_times_->first_after(before));
  add_outside(output_times_->first_after(before), output_times_->first_from(knot), label_text(last_text_));
  start_segment(output_times_->first_from(knot));
}

void ResampleCore::count_gap(const Rows& rows, int64_t row, int64_t before) {
  const int64_t knot = rows.knot(row);
  const int64_t inside =
      output_times_->count_wanted(output_times_->first_after(before), output_times_->first_from(knot));
  if (limits_.is_default() && inside > 0) left_open_.add(rows, row, knot - before);
}

// The interpolator's fast path takes no notice of gaps. A row of missing cells sends it to the general path,
// which knows each track's limit.
void ResampleCore::mark_gap(int64_t knot) {
  flush_merger();
  if (rules_.tracks.count == 0 || !is_float(input_.type.scalar)) return;
  Rows marker;
  marker.count = 1;
  marker.offset = knot;
  marker.carried = last_text_;
  marker.values = allocate_bytes(input_.row_bytes());
  std::ranges::fill(marker.values.as<uint8_t>(), 0xFF);  // A NaN in f32 and in f64.
  if (input_.time.timing == Timing::stamped) {
    marker.times = allocate_bytes(sizeof(int64_t));
    marker.times.as<int64_t>()[0] = knot;
  }
  interpolator_.feed(marker, true, boundary());
}

void ResampleCore::add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text) {
  if (options_.pads || bins_) join_.add_outside(first, end, std::move(text));
}

void ResampleCore::resume() {
  if (output_times_->listed() != nullptr) interpolator_.resume(boundary());
  join_.release();
}

int64_t ResampleCore::settled() const {
  return std::min(last_knot_ ? interpolator_.next() : end_row_, join_.first_waiting());
}

void ResampleCore::give_up() {
  if (ResampleCore* spline = filter_spline()) spline->give_up();
  if (LateColumnTracker* late_columns = interpolator_.late_columns();
      late_columns != nullptr && late_columns->holds_rows()) {
    late_columns->give_up();
    interpolator_.resume(boundary());
  }
  join_.release();
}

void ResampleCore::begin_signal(const Rows& rows, int64_t knot) {
  // The first bin may start before the first knot.
  if (output_times_->start(knot, bins_.has_value()) || !has_schema_) set_output_schema();
  // A bin that ends at the first knot has no time to average over.
  const bool skips_first = options_.labels_end && reduced_ && reduced_->has_only_integrals() &&
                           methods_.of(Stage::reduced).count == methods_.all().count;
  const int64_t first = skips_first ? output_times_->first_after(knot) : output_times_->first_from(knot);
  const int64_t lead = bins_ && !skips_first ? bins_->row_of(knot) : first;
  if (!first_row_ && output_times_->listed() != nullptr && options_.pads) {
    join_.add_outside(0, lead, nullptr);
    listed_outside_ += output_times_->count_wanted(0, lead);
  }
  if (!first_row_) first_row_ = lead;
  output_stage_.start_at(lead);
  add_outside(lead, first, label_text(rows.carried ? slice(input_, rows, 0, 1).carried : nullptr));
  start_segment(first);
}

void ResampleCore::check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const {
  const Int128 step = Int128{knot} - before;
  const auto refuse = [&](const Message& reason) {
    throw Error(at(rows.describe(row)), "the time jumps by {}, {}", describe_knots(static_cast<double>(step)),
                reason);
  };
  const bool is_dropped = options_.drops_missing && step > longest_step_;
  const int64_t fill =
      output_times_->count_wanted(output_times_->first_after(before), output_times_->first_from(knot));
  if (fill > options_.max_fill && !is_dropped && output_times_->listed() == nullptr) {
    refuse(
        Message("which takes {} output rows, past the limit of {}; mend the time, leave the gap out with "
                "`max-gap` and `gaps=drop`, or raise `max-fill`",
                fill, options_.max_fill));
  }
  if (step > kMostStep) refuse(Message("which is more than 2^62 ticks; mend the time"));
}

void ResampleCore::pass(const Rows& rows, bool more_follows) {
  // Results of a filter or a reducer wait for the rest of their rows, so it gets about one job's worth at a
  // time.
  int64_t most = rows.count;
  if ((filter_ && !filter_->is_alone()) || ((smoothed_ || reduced_) && output_times_->listed() == nullptr)) {
    const double outputs_per_row = steps_.usual().value_or(1) / output_times_->mean_step();
    const auto outputs = static_cast<double>(rows_per_job(rules_.channels * sizeof(double)));
    most = static_cast<int64_t>(std::clamp(outputs / outputs_per_row, 1.0, static_cast<double>(most)));
  }
  if (most == rows.count) return pass_part(rows, more_follows);
  for (int64_t first = 0; first < rows.count; first += most)
    pass_part(slice(input_, rows, first, std::min(most, rows.count - first)), false);
}

void ResampleCore::pass_part(const Rows& rows, bool more_follows) {
  last_knot_ = rows.knot(rows.count - 1);
  span_ = {std::min(span_ ? span_->first : INT64_MAX, rows.knot(0)),
           std::max(span_ ? span_->second : INT64_MIN, rows.knot(rows.count - 1))};
  last_text_ = rows.carried ? slice(input_, rows, rows.count - 1, 1).carried : nullptr;
  if (binner_) binner_->feed(rows);
  if (reduced_) reduced_->feed(rows);
  if (bin_texts_) bin_texts_->feed(rows);
  if (merger_) {
    for (const Rows& distinct : merger_->feed(rows)) pass_distinct(distinct, more_follows);
  } else {
    pass_distinct(rows, more_follows);
  }
  join_.release();
  // Elsewhere a scan would be most of the work, and the jobs count the cells that they leave missing.
  if ((input_.is_text || is_live_ || smoothed_) && limits_.is_default() && is_float(input_.type.scalar) &&
      bridged_step_ < INT64_MAX && !is_on_device(rows.values))
    left_open_.scan(rows);
}

void ResampleCore::pass_distinct(const Rows& rows, bool more_follows) {
  if (smoothed_) smoothed_->feed(rows);
  const auto unwrapped = angles_.is_needed() ? std::optional(angles_.unwrap(rows)) : std::nullopt;
  const Rows& passed = unwrapped ? *unwrapped : rows;
  if (filter_) filter_->feed(passed);
  if (!filter_ || !filter_->is_alone()) interpolator_.feed(passed, more_follows, boundary());
}

void ResampleCore::end_signal(bool is_last) {
  if (!has_schema_) set_output_schema();
  if (!last_knot_) return;
  // A regular signal lasts one step beyond its last row.
  int64_t end = input_.time.timing == Timing::stamped ? output_times_->first_after(*last_knot_)
                                                      : output_times_->first_from(Int128{*last_knot_} + 1);
  int64_t outside_end = end;
  flush_merger();
  if (bins_) {
    outside_end = bins_->row_of(*last_knot_) + 1;
    end = std::min(end, outside_end);
  }
  if (binner_) binner_->finish();
  if (reduced_) reduced_->finish(outside_end);
  if (smoothed_) smoothed_->finish(end);
  if (bin_texts_) bin_texts_->finish();
  finish_segment(end);
  add_outside(end, outside_end, label_text(last_text_));
  if (const TimeList* list = output_times_->listed(); is_last && list != nullptr && options_.pads) {
    join_.add_outside(outside_end, list->end(), nullptr);
    listed_outside_ += output_times_->count_wanted(outside_end, list->end());
    outside_end = list->end();
  }
  end_row_ = outside_end;
  // Nothing follows the last signal, so its rows can wait for room.
  join_.release(!is_last);
  forget_signal();
  if (!holds_rows()) clear();
}

void ResampleCore::forget_signal() {
  last_knot_.reset();
  output_times_->set_share({});
  limits_.restart();
  left_open_.restart();
  angles_.restart();
}

void ResampleCore::clear() {
  if (binner_) binner_->clear();
  if (reduced_) reduced_->clear();
  if (smoothed_) smoothed_->clear();
  if (bin_texts_) bin_texts_->clear();
  if (merger_) merger_->flush();
  if (filter_) filter_->clear();
  interpolator_.clear();
  join_.clear();
  forget_signal();
}

}  // namespace sig
