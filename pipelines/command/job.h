#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipelines/command/files.h"
#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

// One pipeline, which makes one result.
struct FileJob {
  std::vector<std::string> inputs;
  std::string output;
  PipelinePlan plan;
};

// Whether -o names a folder for the results.
bool writes_folder(const Request& request);

// Keeps results from replacing an input or each other.
class OverwriteGuard {
 public:
  explicit OverwriteGuard(const Request& request);

  // Throws UsageError if the job's output is taken.
  void claim(const FileJob& job);

 private:
  std::map<FileId, std::string> inputs_;
  std::map<std::string, std::string> outputs_;
};

// Plans the single job of a verb that joins its inputs, such as align.
FileJob joint_job(const Request& request);

// Runs the job and prints its summary. With --print-pipeline, only prints its pipeline.
void do_job(const Request& request, const FileJob& job);

}  // namespace sig::command
