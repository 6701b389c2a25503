#pragma once

#include "kernels/run/stream.h"

namespace sig {

// An Output for intermediate results. Runs each job synchronously on the backend of `outer`, and passes the
// result to take().
class InlineOutput : public Output {
 public:
  explicit InlineOutput(Output& outer) : outer_(outer) {}

  Bytes allocate(size_t size) final { return outer_.allocate(size); }
  [[nodiscard]] bool runs_on_cpu() const final { return outer_.runs_on_cpu(); }
  JobStats run(Job job) final { return outer_.run(std::move(job)); }
  void submit(Job job, Finish finish) final { take_all(finish(run(std::move(job)))); }
  void send(Finish finish) final { take_all(finish({})); }

 private:
  virtual void take(Rows rows) = 0;

  void take_all(std::vector<Rows> results) {
    for (Rows& rows : results) take(std::move(rows));
  }

  Output& outer_;
};

}  // namespace sig
