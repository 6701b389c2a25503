#include "kernels/series/variable_resampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/run/mend.h"

namespace sig {
namespace {

// Positions are multiples of 2^-48 rows.
constexpr int kFractionBits = 48;

// The columns are all plain numbers, so no default need be taken from their names.
Schema without_names(Schema schema) {
  schema.names.clear();
  schema.types.clear();
  return schema;
}

ResampleOptions doubling(ResampleOptions options, SampleType type) {
  options.target = {.rate = {}, .ratio = 2};
  options.method = Method::sinc;
  options.is_method_auto = options.drops_missing = false;
  options.output_type = type;
  return options;
}

// The last filter of sinc at an odd ratio near 1. Its step is more than any trim makes, so its span is too.
FirTask fractional_filter(Quality quality, int64_t channels, Scalar scalar, Output& output) {
  const FilterDesign design = design_cascade(Rational(101, 100), quality, Split::by_fft).back();
  return FirPlan(design, 0, channels, scalar, [&](size_t size) { return output.allocate(size); }).task(0, 1);
}

std::pair<int64_t, uint64_t> fixed_point(double rows) {
  const int64_t parts = std::llround(std::ldexp(rows, kFractionBits));
  return {parts >> kFractionBits, parts & ((int64_t{1} << kFractionBits) - 1)};
}

// How many of the positions lie at or before `row`.
int64_t count_up_to(const Progression& at, int64_t row) {
  const Int128 distance = Int128{row - at.whole} * at.denominator - at.remainder;
  return distance < 0 ? 0
                      : to_int64(distance / (Int128{at.step_whole} * at.denominator + at.step_remainder) + 1);
}

}  // namespace

VariableResampler::VariableResampler(const StreamContext& context, const Schema& input,
                                     const ResampleOptions& options, Emit emit)
    : InlineOutput(context.output),
      context_(context),
      type_{sinc_scalar(input, options, true), input.type.parts},
      row_bytes_(type_.size() * input.columns),
      row_seconds_(1 / input.time.rate.to_double()),
      emit_(std::move(emit)),
      doubler_({*this, *this, context.is_live, false, context.threads}, without_names(input),
               doubling(options, type_)),
      filter_(fractional_filter(options.quality, input.columns * type_.parts, type_.scalar, context.output)),
      half_(filter_.shape.half),
      span_(filter_.shape.span),
      window_(context, row_bytes_, [this](size_t size) { return allocate(size); }) {}

void VariableResampler::feed(const Rows& rows, Position<int64_t> start, double stretch) {
  const int64_t first = start.whole + (start.fraction > 0 ? 1 : 0);
  if (runs_.empty()) {
    first_offset_ = rows.offset;
    next_ = first;
    append_edge();
  }
  const auto [whole, remainder] = fixed_point(-2 * start.past(first) / stretch);
  const auto [step_whole, step_remainder] = fixed_point(2 / stretch);
  runs_.push_back({first,
                   {span_ + 2 * (rows.offset - first_offset_) + whole, remainder, step_whole, step_remainder,
                    uint64_t{1} << kFractionBits}});
  doubler_.feed(rows);
}

void VariableResampler::take(Rows rows) {
  append(std::move(rows));
  emit_to(window_end_ - 1 - span_ + half_);
}

// The stream after this one tells of the rates and the missing cells.
void VariableResampler::report(Diagnostic diagnostic) {
  if (diagnostic.code != Code::summary && diagnostic.code != Code::left_missing)
    context_.reporter.report(std::move(diagnostic));
}

void VariableResampler::append(Rows rows) {
  rows.offset = std::exchange(window_end_, window_end_ + rows.count);
  window_.append(rows);
}

// A filter reflects a signal where it meets missing cells, so these rows give it its two ends.
void VariableResampler::append_edge() {
  Rows edge;
  edge.count = span_;
  edge.values = allocate(span_ * row_bytes_);
  std::ranges::fill(edge.values.as<uint8_t>(), 0xFF);  // A NaN in f32 and in f64.
  append(std::move(edge));
  window_.keep_from(window_.first());
}

void VariableResampler::emit_to(int64_t last_row) {
  while (true) {
    while (runs_.size() > 1 && runs_[1].first <= next_) runs_.pop_front();
    const Progression at = runs_[0].positions.after(next_ - runs_[0].first);
    const int64_t count = std::min({count_up_to(at, last_row), rows_per_job(row_bytes_),
                                    runs_.size() > 1 ? runs_[1].first - next_ : INT64_MAX});
    if (count == 0) return window_.keep_from(std::clamp(at.whole - half_, window_.first(), window_.end()));
    filter(at, count);
  }
}

void VariableResampler::filter(Progression at, int64_t count) {
  FirTask task = filter_;
  FirShape& shape = task.shape;
  shape.positions = at;
  shape.count = count;
  const int64_t low = shape.first_row(at);
  const auto input = window_.values(low, shape.first_row(shape.start_of(shape.blocks() - 1)) + span_);
  shape.positions.whole -= low;
  Rows rows;
  rows.count = count;
  rows.offset = std::exchange(next_, next_ + count);
  rows.values = allocate(count * row_bytes_);
  const Job job{std::move(task), type_.scalar, input, type_.scalar, rows.values};
  if (run(job).needs_mending) recompute_at_gaps(job);
  emit_(rows);
}

void VariableResampler::flush() {
  if (runs_.empty()) return;
  doubler_.flush();
  append_edge();
  emit_to(window_end_ - 1 - span_);
  reset();
}

void VariableResampler::reset() {
  doubler_.reset();
  window_.clear();
  window_end_ = 0;
  runs_.clear();
}

double VariableResampler::look_ahead() const {
  return doubler_.look_ahead() + row_seconds_ * (span_ - half_ + 2) / 2;
}

}  // namespace sig
