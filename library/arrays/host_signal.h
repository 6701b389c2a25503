#pragma once

#include "kernels/arrays/array_call.h"
#include "kernels/run/runner.h"
#include "library/arrays/resample_job.h"

namespace sig {

// Runs the columns of a host array through one resampling stream, in one call or in several.
class HostSignal : private RowSink, private Reporter {
 public:
  struct Options {
    ElementType type;
    int64_t columns = 1;
    bool is_in_blocks = false;  // Whether the rows come in several calls.
    // If set, the rows are a piece of a longer signal, from this row on.
    std::optional<int64_t> first_row = {};
  };

  // `job` must outlive this.
  HostSignal(ResampleJob& job, const std::shared_ptr<Backend>& backend, const Options& options);
  HostSignal(const HostSignal&) = delete;
  HostSignal& operator=(const HostSignal&) = delete;
  ~HostSignal() override;

  // The output rows from `first` on go straight into `result`, and the others are dropped. Without this, all
  // rows wait for take().
  void write_to(Array result, int64_t first);

  void feed(ArrayCall& call, const Array& values);
  void finish(ArrayCall& call);

  [[nodiscard]] int64_t waiting_rows() const;
  // Moves the waiting rows into `result`.
  void take(ArrayCall& call, const Array& result);
  std::vector<Diagnostic> take_warnings() { return std::exchange(warnings_, {}); }
  // Whether a cell that went into the array of write_to() is missing. It is kept only for a piece.
  [[nodiscard]] bool has_missing_result() const { return has_missing_result_; }

  [[nodiscard]] double look_ahead() const { return runner_->stream().look_ahead(); }

 private:
  void set_schema(const Schema& schema) override { output_ = schema; }
  void push(Rows rows) override;
  void report(Diagnostic diagnostic) override;

  Options options_;
  bool is_live_;
  int64_t block_rows_;
  int64_t next_row_;
  ArrayCall* call_ = nullptr;  // The latest, which is running whenever rows are pushed.
  Schema output_;
  std::optional<Array> result_;
  int64_t result_first_ = 0;
  int64_t rows_written_ = 0;
  bool has_missing_result_ = false;
  std::vector<Rows> waiting_;
  std::vector<Diagnostic> warnings_;
  JobQueue jobs_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace sig
