#include "pipelines/command/plan.h"

#include <algorithm>
#include <filesystem>

#include "formats/compression/compressed_file.h"
#include "formats/file_format.h"
#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "library/options/input_options.h"
#include "pipelines/command/files.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/messages.h"

namespace sig::command {
namespace {

// The name of the format that the extension stands for, or nothing.
std::string format_of_extension(const std::string& path) {
  const FileFormat* format = file_format_of(path);
  return format != nullptr ? format->name : "";
}

std::string choose_format(const std::string& path, const std::string& chosen, bool writes) {
  if (const FileFormat* format = find_format(path, chosen, writes)) return format->name;
  if (is_stream(path)) return "csv";
  throw UsageError("{}: the extension names no format; give --{}-format", path, writes ? "output" : "input");
}

Stage stage_with_type(const std::string& element, const std::string& property, const std::string& type) {
  Stage stage = {element, {}};
  if (!type.empty()) stage.properties[property] = type;
  return stage;
}

// Gives `path` to the element of a format that opens its files itself.
void set_location(Stage& stage, const std::string& format, const std::string& path) {
  if (!format_named(format).opens_paths) return;
  if (is_stream(path) && !std::filesystem::is_directory(path))
    throw UsageError("{}: {} needs a file with a name, not a pipe or a standard stream", path, format);
  stage.properties[kLocation] = location_for(path);
}

// The value of --input-format for one input, or "".
std::string chosen_format(const Request& request, size_t place) {
  const auto own_flags = request.own_flags.find(place);
  const bool has_own = own_flags != request.own_flags.end() && own_flags->second.contains(kInputFormat);
  return has_own ? own_flags->second.at(kInputFormat) : request.input_format;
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

// Returns whether the stage has such a property.
bool offer_flag(Stage& stage, const std::string& name, const std::string& value) {
  const Property* property = find_property(stage.element, name);
  if (property == nullptr) return false;
  // `auto` leaves a type to the extension.
  if (value != "auto" || !stage.properties.contains(name))
    stage.properties[name] = checked_value(*property, value);
  return true;
}

// Throws for a flag that no element of this job has. `instead` describes the job: "this job reads npy".
[[noreturn]] void refuse_flag(const Request& request, const std::string& name, const std::string& instead) {
  const std::vector<Flag> flags = flags_of(*request.verb);
  throw UsageError("--{} is for {}, and {}", name,
                   alternatives(std::ranges::find(flags, name, &Flag::name)->purposes), instead);
}

// One input, with its N=VALUE flags, its format and its parser.
struct Reading {
  Reading(const Request& request, std::string input, size_t place) : path(std::move(input)) {
    if (request.own_flags.contains(place)) flags = request.own_flags.at(place);
    flags.erase(kInputFormat);
    const std::string chosen = chosen_format(request, place);
    format = choose_format(path, chosen, false);
    // Validate the offset now, or it would be refused only once rows arrive.
    if (const auto offset = flags.extract(kTimeOffset)) parse_signed_duration(offset.mapped(), kTimeOffset);
    for (const char* flag : kPadFlags) flags.erase(flag);
    parser = stage_with_type(parser_of(format), "type", type_of_extension(format, path));
    if (!chosen.empty() && chosen != format) parser.properties[kVariant] = chosen;
    set_location(parser, format, path);
  }

  std::string path;
  Flags flags;
  std::string format;
  Stage parser;
};

std::string describe_job(const std::vector<Reading>& readings, const std::string& to) {
  std::string text;
  for (const std::string& format : format_names(false)) {
    if (std::ranges::count(readings, format, &Reading::format) != 0)
      text += (text.empty() ? "this job reads " : " and ") + format;
  }
  return to.empty() ? text : text + " and writes " + to;
}

void hand_out_flags(const Request& request, std::vector<Reading>& readings, std::vector<Stage>& trunk,
                    const std::string& to) {
  std::vector<std::string> formats(readings.size());
  std::ranges::transform(readings, formats.begin(), &Reading::format);
  Flags flags = request.flags;
  if (flags.contains("select") && flags.contains("by") && !request.verb->joins)
    flags["select"] = select_with_key(flags["select"], flags["by"]);
  for (const auto& [name, value] : flags) {
    bool taken = name == "strict";  // Every pipeline has an element that takes it.
    for (Reading& reading : readings) {
      if (is_meant_for(reading.format, name, value, formats))
        taken |= reading.flags.contains(name) || offer_flag(reading.parser, name, value);
    }
    for (Stage& stage : trunk) taken |= offer_flag(stage, name, value);
    if (!taken) refuse_flag(request, name, describe_job(readings, to));
  }
  for (Reading& reading : readings) {
    for (const auto& [name, value] : reading.flags) {
      if (!offer_flag(reading.parser, name, value))
        refuse_flag(request, name, fmt::format("{} is read as {}", reading.path, reading.format));
    }
  }
}

// The verb's element and the encoder.
std::vector<Stage> plan_trunk(const Request& request, const std::string& output, const std::string& to) {
  if (format_named(to).make_writer == nullptr)
    throw UsageError("{}: {} can be read but not written; choose another with `output-format`, such as csv",
                     output, to);
  const std::string compression = compression_of(output);
  if (!compression.empty() && !can_compress(format_named(to)))
    throw UsageError("{}: {} cannot be written compressed; csv, jsonl and raw can", output, to);
  return {stage_with_type(request.verb->element, "output-type", type_of_extension(to, output)),
          stage_with_type(encoder_of(to), kCompress, compression)};
}

// The prefix for column names that clash: the file's stem, or "in2" for a second input that is a descriptor.
std::string label_of(const std::string& path, size_t place) {
  if (source_stage(path).element == "fdsrc") return fmt::format("in{}", place + 1);
  return own(g_utf8_make_valid(stem_of(path).c_str(), -1)).get();
}

// Names the parser of each branch after its input, and describes the input to the pad that it ends at.
void join_branches(const Request& request, const std::vector<std::string>& inputs, PipelinePlan& plan) {
  Flags& joint = plan.trunk.front().properties;
  joint["name"] = request.verb->name;
  for (size_t i = 0; i < inputs.size(); ++i) {
    plan.branches[i].front().properties["name"] = fmt::format("parser{}", i + 1);
    const std::string pad = pad_of_branch(i) + "::";
    joint[pad + "prefix"] = request.labels.contains(i) ? request.labels.at(i) : label_of(inputs[i], i);
    if (!request.own_flags.contains(i)) continue;
    for (const auto& [name, value] : request.own_flags.at(i)) {
      if (std::ranges::count(kPadFlags, name) > 0) joint[pad + name] = value;
    }
  }
}

}  // namespace

PipelinePlan make_plan(const Request& request, const std::vector<std::string>& inputs,
                       const std::string& output) {
  check_target(request);
  std::vector<Reading> readings;
  readings.reserve(inputs.size());
  for (const std::string& input : inputs) readings.emplace_back(request, input, readings.size());
  PipelinePlan plan;
  // A .dat file may be a table or raw.
  const bool stays_raw =
      request.output_format.empty() && extension_of(output) == ".dat" && readings.front().format == "raw";
  const std::string to = request.verb->element.empty()
                             ? ""
                             : choose_format(output, stays_raw ? "raw" : request.output_format, true);
  if (!to.empty()) {
    plan.trunk = plan_trunk(request, output, to);
    plan.output_format = to;
    set_location(plan.trunk.back(), to, output);
  }
  hand_out_flags(request, readings, plan.trunk, to);

  for (const Reading& reading : readings) plan.branches.push_back({reading.parser});
  if (to.empty()) {
    for (const std::vector<Stage>& branch : plan.branches) check_settings({{branch}, {}});
    return plan;
  }
  if (request.verb->joins) join_branches(request, inputs, plan);
  check_settings(plan);
  return plan;
}

const FileFormat& input_format_of(const Request& request, size_t place) {
  return format_named(choose_format(request.inputs.at(place), chosen_format(request, place), false));
}

std::string result_name(const Request& request, const std::string& input) {
  const std::string from = choose_format(input, request.input_format, false);
  const std::string to =
      request.output_format.empty() ? from : choose_format(input, request.output_format, true);
  std::filesystem::path name = std::filesystem::path(without_compression(input)).filename();
  const auto compress = request.flags.find(kCompress);
  // A result is compressed like its input, where its format allows.
  const std::string ending = compress != request.flags.end() ? extension_for(compress->second)
                             : can_compress(format_named(to))
                                 ? input.substr(without_compression(input).size())
                                 : "";
  if (format_of_extension(input) != to)
    return name.replace_extension(format_named(to).extensions.front()) += ending;
  const auto type = request.flags.find("output-type");
  if (type != request.flags.end() && sample_type_named(type->second) &&
      !type_of_extension(to, input).empty()) {
    name.replace_extension(type->second);
  }
  return name += ending;
}

std::vector<std::string> files_read(const Request& request) {
  std::vector<std::string> files;
  for (const std::string& input : request.inputs) {
    const FileFormat* format = file_format_of(input);
    std::ranges::move(format != nullptr ? files_of(*format, input) : std::vector{input},
                      std::back_inserter(files));
  }
  for (const auto& [name, value] : request.flags) {
    if (value.starts_with('@')) files.push_back(split_stream(value.substr(1)).path);
    if (std::ranges::count(request.verb->file_flags, name) != 0) files.push_back(split_stream(value).path);
  }
  return files;
}

}  // namespace sig::command
