#include "kernels/resample/resample_core.h"

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/run/exact_integers.h"

namespace sig {
namespace {

// A difference of two knots, and the sum of two such, must fit 64 bits.
constexpr int64_t kMostStep = INT64_MAX / 2;

// Steps are screened in runs of this many, and looked at one by one only if a run has an unusual one.
constexpr int64_t kRunRows = 512;

int64_t longest_bridged(const Schema& input, const ResampleOptions& options,
                        const OutputTimes& output_times) {
  if (!options.max_gap) return INT64_MAX;
  const auto& unit = output_times.knots().seconds;
  if (!unit) throw Error("`max-gap` needs times; give the rows' rate with `input-rate`");
  if (input.time.timing == Timing::regular && *options.max_gap < *unit) {
    throw Error("`max-gap` is shorter than the rows' step of {}", describe_seconds(unit->to_double()));
  }
  return static_cast<int64_t>(std::min<Int128>((*options.max_gap / *unit).floor(), INT64_MAX));
}

// The length of `share` × `max-fill` output steps, in knot units. Listed times have no such limit.
int64_t step_within_fill(const ResampleOptions& options, const OutputTimes& output_times, double share) {
  const double fill = output_times.mean_step() * static_cast<double>(options.max_fill) * share;
  return static_cast<int64_t>(output_times.listed() != nullptr ? 0x1p61 : std::min(fill, 0x1p61));
}

// Throws UsageError for a method that needs uniform output times, if they are not.
ColumnMethods methods_for(const Schema& input, const ResampleOptions& options, const Rows* first_rows,
                          const OutputTimes& output_times) {
  ColumnMethods methods(input, options.method, options.column_methods, first_rows);
  if (output_times.uniform() != nullptr) return methods;
  const Message advice("`rate` or `every`{}", options.target.is_like ? Message(", not `like`") : Message());
  if (methods.binned().count > 0)
    throw UsageError("mean, sum, min and max need bins of one length; give {}", advice);
  if (methods.filtered().count > 0) throw UsageError("sinc needs an even output rate; give {}", advice);
  return methods;
}

std::optional<Binner> make_binner(const Schema& input, const ResampleOptions& options, const Tracks& tracks,
                                  const OutputTimes& output_times, cpu::Threads* threads) {
  if (tracks.count == 0) return std::nullopt;
  return Binner(input, tracks, *output_times.uniform(), options.labels_end, threads);
}

// Whether the core itself drops all-missing rows. Without padding the caller does so, except with bins, which
// produce rows inside gaps, possibly too many to pass on.
bool drops_missing(const ResampleOptions& options, const ColumnMethods& methods) {
  return options.drops_missing && (options.pads || methods.binned().count > 0);
}

std::optional<double> wait_in_knots(const ResampleOptions& options, const OutputTimes& output_times) {
  if (!options.wait) return std::nullopt;
  const auto& unit = output_times.knots().seconds;
  if (!unit) throw Error("`wait` needs times; give the rows' rate with `input-rate`");
  return (*options.wait / *unit).to_double();
}

Scalar computed_in(const Schema& input, const ResampleOptions& options, const ColumnMethods& methods) {
  const bool has_pending_columns = methods.interpolated().count < methods.all().count;
  const Scalar output = options.output_type.value_or(input.type).scalar;
  return compute_scalar(
      input.type.scalar,
      ColumnJoin::uses_host(has_pending_columns, drops_missing(options, methods)) ? Scalar::f64 : output);
}

}  // namespace

Schema working_schema(Schema input, const ResampleOptions& options) {
  input.types = result_types(input, options.method, options.column_methods);
  input.has_new_rows = true;
  return options.output_type.value_or(input.type) == input.type ? with_residual_columns(input) : input;
}

ResampleCore::ResampleCore(const StreamContext& context, const Schema& input, const ResampleOptions& options,
                           const Rows* first_rows)
    : reporter_(context.reporter),
      is_live_(context.is_live),
      input_(input),
      options_(options),
      output_times_(make_output_times(input, options.target)),
      output_stage_(context, input.type, options.output_type.value_or(input.type),
                    Message("`gaps=drop` or ")),
      methods_(methods_for(input, options, first_rows, *output_times_)),
      rules_(rules_for(input, methods_.interpolated(), options.ends,
                       longest_bridged(input, options, *output_times_), !context.is_live)),
      plain_step_(std::min(rules_.longest_step, step_within_fill(options, *output_times_, 0.5))),
      binner_(make_binner(input, options, methods_.binned(), *output_times_, context.threads)),
      join_(input, *output_times_, drops_missing(options, methods_), output_stage_),
      interpolator_(context, input, computed_in(input, options, methods_), rules_, *output_times_,
                    wait_in_knots(options, *output_times_),
                    [this](Piece piece) { join_.add(std::move(piece)); }),
      steps_(input.time.timing == Timing::stamped) {
  if (binner_) join_.add_pending_columns(binner_->pending());
  if (const Tracks filtered = methods_.filtered(); filtered.count > 0) {
    const bool is_alone = filtered.count == methods_.all().count && input.carried_columns() == 0 &&
                          !drops_missing(options, methods_);
    SincCascade& filter = filter_.emplace(context, input, options, filtered, *output_times_->uniform(),
                                          steps_, is_alone, output_stage_);
    if (!is_alone) join_.add_pending_columns(filter.pending());
  }
  if (options.duplicates == Duplicates::keep && methods_.binned().count < methods_.all().count) {
    throw Error("`duplicates=keep` is for mean, sum, min and max, but some columns are interpolated ({})",
                methods_.describe());
  }
  if (const auto fill = ratio(); fill && fill->floor() > options.max_fill) {
    throw Error("{} output rows between two input rows are past the limit of {}; `max-fill` raises it",
                fill->to_double(), options.max_fill);
  }
}

RowOrderer::Options ResampleCore::order_options() const {
  // A little less than `max-fill` allows, so that rounding cannot take a bridged jump past the limit.
  const int64_t longest_jump = step_within_fill(options_, *output_times_, 1 - 0x1p-20);
  return {methods_.all(), options_.reorder, options_.duplicates, options_.dejitters, longest_jump};
}

// Bins, filters, angles, residuals and the LateColumnTracker all read the values on the host.
bool ResampleCore::takes_device_rows() const {
  const Tracks tracks = methods_.interpolated();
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

void ResampleCore::finish_segment(int64_t end) {
  if (filter_) filter_->finish(end);
  interpolator_.finish(end, boundary());
}

// Returns the length of the first run of steps between `times`, or 0 if one of them is unusual.
int64_t ResampleCore::plain_run(std::span<const int64_t> times) const {
  const int64_t run = std::min(kRunRows, std::ssize(times) - 1);
  const auto [least, most] = step_range(times.first(run + 1));
  return most <= plain_step_ && steps_.are_unremarkable(least, most) ? run : 0;
}

void ResampleCore::feed(const Rows& rows, bool more_follows) {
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
    const bool is_gap = knot - before > rules_.longest_step;
    steps_.add(knot - before, !is_gap, rows, row);
    if (is_gap) {
      if (row > passed) pass(slice(input_, rows, passed, row - passed), true);
      passed = row;
      finish_segment(output_times_->first_after(before));
      add_outside(output_times_->first_after(before), output_times_->first_from(knot), last_text_);
      start_segment(output_times_->first_from(knot));
    }
    before = knot;
  }
  measure(steps, length);
  pass(slice(input_, rows, passed, rows.count - passed), more_follows);
}

void ResampleCore::add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text) {
  if (options_.pads || binner_) join_.add_outside(first, end, std::move(text));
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
  if (output_times_->start(knot, binner_.has_value()) || !has_schema_) set_output_schema();
  const int64_t first = output_times_->first_from(knot);
  const int64_t lead = binner_ ? binner_->bin_of(knot) : first;
  add_outside(lead, first, label_text(rows, 0));
  const bool is_first = !first_row_;
  if (is_first) first_row_ = lead;
  if (is_first && output_times_->listed() != nullptr && options_.pads) {
    join_.add_outside(0, first, nullptr);
    listed_outside_ += output_times_->count_wanted(0, first);
  }
  start_segment(first);
}

