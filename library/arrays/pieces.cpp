#include "library/arrays/pieces.h"

#include "kernels/base/error.h"
#include "kernels/resample/gap_limits.h"
#include "kernels/resample/reach.h"
#include "kernels/resample/sinc_cascade.h"

namespace sig {
namespace {

// The longest step that the method bridges, in rows, if every column goes by the rows.
double longest_step(const Schema& schema, const ResampleOptions& options, double new_step) {
  if (!is_float(schema.type.scalar)) return 1;
  if (options.max_gap) return (*options.max_gap * schema.time.rate).to_double();
  if (is_bin(options.method) && options.method != Method::average && options.method != Method::increase)
    return 1;
  const GapLimits limits(schema, {std::nullopt, options.limits_gaps, new_step});
  return static_cast<double>(limits.of(Tracks{nullptr, 1, options.method, schema.type.parts}[0]));
}

// How many rows on either side of an output can change it.
double margin_of(const Schema& schema, const ResampleOptions& options, const UniformTimes& times) {
  const double new_step = times.mean_step();
  const double step = longest_step(schema, options, new_step);
  const bool is_filter = options.method == Method::sinc;
  // A spline may fill its missing cells from as many samples again, and sinc fills them by a spline.
  const int samples = 2 * reach_of(is_filter ? Method::spline : options.method, Scalar::f64);
  const double filter = is_filter ? 1.5 * sinc_reach(times.step(), options.quality) : 0;
  return filter + 2 * new_step + std::max<double>(samples, kUsualSteps) * step + 2;
}

// Follows one column to its first steps.
struct ColumnStart {
  int64_t last_row = -1;
  std::vector<int64_t> steps;
  bool is_open = true;

  [[nodiscard]] bool is_even(double longest, bool is_signal_end) const {
    if (!steps.empty() && static_cast<double>(std::ranges::max(steps)) > longest) return false;
    if (steps.size() < kLeastSteps) return is_signal_end;
    const StepPattern pattern(steps);
    return pattern.is_even && pattern.usual == 1;
  }
};

}  // namespace

SignalPiece plan_piece(const ResampleJob& job, ElementType type, int64_t length, IndexRange output) {
  const auto all = job.output_rows(length);
  if (!all || job.is_live()) {
    throw UsageError(
        "an array in chunks takes no `like`, `column-method`, `gaps=drop`, `live` or calendar step, since "
        "the "
        "chunks are computed apart");
  }
  output.first = std::clamp<int64_t>(output.first, 0, all->count);
  output.count = std::clamp<int64_t>(output.count, 0, all->count - output.first);
  if (output.count == 0) return {output, {0, 0}};
  // Integers have no missing cells, whatever type they are computed in.
  const Schema schema =
      job.schema(is_float(type.element) ? type : ElementType{NumberType::i32, type.parts}, 1);
  const ResampleOptions options = job.options(schema);
  const auto times = make_output_times(schema, options.target);
  times->start(0, is_bin(options.method));
  const auto margin = static_cast<int64_t>(
      std::min(margin_of(schema, options, *times->uniform()), static_cast<double>(length)));
  const auto row_of = [&](int64_t index) {
    return std::clamp<int64_t>(times->position(all->first + index).whole, 0, length);
  };
  const int64_t first = std::max<int64_t>(row_of(output.first) - margin, 0);
  return {output, {first, std::min(row_of(output.first + output.count) + margin, length) - first}};
}

// A column that has a sample in the left margin has started in an earlier piece, and one that has none before
// the right margin starts in a later piece.
void check_columns_start_evenly(ArrayCall& call, const ResampleJob& job, const Array& values,
                                const SignalPiece& piece, int64_t length) {
  if (!is_float(values.type.element) || values.count() == 0) return;
  const int64_t columns = values.count() / values.shape[0];
  const Schema schema = job.schema(values.type, 1);
  const ResampleOptions options = job.options(schema);
  const auto times = make_output_times(schema, options.target);
  const double new_step = times->mean_step();
  const double longest = longest_step(schema, options, new_step);
  if (options.max_gap || longest == 1) return;
  const auto margin = static_cast<int64_t>(margin_of(schema, options, *times->uniform()));
  const bool is_last = piece.input.first + piece.input.count == length;
  const int64_t own_first = piece.input.first > 0 ? margin - static_cast<int64_t>(new_step) - 1 : 0;
  const int64_t own_end = is_last ? values.shape[0] : values.shape[0] - margin;

  std::vector<ColumnStart> starts(columns);
  int64_t open = columns;
  const int parts = values.type.parts;
  const int64_t most = (int64_t{1} << 16) / columns + 1;
  for (int64_t first = 0; first < values.shape[0] && open > 0; first += most) {
    const Array block = values.part(0, {first, std::min(most, values.shape[0] - first)});
    const Bytes bytes = call.dense(block, {NumberType::f64, parts}).bytes();
    const auto cells = bytes.as<const double>();
    for (int64_t i = 0; i < block.count(); ++i) {
      ColumnStart& start = starts[i % columns];
      if (!start.is_open || std::isnan(cells[i * parts]) || std::isnan(cells[(i + 1) * parts - 1])) continue;
      const int64_t row = first + i / columns;
      const bool is_elsewhere = start.last_row < 0 && (row < own_first || row >= own_end);
      if (start.last_row >= 0) start.steps.push_back(row - start.last_row);
      if (!is_elsewhere) start.last_row = row;
      start.is_open = !is_elsewhere && start.steps.size() < kUsualSteps;
      open -= start.is_open ? 0 : 1;
    }
  }
  for (const ColumnStart& start : starts) {
    if (start.last_row < 0 || start.is_even(longest, is_last)) continue;
    throw Error(at_row(piece.input.first + start.last_row + 1),
                "a column has few values here, so which of its gaps are bridged depends on rows in other "
                "chunks; give `max-gap`, or put all of the axis into one chunk");
  }
}

}  // namespace sig
