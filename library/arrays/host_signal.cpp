#include "library/arrays/host_signal.h"

#include "kernels/base/error.h"
#include "kernels/base/threads.h"
#include "kernels/cpu/scan.h"
#include "library/arrays/array_rows.h"

namespace sig {
namespace {

// A block stays in the threads' caches from the copy of its input to that of its result.
int64_t rows_per_block(Backend& backend, const HostSignal::Options& options) {
  const int64_t bytes = std::min(backend.threads()->count(), 16) * (int64_t{512} << 10);
  return bytes / static_cast<int64_t>(options.type.for_kernels().size()) /
             std::max<int64_t>(options.columns, 1) +
         1;
}

}  // namespace

HostSignal::HostSignal(ResampleJob& job, const std::shared_ptr<Backend>& backend, const Options& options)
    : options_(options),
      is_live_(job.is_live()),
      block_rows_(rows_per_block(*backend, options)),
      next_row_(options.first_row.value_or(0)) {
  const Schema input = job.schema(options.type, options.columns);
  const auto make_stream = [&](StreamContext context) {
    // With threads, a filter would gather rows for them, and so hold more than its latency.
    if (options.is_in_blocks) context.threads = nullptr;
    return job.make_stream(input, context, options.first_row ? std::optional<int64_t>(0) : std::nullopt);
  };
  const Runner::Options running{is_live_, static_cast<size_t>(job.settings().integer("in-flight")),
                                static_cast<int>(job.settings().integer("device"))};
  runner_ = std::make_unique<Runner>(backend, jobs_, static_cast<RowSink&>(*this),
                                     static_cast<Reporter&>(*this), input, running, make_stream);
}

HostSignal::~HostSignal() { jobs_.clear(); }

void HostSignal::write_to(Array result, int64_t first) {
  result_ = std::move(result);
  result_first_ = first;
}

void HostSignal::feed(ArrayCall& call, const Array& values) {
  call_ = &call;
  for (int64_t first = 0; first < values.shape[0]; first += block_rows_) {
    call.check_interrupt();
    // A stream may keep the rows that it is fed, and the caller may reuse a block.
    Rows rows = rows_of_array(call, values.part(0, {first, std::min(block_rows_, values.shape[0] - first)}),
                              options_.is_in_blocks);
    rows.offset = next_row_;
    next_row_ += rows.count;
    runner_->feed(rows);
  }
  runner_->drain();
  if (is_live_) runner_->stream().warn_so_far();
}

void HostSignal::finish(ArrayCall& call) {
  call_ = &call;
  runner_->finish();
  runner_->stream().report();
  if (result_ && rows_written_ != result_->shape[0])
    throw Error("the stream gave {} rows where {} were due", rows_written_, result_->shape[0]);
}

void HostSignal::push(Rows rows) {
  call_->check_interrupt();
  if (!result_) return waiting_.push_back(std::move(rows));
  const int64_t first = std::max(rows.offset, result_first_);
  const int64_t count = std::min(rows.offset + rows.count, result_first_ + result_->shape[0]) - first;
  if (count <= 0) return;
  rows = slice(output_, rows, first - rows.offset, count);
  store_rows(*call_, rows, output_.type, result_->part(0, {first - result_first_, count}));
  rows_written_ += count;
  if (options_.first_row && !has_missing_result_)
    has_missing_result_ = count_missing(output_.type, rows.values) > 0;
}

void HostSignal::report(Diagnostic diagnostic) {
  if (diagnostic.code != Code::summary) warnings_.push_back(std::move(diagnostic));
}

int64_t HostSignal::waiting_rows() const {
  int64_t count = 0;
  for (const Rows& rows : waiting_) count += rows.count;
  return count;
}

void HostSignal::take(ArrayCall& call, const Array& result) {
  int64_t first = 0;
  for (const Rows& rows : std::exchange(waiting_, {})) {
    store_rows(call, rows, output_.type, result.part(0, {first, rows.count}));
    first += rows.count;
  }
}

}  // namespace sig
