#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <string>

#include "kernels/run/stream.h"

namespace sig {

// How many rows go into one job: 8 MiB of them, and at least one. Larger jobs are no faster.
constexpr int64_t rows_per_job(size_t row_bytes) {
  return std::max<int64_t>(static_cast<int64_t>((8 << 20) / row_bytes), 1);
}

// Throws Error if `input` is complex and `output` is real.
void check_output_type(SampleType input, SampleType output);
// For JobStats::first_disordered.
[[noreturn]] void throw_disordered_row(Location row);
// Warns of values that were clipped, or are not finite.
void warn_of_lost_values(Reporter& reporter, const JobStats& job_stats, SampleType output);

// The last step of every stream: submits jobs that write the output type, and sums their JobStats.
class OutputStage {
 public:
  // Throws Error if `input` is complex and `output` is real. `advice` is added to the error for a missing
  // value in an integer output.
  OutputStage(const StreamContext& context, SampleType input, SampleType output, Message advice = {});

  void set_schema(const Schema& schema);
  [[nodiscard]] bool is_full() const { return output_.is_full(); }

  // `rows` describes the result, except for its values. This allocates them and sets the job's output fields.
  void submit(Job job, Rows rows);
  void submit(decltype(Job::task) task, std::array<Bytes, 2> input, Rows rows) {
    submit({std::move(task), input_type_.scalar, std::move(input), input_type_.scalar, {}}, std::move(rows));
  }

  // As submit(), but the host completes the result. `fill` edits the task's output in f64, or all NaN if
  // there is no task. With `drops_missing`, rows that are still all NaN afterwards are dropped.
  using Fill = std::function<void(std::span<double>)>;
  void submit_through_host(std::optional<ResampleTask> task, std::array<Bytes, 2> input, Rows rows, Fill fill,
                           bool drops_missing);

  // Says that the input was converted from `type`, whose column types an output of that type keeps.
  void set_source_type(SampleType type) { source_type_ = type; }
  // Leaves out the results from row `end` on.
  void stop_at(int64_t end) { end_ = end; }
  [[nodiscard]] int64_t end() const { return end_; }
  // The row after the last that was submitted.
  [[nodiscard]] int64_t submitted_end() const { return submitted_end_; }
  void start_at(int64_t row) { submitted_end_ = row; }
  // The shift is added to the offsets of the results.
  [[nodiscard]] int64_t shift() const { return shift_; }
  void set_shift(int64_t shift) { shift_ = shift; }

  // Converts f64 rows to the output type, on the host.
  Rows narrowed(Rows rows);

  // Counts non-finite results of earlier filter stages. Safe to call while jobs are in flight.
  void count_spoiled(uint64_t count) { spoiled_before_ += count; }

  // Warns of clipped and non-finite values. Returns the summed stats of all jobs, and resets them.
  JobStats report();

 private:
  // Shifts the offset of `rows`, and returns how many of them lie before end().
  int64_t number(Rows& rows);
  Rows finish(Rows rows, const JobStats& job_stats);
  Rows cut_at_missing(const Rows& rows, uint64_t scalar);
  void throw_if_cut() const;

  Output& output_;
  Reporter& reporter_;
  SampleType input_type_;
  SampleType source_type_ = input_type_;
  int64_t end_ = INT64_MAX;
  int64_t submitted_end_ = 0;
  int64_t shift_ = 0;
  Message advice_;
  Schema schema_;  // Changes only while no job is in flight.
  JobStats job_stats_;
  std::atomic<bool> needed_host_ = false;  // If the last result needed host work, the next goes there.
  uint64_t spoiled_before_ = 0;
  bool is_live_;
  // The error for a live result that cut_at_missing() shortened. Thrown after the earlier rows are delivered.
  Diagnostic cut_;
  std::atomic<bool> is_cut_ = false;
};

}  // namespace sig
