#include "kernels/arrays/device_filter.h"

#include <algorithm>

#include "kernels/device_rows.h"
#include "kernels/resample/fir_stage.h"

namespace sig {
namespace {

// The most numbers that a filter takes at once from a copy, and from the caller's own array.
constexpr int64_t kMostCopied = 1 << 25;
constexpr int64_t kMostInPlace = 1 << 29;
// A larger table takes the host longer to make than the GPU takes to do without it.
constexpr size_t kMostTableBytes = 2 << 20;

// Returns nothing if the channels need more than two strides. Row 0 of the array gets the number `first`.
std::optional<StridedRows> strided_rows_of(const Array& rows, int64_t first = 0) {
  const auto unit = static_cast<int64_t>(size_of(rows.type.element));
  int64_t misalignment = reinterpret_cast<intptr_t>(rows.data) | rows.strides[0];
  // Lengths and strides, from the innermost axis on.
  std::vector<std::pair<int64_t, int64_t>> axes = {{rows.type.parts, unit}};
  for (int i = rows.rank() - 1; i > 0; --i) {
    if (rows.shape[i] == 1) continue;
    misalignment |= rows.strides[i];
    auto& [length, stride] = axes.back();
    if (length == 1) stride = rows.strides[i];
    if (rows.strides[i] == length * stride) {
      length *= rows.shape[i];
    } else {
      axes.emplace_back(rows.shape[i], rows.strides[i]);
    }
  }
  if (axes.size() > 2 || misalignment % unit != 0) return std::nullopt;
  return StridedRows{rows.data,
                     rows.strides[0] / unit,
                     static_cast<int>(axes.front().first),
                     axes.front().second / unit,
                     axes.size() > 1 ? axes.back().second / unit : 0,
                     static_cast<int>(first),
                     static_cast<int>(first + rows.shape[0] - 1)};
}

Array reversed(const Array& rows) {
  Array view = rows.part(0, {rows.shape[0] - 1, rows.shape[0]});
  view.strides[0] = -view.strides[0];
  return view;
}

// Returns a dense copy of `rows` with their reflection added before and after them.
Array with_reflections(ArrayCall& call, const Array& rows, int64_t before, int64_t after, ElementType type) {
  const int64_t count = rows.shape[0];
  Array all = call.allocate(type, rows.part(0, {0, before + count + after}).shape);
  if (count == 1) {
    Array repeated = rows.part(0, {0, all.shape[0]});
    repeated.strides[0] = 0;
    call.copy(all, repeated);
    return all;
  }
  call.copy(all.part(0, {before, count}), rows);
  // A short signal is reflected several times. Copying whole lengths of it keeps each new end a mirror.
  const auto extend = [&](const Array& way, int64_t first) {
    for (int64_t end = first + count; end < way.shape[0];) {
      const int64_t added = std::min(way.shape[0] - end, end - first - 1);
      call.copy(way.part(0, {end, added}), reversed(way.part(0, {end - 1 - added, added})));
      end += added;
    }
  };
  extend(all, before);
  extend(reversed(all), after);
  return all;
}

}  // namespace

DeviceFilter::DeviceFilter(const FilterDesign& design, const Rational& start, SampleType computed_in,
                           bool is_inner)
    : computed_in_(computed_in),
      is_inner_(is_inner),
      form_(design.form),
      step_(design.step.to_double()),
      margin_(reflected_rows(design)),
      plan_(design, start, 1, computed_in.scalar, allocate_bytes, nullptr, kMostTableBytes),
      takes_any_strides_(fir_takes_any_strides(form_, computed_in.scalar, plan_.span())) {}

bool DeviceFilter::lacks_period(const FilterDesign& design, Scalar scalar) {
  return FirPlan(design, 0, 1, scalar, allocate_bytes, nullptr, kMostTableBytes).has_polynomials();
}

bool DeviceFilter::reads_in_place(const Array& rows) const {
  return takes_any_strides_ && rows.type == type() && strided_rows_of(rows);
}

bool DeviceFilter::writes_in_place(const std::optional<Array>& rows) const {
  return rows && (reads_in_place(*rows) || is_dense_and_aligned(*rows, type()));
}

int64_t DeviceFilter::most_outputs(const Array& input, const std::optional<Array>& destination) const {
  const double numbers = std::min<double>((reads_in_place(input) ? kMostInPlace : kMostCopied) / step_,
                                          writes_in_place(destination) ? kMostInPlace : kMostCopied);
  return std::max<int64_t>(static_cast<int64_t>(numbers) / channels_of(input), 4 * kFirBlock);
}

Array DeviceFilter::run(ArrayCall& call, const DeviceWindow& window, int64_t first, int64_t end,
                        const std::optional<Array>& destination, bool mends, DeviceFindings& findings) {
  // The outputs read the rows [low, high). A reflection among them comes from at most `margin_` rows further.
  const int64_t low = plan_.first_row(first);
  const int64_t high = plan_.first_row(end - 1) + plan_.span();
  const int64_t from = std::max(high > window.end() ? low - margin_ : low, window.first());
  const int64_t to = std::min(low < window.first() ? high + margin_ : high, window.end());
  Array input = window.rows(from, to);
  int64_t input_first = from;
  const bool is_complete = from == low && to == high && is_dense_and_aligned(input, type());
  if (!is_complete && !reads_in_place(input)) {
    input_first = std::min(from, low);
    input = with_reflections(call, input, from - input_first, std::max<int64_t>(high - to, 0), type());
  }
  Array output = writes_in_place(destination) ? *destination
                                              : call.allocate(type(), input.part(0, {0, end - first}).shape);

  FirTask task = plan_.task(first, end);
  task.shape.channels = channels_of(input);
  if (held_weights_.data != task.weights.data) {
    held_weights_ = {};
    weights_ =
        call.dense(Array::over(task.weights, {NumberType::u8}, {static_cast<int64_t>(task.weights.size)}),
                   {NumberType::u8});
    held_weights_ = task.weights;
  }
  const DeviceFirJob job{task.shape,          form_,
                         computed_in_.scalar, strided_rows_of(input, input_first - low).value(),
                         weights_.data,       strided_rows_of(output).value()};
  const auto scratch = [&](ScratchUse use, size_t size) {
    Array& memory = scratch_.at(static_cast<size_t>(use));
    if (memory.data == nullptr || memory.bytes().size < size)
      memory = call.allocate({NumberType::u8}, {static_cast<int64_t>(size)});
    return memory.data;
  };
  if (number_.after(call, [&](int64_t* flag) { queue_fir(call.cuda_stream(), job, scratch, flag); }) == 0)
    return output;
  findings.is_surprised = !mends;
  if (mends) {
    findings.job_stats.spoiled += number_.after(
        call, [&](int64_t* count) { queue_mending(call.cuda_stream(), job, is_inner_, count); });
  }
  return output;
}

void DeviceFilterStage::take(ArrayCall& call, const Array& rows, bool is_last) {
  const FirPlan& plan = filter_.plan();
  // Rows that must be joined to earlier ones are copied.
  const int64_t most =
      window_.size() == 0 ? INT64_MAX : std::max<int64_t>(kMostCopied / channels_of(rows), plan.span());
  for_each_chunk(call, rows, most, is_last, [&](const Array& chunk, bool ends) {
    window_.append(call, chunk, filter_.type());
    if (ends && filter_.is_inner()) stop_at(plan.clock().first_from(window_.end() - 1) + 1);
    if (ends) return emit_until(call, end_, true);
    // Each end's reflection needs the margin.
    if (window_.size() <= filter_.margin()) return;
    emit_until(call, std::min(plan.first_needing(window_.end()), end_), false);
    const int64_t needed = next_output_ < end_ ? plan.first_row(next_output_) : window_.end();
    window_.keep_from(std::min(needed, window_.end() - filter_.margin() - 1));
  });
  if (!is_last) window_.own(call, filter_.type());
}

void DeviceFilterStage::emit_until(ArrayCall& call, int64_t end, bool is_last) {
  const Array none = window_.rows(window_.first(), window_.first());
  if (is_last && next_output_ >= end) return next_.take(call, none, true);
  while (next_output_ < end && !findings_.is_surprised) {
    call.check_interrupt();
    const int64_t most = filter_.most_outputs(none, next_.destination(0));
    const int64_t stop = std::min(end, (next_output_ + most) / kFirBlock * kFirBlock);
    const Array results = filter_.run(call, window_, next_output_, stop,
                                      next_.destination(stop - next_output_), mends_, findings_);
    next_output_ = stop;
    if (!findings_.is_surprised) next_.take(call, results, is_last && stop == end);
  }
}

}  // namespace sig
