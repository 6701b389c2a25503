#pragma once

#include <gst/gst.h>

#include <mutex>

#include "elements/core/element.h"
#include "kernels/run/job_queue.h"

namespace sig {

// A JobQueue whose worker is the task of a source pad, and which halts with a flow: its calls then throw
// Stopped.
class JobTask {
 public:
  JobTask(Element& element, GstPad* pad);

  JobQueue& queue() { return queue_; }

  // Throws if it has halted.
  void check();
  void halt(GstFlowReturn flow);
  // After halt(): waits for the task, and drops what was in flight.
  void discard();
  void resume();
  [[nodiscard]] GstFlowReturn flow();

 private:
  void start_task();
  void run_task();

  Element& element_;
  GstPad* pad_;
  JobQueue queue_{[this] { start_task(); }};
  std::mutex mutex_;
  GstFlowReturn flow_ = GST_FLOW_OK;
};

}  // namespace sig
