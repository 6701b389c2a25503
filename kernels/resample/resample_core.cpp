#include "kernels/resample/resample_core.h"

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig {
namespace {

// A difference of two knots, and the sum of two such, must fit 64 bits.
constexpr int64_t kMostStep = INT64_MAX / 2;

// Steps are first looked at this many at a time.
constexpr int64_t kRunRows = 512;

int64_t longest_bridged(const Format& input, const ResampleOptions& options,
                        const OutputTimes& output_times) {
  if (!options.max_gap) return INT64_MAX;
  const auto& unit = output_times.knot_seconds();
  if (!unit) throw Error("--max-gap needs times; give the rows' rate with --input-rate");
  if (input.timing == Timing::regular && *options.max_gap < *unit) {
    throw Error("--max-gap is shorter than the rows' step of {}", describe_seconds(unit->to_double()));
  }
  return static_cast<int64_t>(std::min<Int128>((*options.max_gap / *unit).floor(), INT64_MAX));
}

int64_t step_within_fill(const ResampleOptions& options, const OutputTimes& output_times) {
  const double fill = output_times.step().to_double() * static_cast<double>(options.max_fill) / 2;
  return static_cast<int64_t>(output_times.listed() != nullptr ? 0x1p61 : std::min(fill, 0x1p61));
}

std::optional<Binner> make_binner(const Format& input, const ResampleOptions& options, const Tracks& tracks,
                                  const OutputTimes& output_times, cpu::Threads* threads) {
  if (tracks.count == 0) return std::nullopt;
  return Binner(input, tracks, output_times, options.labels_end, threads);
}

// An Aligner drops the rows itself. Only bins make a lane give rows inside a gap, which may be very many.
bool drops_missing(const ResampleOptions& options, const ColumnMethods& methods) {
  return options.drops_missing && (options.role != Role::aligned || methods.binned().count > 0);
}

std::optional<double> wait_in_knots(const ResampleOptions& options, const OutputTimes& output_times) {
  if (!options.wait) return std::nullopt;
  const auto& unit = output_times.knot_seconds();
  if (!unit) throw Error("--wait needs times; give the rows' rate with --input-rate");
  return (*options.wait / *unit).to_double();
}

Scalar computed_in(const Format& input, const ResampleOptions& options, const ColumnMethods& methods) {
  const bool has_pending_columns = methods.interpolated().count < methods.all().count;
  const Scalar output = options.output_type.value_or(input.type).scalar;
  return compute_scalar(
      input.type.scalar,
      ColumnJoin::uses_host(has_pending_columns, drops_missing(options, methods)) ? Scalar::f64 : output);
}

}  // namespace

ResampleCore::ResampleCore(const StreamContext& context, const Format& input, const ResampleOptions& options,
                           const ColumnMethods& methods, OutputTimes& output_times, OutputStage& output_stage)
    : input_(input),
      options_(options),
      output_times_(output_times),
      rules_(rules_for(input, methods.interpolated(), options.ends,
                       longest_bridged(input, options, output_times), !context.is_live)),
      plain_step_(std::min(rules_.longest_step, step_within_fill(options, output_times))),
      binner_(make_binner(input, options, methods.binned(), output_times, context.threads)),
      join_(input, output_times, drops_missing(options, methods), output_stage),
      interpolator_(context, input, computed_in(input, options, methods), rules_, output_times,
                    wait_in_knots(options, output_times),
                    [this](Piece piece) { join_.add(std::move(piece)); }),
      steps_(input.timing == Timing::stamped) {
  if (binner_) join_.add_pending_columns(binner_->pending());
  if (methods.filtered().count == 0) return;
  const bool is_alone = methods.filtered().count == methods.all().count && input.carried_columns() == 0 &&
                        !drops_missing(options, methods);
  filter_.emplace(context, input, options, methods.filtered(), output_times, steps_, is_alone, output_stage);
  if (!is_alone) join_.add_pending_columns(filter_->pending());
}

// A side is the rows between two gaps.
void ResampleCore::start_side(int64_t first) {
  interpolator_.start(first);
  if (!filter_) return;
  // What lies before the side must leave before a filter that delivers its own rows starts.
  if (filter_->is_alone()) join_.release(true);
  filter_->start(first);
}

void ResampleCore::finish_side(int64_t end) {
  if (filter_) filter_->finish(end);
  interpolator_.finish(end, boundary());
}

// How many of the first steps between `times` need no closer look: a whole run, or none.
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
    begin(rows, first_knot);
  } else if (times.empty() && first_knot <= before) {
    throw Error("{}: the buffer's offset steps back without the DISCONT flag", rows.describe(0));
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
      finish_side(output_times_.first_after(before));
      add_outside(output_times_.first_after(before), output_times_.first_from(knot), last_text_);
      start_side(output_times_.first_from(knot));
    }
    before = knot;
  }
  measure(steps, length);
  pass(slice(input_, rows, passed, rows.count - passed), more_follows);
}

