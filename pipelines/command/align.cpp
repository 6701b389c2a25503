#include "pipelines/command/align.h"

#include <sys/resource.h>

#include "kernels/base/error.h"
#include "library/operations/align.h"
#include "library/operations/align_offsets.h"
#include "library/options/option_text.h"
#include "library/options/stream_inputs.h"
#include "pipelines/command/job.h"
#include "pipelines/command/notes.h"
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

// Removes --offset-from from the request, and returns the inputs that it is for.
std::vector<OffsetFinder::Input> take_offset_sources(Request& request) {
  const std::string shared = take_flag(request.flags, kOffsetFrom);
  std::vector<OffsetFinder::Input> sources;
  for (size_t i = 0; i < request.inputs.size(); ++i) {
    Flags& flags = request.own_flags[i];
    const std::string own = take_flag(flags, kOffsetFrom);
    if (own.empty() && shared.empty()) continue;
    const std::string& path = request.inputs[i];
    if (is_stream(path))
      throw UsageError("{}: `offset-from` reads its input twice, so it needs a file; save the rows first",
                       path == kStandardStream ? "standard input" : path);
    sources.push_back(
        {i, path, own.empty() ? shared : own, flags.contains(kTimeOffset) ? flags.at(kTimeOffset) : ""});
  }
  return sources;
}

// The stage's values for those of `properties` that it sets.
Settings settings_of(const Stage& stage, std::span<const Property> properties) {
  Settings settings(properties);
  for (const Property& property : properties) {
    if (const auto given = stage.properties.find(property.name); given != stage.properties.end())
      settings.set(property.name, parse_value(property, given->second));
  }
  return settings;
}

// Reads the inputs as the plan will, and gives the request the offsets that are found.
void find_offsets(std::span<const OffsetFinder::Input> sources, const PipelinePlan& plan, Request& request) {
  OffsetFinder finder(settings_of(plan.trunk.front(), align_properties()), sources.size(), [] {});
  for (const OffsetFinder::Input& source : sources) {
    const FileFormat& format = input_format_of(request, source.place);
    finder.read_file(source, format,
                     settings_of(plan.branches[source.place].front(), format.read_properties));
  }
  HeldWarnings held;
  const std::vector<OffsetFinder::Found> found = finder.find(held);
  for (const Diagnostic& warning : held.warnings) {
    if (request.flags.contains("strict") && request.flags.at("strict") == "true")
      throw Error(warning.where, "{} (`strict` makes this an error)", warning.message);
    print_note("warning", warning.text(OptionStyle::flag));
  }
  for (const auto& [place, offset, summary] : found) {
    request.own_flags[place][kTimeOffset] = offset;
    if (!request.quiet) print_note(request.inputs[place], summary);
  }
}

}  // namespace

int align_all(const Request& given) {
  Request request = with_streams_as_inputs(given);
  if (request.inputs.size() < 2) throw UsageError("align needs two or more inputs; for one, use resample");
  raise_limit_on_open_files();
  const std::vector<OffsetFinder::Input> sources = take_offset_sources(request);
  if (!sources.empty()) find_offsets(sources, joint_job(request).plan, request);
  do_job(request, joint_job(request));
  return 0;
}

}  // namespace sig::command
