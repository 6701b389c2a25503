#pragma once

#include <deque>
#include <set>

#include <mutex>
#include "kernels/order/wrapping_clock.h"
#include "kernels/series/group_batch.h"
#include "kernels/series/group_join.h"
#include "kernels/series/resampler.h"

namespace sig {

constexpr size_t kMostGroups = 1'000'000;

// Resamples each group of a table's rows on its own. A file's results go out at its end: group after group
// if the input was so, and else in order of time. Live results go out as they come.
class GroupResampler final : public Stream {
 public:
  // `options.key` must not be empty. `sample` is the table's first MiB, or empty if values may not be used.
  GroupResampler(const StreamContext& context, Schema input, ResampleOptions options, Sample sample);

  void feed(const Rows& rows) override;
  bool retarget(const Target& target, SampleType output_type) override;
  void flush() override { end_signal(false); }
  void finish() override { end_signal(true); }
  void report() override;
  void warn_so_far() override;
  void count(Stats& stats) const override { stats.add(stats_); }
  [[nodiscard]] double look_ahead() const override { return look_ahead_; }
  [[nodiscard]] std::optional<Rational> ratio() const override { return std::nullopt; }

 private:
  // One series. Only the first group with each sort of warning gives it. On the CPU, each group runs its jobs
  // on the thread that feeds it, so that several can be fed at once.
  class Group final : private Output, private Reporter {
   public:
    Group(GroupResampler& owner, size_t number);

    Stats share;  // Its share of stats_.

    std::optional<WrappingClock> counter;
    std::optional<Resampler> resampler;

   private:
    void set_schema(const Schema& schema) override { schema_ = schema; }
    Bytes allocate(size_t size) override;
    [[nodiscard]] bool runs_on_cpu() const override { return owner_.context_.output.runs_on_cpu(); }
    JobStats run(Job job) override;
    void submit(Job job, Finish finish) override { take(finish(run(std::move(job)))); }
    void send(Finish finish) override { take(finish({})); }
    void take(const std::vector<Rows>& results);
    void report(Diagnostic diagnostic) override;

    GroupResampler& owner_;
    size_t number_;
    Schema schema_;
  };

  void gather(const Rows& rows);
  [[nodiscard]] Target target_for_group() const;
  void start_grid(const Rows& rows);
  void resample_gathered();
  void recount(Group& group);
  void release_live(size_t group);
  void end_signal(bool is_last);

  StreamContext context_;
  KeySplit split_;
  ResampleOptions options_;
  ResampleOptions series_options_;
  Decider::Kinds kinds_;
  KeyNumbers numbers_;
  GroupJoin join_;
  std::mutex join_mutex_;  // Taken while groups are fed.
  std::deque<Group> groups_;
  GroupBatch batch_{split_};
  std::vector<uint8_t> is_in_signal_;  // For each group.
  std::vector<size_t> unheard_;        // Live groups that may have warnings due.
  size_t last_group_ = SIZE_MAX;
  bool is_mixed_ = false;  // Whether a group has come back after another.
  std::set<std::pair<Code, std::vector<std::string>>> told_;
  uint64_t untold_ = 0;
  Stats stats_;
  double look_ahead_ = 0;
  std::optional<int64_t> first_result_;  // Its time, for a live pivot.
};

}  // namespace sig
