#include "pipelines/command/transform.h"

#include <filesystem>
#include <set>

#include "kernels/base/error.h"
#include "pipelines/command/job.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/signals.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

FileJob plan_job(const Request& request, const std::string& input) {
  std::string output = request.output;
  if (writes_folder(request)) {
    if (input == kStandardStream)
      throw UsageError("standard input has no name to take in {}; give -o a file", output);
    output = fs::path(output) / result_name(request, input);
  }
  return {{input}, output, make_plan(request, {input}, output)};
}

// Every job is planned before any runs, so that a flag that is wrong for all of them is reported once.
std::vector<FileJob> plan_jobs(const Request& request) {
  std::vector<FileJob> jobs;
  OverwriteGuard claims(request);
  std::set<std::string> reported;
  for (const std::string& input : request.inputs) {
    try {
      FileJob job = plan_job(request, input);
      claims.claim(job);
      jobs.push_back(std::move(job));
    } catch (const UsageError& error) {
      if (reported.insert(error.what()).second) report_failure();
    }
  }
  return jobs;
}

}  // namespace

int transform_each(const Request& request) {
  if (request.inputs.size() > 1 && !writes_folder(request)) {
    throw UsageError("{} inputs need a folder for their results: give -o DIR/", request.inputs.size());
  }
  const std::vector<FileJob> jobs = plan_jobs(request);
  if (jobs.empty()) return kBadUsage;
  int status = jobs.size() == request.inputs.size() ? 0 : kFailure;
  for (const FileJob& job : jobs) {
    try {
      if (was_interrupted()) throw Error("{}: not read, as the run was interrupted", job.inputs.front());
      do_job(request, job);
    } catch (const std::exception&) {
      const int failure = report_failure();
      status = request.inputs.size() == 1 ? failure : kFailure;
    }
  }
  return status;
}

}  // namespace sig::command
