#include "pipelines/command/job.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "kernels/base/error.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/plan.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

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

void print_pipeline(const FileJob& job) {
  std::vector<Stage> sources(job.inputs.size());
  std::ranges::transform(job.inputs, sources.begin(), source_stage);
  const Stage sink = sink_stage(job.output);
  // Without -q, gst-launch-1.0 mixes its own messages into standard output.
  print_result((sink.element == "fdsink" ? "-q " : "") +
               shell_line(launch_arguments(sources, job.plan, sink)) + "\n");
}

// Prints a line for each input, one for the verb and one for the output.
void print_summary(Summary summary, const Verb& verb, const PipelinePlan& plan, const Inputs& inputs,
                   const Output& output) {
  std::vector<std::string> lines(inputs.size() + 2);
  const auto add = [&](const Stage& stage, size_t own_line) {
    for (const Diagnostic& phrase : summary[stage.label()]) {
      std::string& line = lines.at(phrase.where.input > 0 ? phrase.where.input - 1 : own_line);
      line += (line.empty() ? "" : ", ") + phrase.message.text(OptionStyle::flag);
    }
  };
  for (size_t i = 0; i < inputs.size(); ++i) add(plan.branches[i].front(), i);
  add(plan.trunk.front(), inputs.size());
  add(plan.trunk.back(), inputs.size() + 1);
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].empty()) continue;
    print_note(i < inputs.size() ? inputs[i].name() : (i == inputs.size() ? verb.name : output.name()),
               lines[i]);
  }
}

void run_job(const Request& request, const FileJob& job) {
  Inputs inputs;
  std::vector<Stage> sources(job.inputs.size());
  std::ranges::transform(job.inputs, sources.begin(),
                         [&](const std::string& path) { return inputs.emplace_back(path).source(); });
  std::error_code failure;
  if (writes_folder(request)) fs::create_directories(request.output, failure);
  if (failure) throw Error("{}: {}", request.output, failure.message());
  PipelinePlan plan = job.plan;
  Stage& writer = plan.trunk.back();
  Output output(job.output, writer.opens_file() ? &format_named(plan.output_format) : nullptr);
  if (writer.opens_file()) writer.properties[kLocation] = location_for(output.hidden_path());
  const Pipeline pipeline = make_pipeline(launch_arguments(sources, plan, output.sink()));
  try {
    Player player(pipeline, request, inputs, &output);
    Summary summary = player.play();

    output.commit();
    if (!request.quiet) print_summary(std::move(summary), *request.verb, job.plan, inputs, output);
  } catch (const std::exception& error) {
    const std::vector<std::string> kept = output.salvage();
    if (kept.empty()) throw;
    throw Error("{}. The rows up to there are kept in {}", error.what(), fmt::join(kept, " and "));
  }
}

}  // namespace

bool writes_folder(const Request& request) {
  std::error_code ignored;
  return request.output != kStandardStream &&
         (request.output.ends_with('/') || fs::is_directory(request.output, ignored));
}

OverwriteGuard::OverwriteGuard(const Request& request) {
  for (const std::string& path : files_read(request)) {
    if (const auto id = input_id(path)) inputs_.emplace(*id, path);
  }
}

void OverwriteGuard::claim(const FileJob& job) {
  const std::string& format = job.plan.output_format;
  for (const std::string& file :
       format.empty() ? std::vector{job.output} : files_of(format_named(format), job.output)) {
    if (const auto id = output_id(file); id && inputs_.contains(*id)) {
      throw UsageError("{}: the output is also an input; give -o another name",
                       file == kStandardStream ? inputs_.at(*id) : file);
    }
    const std::string& input = job.inputs.front();
    if (const auto [first, is_new] = outputs_.emplace(file, input); !is_new)
      throw UsageError("{}: its result would replace that of {} in {}", input, first->second, file);
  }
}

FileJob joint_job(const Request& request) {
  if (writes_folder(request))
    throw UsageError("{}: {} makes one result; give -o a file, not a folder", request.output,
                     request.verb->name);
  check_input_numbers(request);
  check_streams_differ(request.inputs);
  FileJob job = {request.inputs, request.output, make_plan(request, request.inputs, request.output)};
  OverwriteGuard(request).claim(job);
  return job;
}

void do_job(const Request& request, const FileJob& job) {
  request.print_pipeline ? print_pipeline(job) : run_job(request, job);
}

}  // namespace sig::command
