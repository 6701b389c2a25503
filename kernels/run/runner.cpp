#include "kernels/run/runner.h"

#include "kernels/device_bytes.h"

namespace sig {

Runner::Runner(std::shared_ptr<Backend> backend, JobQueue& jobs, RowSink& sink, Reporter& reporter,
               Schema input, Options options, const MakeStream& make_stream)
    : backend_(std::move(backend)),
      jobs_(jobs),
      sink_(sink),
      input_(std::move(input)),
      options_(options),
      stream_(
          make_stream({*this, reporter, options.is_live, backend_->is_asynchronous(), backend_->threads()})) {
}

// Nothing is gathered while the GPU is idle, so an application that waits for each result loses no time.
void Runner::feed(const Rows& rows) {
  const bool gathers = !options_.is_live && backend_->is_asynchronous() && Batch::wants(input_, rows) &&
                       !stream_->follows_pts() && (has_gathered() || !jobs_.is_idle());
  if (!gathers || !batch_.fits(rows)) feed_gathered();
  gathers ? batch_.add(rows, backend_->allocator()) : stream_->feed(rows);
}

void Runner::feed_gathered() {
  if (has_gathered()) stream_->feed(batch_.take());
}

void Runner::after_results(std::function<void()> action) {
  send([action = std::move(action)](const JobStats&) {
    action();
    return std::vector<Rows>{};
  });
}

void Runner::drain() {
  feed_gathered();
  jobs_.drain();
}

void Runner::flush() {
  feed_gathered();
  stream_->flush();
  jobs_.drain();
}

void Runner::finish() {
  feed_gathered();
  stream_->finish();
  jobs_.drain();
}

void Runner::reset() {
  batch_ = {};
  stream_->reset();
}

void Runner::set_schema(const Schema& schema) {
  jobs_.drain();
  sink_.set_schema(schema);
}

void Runner::start_signal(const Rational& seconds, int64_t pts) {
  jobs_.drain();
  sink_.start_signal(seconds, pts);
}

Bytes Runner::allocate(size_t size) {
  return backend_->is_asynchronous() ? backend_->allocator()(size) : sink_.allocate(size);
}

Bytes Runner::allocate_result(size_t size) {
  const bool stays = backend_->is_asynchronous() && sink_.takes_rows_on(options_.device);
  return stays ? allocate_on_device(options_.device, size) : allocate(size);
}

void Runner::submit(Job job, Finish finish) {
  // Waking the worker takes longer than a GPU does for a job this small.
  const bool is_small = job.input[0].size + job.input[1].size + job.output.size <= 256 << 10;
  if (!backend_->is_asynchronous() || (options_.is_live && is_small && jobs_.is_idle()))
    return deliver(finish, run(std::move(job)));
  jobs_.wait_for_room(options_.most_in_flight);
  enqueue(backend_->start(std::move(job)), std::move(finish));
}

void Runner::send(Finish finish) {
  if (!backend_->is_asynchronous() || (options_.is_live && jobs_.is_idle())) return deliver(finish, {});
  jobs_.wait_for_room(options_.most_in_flight);
  enqueue(nullptr, std::move(finish));
}

void Runner::enqueue(std::unique_ptr<Work> work, Finish finish) {
  jobs_.add(std::move(work),
            [this, finish = std::move(finish)](const JobStats& job_stats) { deliver(finish, job_stats); });
}

void Runner::deliver(const Finish& finish, const JobStats& job_stats) {
  for (Rows& rows : finish(job_stats)) sink_.push(std::move(rows));
}

}  // namespace sig
