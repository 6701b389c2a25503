#include "pipelines/command/align.h"

#include "kernels/base/error.h"
#include "pipelines/command/job.h"

namespace sig::command {

int align_all(const Request& request) {
  if (request.inputs.size() < 2) throw UsageError("align needs two or more inputs; for one, use resample");
  do_job(request, joint_job(request));
  return 0;
}

}  // namespace sig::command
