#pragma once

#include "kernels/order/merger.h"
#include "kernels/order/restamper.h"
#include "kernels/order/sorter.h"
#include "kernels/run/stream.h"

namespace sig {

// Receives the rows of a RowOrderer. A signal is a run of rows whose times never step back.
class OrderedSink {
 public:
  virtual ~OrderedSink() = default;

  // Called before feed(), with rows whose timestamps are repaired but which are not yet sorted or merged.
  virtual void preview(const Rows& rows) = 0;
  // With `more_follows`, another call comes at once, so work on these rows can wait for it.
  virtual void feed(const Rows& rows, bool more_follows) = 0;
  // With `is_last`, no further signal follows.
  virtual void end_signal(bool is_last) = 0;
};

// Turns rows as they arrive into signals: it repairs stamps, sorts rows and merges those with equal times.
// Rows without stamps pass unchanged.
class RowOrderer {
 public:
  struct Options {
    Tracks tracks;  // How to average the columns of rows with equal times.
    // The defaults are 256 and `mean`, or for a live stream 0 and `first`.
    std::optional<int64_t> reorder;
    std::optional<Duplicates> duplicates;
    bool dejitters = false;
    int64_t longest_jump = INT64_MAX;  // As in Restamper.
    bool refuses_restarts = false;     // As in Sorter.
  };

  // `schema`, `sink` and the list of the tracks must outlive this.
  RowOrderer(const StreamContext& context, const Schema& schema, const Options& options, OrderedSink& sink);

  // `rows` must not be empty, and must not have the schema's residual columns yet: this appends them.
  void feed(Rows rows);
  // Releases all held rows and ends the signal. Later stamps are unrelated to those so far.
  void flush(bool is_last);
  // Ends the signal, but keeps the Restamper's state, including rows whose timestamps are unconfirmed.
  void interrupt() { end_signal(false); }
  void clear();
  void set_longest_jump(int64_t ticks) { restamper_.set_longest_jump(ticks); }

  // How many later rows a row waits for.
  [[nodiscard]] int64_t look_ahead() const;
  // The mean step that `dejitter` has found, in seconds.
  [[nodiscard]] std::optional<double> fitted_step() const { return restamper_.fitted_step(); }
  void count(Stats& stats) const;
  // Gives the warnings that are due, and with `is_end` the summary too.
  void report(bool is_end);

 private:
  void sort(const std::vector<Restamper::Stretch>& stretches);
  void merge_up_to_repeat(const Rows& rows);
  void merge(const std::vector<Rows>& sorted, bool is_last);
  void end_signal(bool is_last);

  StreamContext context_;
  const Schema& schema_;
  OrderedSink& sink_;
  Restamper restamper_;
  Sorter sorter_;
  Merger merger_;
  std::optional<uint64_t> missing_;  // Missing input cells. Unset where counting would cost too much.
};

}  // namespace sig
