#include "pipelines/command/arguments.h"

#include <CLI/CLI.hpp>

#include "elements/formats/file_format.h"
#include "kernels/base/error.h"
#include "pipelines/command/audio.h"
#include "pipelines/command/files.h"
#include "pipelines/command/flags.h"

namespace sig::command {
namespace {

constexpr size_t kNameWidth = 28;
constexpr size_t kHelpWidth = 72;

// CLI11 breaks lines itself only from version 2.5.
std::string wrapped(std::string text) {
  size_t line = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t space = text.rfind(' ', i);
    if (text[i] == '\n') {
      line = i + 1;
    } else if (i - line >= kHelpWidth && space != std::string::npos && space > line) {
      text[space] = '\n';
      line = space + 1;
    }
  }
  return text;
}

std::string examples_of(const Verb& verb) {
  std::string text;
  for (const std::string& example : verb.examples)
    text += fmt::format("\n  gst-sig {} {}", verb.name, example);
  return text;
}

void add_format_option(CLI::App& app, const std::string& name, std::string& value, bool writes) {
  std::vector<std::string> names;
  for (const FileFormat& format : file_formats()) {
    if (writes ? format.make_writer != nullptr : format.make_reader != nullptr) names.push_back(format.name);
  }
  for (const AudioFile& file : audio_files()) names.push_back(file.name);
  app.add_option(name, value, alternatives(names) + " (default: by extension; csv for a stream)")
      ->check(CLI::IsMember(names).description(""))
      ->type_name("FORMAT");
}

void add_flag(CLI::App& app, const Flag& flag, Request& request) {
  const std::string name = "--" + flag.name;
  const std::string help = wrapped(flag.help);
  if (flag.value_name.empty()) {
    const auto keep = [&request, key = flag.name](int64_t count) {
      request.flags[key] = count > 0 ? "true" : "false";
    };
    app.add_flag_function(name, keep, help)->group(flag.group);
    return;
  }
  const auto keep = [&request, key = flag.name](const CLI::results_t& items) {
    request.flags[key] = CLI::detail::join(items, ";");
    return true;
  };
  app.add_option(name, keep, help)
      ->type_name(flag.value_name)
      ->group(flag.group)
      ->multi_option_policy(flag.repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void add_verb(CLI::App& parent, const Verb& verb, Request& request) {
  CLI::App& app = *parent.add_subcommand(verb.name, verb.help);
  app.group("Commands")->footer("Examples:" + examples_of(verb));
  app.callback([&] { request.verb = &verb; });
  CLI::Option* inputs =
      app.add_option("INPUT", request.inputs, "The file to read; - is standard input")->type_name("");
  if (!verb.element.empty()) {
    inputs->required();
    app.add_option("-o,--output", request.output, "The file to write, or DIR/ (default: standard output)")
        ->type_name("PATH");
    add_format_option(app, "--output-format", request.output_format, true);
    app.add_flag("--print-pipeline", request.print_pipeline,
                 "Run nothing; print arguments for gst-launch-1.0");
  }
  add_format_option(app, "--input-format", request.input_format, false);
  app.add_flag("-q,--quiet", request.quiet, "Print no summary, only warnings and errors");
  for (const Flag& flag : flags_of(verb)) add_flag(app, flag, request);
}

}  // namespace

std::optional<Request> parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Resamples streams of sampled rows.", "gst-sig");
  app.get_formatter()->column_width(kNameWidth);
  app.set_version_flag("--version", "gst-sig " SIG_VERSION);
  app.require_subcommand(0, 1);
  Request request;
  std::string examples;
  std::vector<std::string> names;
  for (const Verb& verb : verbs()) {
    add_verb(app, verb, request);
    examples += examples_of(verb);
    names.push_back(verb.name);
  }
  app.footer("Examples:" + examples + "\n\ngst-sig COMMAND --help lists the flags of a command.");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    std::ostringstream text;
    app.exit(success, text);
    print_result(text.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (!chosen.empty()) throw UsageError("{} (see gst-sig {} --help)", error.what(), chosen[0]->get_name());
  }
  if (request.verb == nullptr) {
    throw UsageError("the first argument must be {} (see gst-sig --help)", alternatives(names));
  }
  return request;
}

}  // namespace sig::command
