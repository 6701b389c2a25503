#pragma once

#include "kernels/backend.h"
#include "kernels/base/error.h"

namespace sig::test {

// Does a job only when it is waited for, so that buffers are in flight on a machine with no GPU.
class DeferredBackend : public Backend {
 public:
  [[nodiscard]] std::string describe() const override { return "deferred"; }
  [[nodiscard]] bool is_asynchronous() const override { return true; }
  [[nodiscard]] Allocate allocator() const override { return allocate_bytes; }
  std::unique_ptr<Work> start(Job job) override {
    const auto* filter = std::get_if<FirTask>(&job.task);
    if (filter != nullptr && filter->form == FilterForm::fft) throw Error("a GPU cannot run this filter");
    return std::make_unique<Deferred>(*cpu_, std::move(job));
  }

 private:
  struct Deferred : Work {
    Deferred(Backend& to_use, Job to_do) : backend(to_use), job(std::move(to_do)) {}
    JobStats wait() override { return backend.start(std::move(job))->wait(); }

    Backend& backend;
    Job job;
  };

  std::unique_ptr<Backend> cpu_ = make_cpu_backend(1);
};

}  // namespace sig::test
