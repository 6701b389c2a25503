#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "kernels/base/rows.h"
#include "kernels/stream/align_input.h"

namespace sig {

// Seconds on a clock that never steps.
double steady_seconds();

// Something that came in at a sink pad.
struct Arrival {
  enum class Kind : uint8_t { input, rows, discont, end, removal };

  Kind kind = Kind::rows;
  Rows rows = {};  // Their PTS is a running time.
  std::shared_ptr<const AlignInput> input = {};
  double time = steady_seconds();
  unsigned pad = 0;  // Its number.
};

// The bounded queues between sigalign's sink pads and its task.
class Inboxes {
 public:
  // Makes the queue of a pad, with the lowest free number unless one is asked for. None if that is taken.
  std::optional<unsigned> open(std::optional<unsigned> number);
  // It takes no more, and its thread stops waiting.
  void shut(unsigned number);
  // Frees the number. What it holds still goes to the task, with a removal behind it.
  void close(unsigned number);
  // Which input the pad is, counted from 1.
  [[nodiscard]] size_t place_of(unsigned number);

  [[nodiscard]] bool is_described(unsigned number);

  // Waits for room. Returns what upstream is to be told.
  GstFlowReturn put(unsigned number, Arrival arrival);

  // Upstream has posted an error, so the output must not look whole.
  void fail();

  // Both return how many pads are flushing then, or none if this one already was, or was not.
  std::optional<size_t> start_flush(unsigned number);
  std::optional<size_t> stop_flush(unsigned number);
  // After the task has lost its state: it gets each input's format and end again.
  void rewind();

  // The rest is for the task. The waiting calls throw Stopped after a halt and during a flush.

  // The first arrival of each pad, once all have one. At `deadline`, none; `silent` then has the others.
  std::vector<Arrival> take_first(std::optional<double> deadline, std::vector<size_t>& silent);
  // The earliest arrival at a pad that `wants` it. None at `deadline`.
  std::optional<Arrival> take(const std::function<bool(unsigned)>& wants, std::optional<double> deadline);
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
    std::shared_ptr<const AlignInput> latest;  // That the pad had.
    std::shared_ptr<const AlignInput> taken;   // By the task.
    bool is_open = true;
    bool is_shut = false;
    bool is_flushing = false;
    bool has_ended = false;
  };

  [[nodiscard]] size_t flushing() const;
  void check() const;
  // Returns false if `deadline` has passed.
  bool wait(std::unique_lock<std::mutex>& lock, std::optional<double> deadline);
  Arrival pop(unsigned number, Inbox& inbox);

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable has_room_;
  std::map<unsigned, Inbox> inboxes_;
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
  bool has_failed_ = false;
  bool is_stopping_ = true;  // The element is, or the task's state is about to be dropped.
};

}  // namespace sig
