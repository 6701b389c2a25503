#include "pipelines/command/align.h"

#include <sys/resource.h>

#include "kernels/base/error.h"
#include "library/options/stream_inputs.h"
#include "pipelines/command/job.h"
#include "pipelines/command/plan.h"

namespace sig::command {
namespace {

// Each input takes two or three descriptors, and the usual soft limit is 1024.
void raise_limit_on_open_files() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

std::string take_flag(Flags& flags, const std::string& name) {
  const auto flag = flags.extract(name);
  return flag ? flag.mapped() : "";
}

// Returns the request with an input for each stream. N counts files in --stream and --input-format, and
// those inputs in all other flags.
Request with_streams_as_inputs(const Request& given) {
  Request request = given;
  std::vector<InputFile> files;
  std::vector<std::string> formats;
  for (size_t i = 0; i < given.inputs.size(); ++i) {
    Flags& own_flags = request.own_flags[i];
    files.push_back({given.inputs[i], &input_format_of(given, i), take_flag(own_flags, kStream)});
    formats.push_back(take_flag(own_flags, kInputFormat));
  }
  if (!has_streams(files)) return given;
  for (const auto& [place, flags] : request.own_flags) {
    if (flags.contains(kStream))
      throw UsageError("--stream names file {}, and there are only {}", place + 1, files.size());
  }
  request.inputs.clear();
  for (const StreamInput& input : inputs_of(files, take_flag(request.flags, kStream))) {
    const size_t place = request.inputs.size();
    request.inputs.push_back(files[input.file].path);
    if (!input.stream.empty()) request.own_flags[place][kStream] = input.stream;
    if (!formats[input.file].empty()) request.own_flags[place][kInputFormat] = formats[input.file];
    if (!input.label.empty()) request.labels[place] = input.label;
  }
  return request;
}

}  // namespace

int align_all(const Request& given) {
  const Request request = with_streams_as_inputs(given);
  if (request.inputs.size() < 2) throw UsageError("align needs two or more inputs; for one, use resample");
  raise_limit_on_open_files();
  do_job(request, joint_job(request));
  return 0;
}

}  // namespace sig::command
