#include "kernels/resample/sinc_cascade.h"

#include <utility>

#include "kernels/base/threads.h"
#include "kernels/cpu/scan.h"
#include "kernels/plan/fft_plan.h"
#include "kernels/resample/hole_filler.h"
#include "kernels/resample/reach.h"
#include "kernels/resample/stamped_regularizer.h"
#include "kernels/run/mend.h"

namespace sig {
namespace {

// The look-ahead of a cascade, in its output rows. A stage waits for whole blocks, and at first for its
// reflection.
double rows_held(const std::vector<FilterDesign>& cascade) {
  double rows = 0;
  for (const FilterDesign& design : cascade)
    rows = design.form == FilterForm::fft
               ? (rows + FftShape(design).rows() - design.half()) / design.step.to_double()
               : (rows + design.half() + 3) / design.step.to_double() + kFirBlock;
  return rows;
}

// An FFT's frames hold thousands of rows back: too long for a live stream, and too much for very wide rows or
// for each of a table's groups.
Split stream_split(const StreamContext& context, const Schema& input, const ResampleOptions& options) {
  constexpr int64_t kMostFftColumns = 512;
  const Split split = split_for(input, options, context.is_asynchronous);
  const bool is_signal = input.time.timing != Timing::stamped && !input.is_text && input.sample_rows == 0;
  const bool has_room = input.columns <= kMostFftColumns || options.is_array;
  const bool takes_fft = context.output.runs_on_cpu() && is_signal && has_room && !context.is_live;
  return split == Split::least_work && takes_fft ? Split::by_fft : split;
}

}  // namespace

Scalar sinc_scalar(const Schema& input, const ResampleOptions& options, bool is_alone) {
  const bool is_wide = options.quality == Quality::best || !is_alone;
  return compute_scalar(input.type.scalar,
                        is_wide ? Scalar::f64 : options.output_type.value_or(input.type).scalar);
}

// Gaps are likely with `max-gap` or in a table, so those cases get the cascade with the finest edges.
Split split_for(const Schema& input, const ResampleOptions& options, bool is_asynchronous) {
  constexpr int64_t kMostTableColumns = 64;  // A long filter holds 25,000 rows.
  const bool is_table = !input.names.empty() || input.time.timing == Timing::stamped;
  if (is_float(input.type.scalar) &&
      (options.max_gap || (is_table && options.expects_holes && input.columns <= kMostTableColumns)))
    return Split::finest_edges;
  return is_asynchronous ? Split::fewest_jobs : Split::least_work;
}

// An inner filter's output grid passes through final output row 0, and its own row 0 lies before input row 0.
std::vector<Rational> filter_starts(std::span<const FilterDesign> cascade, Rational start) {
  std::vector<Rational> starts;
  for (const FilterDesign& inner : cascade.first(cascade.size() - 1)) {
    starts.push_back(start.floor() - ((start / inner.step).floor() + 1) * inner.step);
    start = (start - starts.back()) / inner.step;
  }
  starts.push_back(start);
  return starts;
}

double sinc_delay(const Schema& input, Quality quality, double usual_step, double new_step) {
  const bool is_stamped = input.time.timing == Timing::stamped;
  if (!is_stamped && usual_step == new_step) return 0;
  const double rows = std::clamp(new_step / usual_step * (is_stamped ? 2 : 1), 1e-6, 1e9);
  const Rational step(static_cast<Int128>(rows * 0x1p20), 1 << 20);
  const double delay = rows_held(design_cascade(step, quality, Split::least_work)) * new_step;
  if (!is_stamped) return delay;
  return std::max(delay + reach_of(Method::spline, Scalar::f64) * usual_step, kUsualSteps * usual_step);
}

// The frames of an FFT reach as far back as ahead, and further than the filters of any other cascade.
double sinc_reach(const Rational& step, Quality quality) {
  return rows_held(design_cascade(step, quality, Split::by_fft)) * step.to_double();
}

SincCascade::SincCascade(const StreamContext& context, const Schema& input, const ResampleOptions& options,
                         const Tracks& tracks, const UniformTimes& output_times, const Steps& steps,
                         bool is_alone, OutputStage& output_stage)
    : context_(context),
      input_(input),
      quality_(options.quality),
      split_(stream_split(context, input, options)),
      output_times_(output_times),
      is_alone_(is_alone),
      output_stage_(output_stage),
      computed_in_(sinc_scalar(input, options, is_alone)),
      pending_(tracks, input.columns * input.type.parts) {
  const auto emit = [this](const Rows& rows, bool may_miss_cells) {
    return take_regular(rows, may_miss_cells);
  };
  if (input.time.timing == Timing::stamped) {
    regularizer_ = std::make_unique<StampedRegularizer>(context, input, options, computed_in_, output_times,
                                                        steps, emit);
  } else {
    regularizer_ = std::make_unique<HoleFiller>(context, input, options, output_times, emit);
  }
  const Rational phase = options.target.counts_from_first ? 0 : output_times.zero();
  if (copies_rows(phase, regularizer_->step())) return;
  stage_rows_ = rows_held(design_cascade(regularizer_->step(), quality_, split_));
}

void SincCascade::start(int64_t row) {
  first_ = pending_.first_open = row;
  has_rows_ = false;
}

void SincCascade::build(const Rational& start, const Rational& step) {
  start_ = start;
  step_ = step;
  stages_.clear();
  stage_rows_ = 0;
  if (copies_rows(start, step)) return;
  const std::vector<FilterDesign> cascade = design_cascade(step, quality_, split_);
  stage_rows_ = rows_held(cascade);
  const bool may_gather = !context_.is_live && context_.threads != nullptr && context_.threads->count() > 1;
  Schema schema;
  schema.type = regularizer_->type();
  schema.columns = input_.columns;
  const std::vector<Rational> starts = filter_starts(cascade, start);
  for (size_t index = 0; index + 1 < cascade.size(); ++index) {
    stages_.emplace_back(context_, schema, cascade[index], starts[index], computed_in_,
                         may_gather && index > 0,
                         [this, index](FirTask task, std::array<Bytes, 2> input, int64_t first) {
                           return run_inner(index, std::move(task), std::move(input), first);
                         });
    schema.type.scalar = computed_in_;
  }
  stages_.emplace_back(context_, schema, cascade.back(), starts.back(), computed_in_,
                       may_gather && cascade.size() > 1,
                       [this](FirTask task, std::array<Bytes, 2> input, int64_t first) {
                         const int64_t count = task.shape.count;
                         give(std::move(task), std::move(input), first, count);
                         return true;
                       });
}

void SincCascade::start_stages(int64_t row) {
  if (start_ != regularizer_->start() || step_ != regularizer_->step())
    build(regularizer_->start(), regularizer_->step());
  // Each inner stage starts at or before the first row of the one before it.
  for (size_t index = 0; index + 1 < stages_.size(); ++index) {
    row = stages_[index].clock().first_after(row) - 1;
    stages_[index].start(row, INT64_MAX);
  }
  const auto [first, end] = output_times_.wanted(first_, INT64_MAX);
  if (stages_.empty()) return;
  stages_.back().start(first, end);
  regularizer_->share(stages_.front().window(), stages_.front().margin());
}

bool SincCascade::take_regular(const Rows& rows, bool may_miss_cells) {
  unchecked_ = {};
  if (may_miss_cells) {
    // Rows that the first stage uses now need no scan: a missing cell shows as NaN in that stage's result,
    // which can still be discarded.
    const size_t used =
        has_rows_ && stages_.size() > 1 ? stages_.front().would_use(rows) * input_.row_bytes() : 0;
    if (count_missing(input_.type, rows.values.slice(used, rows.values.size - used), context_.threads) > 0)
      return false;
    if (used > 0) unchecked_ = rows.values.slice(0, used);
  }
  if (!std::exchange(has_rows_, true)) start_stages(rows.offset);
  if (!stages_.empty()) {
    const bool is_taken = stages_.front().feed(rows);
    unchecked_ = {};
    return is_taken;
  }
  const int64_t offset = rows.offset - to_int64(start_.num());
  const auto [first, end] = output_times_.wanted(offset, offset + rows.count);
  if (first < end)
    give(ConvertTask{}, {Bytes{}, slice(input_, rows, first - offset, end - first).values}, first,
         end - first);
  return true;
}

void SincCascade::mend(const Job& job, const JobStats& job_stats) {
  if (job_stats.needs_mending) output_stage_.count_spoiled(recompute_at_gaps(job));
}

bool SincCascade::run_inner(size_t index, FirTask task, std::array<Bytes, 2> input, int64_t first) {
  FirStage& next = stages_[index + 1];
  Rows rows;
  rows.count = task.shape.count;
  rows.offset = first;
  rows.values = next.room(rows.count);
  task.marks_gaps = true;
  const Scalar from = index == 0 ? regularizer_->type().scalar : computed_in_;
  const Job job{std::move(task), from,        std::move(input),
                computed_in_,    rows.values, computed_in_ == Scalar::f64};
  const JobStats job_stats = context_.output.run(job);
  if (index == 0 && job_stats.needs_mending &&
      count_missing({from}, std::exchange(unchecked_, {}), context_.threads) > 0)
    return false;
  mend(job, job_stats);
  return next.feed(rows);
}

void SincCascade::give(decltype(Job::task) task, std::array<Bytes, 2> input, int64_t first, int64_t count) {
  const Scalar from = stages_.size() > 1 ? computed_in_ : regularizer_->type().scalar;
  if (is_alone_) {
    Rows rows;
    rows.count = count;
    rows.offset = first;
    output_stage_.submit({std::move(task), from, std::move(input), from, {}, computed_in_ == Scalar::f64},
                         std::move(rows));
    has_delivered_ = true;
    return;
  }
  const int64_t channels = input_.columns * input_.type.parts;
  const Bytes values = context_.output.allocate(count * channels * sizeof(double));
  const Job job{std::move(task), from, std::move(input), Scalar::f64, values, computed_in_ == Scalar::f64};
  mend(job, context_.output.run(job));
  for (int64_t row = 0; row < count; ++row)
    pending_.add(first + row, values.as<const double>().subspan(row * channels, channels));
  pending_.first_open = first + count;
}

void SincCascade::finish(int64_t end) {
  regularizer_->finish();
  for (size_t index = 0; has_rows_ && index < stages_.size(); ++index) {
    FirStage& stage = stages_[index];
    stage.finish(index + 1 < stages_.size() ? stage.clock().first_from(stage.last_row()) + 1 : end);
  }
  has_rows_ = false;
  pending_.first_open = INT64_MAX;
}

void SincCascade::clear() {
  regularizer_->clear();
  pending_.clear();
  unchecked_ = {};
  has_rows_ = false;
}

double SincCascade::look_ahead(double usual) const {
  return stage_rows_ * output_times_.step().to_double() + regularizer_->look_ahead() * usual;
}

}  // namespace sig
