#include "pipelines/command/plan.h"

#include <algorithm>
#include <filesystem>

#include "elements/formats/file_format.h"
#include "kernels/base/error.h"
#include "pipelines/command/audio.h"
#include "pipelines/command/files.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/play.h"

namespace sig::command {
namespace {

// Not for audio.
const FileFormat& format_named(const std::string& name) {
  return *std::ranges::find(file_formats(), name, &FileFormat::name);
}

// The name of the format that the extension stands for, or nothing.
std::string format_of_extension(const std::string& path) {
  if (const FileFormat* format = file_format_of(path)) return format->name;
  const std::string extension = extension_of(path);
  return !extension.empty() && audio_file_named(extension.substr(1)) != nullptr ? extension.substr(1) : "";
}

std::string choose_format(const std::string& path, const std::string& chosen, const char* flag) {
  if (!chosen.empty()) return chosen;
  if (std::string format = format_of_extension(path); !format.empty()) return format;
  if (is_stream(path)) return "csv";
  throw UsageError("{}: the extension names no format; give {}", path, flag);
}

// The sample type that the extension of a raw file names, or nothing.
std::string type_of_extension(const std::string& format, const std::string& path) {
  const std::string extension = extension_of(path);
  const std::string name = extension.empty() ? "" : extension.substr(1);
  return format == "raw" && sample_type_named(name) ? name : "";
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
    bool taken = name == "strict";  // Every pipeline has an element that takes it.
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

// Puts the stock elements at one end of `stages`, with a sigconvert unless the verb's element is one.
// They come after the flags, which are not for them: flacenc has a `quality` of its own.
void add_audio(const Request& request, std::vector<Stage> stock, bool reads, std::vector<Stage>& stages) {
  for (const Stage& stage : stock) load_audio_element(stage.element);
  if (request.verb->element != "sigconvert") {
    Stage convert = {"sigconvert", {{"name", reads ? kFromAudio : kToAudio}}, false};
    if (const auto strict = request.flags.find("strict"); strict != request.flags.end())
      convert.properties.insert(*strict);
    stock.insert(reads ? stock.end() : stock.begin(), convert);
  }
  if (stock.back().element == "wavenc" || stock.front().element == "wavparse") {
    if (!stages.empty()) (reads ? stages.front() : stages.back()).has_queue = false;
  }
  stages.insert(reads ? stages.begin() : stages.end(), stock.begin(), stock.end());
}

}  // namespace

std::vector<Stage> plan_stages(const Request& request, const std::string& input, const std::string& output) {
  check_target(request);
  const std::string from = choose_format(input, request.input_format, "--input-format");
  const AudioFile* audio_in = audio_file_named(from);
  const AudioFile* audio_out = nullptr;
  std::vector<Stage> stages;
  if (audio_in == nullptr)
    stages.push_back(stage_with_type(parser_of(from), "type", type_of_extension(from, input)));
  std::string job = "reads " + from;
  if (!request.verb->element.empty()) {
    const std::string to = choose_format(output, request.output_format, "--output-format");
    audio_out = audio_file_named(to);
    if (audio_out == nullptr && format_named(to).make_writer == nullptr)
      throw UsageError("{}: {} can be read but not written", output, to);
    stages.push_back(stage_with_type(request.verb->element, "output-type", type_of_extension(to, output)));
    if (audio_out == nullptr) stages.push_back({encoder_of(to), {}});
    job += " and writes " + to;
  }
  hand_out_flags(request, stages, job);
  if (audio_in != nullptr) add_audio(request, audio_in->readers, true, stages);
  if (audio_out != nullptr) add_audio(request, {audio_out->writer}, false, stages);
  check_settings(stages);
  return stages;
}

std::string result_name(const Request& request, const std::string& input) {
  const std::string from = choose_format(input, request.input_format, "--input-format");
  const std::string to = request.output_format.empty() ? from : request.output_format;
  std::filesystem::path name = std::filesystem::path(input).filename();
  if (format_of_extension(input) != to)
    return name.replace_extension(audio_file_named(to) != nullptr ? to : format_named(to).extensions.front());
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
