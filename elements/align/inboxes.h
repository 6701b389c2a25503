#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "formats/io/passthrough_chunk.h"
#include "kernels/align/input_description.h"
#include "kernels/base/message.h"
#include "kernels/base/rows.h"

namespace sig {

// Seconds on the monotonic clock.
double steady_seconds();

// A buffer or event from a sink pad. Kind::input stands for new caps, and Kind::removal for a released pad.
struct Arrival {
  enum class Kind : uint8_t { input, rows, discont, end, removal };

  Kind kind = Kind::rows;
  Rows rows = {};  // Their PTS is a running time.
  // Set for Kind::input. An `end` has one too, with a default schema, if the pad never had caps.
  std::shared_ptr<const InputDescription> input = {};
  Message why_empty = {};  // For an `end`: the parser's reason why there were no rows, if any.
  std::vector<PassthroughChunk> chunks = {};  // To go downstream ahead of the rows.
  double time = steady_seconds();
  unsigned pad = 0;  // The N of sink_N.
};

// The bounded queues between sigalign's sink pads and its task.
class Inboxes {
 public:
  // The first arrival of each pad, and the numbers of the pads that have none.
  struct Start {
    std::vector<Arrival> first;
    std::vector<unsigned> silent;
  };

  // Opens a pad's queue and returns `number`, or by default the lowest free one. Nothing if it is in use.
  std::optional<unsigned> open(std::optional<unsigned> number);
  // Refuses further arrivals from the pad, and wakes its streaming thread.
  void shut(unsigned number);
  // Frees the number. If the task knows the pad, it still gets the queued arrivals, then a removal.
  void close(unsigned number);
  // The pad's position among the open pads, counted from 1.
  [[nodiscard]] size_t place_of(unsigned number);

  [[nodiscard]] bool is_described(unsigned number);

  // Queues an arrival and returns the flow for upstream. Blocks while the queue is full, unless `is_urgent`,
  // which is polled four times a second, returns true.
  GstFlowReturn put(unsigned number, Arrival arrival, const std::function<bool()>& is_urgent);

  // Records that an error was posted, and ends the input of pad `number`, if given. Live inputs end a moment
  // later, once their rows in transit have arrived. With no live input, the task stops at once.
  void fail(std::optional<unsigned> number);
  [[nodiscard]] bool has_failed();

  // Both return the number of pads now flushing, or nothing if this pad's state did not change.
  std::optional<size_t> start_flush(unsigned number);
  std::optional<size_t> stop_flush(unsigned number);
  // Call after a flush has reset the task. Queues each input's description and end again.
  void rewind();

  // The calls below are for the task. Those that wait throw Stopped on a flush, a shutdown or a failure.

  // Waits until every pad has an arrival, or a live pad's arrival has waited `patience` seconds. If
  // `deadline` passes while no such wait is running, returns only the silent pads.
  Start take_first(std::optional<double> patience, std::optional<double> deadline);
  // Returns at most one arrival from each pad that `wants` accepts, oldest first. Returns none if `deadline`
  // passes first.
  std::deque<Arrival> take(const std::function<bool(unsigned)>& wants, std::optional<double> deadline);
  // Considers only the inputs of known length.
  [[nodiscard]] bool have_all_ended();

  // The task has stopped, so put() returns `flow` from now on. Ignored during a flush.
  void halt(GstFlowReturn flow);
  // Empties all queues. From now on put() returns `flow`.
  void reset(GstFlowReturn flow);

 private:
  struct Inbox {
    std::deque<Arrival> arrivals;
    size_t bytes = 0;
    std::shared_ptr<const InputDescription> latest;  // The pad's newest description.
    std::shared_ptr<const InputDescription> taken;   // The newest that the task has taken.
    bool is_open = true;
    bool is_shut = false;
    bool is_flushing = false;
    bool has_ended = false;
    bool is_cut_off = false;  // Ended early by a failure.
    bool is_awaited = false;  // The task started without this pad.

    void push(Arrival arrival);
    void cut_off();
    [[nodiscard]] bool is_live() const { return latest && latest->is_live; }
  };

  [[nodiscard]] size_t flushing() const;
  [[nodiscard]] std::optional<double> first_live_arrival() const;
  void check();
  void wake_pads();
  // Returns false if `deadline` has passed.
  bool wait(std::unique_lock<std::mutex>& lock, std::optional<double> deadline);
  Arrival pop(unsigned number, Inbox& inbox);

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<unsigned, std::condition_variable> has_room_;
  std::map<unsigned, Inbox> inboxes_;
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
  std::optional<double> failed_at_;
  bool has_cut_off_ = false;
  bool is_stopping_ = true;  // The element is stopping, or a flush is about to reset the task.
};

}  // namespace sig
