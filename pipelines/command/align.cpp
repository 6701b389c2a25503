#include "pipelines/command/align.h"

#include <sys/resource.h>

#include "kernels/base/error.h"
#include "pipelines/command/job.h"

namespace sig::command {
namespace {

// Each input takes two or three descriptors, and the usual soft limit is 1024.
void raise_limit_on_open_files() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int align_all(const Request& request) {
  if (request.inputs.size() < 2) throw UsageError("align needs two or more inputs; for one, use resample");
  raise_limit_on_open_files();
  do_job(request, joint_job(request));
  return 0;
}

}  // namespace sig::command
