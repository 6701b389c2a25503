#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kernels/backend.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"
#include "kernels/base/stats.h"

namespace sig {

// Where a stream's results go, in the order of the calls. Any call may wait for room, or throw to stop the
// stream.
class Output {
 public:
  // Makes the buffers of a finished job. It may run on another thread, but never beside another one.
  using Finish = std::function<std::vector<Rows>(const JobStats&)>;

  virtual ~Output() = default;

  virtual void set_schema(const Schema& schema) = 0;
  // Memory that the backend works fastest on. Only after set_schema().
  virtual Bytes allocate(size_t size) = 0;
  // The same for a result that the host need not read. It may be on a GPU; see device_bytes.h.
  virtual Bytes allocate_result(size_t size) { return allocate(size); }
  virtual void submit(Job job, Finish finish) = 0;
  // Does a job at once, for a step whose result the stream itself needs.
  virtual JobStats run(Job job) = 0;
  // For results that need no job.
  virtual void send(Finish finish) = 0;
  // An output that cannot wait for room says so here, and a Resampler keeps its jobs until resume().
  [[nodiscard]] virtual bool is_full() const { return false; }
};

// With no --wait, input has to pause for at least this many seconds to count as stalled. A busy machine
// delays a pipe by more than three steps.
constexpr double kLeastPause = 0.5;

struct StreamContext {
  Output& output;
  Reporter& reporter;
  bool is_live = false;
  bool is_asynchronous = false;     // Whether submitted jobs overlap, which those that are run do not.
  cpu::Threads* threads = nullptr;  // For passes over the values on the host.
};

// Turns rows of one format into rows of another, whatever buffers they come in.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual void feed(const Rows& rows) = 0;
  // Whether their values may be on a GPU.
  [[nodiscard]] virtual bool takes_device_rows() const { return false; }

  // The signal ends here: gives out all that was held back. Later rows start a new one.
  // The output's format has been set when it returns.
  virtual void flush() {}

  // The same at the end of the whole stream.
  virtual void finish() { flush(); }

  // Forgets what was held back.
  virtual void reset() {}

  // Gives the warnings and the summary of the whole stream, once all its jobs have finished.
  virtual void report() = 0;

  // Gives the warnings of a live stream that cannot wait for its end.
  virtual void warn_so_far() {}

  // Adds what it has met, but for the rows in and out.
  virtual void count(Stats& /*stats*/) const {}

  // While rows are held back for a late column: the seconds without input after which give_up() is due.
  [[nodiscard]] virtual std::optional<double> patience() const { return std::nullopt; }
  // Those rows go out with its cells missing.
  virtual void give_up() {}

  // Seconds that a row is held back for the rows after it.
  [[nodiscard]] virtual double look_ahead() const { return 0; }

  // Rows out for each row in, where that is known.
  [[nodiscard]] virtual std::optional<Rational> ratio() const { return 1; }
};

}  // namespace sig