void ResampleCore::check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const {
  const Int128 step = Int128{knot} - before;
  const auto refuse = [&](const Message& reason) {
    throw Error(at(rows.describe(row)), "the time jumps by {}, {}", describe_knots(static_cast<double>(step)),
                reason);
  };
  const bool is_dropped = options_.drops_missing && step > rules_.longest_step;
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
  // A filter's results wait as pending columns for the rest of their rows, so it gets about one job's worth
  // at a time.
  int64_t most = rows.count;
  if (filter_ && !filter_->is_alone()) {
    const double outputs_per_row = steps_.usual().value_or(1) / output_times_->mean_step();
    const auto outputs = static_cast<double>(rows_per_job(rules_.channels * sizeof(double)));
    most = static_cast<int64_t>(std::clamp(outputs / outputs_per_row, 1.0, static_cast<double>(most)));
  }
  for (int64_t first = 0; first < rows.count; first += most) {
    pass_part(slice(input_, rows, first, std::min(most, rows.count - first)),
              more_follows && most == rows.count);
  }
}

void ResampleCore::pass_part(const Rows& rows, bool more_follows) {
  last_knot_ = rows.knot(rows.count - 1);
  last_text_ = label_text(rows, rows.count - 1);
  if (binner_) binner_->feed(rows);
  if (filter_) filter_->feed(rows);
  if (!filter_ || !filter_->is_alone()) interpolator_.feed(rows, more_follows, boundary());
  join_.release();
}

std::shared_ptr<const TextCells> ResampleCore::label_text(const Rows& rows, int64_t row) const {
  return binner_ && rows.carried ? slice(input_, rows, row, 1).carried : nullptr;
}

void ResampleCore::end_signal(bool is_last) {
  if (!has_schema_) set_output_schema();
  if (!last_knot_) return;
  // A regular signal lasts one step beyond its last row.
  int64_t end = input_.time.timing == Timing::stamped ? output_times_->first_after(*last_knot_)
                                                      : output_times_->first_from(Int128{*last_knot_} + 1);
  int64_t outside_end = end;
  if (binner_) {
    binner_->finish();
    outside_end = binner_->bin_of(*last_knot_) + 1;
    end = std::min(end, outside_end);
  } else if (is_last && output_times_->listed() != nullptr && options_.pads) {
    outside_end = output_times_->listed()->end();
    listed_outside_ += output_times_->count_wanted(end, outside_end);
  }
  finish_segment(end);
  add_outside(end, outside_end, last_text_);
  end_row_ = outside_end;
  // Nothing follows the last signal, so its rows can wait for room.
  join_.release(!is_last);
  last_knot_.reset();
  if (!holds_rows()) clear();
}

void ResampleCore::clear() {
  if (binner_) binner_->clear();
  if (filter_) filter_->clear();
  interpolator_.clear();
  join_.clear();
  last_knot_.reset();
}

}  // namespace sig
