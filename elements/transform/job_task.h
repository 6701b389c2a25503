#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <deque>
#include <mutex>

#include "elements/core/element.h"
#include "kernels/run/stream.h"

namespace sig {

// The jobs in flight. A task on the source pad waits for each in turn and pushes its rows, so a result leaves
// as soon as it is ready and not when the next buffer comes. The waiting calls throw Stopped once it has
// halted.
class JobTask {
 public:
  using Push = std::function<void(std::vector<Rows>)>;

  JobTask(Element& element, GstPad* pad, Push push) : element_(element), pad_(pad), push_(std::move(push)) {}

  // Throws if it has halted.
  void check() { wait_for_room(SIZE_MAX); }
  void wait_for_room(size_t most);
  // `work` may be null.
  void add(std::unique_ptr<Work> work, Output::Finish finish);
  // Returns when everything has been pushed.
  void drain();

  [[nodiscard]] bool is_idle();

  // Wakes all who wait, and refuses more.
  void halt(GstFlowReturn flow);
  // After halt(): waits for the task, and drops what was in flight.
  void discard();
  void resume();
  [[nodiscard]] GstFlowReturn flow();

 private:
  struct Flight {
    std::unique_ptr<Work> work;
    Output::Finish finish;
  };

  void land_one();
  void throw_if_halted() const;

  Element& element_;
  GstPad* pad_;
  Push push_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Flight> jobs_;
  size_t unfinished_ = 0;  // Those queued, and the one that the task waits for.
  size_t unpushed_ = 0;
  GstFlowReturn flow_ = GST_FLOW_FLUSHING;
  bool is_running_ = false;
};

}  // namespace sig
