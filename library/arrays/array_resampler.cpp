#include "library/arrays/array_resampler.h"

#include <numeric>

#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"
#include "kernels/run/rescaled.h"

namespace sig {
namespace {

int64_t columns_of(const Array& values) {
  return std::reduce(values.shape.begin() + 1, values.shape.end(), int64_t{1}, std::multiplies<>());
}

// How many columns go through one stream. Rows that lie in one piece are read in place. Others are gathered,
// and then a group must be narrow for the caches to hold long runs of each column.
int64_t group_width(const Array& values) {
  const bool has_whole_rows = values.part(0, {0, 1}).is_dense();
  return has_whole_rows ? 2048 : std::clamp<int64_t>((1 << 17) / (values.shape[0] + 1), 32, 4096);
}

// On the host the stream does this.
Array with_full_scale(ArrayCall& call, const ResampleJob& job, const Array& values) {
  const SampleType from = values.type.for_kernels();
  const SampleType to = job.result_type(values.type).for_kernels();
  if (!keeps_full_scale(job.settings(), from, to, false)) return values;
  return call.scaled(values, ElementType::of({compute_scalar(from.scalar, to.scalar), from.parts}),
                     FullScale(from.scalar, false).onto(FullScale(to.scalar, false)));
}

}  // namespace

// On arrays in host memory the CPU is faster than the way through a GPU, so `auto` stays there.
const std::shared_ptr<Backend>& ArrayResampler::backend(ArrayCall& call) {
  if (!backend_) backend_ = choose_backend(job_.settings(), {}, std::nullopt);
  call.use_threads(backend_->threads());
  return backend_;
}

DeviceResampler& ArrayResampler::on_device(const ArrayCall& call, const Array& values) {
  if (job_.settings().text("backend") == "cpu")
    throw UsageError("the array is on a GPU and is computed there, which `backend=cpu` forbids");
  const std::pair input(call.device(), job_.schema(values.type, columns_of(values)));
  if (input != device_input_) {
    device_ = std::make_unique<DeviceResampler>(input.first, input.second, job_.options(input.second),
                                                job_.is_live());
    device_input_ = input;
  }
  return *device_;
}

// Returns the result with its time first, as `values` has it.
Array ArrayResampler::make_result(ArrayCall& call, const Array& values, int axis, int64_t rows) const {
  const Shape shape = values.part(0, {0, rows}).with_axis_moved(0, axis).shape;
  return call.make_result(job_.result_type(values.type), shape).with_axis_moved(axis, 0);
}

void ArrayResampler::resample(ArrayCall& call, const Array& values, int axis) {
  axis = values.axis_index(axis);
  const Array rows = values.with_axis_moved(axis, 0);
  const auto output =
      call.device() == kHost || rows.count() == 0 ? job_.output_rows(rows.shape[0]) : std::nullopt;
  if (output)
    return resample_groups(call, rows, make_result(call, rows, axis, output->count), output->first, {});
  drop_signal();
  feed_signal(call, rows, axis, true);
}

void ArrayResampler::resample_piece(ArrayCall& call, const Array& values, int axis, int64_t length,
                                    IndexRange output) {
  axis = values.axis_index(axis);
  const Array rows = values.with_axis_moved(axis, 0);
  const SignalPiece piece = plan_piece(job_, values.type, length, output);
  if (call.device() != kHost) throw Error("pieces of a signal must be on the CPU");
  if (rows.shape[0] != piece.input.count)
    throw Error("the piece needs {} rows, and has {}", piece.input.count, rows.shape[0]);
  const bool is_whole = piece.input.count == length;
  if (!is_whole) check_columns_start_evenly(call, job_, rows, piece, length);
  resample_groups(call, rows, make_result(call, rows, axis, piece.output.count),
                  job_.output_rows(length)->first + piece.output.first,
                  is_whole ? std::nullopt : std::optional(piece.input.first));
}

void ArrayResampler::resample_groups(ArrayCall& call, const Array& values, const Array& result,
                                     int64_t first_output, std::optional<int64_t> first_row) {
  if (values.shape[0] == 0) return;
  int64_t done = 0;
  std::vector<std::pair<Code, std::vector<std::string>>> warned;
  for_each_box(std::span(values.shape).subspan(1), group_width(values), [&](std::span<const IndexRange> box) {
    const Array group = values.part(box, 1);
    const int64_t columns = columns_of(group);
    const auto located = [&](Diagnostic diagnostic) {
      if (columns == columns_of(values)) return diagnostic;
      return diagnostic.from(fmt::format("among the signals {} to {}", done, done + columns - 1));
    };
    HostSignal signal(job_, backend(call), {values.type, columns, false, first_row});
    signal.write_to(result.part(box, 1), first_output);
    try {
      signal.feed(call, group);
      signal.finish(call);
    } catch (const Error& error) {
      throw_error(located(error.diagnostic()));
    }
    // Each kind of warning is given for its first group only. The ends of a piece's margins are no real ends.
    const auto earlier = warned;
    for (Diagnostic& warning : signal.take_warnings()) {
      if (first_row && warning.code == Code::left_missing && !signal.has_missing_result()) continue;
      if (std::ranges::count(earlier, std::pair(warning.code, warning.message.options())) > 0) continue;
      warned.emplace_back(warning.code, warning.message.options());
      call.report(located(std::move(warning)));
    }
    done += columns;
  });
}

void ArrayResampler::feed_signal(ArrayCall& call, const Array& values, int axis, bool is_last) {
  const auto result_of = [&](int64_t rows) { return make_result(call, values, axis, rows); };
  if (call.device() != kHost) {
    const Array scaled = with_full_scale(call, job_, values);
    return on_device(call, scaled).feed(call, scaled, is_last, result_of);
  }
  const auto& chosen = backend(call);
  if (!host_)
    host_ = std::make_unique<HostSignal>(job_, chosen,
                                         HostSignal::Options{values.type, columns_of(values), !is_last});
  host_->feed(call, values);
  if (is_last) host_->finish(call);
  host_->take(call, result_of(host_->waiting_rows()));
  for (Diagnostic& warning : host_->take_warnings()) call.report(std::move(warning));
  if (is_last) host_.reset();
}

void ArrayResampler::feed(ArrayCall& call, const Array& block) {
  Array empty = Array::over({.owner = {}, .device = block.device}, block.type,
                            block.part(block.axis_index(0), {0, 0}).shape);
  if (last_block_ && (empty.shape != last_block_->shape || empty.type != last_block_->type)) {
    throw Error(
        "this block has the shape {} and holds {}, but the signal's rows have the shape {} and hold {}",
        describe(block.shape), block.type.name(),
        describe(Shape(last_block_->shape.begin() + 1, last_block_->shape.end())), last_block_->type.name());
  }
  if (last_block_ && block.device != last_block_->device)
    throw Error("this block is on another device than the blocks before it");
  last_block_ = std::move(empty);
  feed_signal(call, block, 0, false);
}

void ArrayResampler::finish(ArrayCall& call) {
  if (!last_block_) {
    call.make_result(job_.result_type({}), {0});
    return;
  }
  feed_signal(call, *last_block_, 0, true);
  last_block_.reset();
}

void ArrayResampler::drop_signal() {
  host_.reset();
  if (device_) device_->reset();
  last_block_.reset();
}

std::optional<int> ArrayResampler::signal_device() const {
  return last_block_ ? std::optional(last_block_->device) : std::nullopt;
}

double ArrayResampler::look_ahead() {
  if (host_) return host_->look_ahead();
  if (last_block_ && device_) return device_->look_ahead();
  return HostSignal(job_, make_cpu_backend(1), {.type = {}, .is_in_blocks = true}).look_ahead();
}

}  // namespace sig
