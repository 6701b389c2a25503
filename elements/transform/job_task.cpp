#include "elements/transform/job_task.h"

#include "kernels/base/error.h"

namespace sig {

JobTask::JobTask(Element& element, GstPad* pad) : element_(element), pad_(pad) { halt(GST_FLOW_FLUSHING); }

void JobTask::start_task() {
  const auto loop = [](gpointer self) { static_cast<JobTask*>(self)->run_task(); };
  if (!gst_pad_start_task(pad_, loop, this, nullptr)) throw Error("a thread cannot be started");
}

void JobTask::run_task() {
  const GstFlowReturn flow = element_.guarded([this] { queue_.deliver_oldest(); });
  if (flow == GST_FLOW_OK) return;
  halt(flow);
  gst_pad_pause_task(pad_);
}

void JobTask::check() {
  if (const GstFlowReturn now = flow(); now != GST_FLOW_OK) throw Stopped{now};
}

void JobTask::halt(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  if (flow_ != GST_FLOW_FLUSHING) flow_ = flow;
  queue_.halt([reason = flow_] { throw Stopped{reason}; });
}

void JobTask::discard() {
  gst_pad_stop_task(pad_);
  queue_.clear();
}

void JobTask::resume() {
  const std::lock_guard lock(mutex_);
  flow_ = GST_FLOW_OK;
  queue_.halt(nullptr);
}

GstFlowReturn JobTask::flow() {
  const std::lock_guard lock(mutex_);
  return flow_;
}

}  // namespace sig
