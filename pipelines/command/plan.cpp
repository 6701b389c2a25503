#include "pipelines/command/plan.h"

#include <algorithm>
#include <filesystem>

#include "elements/formats/file_format.h"
#include "kernels/base/error.h"
#include "pipelines/command/files.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

const FileFormat& format_named(const std::string& name) {
  return *std::ranges::find(file_formats(), name, &FileFormat::name);
}

const FileFormat& choose_format(const std::string& path, const std::string& chosen, const char* flag) {
  if (!chosen.empty()) return format_named(chosen);
  if (const FileFormat* format = file_format_of(path)) return *format;
  if (is_stream(path)) return format_named("csv");
  throw UsageError("{}: the extension names no format; give {}", path, flag);
}

// The sample type that the extension of a raw file names, or nothing.
std::string type_of_extension(const FileFormat& format, const std::string& path) {
  const std::string extension = extension_of(path);
  const std::string name = extension.empty() ? "" : extension.substr(1);
  return format.name == "raw" && sample_type_named(name) ? name : "";
}

Stage stage_with_type(const std::string& element, const std::string& property, const std::string& type) {
  Stage stage = {element, {}};
  if (!type.empty()) stage.properties[property] = type;
  return stage;
}

void check_target(const Request& request) {
  const Verb& verb = *request.verb;
  std::vector<std::string> flags;
  for (const std::string& target : verb.targets) {
    if (request.flags.contains(target)) return;
    if (find_property(verb.element, target) != nullptr) flags.push_back("--" + target);
  }
  if (!flags.empty()) throw UsageError("{} needs {}", verb.name, alternatives(flags));
}

// `job` says what the stages do, for the message about a flag that none of them has.
void hand_out_flags(const Request& request, std::vector<Stage>& stages, const std::string& job) {
  for (const auto& [name, value] : request.flags) {
    bool taken = false;
    for (Stage& stage : stages) {
      GParamSpec* property = find_property(stage.element, name);
      if (property == nullptr) continue;
      taken = true;
      // `auto` leaves a type to the extension.
      if (value != "auto" || !stage.properties.contains(name))
        stage.properties[name] = checked_value(property, value);
    }
    if (taken) continue;
    const std::vector<Flag> flags = flags_of(*request.verb);
    throw UsageError("--{} is for {}, and this job {}", name,
                     alternatives(std::ranges::find(flags, name, &Flag::name)->purposes), job);
  }
}

}  // namespace

std::vector<Stage> plan_stages(const Request& request, const std::string& input, const std::string& output) {
  check_target(request);
  const FileFormat& from = choose_format(input, request.input_format, "--input-format");
  std::vector<Stage> stages = {stage_with_type(parser_of(from.name), "type", type_of_extension(from, input))};
  std::string job = "reads " + from.name;
  if (!request.verb->element.empty()) {
    const FileFormat& to = choose_format(output, request.output_format, "--output-format");
    if (to.make_writer == nullptr) throw UsageError("{}: {} can be read but not written", output, to.name);
    stages.push_back(stage_with_type(request.verb->element, "output-type", type_of_extension(to, output)));
    stages.push_back({encoder_of(to.name), {}});
    job += " and writes " + to.name;
  }
  hand_out_flags(request, stages, job);
  check_settings(stages);
  return stages;
}

std::string result_name(const Request& request, const std::string& input) {
  const FileFormat& from = choose_format(input, request.input_format, "--input-format");
  const FileFormat& to = request.output_format.empty() ? from : format_named(request.output_format);
  std::filesystem::path name = std::filesystem::path(input).filename();
  if (file_format_of(input) != &to) return name.replace_extension(to.extensions.front());
  const auto type = request.flags.find("output-type");
  if (type != request.flags.end() && sample_type_named(type->second) &&
      !type_of_extension(to, input).empty()) {
    name.replace_extension(type->second);
  }
  return name;
}

std::vector<std::string> files_read(const Request& request) {
  std::vector<std::string> files = request.inputs;
  for (const auto& [name, value] : request.flags) {
    if (value.starts_with('@')) files.push_back(value.substr(1));
    if (std::ranges::count(request.verb->file_flags, name) != 0) files.push_back(value);
  }
  return files;
}

}  // namespace sig::command
