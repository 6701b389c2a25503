#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"
#include "kernels/base/stats.h"
#include "kernels/order/stamps/dejitterer.h"
#include "kernels/order/stamps/jump_guard.h"

namespace sig {

// Repairs the stamps of rows in their order of arrival: garbled stamps, clock resets and, if asked, jitter.
class Restamper {
 public:
  // Consecutive rows with no clock reset among them.
  struct Stretch {
    Rows rows;
    bool starts_anew = false;  // The clock was reset just before these rows, so they start a new signal.
  };

  struct Options {
    bool dejitters = false;
    bool is_live = false;
    // In ticks. A live stream starts a new signal after a longer jump, which would exceed `max-fill`.
    int64_t longest_jump = INT64_MAX;
  };

  // `schema` must outlive this.
  Restamper(const Schema& schema, const Options& options);

  // Neither returns an empty stretch. After flush(), the next rows are a new signal.
  std::vector<Stretch> feed(const Rows& rows);
  std::vector<Stretch> flush();
  void set_longest_jump(int64_t ticks) {
    if (options_.is_live) guard_.set_longest_jump(ticks);
  }

  // Gives the warnings that are due, and with `is_end` the summary too.
  void report(Reporter& reporter, bool is_end);
  // The mean step of the fitted lines in seconds, if there were any.
  [[nodiscard]] std::optional<double> fitted_step() const;
  // Adds the rows skipped for a garbled timestamp to `stats`.
  void count(Stats& stats) const;

 private:
  Verdicts dejitter(const Verdicts& guarded, bool is_end);
  std::vector<Stretch> release(const Verdicts& verdicts);
  void cut(const Rows& rows, std::span<const Verdict> verdicts, std::vector<Stretch>& stretches);
  void note(const Rows& rows, int64_t row, Verdict::Kind kind);
  void report_fit(Reporter& reporter, bool is_end);

  const Schema& schema_;
  Options options_;
  ClockLimits limits_;
  JumpGuard guard_;
  Dejitterer dejitterer_;
  std::deque<Rows> held_;  // Rows without a verdict.

  // How many rows with garbled stamps wait to borrow the next good stamp. Dejittering keeps such rows.
  int64_t borrowers_ = 0;
  int64_t last_stamp_ = 0;
  std::deque<uint64_t> garbled_rows_;  // Row numbers in the stream, as are the next two.
  uint64_t guarded_rows_ = 0;
  uint64_t released_rows_ = 0;

  Incidents garbled_;
  Incidents early_;
  Incidents shifted_;
  Incidents clock_set_;
  Incidents unfitted_;
  bool has_told_uneven_ = false;
};

}  // namespace sig
