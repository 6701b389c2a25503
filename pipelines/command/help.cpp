#include "pipelines/command/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace sig::command {
namespace {

constexpr size_t kNameWidth = 28;
constexpr size_t kHelpWidth = 72;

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

std::string help_entry(const std::string& term, const std::string& help) {
  const std::string indent = "\n" + std::string(kNameWidth, ' ');
  std::string text = fmt::format("  {:<{}}", term, kNameWidth - 2);
  if (term.size() > kNameWidth - 4) text += indent;
  for (const char c : wrapped(help)) text += c == '\n' ? indent : std::string(1, c);
  return text + "\n";
}

}  // namespace

std::string help_of(const CLI::App& app, const std::string& name) {
  std::string arguments = app.get_parent() == nullptr ? " [SUBCOMMAND]" : "";
  std::vector<std::pair<std::string, std::string>> sections = {{"Positionals", ""}, {"Options", ""}};
  const auto add = [&](const std::string& heading, const std::string& entry) {
    const auto found = std::ranges::find(sections, heading, &decltype(sections)::value_type::first);
    (found != sections.end() ? *found : sections.emplace_back(heading, "")).second += entry;
  };
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      arguments = option->get_required() ? " INPUT..." : " [INPUT...]";
      add("Positionals",
          help_entry(option->get_required() ? "INPUT ... REQUIRED" : "INPUT ...", option->get_description()));
      continue;
    }
    std::string term = option->get_snames().empty() ? "" : "-" + option->get_snames().front() + ",";
    term += "--" + option->get_lnames().front();
    if (option->get_expected_min() > 0) term += " " + option->get_type_name();
    add(option->get_group() == "OPTIONS" ? "Options" : option->get_group(),
        help_entry(term, option->get_description()));
  }
  for (const CLI::App* verb : app.get_subcommands(nullptr))
    add("Commands", help_entry(verb->get_name(), verb->get_description()));

  std::string text = fmt::format("{}\nUsage: {} [OPTIONS]{}\n\n", app.get_description(), name, arguments);
  for (const auto& [heading, entries] : sections) {
    if (!entries.empty()) text += fmt::format("{}:\n{}\n", heading, entries);
  }
  return text + app.get_footer() + "\n";
}

}  // namespace sig::command
