#include "elements/core/bus_message.h"

#include <fmt/ranges.h>

#include <set>

#include "elements/core/handles.h"
#include "elements/core/printable.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

GQuark diagnostic_quark() { return g_quark_from_static_string("sig-diagnostic"); }

bool is_error(Code code) { return code == Code::usage || code == Code::failure; }

GstStructure* fields_of(const Diagnostic& diagnostic, const char* name) {
  const std::string options = fmt::format("{}", fmt::join(diagnostic.message.options(), ","));
  return gst_structure_new(name, "code", G_TYPE_STRING, name_of(diagnostic.code).data(), "source",
                           G_TYPE_STRING, printable(diagnostic.where.source).c_str(), "place", G_TYPE_STRING,
                           printable(diagnostic.where.place).c_str(), "options", G_TYPE_STRING,
                           options.c_str(), nullptr);
}

// As in GStreamer's own messages, the first line has the sender's path. The second has the code, and the
// present values of the properties that the message names.
std::string debug_text_of(GstObject* sender, const Diagnostic& diagnostic) {
  std::string text =
      fmt::format("{}:\ncode={}", own(gst_object_get_path_string(sender)).get(), name_of(diagnostic.code));
  const std::vector<std::string> options = diagnostic.message.options();
  for (const std::string& name : std::set(options.begin(), options.end())) {
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(sender), name.c_str()) == nullptr) continue;
    GValue value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(sender), name.c_str(), &value);
    const auto shown =
        own(G_VALUE_HOLDS_STRING(&value) ? g_value_dup_string(&value) : gst_value_serialize(&value));
    g_value_unset(&value);
    text += shown ? fmt::format(", {}={:.200}", name, printable(shown.get()))
                  : fmt::format(", {} is not set", name);
  }
  return text;
}

// In a pipeline, elements take the place of extensions and of the options `input-format` and `output-format`,
// and rows need not come from a parser.
std::string text_for_pipelines(const Diagnostic& diagnostic) {
  std::string markup = diagnostic.whole().markup();
  const auto replace = [&](std::string_view from, std::string_view to) {
    if (const size_t at = markup.find(from); at != std::string::npos) markup.replace(at, from.size(), to);
  };
  replace("; `input-format` names another format", "; another format needs its own parser");
  replace(", or an extension such as .f32", "");
  replace("`input-format`", "another parser");
  replace("give `input-format=csv`", "use sigcsvparse");
  replace("`input-format=csv`", "sigcsvparse");
  replace("`output-format=raw` or csv", "sigrawenc or sigcsvenc");
  replace(
      "give their rate with `input-rate`, or a table's time column with `time`",
      "stamp them with their buffers' times by 'sigconvert ! application/x-signal,timing=stamped', or give a "
      "parser `input-rate` or `time`");
  return printable(Message::from_markup(std::move(markup)).text(OptionStyle::property));
}

GstMessage* make_message(GstObject* sender, const Diagnostic& diagnostic, const std::string& text) {
  if (diagnostic.code == Code::summary) {
    GstStructure* fields = fields_of(diagnostic, "sig-summary");
    gst_structure_set(fields, "text", G_TYPE_STRING, text.c_str(), nullptr);
    return gst_message_new_element(sender, fields);
  }
  const bool is_usage = diagnostic.code == Code::usage;
  const auto error =
      own(is_usage ? g_error_new_literal(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, text.c_str())
                   : g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, text.c_str()));
  const auto make =
      is_error(diagnostic.code) ? gst_message_new_error_with_details : gst_message_new_warning_with_details;
  return make(sender, error.get(), debug_text_of(sender, diagnostic).c_str(),
              fields_of(diagnostic, "sig-diagnostic"));
}

}  // namespace

void post_diagnostic(GstElement* sender, const Diagnostic& diagnostic) {
  const std::string text = text_for_pipelines(diagnostic);
  const LogLevel level = diagnostic.code == Code::summary
                             ? LogLevel::info
                             : (is_error(diagnostic.code) ? LogLevel::error : LogLevel::warning);
  log_line(level, fmt::format("{}: {}", GST_ELEMENT_NAME(sender), text));
  GstMessage* message = make_message(GST_OBJECT(sender), diagnostic, text);
  gst_mini_object_set_qdata(GST_MINI_OBJECT(message), diagnostic_quark(), new Diagnostic(diagnostic),
                            [](gpointer held) { delete static_cast<Diagnostic*>(held); });
  gst_element_post_message(sender, message);
}

const Diagnostic* diagnostic_of(GstMessage* message) {
  return static_cast<Diagnostic*>(gst_mini_object_get_qdata(GST_MINI_OBJECT(message), diagnostic_quark()));
}

}  // namespace sig
