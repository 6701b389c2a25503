#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "kernels/align/input_description.h"
#include "kernels/base/message.h"
#include "kernels/base/rows.h"

namespace sig {

// Seconds on a clock that never steps.
double steady_seconds();

// Something that came in at a sink pad.
struct Arrival {
  enum class Kind : uint8_t { input, rows, discont, end, removal };

  Kind kind = Kind::rows;
  Rows rows = {};  // Their PTS is a running time.
  // An `end` has one, with no format, if the pad has had no caps.
  std::shared_ptr<const InputDescription> input = {};
  Message why_empty = {};  // With an `end`: why there were no rows, if the parser has said so.
  double time = steady_seconds();
  unsigned pad = 0;  // Its number.
};

// The bounded queues between sigalign's sink pads and its task.
class Inboxes {
 public:
  // The first arrival of each pad, and the numbers of the pads that have none.
  struct Start {
    std::vector<Arrival> first;
    std::vector<unsigned> silent;
  };

  // Makes the queue of a pad, with the lowest free number unless one is asked for. None if that is taken.
  std::optional<unsigned> open(std::optional<unsigned> number);
  // It takes no more, and its thread stops waiting.
  void shut(unsigned number);
  // Frees the number. What it holds still goes to the task, with a removal behind it.
  void close(unsigned number);
  // Which input the pad is, counted from 1.
  [[nodiscard]] size_t place_of(unsigned number);

  [[nodiscard]] bool is_described(unsigned number);

  // Waits for room, or until `is_urgent`, which is asked a few times a second. Returns what upstream is to be
  // told.
  GstFlowReturn put(unsigned number, Arrival arrival, const std::function<bool()>& is_urgent);

  // An error has been posted, for the input at that pad or for the element. The input ends here. Live inputs
  // end a moment later, when the rows that were on their way have come. With none, the task stops at once.
  void fail(std::optional<unsigned> number);
  [[nodiscard]] bool has_failed();

  // Both return how many pads are flushing then, or none if this one already was, or was not.
  std::optional<size_t> start_flush(unsigned number);
  std::optional<size_t> stop_flush(unsigned number);
  // After the task has lost its state: it gets each input's format and end again.
  void rewind();

  // The rest is for the task. The waiting calls throw Stopped after a halt and during a flush.

  // Waits until every pad has an arrival, or a live one has had its for `patience` seconds. If neither is in
  // sight at `deadline`, returns only the silent pads.
  Start take_first(std::optional<double> patience, std::optional<double> deadline);
  // The next arrivals, at most one for each pad that `wants` it, in the order in which they came. None at
  // `deadline`.
  std::deque<Arrival> take(const std::function<bool(unsigned)>& wants, std::optional<double> deadline);
  // Of the inputs that have a length.
  [[nodiscard]] bool have_all_ended();

  // The task has stopped for `flow`. A flush of the pads is no reason for the others to stop.
  void halt(GstFlowReturn flow);
  // Empties all queues, and from now on gives `flow`.
  void reset(GstFlowReturn flow);

 private:
  struct Inbox {
    std::deque<Arrival> arrivals;
    size_t bytes = 0;
    std::shared_ptr<const InputDescription> latest;  // That the pad had.
    std::shared_ptr<const InputDescription> taken;   // By the task.
    bool is_open = true;
    bool is_shut = false;
    bool is_flushing = false;
    bool has_ended = false;
    bool is_cut_off = false;  // By a failure.
    bool is_awaited = false;  // The task has started without it.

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
  bool is_stopping_ = true;  // The element is, or the task's state is about to be dropped.
};

}  // namespace sig
