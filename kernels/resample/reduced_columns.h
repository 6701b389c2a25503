#pragma once

#include "kernels/base/incidents.h"
#include "kernels/base/rows.h"
#include "kernels/resample/gap_limits.h"
#include "kernels/resample/pending_columns.h"
#include "kernels/resample/reducer.h"

namespace sig {

// Feeds each of some tracks to its Reducer, splits the tracks at their gaps, and queues the results.
class ReducedColumns {
 public:
  // The references, and the list of the tracks, must outlive this. A track whose cells are missing for more
  // than `patience` knot units, beyond its own step, has a gap there whatever its limit.
  ReducedColumns(const Schema& input, const Tracks& tracks, const OutputTimes& times, bool labels_end,
                 const GapLimits& limits, double patience);

  void feed(const Rows& rows);
  // Ends the signal. Its output rows end before `end`.
  void finish(int64_t end);
  void clear();

  [[nodiscard]] bool has_only_integrals() const;
  // The latest sample of a track. It is missing between runs.
  [[nodiscard]] Value last_value(int64_t index) const {
    return columns_[index].last_knot ? columns_[index].last : filled(NAN);
  }
  PendingColumns& pending() { return pending_; }
  // The rows at which a track ran out of patience.
  Incidents& given_up() { return given_up_; }

 private:
  struct Column {
    std::unique_ptr<Reducer> reducer;
    std::optional<int64_t> last_knot;  // Of its last sample. Unset between runs.
    int64_t last_step = 0;
    Value last{};
    int64_t residual = -1;  // The channel of its residuals, if its reducer takes them. See joins_residuals().
    bool is_joined = false;  // Whether it is such a channel, which needs no work of its own.
  };

  template <class T>
  void feed_track(const Rows& rows, int64_t index);
  void end_run(int64_t index);
  // Moves the results before `end` to pending_.
  void collect(int64_t end);

  const Schema& input_;
  Tracks tracks_;
  Track shared_track_;  // For the reducers, if the tracks have no list.
  const OutputTimes& times_;
  const GapLimits& limits_;
  double patience_;
  std::vector<Column> columns_;
  PendingColumns pending_;
  Incidents given_up_;
};

}  // namespace sig
