#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "kernels/run/stream.h"

namespace sig {

// The rows in one job: 8 MiB of them, or one. Larger jobs are no faster.
constexpr int64_t rows_per_job(size_t row_bytes) {
  return std::max<int64_t>(static_cast<int64_t>((8 << 20) / row_bytes), 1);
}

// The last step of every stream: runs a task into rows of the output's type, and accounts for what it met.
class OutputStage {
 public:
  // Throws Error if `output` cannot hold values of `input`. `advice` goes into the error for a missing
  // integer.
  OutputStage(const StreamContext& context, SampleType input, SampleType output, Message advice = {});

  void set_schema(const Schema& schema);
  [[nodiscard]] bool is_full() const { return output_.is_full(); }

  // `rows` is all but the values of the result. A job's output and its scalar are set here.
  void submit(Job job, Rows rows);
  void submit(decltype(Job::task) task, std::array<Bytes, 2> input, Rows rows) {
    submit({std::move(task), input_type_.scalar, std::move(input), input_type_.scalar, {}}, std::move(rows));
  }

  // The same for a result that the host completes. `fill` gets its values in f64: those of `task`,
  // or with none, missing ones. With `drops_missing`, rows that are then wholly missing are left out.
  using Fill = std::function<void(std::span<double>)>;
  void submit_through_host(std::optional<ResampleTask> task, std::array<Bytes, 2> input, Rows rows, Fill fill,
                           bool drops_missing);

  // The last step of such a result. `rows` have their values in f64.
  Rows narrowed(Rows rows);

  // For results that were spoiled on their way here. Unlike the JobStats, it is safe while jobs are in
  // flight.
  void count_spoiled(uint64_t count) { spoiled_before_ += count; }

  // Warns of values that the output does not hold. Returns the sum of all jobs' stats, and starts anew.
  JobStats report();

 private:
  Rows finish(Rows rows, const JobStats& job_stats);
  Rows cut_at_missing(const Rows& rows, uint64_t scalar);
  void throw_if_cut() const;

  Output& output_;
  Reporter& reporter_;
  SampleType input_type_;
  Message advice_;
  Schema schema_;  // It changes only while no job is in flight.
  JobStats job_stats_;
  std::atomic<bool> was_complete_ = true;  // The last result. One that is not goes through the host.
  uint64_t spoiled_before_ = 0;
  bool is_live_;
  // The error for a live result that was cut short. It is thrown once the rows before it have gone out.
  Diagnostic cut_;
  std::atomic<bool> is_cut_ = false;
};

}  // namespace sig
