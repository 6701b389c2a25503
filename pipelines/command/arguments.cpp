#include "pipelines/command/arguments.h"

#include <CLI/CLI.hpp>

#include "kernels/base/error.h"
#include "library/operations/align_offsets.h"
#include "library/options/input_options.h"
#include "pipelines/command/files.h"
#include "pipelines/command/flags.h"
#include "pipelines/command/help.h"
#include "pipelines/command/plan.h"

namespace sig::command {
namespace {

std::string examples_of(const Verb& verb) {
  std::string text;
  for (const std::string& example : verb.examples)
    text += fmt::format("\n  gst-sig {} {}", verb.name, example);
  return text;
}

// If `item` is N=VALUE, stores VALUE for input N and returns true.
bool keep_own(const Flag& flag, const std::string& item, Request& request) {
  const auto single = own_value(flag.name, item);
  if (!single) return false;
  const auto [kept, is_new] = request.own_flags[single->input].emplace(flag.name, single->value);
  if (is_new) return true;
  if (!flag.repeats) throw UsageError("--{} is given twice for input {}", flag.name, single->input + 1);
  kept->second += ";" + single->value;
  return true;
}

// Adds a flag that accepts N=VALUE for input N. `keep` receives a value without N=, which is for all inputs.
CLI::Option* add_own_option(CLI::App& app, const Flag& flag, Request& request,
                            const std::function<void(const std::string&)>& keep) {
  const auto sort = [flag, keep, &request](const CLI::results_t& items) {
    CLI::results_t shared;
    for (const std::string& item : items) {
      if (!keep_own(flag, item, request)) shared.push_back(item);
    }
    if (shared.size() > 1 && !flag.repeats)
      throw UsageError("--{} is given twice; N=VALUE gives input N a value of its own", flag.name);
    if (!shared.empty()) keep(CLI::detail::join(shared, ";"));
    return true;
  };
  CLI::Option* option = app.add_option("--" + flag.name, sort, flag.help)->group(flag.group);
  if (flag.value_name.empty()) option->expected(0);
  return option->type_name(flag.value_name)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_time_offset(CLI::App& app, Request& request) {
  const Flag flag = {kTimeOffset,
                     "To " + app.get_name(),
                     "Add the duration D, such as 500ms or -2h, to the times of input N (may be repeated)",
                     "N=D",
                     false,
                     {}};
  add_own_option(app, flag, request, [](const std::string& item) {
    throw UsageError("--{} takes N=D, an input's number and a duration, such as 2=-500ms, not '{}'",
                     kTimeOffset, item);
  })->delimiter(';');
}

void add_offset_from(CLI::App& app, Request& request) {
  add_own_option(app, {kOffsetFrom, "To " + app.get_name(), offset_from_property().help, "N=COL", false, {}},
                 request, [&request](const std::string& columns) { request.flags[kOffsetFrom] = columns; });
}

std::string format_help(bool writes) {
  return alternatives(format_names(writes)) + " (default: by extension; csv for a stream)";
}

void add_format_option(CLI::App& app, const std::string& name, std::string& value, bool writes) {
  app.add_option("--" + name, value, format_help(writes))->type_name("FORMAT");
}

void add_flag(CLI::App& app, const Verb& verb, const Flag& flag, Request& request) {
  const std::string name = (flag.name.size() == 1 ? "-" + flag.name + ",--" : "--") + flag.name;
  const auto keep = [&request, key = flag.name](const std::string& value) { request.flags[key] = value; };
  if (verb.joins && (flag.reads || std::ranges::count(kPadFlags, flag.name) > 0)) {
    add_own_option(app, flag, request, keep);
    return;
  }
  if (flag.value_name.empty()) {
    const auto keep_count = [keep](int64_t count) { keep(count > 0 ? "true" : "false"); };
    app.add_flag_function(name, keep_count, flag.help)->group(flag.group);
    return;
  }
  const auto keep_items = [keep](const CLI::results_t& items) {
    keep(CLI::detail::join(items, ";"));
    return true;
  };
  app.add_option(name, keep_items, flag.help)
      ->type_name(flag.value_name)
      ->group(flag.group)
      ->multi_option_policy(flag.repeats ? CLI::MultiOptionPolicy::TakeAll : CLI::MultiOptionPolicy::Throw);
}

void add_verb(CLI::App& parent, const Verb& verb, Request& request) {
  CLI::App& app = *parent.add_subcommand(verb.name, verb.help);
  const std::string note =
      "A reading flag is for every input. Given as N=VALUE, such as --time 2=stamp, it is for input "
      "N\nalone, counted from 1. So are --method and --max-gap.\n\n";
  app.footer((verb.joins ? note : "") + "Examples:" + examples_of(verb));
  app.callback([&] { request.verb = &verb; });
  CLI::Option* inputs =
      app.add_option("INPUT", request.inputs, "The file to read; - is standard input")->type_name("");
  if (verb.draws) {
    inputs->required();
    app.add_option("-o,--output", request.output, "The picture to write")->type_name("PATH");
    app.add_option("--output-format", request.output_format, "png or svg (default: by extension)")
        ->type_name("FORMAT");
    app.add_flag("--spectrum", request.spectrum,
                 "Draw each column's power spectral density instead, so that aliasing shows");
  } else if (!verb.element.empty()) {
    inputs->required();
    app.add_option(
           "-o,--output", request.output,
           fmt::format("The file to write{} (default: standard output)", verb.joins ? "" : ", or DIR/"))
        ->type_name("PATH");
    add_format_option(app, "output-format", request.output_format, true);
    app.add_flag("--print-pipeline", request.print_pipeline,
                 "Run nothing; print arguments for gst-launch-1.0");
  }
  if (verb.joins) {
    add_own_option(app, {kInputFormat, "Options", format_help(false), "FORMAT", false, {}}, request,
                   [&request](const std::string& format) { request.input_format = format; });
    add_time_offset(app, request);
    if (!verb.draws) add_offset_from(app, request);
  } else {
    add_format_option(app, kInputFormat, request.input_format, false);
  }
  app.add_flag("-q,--quiet", request.quiet, "Print no summary, only warnings and errors");
  // Add only the chosen verb's flags. Adding those of all verbs would take a sixth of a short run.
  app.preparse_callback([&](size_t /*arguments_left*/) {
    for (const Flag& flag : flags_of(verb)) add_flag(app, verb, flag, request);
  });
}

}  // namespace

std::optional<Request> parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Resamples streams of sampled rows.", "gst-sig");
  app.formatter_fn([](const CLI::App* shown, const std::string& name, CLI::AppFormatMode) {
    return help_of(*shown, name);
  });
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
  if (request.output.empty()) throw UsageError("-o needs a name");
  return request;
}

}  // namespace sig::command
