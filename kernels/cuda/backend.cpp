#include "kernels/backend.h"

#include <atomic>
#include <list>
#include <mutex>

#include "kernels/base/error.h"
#include "kernels/cpu/copy.h"
#include "kernels/cuda/slot.h"
#include "kernels/device_bytes.h"

namespace sig {
namespace cuda {
namespace {

class CudaBackend : public Backend {
 public:
  CudaBackend(int device, int threads) : device_(device), threads_(threads) {}

  [[nodiscard]] std::string describe() const override {
    return fmt::format("cuda ({})", device_name(device_));
  }
  [[nodiscard]] bool is_asynchronous() const override { return true; }
  [[nodiscard]] cpu::Threads* threads() override { return &threads_; }
  [[nodiscard]] Allocate allocator() const override {
    return [device = device_](size_t size) { return allocate_pinned(device, size); };
  }

  std::unique_ptr<Work> start(Job job) override {
    check(cudaSetDevice(device_), "start");
    for (Bytes& piece : job.input) stage(piece);
    if (auto* resample = std::get_if<ResampleTask>(&job.task)) {
      for (Bytes& table : resample->tables) stage(table);
    }
    if (auto* regrid = std::get_if<RegridTask>(&job.task)) {
      for (RegridTask::Table& table : regrid->tables) stage(table.bytes);
    }
    if (auto* filter = std::get_if<FirTask>(&job.task)) stage(filter->weights);
    update_residents(job);
    auto running = std::make_unique<RunningJob>(*this);
    running->slot().start(std::move(job), residents_, expects_missing_);
    return running;
  }

 private:
  // Borrows a slot for one job.
  class RunningJob : public Work {
   public:
    explicit RunningJob(CudaBackend& backend) : backend_(backend) {
      const std::lock_guard lock(backend_.mutex_);
      if (backend_.idle_.empty()) backend_.idle_.emplace_back(backend_.device_);
      held_.splice(held_.end(), backend_.idle_, backend_.idle_.begin());
    }
    RunningJob(const RunningJob&) = delete;
    RunningJob& operator=(const RunningJob&) = delete;
    ~RunningJob() override {
      slot().release();
      const std::lock_guard lock(backend_.mutex_);
      backend_.idle_.splice(backend_.idle_.end(), held_);
    }

    Slot& slot() { return held_.front(); }

    JobStats wait() override {
      const JobStats job_stats = slot().finish();
      backend_.expects_missing_ = slot().met_missing();
      return job_stats;
    }

   private:
    CudaBackend& backend_;
    std::list<Slot> held_;
  };

  // Uploads the job's plan, index or graph if it has changed. Jobs in flight keep their old copies.
  void update_residents(const Job& job) {
    auto& [regrid, index, graph] = residents_;
    if (const auto* task = std::get_if<RegridTask>(&job.task);
        task && (!regrid || regrid->plan() != task->plan))
      regrid = std::make_shared<DeviceRegrid>(task->plan, job.scalar());
    if (const auto* task = std::get_if<KnnTask>(&job.task); task && (!index || index->index() != task->index))
      index = std::make_shared<DeviceIndex>(task->index);
    if (const auto* task = std::get_if<DeformTask>(&job.task);
        task && (!graph || graph->graph() != task->graph))
      graph = std::make_shared<DeviceGraph>(task->graph);
    if (!std::holds_alternative<RegridTask>(job.task)) regrid.reset();
  }

  // Copies pageable memory to pinned memory. The driver would do so on one thread, at a fifth of the speed.
  void stage(Bytes& bytes) {
    if (bytes.size == 0 || is_pinned(bytes.data) || is_on_device(bytes)) return;
    Bytes pinned = allocate_pinned(device_, bytes.size);
    cpu::copy_past_cache(threads_, pinned.data, bytes.data, bytes.size);
    bytes = std::move(pinned);
  }

  int device_;
  cpu::Threads threads_;
  Residents residents_;
  std::atomic<bool> expects_missing_ = false;
  std::mutex mutex_;
  std::list<Slot> idle_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Backend> make_cuda_backend(int device, int threads) {
  const Message reason = cuda::why_unusable(device);
  if (!reason.empty()) throw UsageError("`backend=cuda` has no usable GPU: {}", reason);
  return std::make_unique<cuda::CudaBackend>(device, threads);
}

std::vector<std::string> describe_gpus() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0)
    return {"cuda: no usable GPU: " + cuda::why_unusable(0).text(OptionStyle::flag)};
  std::vector<std::string> lines;
  for (int device = 0; device < count; ++device) {
    const Message reason = cuda::why_unusable(device);
    lines.push_back(reason.empty() ? fmt::format("cuda ({}), device {}", cuda::device_name(device), device)
                                   : fmt::format("cuda: device {} is not usable: {}", device,
                                                 reason.text(OptionStyle::flag)));
  }
  return lines;
}

}  // namespace sig
