#pragma once

#include "kernels/defaults/later_rows.h"
#include "kernels/resample/resample_core.h"

namespace sig {

// Holds the first rows of one series until decide() has enough of them, and then checks the later rows. How
// many it takes never depends on the buffer boundaries.
class Decider {
 public:
  using Kinds = std::optional<std::vector<ColumnKind>>;

  // `kinds`, if set, were found in the table that this series is a part of.
  Decider(const StreamContext& context, Schema input, ResampleOptions asked, Kinds kinds = std::nullopt);

  // Until settle(), these are provisional. Both are for a ResampleCore.
  [[nodiscard]] const Schema& schema() const { return working_; }
  [[nodiscard]] const ResampleOptions& options() const { return decision_.options; }

  [[nodiscard]] bool is_settled() const { return is_settled_; }
  [[nodiscard]] bool holds_rows() const { return held_.count() > 0; }
  // Returns whether there are enough rows now.
  bool hold(const Rows& rows);
  // Decides from the held rows. `rebuild` must return a new core for schema() and options(). The held rows
  // are returned, and should be fed as if they were new.
  std::vector<Rows> settle(const std::function<ResampleCore&()>& rebuild);
  void drop_held_rows() { held_.take(); }

  // What schema() and options() would be for other output times and another sample type.
  [[nodiscard]] std::pair<Schema, ResampleOptions> decide_for(const Target& target, SampleType type) const;
  // Before settle(): asks for those in place of the first. The core must then be rebuilt.
  void ask_for(const Target& target, SampleType type);

  // Throws Error if the rows contradict the decision.
  void check(const Rows& rows) {
    if (later_rows_) later_rows_->check(rows);
  }
  // Gives the warnings that are due.
  void warn();

 private:
  // How many rows to decide from, if the held ones show that.
  [[nodiscard]] std::optional<int64_t> rows_needed() const;
  [[nodiscard]] std::optional<int64_t> live_rows_needed() const;
  void refuse_key(Sample sample) const;

  Reporter& reporter_;
  bool is_live_;
  Schema input_;
  ResampleOptions asked_;
  Kinds kinds_;
  std::vector<ColumnKind> found_kinds_;  // From settle() on, unless kinds_ were given.
  FirstRows held_;
  Decision decision_;
  Schema working_;
  bool is_settled_ = false;
  std::unique_ptr<LaterRows> later_rows_;
};

}  // namespace sig
