#pragma once

#include <gst/gst.h>

#include <mutex>

#include "elements/core/element.h"
#include "kernels/run/job_queue.h"

namespace sig {

// A JobQueue whose worker is the task of a source pad. After halt(flow), the queue's calls throw Stopped with
// that flow until resume().
class JobTask {
 public:
  JobTask(Element& element, GstPad* pad);

  JobQueue& queue() { return queue_; }

  // Throws Stopped if the queue is halted.
  void check();
  void halt(GstFlowReturn flow);
  // Call after halt(). Joins the task and drops the jobs in flight.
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
