#include "pipelines/command/job.h"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "elements/core/printable.h"
#include "elements/core/upstream.h"
#include "kernels/base/error.h"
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

void print_phrases(const Summary& summary, const std::string& element, const std::string& label) {
  const auto phrases = summary.find(element);
  if (phrases == summary.end()) return;
  std::string line;
  for (const std::string& phrase : phrases->second) line += (line.empty() ? "" : ", ") + phrase;
  print_note(label, line);
}

// The element that joins inputs sums up each as "NAME (PHRASES)". Moves those phrases to the input's line.
void share_out_phrases(const Pipeline& pipeline, const PipelinePlan& plan, Summary& summary) {
  const std::string& label = plan.trunk.front().label();
  const auto joint = own(gst_bin_get_by_name(GST_BIN(pipeline.get()), label.c_str()));
  std::vector<std::string>& phrases = summary[label];
  for (size_t i = 0; i < plan.branches.size(); ++i) {
    const auto pad = own(gst_element_get_static_pad(joint.get(), pad_of_branch(i).c_str()));
    const std::string name = upstream_name(pad.get()).value_or("");
    const std::string start = printable(name) + " (";
    const auto phrase =
        std::ranges::find_if(phrases, [&](const std::string& text) { return text.starts_with(start); });
    if (phrase == phrases.end()) continue;
    summary[plan.branches[i].front().label()].push_back(
        phrase->substr(start.size(), phrase->size() - start.size() - 1));
    phrases.erase(phrase);
  }
}

void print_summary(const Summary& summary, const Verb& verb, const PipelinePlan& plan, const Inputs& inputs,
                   const Output& output) {
  for (size_t i = 0; i < inputs.size(); ++i)
    print_phrases(summary, plan.branches[i].front().label(), inputs[i].name());
  print_phrases(summary, plan.trunk.front().label(), verb.name);
  print_phrases(summary, plan.trunk.back().label(), output.name());
}

void run_job(const Request& request, const FileJob& job) {
  Inputs inputs;
  std::vector<Stage> sources(job.inputs.size());
  std::ranges::transform(job.inputs, sources.begin(),
                         [&](const std::string& path) { return inputs.emplace_back(path).source(); });
  std::error_code failure;
  if (writes_folder(request)) fs::create_directories(request.output, failure);
  if (failure) throw Error("{}: {}", request.output, failure.message());
  Output output(job.output);
  const Pipeline pipeline = make_pipeline(launch_arguments(sources, job.plan, output.sink()));
  try {
    Player player(pipeline, request, inputs, &output);
    Summary summary = player.play();
    if (inputs.size() > 1) share_out_phrases(pipeline, job.plan, summary);
    output.commit();
    if (!request.quiet) print_summary(summary, *request.verb, job.plan, inputs, output);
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

Claims::Claims(const Request& request) {
  for (const std::string& path : files_read(request)) {
    if (const auto id = input_id(path)) inputs_.emplace(*id, path);
  }
}

void Claims::claim(const FileJob& job) {
  if (const auto id = output_id(job.output); id && inputs_.contains(*id)) {
    throw UsageError("{}: the output is also an input; give -o another name",
                     job.output == kStandardStream ? inputs_.at(*id) : job.output);
  }
  const std::string& input = job.inputs.front();
  if (const auto [first, is_new] = outputs_.emplace(job.output, input); !is_new)
    throw UsageError("{}: its result would replace that of {} in {}", input, first->second, job.output);
}

FileJob joint_job(const Request& request) {
  if (writes_folder(request))
    throw UsageError("{}: {} makes one result; give -o a file, not a folder", request.output,
                     request.verb->name);
  check_input_numbers(request);
  check_streams_differ(request.inputs);
  FileJob job = {request.inputs, request.output, make_plan(request, request.inputs, request.output)};
  Claims(request).claim(job);
  return job;
}

void do_job(const Request& request, const FileJob& job) {
  request.print_pipeline ? print_pipeline(job) : run_job(request, job);
}

}  // namespace sig::command