void ResampleCore::add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text) {
  if (options_.role != Role::aligned || binner_) join_.add_outside(first, end, std::move(text));
}

void ResampleCore::resume() {
  if (output_times_.listed() != nullptr) interpolator_.resume(boundary());
  join_.release();
}

int64_t ResampleCore::settled() const {
  return std::min(last_knot_ ? interpolator_.next() : end_row_, join_.first_waiting());
}

void ResampleCore::give_up() {
  if (Stream* spline = inner_spline()) spline->give_up();
  if (LateColumnTracker* stalls = interpolator_.stalls(); stalls != nullptr && stalls->holds_rows()) {
    stalls->give_up();
    interpolator_.resume(boundary());
  }
  join_.release();
}

void ResampleCore::begin(const Rows& rows, int64_t knot) {
  const int64_t first = output_times_.first_from(knot);
  const int64_t lead = binner_ ? binner_->bin_of(knot) : first;
  add_outside(lead, first, label_text(rows, 0));
  const bool is_first = !first_row_;
  if (is_first) first_row_ = lead;
  if (is_first && output_times_.listed() != nullptr && options_.role != Role::aligned) {
    join_.add_outside(0, first, nullptr);
    listed_outside_ += output_times_.count_wanted(0, first);
  }
  start_side(first);
}

void ResampleCore::check_jump(const Rows& rows, int64_t row, int64_t before, int64_t knot) const {
  const Int128 step = Int128{knot} - before;
  const auto refuse = [&](const std::string& reason) {
    throw Error("{}: the time jumps by {}, {}", rows.describe(row), describe_knots(static_cast<double>(step)),
                reason);
  };
  const bool is_dropped = options_.drops_missing && step > rules_.longest_step;
  const int64_t fill =
      output_times_.count_wanted(output_times_.first_after(before), output_times_.first_from(knot));
  if (fill > options_.max_fill && !is_dropped && output_times_.listed() == nullptr) {
    refuse(fmt::format(
        "which takes {} output rows, past the limit of {}; mend the time, leave the gap out with --max-gap "
        "and --gaps drop, or raise --max-fill",
        fill, options_.max_fill));
  }
  if (step > kMostStep) refuse("which is more than 2^62 ticks; mend the time");
}

void ResampleCore::pass(const Rows& rows, bool more_follows) {
  // A filter's results wait as pending columns for the rest of their rows, so it gets about one job's worth
  // at a time.
  int64_t most = rows.count;
  if (filter_ && !filter_->is_alone()) {
    const double outputs_per_row = steps_.usual().value_or(1) / output_times_.step().to_double();
    const auto outputs = static_cast<double>(rows_per_job(rules_.lanes * sizeof(double)));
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
  if (!last_knot_) return;
  // A regular row spans a step.
  int64_t end = input_.timing == Timing::stamped ? output_times_.first_after(*last_knot_)
                                                 : output_times_.first_from(Int128{*last_knot_} + 1);
  int64_t outside_end = end;
  if (binner_) {
    binner_->finish();
    outside_end = binner_->bin_of(*last_knot_) + 1;
    end = std::min(end, outside_end);
  } else if (is_last && output_times_.listed() != nullptr && options_.role != Role::aligned) {
    outside_end = output_times_.listed()->end();
    listed_outside_ += output_times_.count_wanted(end, outside_end);
  }
  finish_side(end);
  add_outside(end, outside_end, last_text_);
  end_row_ = outside_end;
  // Nothing follows the last signal, so its rows can wait for room.
  join_.release(!is_last);
  last_knot_.reset();
  if (holds_rows()) return;
  clear();
}

void ResampleCore::clear() {
  if (binner_) binner_->clear();
  if (filter_) filter_->clear();
  interpolator_.clear();
  join_.clear();
  last_knot_.reset();
}

}  // namespace sig
