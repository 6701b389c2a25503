#include "pipelines/command/align.h"

#include <sys/stat.h>

#include <set>

#include "kernels/base/error.h"
#include "pipelines/command/job.h"
#include "pipelines/command/plan.h"

namespace sig::command {
namespace {

// Two readers of one stream would each get a part of its rows.
void check_streams_differ(const std::vector<std::string>& inputs) {
  std::set<FileId> streams;
  for (const std::string& path : inputs) {
    const bool is_standard = path == kStandardStream;
    struct stat status = {};
    if (!is_stream(path) || stat(is_standard ? "/dev/stdin" : path.c_str(), &status) != 0) continue;
    if (!streams.emplace(status.st_dev, status.st_ino).second)
      throw UsageError("{} is given twice, and can be read only once", is_standard ? "standard input" : path);
  }
}

void check_input_numbers(const Request& request) {
  const auto beyond = request.own_flags.lower_bound(request.inputs.size());
  if (beyond == request.own_flags.end()) return;
  throw UsageError("--{} names input {}, and there are only {}", beyond->second.begin()->first,
                   beyond->first + 1, request.inputs.size());
}

}  // namespace

int align_all(const Request& request) {
  if (request.inputs.size() < 2) throw UsageError("align needs two or more inputs; for one, use resample");
  if (writes_folder(request))
    throw UsageError("{}: align makes one result; give -o a file, not a folder", request.output);
  check_input_numbers(request);
  check_streams_differ(request.inputs);
  const Job job = {request.inputs, request.output, make_plan(request, request.inputs, request.output)};
  Claims(request).claim(job);
  do_job(request, job);
  return 0;
}

}  // namespace sig::command
