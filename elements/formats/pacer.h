#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "kernels/base/rows.h"

namespace sig {

// Replays rows as a live source would give them: each when the pipeline's clock reaches its time, and none
// unless the element is PLAYING.
class Pacer {
 public:
  // Rows that are due within this time go out in one buffer.
  static constexpr GstClockTime kLatency = 5 * GST_MSECOND;

  explicit Pacer(GstElement* element) : element_(element) {}

  // These two need the streaming thread to be stopped.
  // Begins a replay. Those that feed one sigalign through their `source` pads begin together, at the earliest
  // of their first rows. If `source` is null, this one begins alone.
  void restart(GstPad* source);
  // Says that the replay will give no more rows, so that no other waits for its first.
  void leave();

  // For the streaming thread. Both throw Stopped after interrupt().
  // Waits for PLAYING, and returns the running time.
  int64_t wait_until_playing();
  // Waits for row `first`, and returns it with the later rows that are due by then. Their PTS is the running
  // time. `pace` is in seconds of the rows for each second of the clock.
  Rows take_due(const Schema& schema, const Rows& rows, int64_t first, double pace);

  // Thread-safe. After interrupt() every wait throws `flow`, until resume().
  void set_playing(bool is_playing);
  void interrupt(GstFlowReturn flow);
  void resume() { interrupt(GST_FLOW_OK); }
  void check() const;

 private:
  // The rows' time, in seconds, that is due at a running time.
  struct Anchor {
    long double seconds;
    int64_t running_time;
  };
  class Group;

  Anchor wait_for_anchor(long double first_seconds);
  // Returns the running time, which is then `time` or later.
  int64_t wait_until(int64_t time);
  void wake();

  GstElement* element_;
  std::shared_ptr<Group> group_;
  long double time_offset_ = 0;  // What sigalign adds to the times, in seconds.
  std::optional<Anchor> anchor_;
  int64_t last_pts_ = 0;
  int64_t next_release_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  GstClockID wait_ = nullptr;
  bool is_playing_ = false;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

}  // namespace sig
