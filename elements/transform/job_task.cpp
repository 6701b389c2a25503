#include "elements/transform/job_task.h"

#include "kernels/base/error.h"

namespace sig {

void JobTask::throw_if_halted() const {
  if (flow_ != GST_FLOW_OK) throw Stopped{flow_};
}

void JobTask::wait_for_room(size_t most) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return flow_ != GST_FLOW_OK || unfinished_ < most; });
  throw_if_halted();
}

void JobTask::add(std::unique_ptr<Work> work, Output::Finish finish) {
  const std::lock_guard lock(mutex_);
  throw_if_halted();
  if (!is_running_) {
    const auto loop = [](gpointer jobs) { static_cast<JobTask*>(jobs)->land_one(); };
    if (!gst_pad_start_task(pad_, loop, this, nullptr)) throw Error("a thread cannot be started");
    is_running_ = true;
  }
  jobs_.push_back({std::move(work), std::move(finish)});
  ++unfinished_;
  ++unpushed_;
  changed_.notify_all();
}

void JobTask::drain() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return flow_ != GST_FLOW_OK || unpushed_ == 0; });
  throw_if_halted();
}

bool JobTask::is_idle() {
  const std::lock_guard lock(mutex_);
  return unpushed_ == 0;
}

void JobTask::land_one() {
  const auto count_down = [this](size_t& count) {
    const std::lock_guard lock(mutex_);
    --count;
    changed_.notify_all();
  };
  const GstFlowReturn flow = element_.guarded([&] {
    Flight flight;
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return flow_ != GST_FLOW_OK || !jobs_.empty(); });
      throw_if_halted();
      flight = std::move(jobs_.front());
      jobs_.pop_front();
    }
    const JobStats job_stats = flight.work ? flight.work->wait() : JobStats{};
    flight.work.reset();
    count_down(unfinished_);
    push_(flight.finish(job_stats));
    count_down(unpushed_);
  });
  if (flow == GST_FLOW_OK) return;
  halt(flow);
  gst_pad_pause_task(pad_);
}

void JobTask::halt(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  if (flow_ != GST_FLOW_FLUSHING) flow_ = flow;
  changed_.notify_all();
}

void JobTask::discard() {
  gst_pad_stop_task(pad_);
  const std::lock_guard lock(mutex_);
  jobs_.clear();
  unfinished_ = unpushed_ = 0;
  is_running_ = false;
}

void JobTask::resume() {
  const std::lock_guard lock(mutex_);
  flow_ = GST_FLOW_OK;
}

GstFlowReturn JobTask::flow() {
  const std::lock_guard lock(mutex_);
  return flow_;
}

}  // namespace sig
