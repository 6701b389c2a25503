#include "pipelines/command/transform.h"

#include <cstdio>
#include <filesystem>
#include <set>

#include "kernels/base/error.h"
#include "pipelines/command/audio.h"
#include "pipelines/command/files.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

struct Job {
  std::string input;
  std::string output;
  std::vector<Stage> stages;
};

// Keeps results from replacing an input or each other.
class Claims {
 public:
  explicit Claims(const Request& request) {
    for (const std::string& path : files_read(request)) {
      if (const auto id = input_id(path)) inputs_.emplace(*id, path);
    }
  }

  void claim(const Job& job) {
    if (const auto id = output_id(job.output); id && inputs_.contains(*id)) {
      throw UsageError("{}: the output is also an input; give -o another name",
                       job.output == kStandardStream ? inputs_.at(*id) : job.output);
    }
    if (const auto [first, is_new] = outputs_.emplace(job.output, job.input); !is_new) {
      throw UsageError("{}: its result would replace that of {} in {}", job.input, first->second, job.output);
    }
  }

 private:
  std::map<FileId, std::string> inputs_;
  std::map<std::string, std::string> outputs_;
};

bool writes_folder(const Request& request) {
  std::error_code ignored;
  return request.output != kStandardStream &&
         (request.output.ends_with('/') || fs::is_directory(request.output, ignored));
}

Job plan_job(const Request& request, const std::string& input) {
  std::string output = request.output;
  if (writes_folder(request)) {
    if (input == kStandardStream)
      throw UsageError("standard input has no name to take in {}; give -o a file", output);
    output = fs::path(output) / result_name(request, input);
  }
  return {input, output, plan_stages(request, input, output)};
}

void print_pipeline(const Job& job) {
  const Stage sink = sink_stage(job.output);
  // Without -q, gst-launch-1.0 mixes its own messages into standard output.
  print_result((sink.element == "fdsink" ? "-q " : "") +
               shell_line(launch_arguments(source_stage(job.input), job.stages, sink)) + "\n");
}

void print_summary(const Summary& summary, const std::string& element, const std::string& label) {
  const auto phrases = summary.find(element);
  if (phrases == summary.end()) return;
  std::string line;
  for (const std::string& phrase : phrases->second) line += (line.empty() ? "" : ", ") + phrase;
  std::fprintf(stderr, "%s: %s\n", label.c_str(), line.c_str());
}

void run_job(const Request& request, const Job& job) {
  const Input input(job.input);
  std::error_code failure;
  if (writes_folder(request)) fs::create_directories(request.output, failure);
  if (failure) throw Error("{}: {}", request.output, failure.message());
  Output output(job.output);
  Pipeline pipeline = make_pipeline(launch_arguments(input.source(), job.stages, output.sink()));
  const AudioWatch watch(pipeline, job.stages, input, &output);
  output.attach(pipeline);
  const Summary summary = play(pipeline, request, input, output.name());
  pipeline.reset();
  watch.check();
  output.commit();

  if (request.quiet) return;
  print_summary(summary, job.stages.front().element, input.name());
  print_summary(summary, request.verb->element, request.verb->name);
  print_summary(summary, kToAudio, output.name());
  print_summary(summary, job.stages.back().element, output.name());
}

// Every job is planned before any runs, so that a flag that is wrong for all of them is reported once.
std::vector<Job> plan_jobs(const Request& request) {
  std::vector<Job> jobs;
  Claims claims(request);
  std::set<std::string> reported;
  for (const std::string& input : request.inputs) {
    try {
      Job job = plan_job(request, input);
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
  if (request.output.empty()) throw UsageError("-o needs a name");
  if (request.inputs.size() > 1 && !writes_folder(request)) {
    throw UsageError("{} inputs need a folder for their results: give -o DIR/", request.inputs.size());
  }
  const std::vector<Job> jobs = plan_jobs(request);
  if (jobs.empty()) return kBadUsage;
  int status = jobs.size() == request.inputs.size() ? 0 : kFailure;
  for (const Job& job : jobs) {
    try {
      request.print_pipeline ? print_pipeline(job) : run_job(request, job);
    } catch (const std::exception&) {
      const int failure = report_failure();
      status = request.inputs.size() == 1 ? failure : kFailure;
    }
  }
  return status;
}

}  // namespace sig::command
