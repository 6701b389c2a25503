#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/backend.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"
#include "kernels/base/stats.h"

namespace sig {

struct Target;

// Where a stream's results go, in the order of the calls. Any call may wait for room, or throw to stop the
// stream.
class Output {
 public:
  // Builds the output rows of a finished job. May run on another thread, but never concurrently with another.
  using Finish = std::function<std::vector<Rows>(const JobStats&)>;

  virtual ~Output() = default;

  virtual void set_schema(const Schema& schema) = 0;
  // Allocates the memory that is fastest for the backend, such as pinned memory. Call set_schema() first.
  virtual Bytes allocate(size_t size) = 0;
  // As allocate(), for a result that the host need not read. It may be GPU memory; see device_bytes.h.
  virtual Bytes allocate_result(size_t size) { return allocate(size); }
  // Whether a result may stay in that GPU memory even if it has missing cells.
  virtual bool takes_missing_on_device() { return false; }
  virtual void submit(Job job, Finish finish) = 0;
  // Runs a job synchronously, for an intermediate result that the stream itself needs.
  virtual JobStats run(Job job) = 0;
  // Whether jobs run on the CPU, which has every FilterForm.
  [[nodiscard]] virtual bool runs_on_cpu() const { return false; }
  // For results that need no job.
  virtual void send(Finish finish) = 0;
  // Back-pressure for an output that cannot block: while true, a ResampleCore holds its jobs until resume().
  [[nodiscard]] virtual bool is_full() const { return false; }
  // For a stream that follows the PTS: a new signal starts, in which the row time `seconds` lies at `pts`.
  virtual void start_signal(const Rational& /*seconds*/, int64_t /*pts*/) {}
};

// Without `wait`, an input must pause for at least this many seconds to count as stalled. Three steps alone
// would be too short, since a busy machine can delay a pipe for longer.
constexpr double kLeastPause = 0.5;

struct StreamContext {
  Output& output;
  Reporter& reporter;
  bool is_live = false;
  bool is_asynchronous = false;     // Whether Output::submit() returns before its job has finished.
  cpu::Threads* threads = nullptr;  // For passes over the values on the host.
};

// Turns rows of one schema into rows of another. The result does not depend on the buffer boundaries.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void feed(const Rows& rows) = 0;
  // Whether feed() accepts values in GPU memory.
  [[nodiscard]] virtual bool takes_device_rows() const { return false; }

  // Whether the result depends on the PTS of each buffer. Buffers must then be fed as they came, and the
  // stream itself finds the jumps in their PTS.
  [[nodiscard]] virtual bool follows_pts() const { return false; }

  // Moves a resampler on to new output times and a new sample type, with no break in the signal. Changes
  // nothing if it throws Error, since they do not suit the input, or returns false, since it cannot.
  virtual bool retarget(const Target& /*target*/, SampleType /*output_type*/) { return false; }

  // Ends the current signal and outputs all held rows. Later rows start a new signal. The output's schema has
  // been set when this returns.
  virtual void flush() {}

  // As flush(), at the end of the whole stream.
  virtual void finish() { flush(); }

  // Discards all held rows, as after a seek.
  virtual void reset() {}

  // Reports the warnings and the summary of the whole stream. All its jobs must have finished.
  virtual void report() = 0;

  // Reports the warnings so far, for a live stream that may never end.
  virtual void warn_so_far() {}

  // Adds this stream's counters to `stats`, except rows_in and rows_out.
  virtual void count(Stats& /*stats*/) const {}

  // If rows are waiting for a late column, returns how many seconds without input should trigger give_up().
  [[nodiscard]] virtual std::optional<double> stall_timeout() const { return std::nullopt; }
  // Outputs the rows that wait for a late column, with that column missing.
  virtual void give_up() {}

  // The latency in seconds: how long a row is held while the method waits for later rows.
  [[nodiscard]] virtual double look_ahead() const { return 0; }

  // Rows out for each row in, where that is known.
  [[nodiscard]] virtual std::optional<Rational> ratio() const { return 1; }
};

}  // namespace sig
