#include "pipelines/command/launch.h"

#include <algorithm>

#include "elements/plugin.h"
#include "kernels/base/error.h"

namespace sig::command {
namespace {

bool is_word(char c) {
  return g_ascii_isalnum(c) || std::string_view("_-+/:.").find(c) != std::string_view::npos;
}

// Whether the launch parser gives `value` back unchanged. It escapes the spaces in an argument itself.
bool is_plain(const std::string& value) {
  const auto is_special = [](char c) { return c == '"' || c == '\\' || g_ascii_iscntrl(c); };
  return !value.empty() && value != "NULL" && value.front() != '\'' &&
         std::ranges::none_of(value, is_special);
}

// Any other value is escaped twice: as a serialised GStreamer string, whose octal escapes hold any text, and
// then for the launch parser.
std::string launch_value(const std::string& value) {
  if (is_plain(value)) return value;
  std::string text = R"(\")";
  for (const char c : value)
    text += is_word(c) ? std::string(1, c) : fmt::format(R"(\\{:03o})", static_cast<guchar>(c));
  return text + R"(\")";
}

constexpr std::string_view kBranchPad = "sink_";

void append(std::vector<std::string>& arguments, const Stage& stage) {
  arguments.push_back(stage.element);
  for (const auto& [name, value] : stage.properties) arguments.push_back(name + "=" + launch_value(value));
}

// `argument` is PAD::NAME=VALUE, as append() writes it.
void set_pad_property(GstElement* element, const std::string& argument) {
  const size_t colons = argument.find("::");
  const size_t equals = argument.find('=');
  const auto pad = own(gst_element_get_static_pad(element, argument.substr(0, colons).c_str()));
  gst_util_set_object_arg(G_OBJECT(pad.get()), argument.substr(colons + 2, equals - colons - 2).c_str(),
                          own(g_strcompress(argument.substr(equals + 1).c_str())).get());
}

// Appends the stage and a trailing "!".
void append_linked(std::vector<std::string>& arguments, const Stage& stage) {
  append(arguments, stage);
  arguments.emplace_back("!");
}

void append_queued(std::vector<std::string>& arguments, const std::vector<Stage>& stages) {
  // Limit only the buffer count: one buffer may hold a day of rows, or exceed the default byte limit.
  const Stage queue = {"queue", {{"max-size-buffers", "2"}, {"max-size-bytes", "0"}, {"max-size-time", "0"}}};
  for (const Stage& stage : stages) {
    append_linked(arguments, stage);
    append_linked(arguments, queue);
  }
}

}  // namespace

std::vector<std::string> launch_arguments(const std::vector<Stage>& sources, const PipelinePlan& plan,
                                          const Stage& sink) {
  std::vector<std::string> arguments;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!plan.branches[i].front().opens_file()) append_linked(arguments, sources[i]);
    append_queued(arguments, plan.branches[i]);
    if (sources.size() > 1) arguments.push_back(plan.trunk.front().label() + "." + pad_of_branch(i));
  }
  std::vector<Stage> trunk = plan.trunk;
  if (trunk.empty() || !trunk.back().opens_file()) trunk.push_back(sink);
  append_queued(arguments, {trunk.begin(), trunk.end() - 1});
  append(arguments, trunk.back());
  return arguments;
}

std::string pad_of_branch(size_t branch) { return fmt::format("{}{}", kBranchPad, branch); }

std::string shell_line(const std::vector<std::string>& arguments) {
  const auto is_safe = [](char c) { return is_word(c) || c == '=' || c == ',' || c == '@'; };
  std::string line;
  for (const std::string& argument : arguments) {
    if (!line.empty()) line += ' ';
    const bool bare = argument == "!" || std::ranges::all_of(argument, is_safe);
    line += bare ? argument : own(g_shell_quote(argument.c_str())).get();
  }
  return line;
}

Pipeline make_pipeline(const std::vector<std::string>& arguments) {
  // The launch parser tries each pad's properties again whenever a pad is added, which takes seconds for a
  // thousand inputs. So they are set afterwards.
  std::vector<const gchar*> argv;
  std::vector<std::pair<std::string, std::string>> pad_properties;  // With the name of their element.
  std::string name;
  for (const std::string& argument : arguments) {
    if (constexpr std::string_view kName = "name="; argument.starts_with(kName))
      name = argument.substr(kName.size());
    if (argument.starts_with(kBranchPad)) {
      pad_properties.emplace_back(name, argument);
    } else {
      argv.push_back(argument.c_str());
    }
  }
  argv.push_back(nullptr);
  register_static_elements(arguments);
  GError* error = nullptr;
  GstElement* parsed = gst_parse_launchv_full(argv.data(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) throw Error("cannot build the pipeline: {}", own(error)->message);
  Pipeline pipeline(GST_ELEMENT(gst_object_ref_sink(parsed)));
  for (const auto& [element, argument] : pad_properties)
    set_pad_property(own(gst_bin_get_by_name(GST_BIN(parsed), element.c_str())).get(), argument);
  return pipeline;
}

std::optional<size_t> branch_of(GstElement* element) {
  const auto source = own(gst_element_get_static_pad(element, "src"));
  const auto peer = own(source ? gst_pad_get_peer(source.get()) : nullptr);
  if (!peer) return std::nullopt;
  const std::string name = GST_PAD_NAME(peer.get());
  if (name.starts_with(kBranchPad)) return std::stoul(name.substr(kBranchPad.size()));
  return branch_of(GST_PAD_PARENT(peer.get()));
}

Owned<GstPad> sink_pad_of(const Pipeline& pipeline) {
  const std::unique_ptr<GstIterator, void (*)(GstIterator*)> sinks(
      gst_bin_iterate_sinks(GST_BIN(pipeline.get())), gst_iterator_free);
  GValue sink = G_VALUE_INIT;
  gst_iterator_next(sinks.get(), &sink);
  auto pad = own(gst_element_get_static_pad(GST_ELEMENT(g_value_get_object(&sink)), "sink"));
  g_value_unset(&sink);
  return pad;
}

}  // namespace sig::command
