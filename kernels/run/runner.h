#pragma once

#include <functional>
#include <memory>

#include "kernels/run/batch.h"
#include "kernels/run/job_queue.h"
#include "kernels/run/stream.h"

namespace sig {

// Takes a Runner's results, in order. push() may run on the JobQueue's worker.
class RowSink {
 public:
  virtual ~RowSink() = default;

  virtual void set_schema(const Schema& schema) = 0;
  virtual void push(Rows rows) = 0;

  // As in Output. The earlier results have been pushed.
  virtual void start_signal(const Rational& /*seconds*/, int64_t /*pts*/) {}

  // Host memory for the values of a result.
  virtual Bytes allocate(size_t size) { return allocate_bytes(size); }
  // Whether the sink accepts values in the memory of this GPU.
  virtual bool takes_rows_on(int /*device*/) { return false; }
  // Whether it accepts them there even with missing cells.
  virtual bool takes_missing_on_device() { return false; }
};

// Runs one Stream on one Backend: gathers small buffers, starts the jobs, and hands their results to a sink.
class Runner : private Output {
 public:
  struct Options {
    bool is_live = false;
    size_t most_in_flight = 3;
    int device = 0;
  };
  using MakeStream = std::function<std::unique_ptr<Stream>(const StreamContext&)>;

  // The references must outlive the Runner. After an exception, clear `jobs` before destroying the Runner.
  Runner(std::shared_ptr<Backend> backend, JobQueue& jobs, RowSink& sink, Reporter& reporter, Schema input,
         Options options, const MakeStream& make_stream);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Stream& stream() const { return *stream_; }
  [[nodiscard]] const Backend& backend() const { return *backend_; }
  [[nodiscard]] std::shared_ptr<Backend> shared_backend() const { return backend_; }
  [[nodiscard]] bool takes_device_rows() const {
    return backend_->is_asynchronous() && stream_->takes_device_rows();
  }

  // Small buffers are gathered while a GPU is busy. If no more rows come soon, call feed_gathered().
  void feed(const Rows& rows);
  [[nodiscard]] bool has_gathered() const { return !batch_.is_empty(); }
  void feed_gathered();

  // Runs `action` once the results so far have been pushed, on the thread that pushes them.
  void after_results(std::function<void()> action);

  // Each returns once all results have been pushed. drain() leaves the stream's look-ahead rows in place,
  // flush() ends the current signal, and finish() ends the whole stream.
  void drain();
  void flush();
  void finish();
  // Forgets the rows that were held back. The jobs must have been cleared.
  void reset();

 private:
  void set_schema(const Schema& schema) override;
  Bytes allocate(size_t size) override;
  Bytes allocate_result(size_t size) override;
  bool takes_missing_on_device() override { return sink_.takes_missing_on_device(); }
  void submit(Job job, Finish finish) override;
  [[nodiscard]] bool runs_on_cpu() const override { return !backend_->is_asynchronous(); }
  JobStats run(Job job) override { return backend_->start(std::move(job))->wait(); }
  void send(Finish finish) override;
  void start_signal(const Rational& seconds, int64_t pts) override;

  void enqueue(std::unique_ptr<Work> work, Finish finish);
  void deliver(const Finish& finish, const JobStats& job_stats);

  std::shared_ptr<Backend> backend_;
  JobQueue& jobs_;
  RowSink& sink_;
  Schema input_;
  Options options_;
  Batch batch_;
  std::unique_ptr<Stream> stream_;  // Declared last, since its constructor calls back into this Output.
};

}  // namespace sig
