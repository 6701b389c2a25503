#include "pipelines/command/messages.h"

#include "elements/core/bus_message.h"
#include "kernels/base/error.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

// Returns the system's reason for a stock element's error or warning. Sources and sinks put the reason last
// in the debug text, whose first line is only a source location.
std::string reason_of(GstMessage* message) {
  GError* parsed = nullptr;
  gchar* debug = nullptr;
  const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &parsed, &debug);
  const auto error = own(parsed);
  std::string text = debug != nullptr ? own(debug).get() : "";
  if (g_error_matches(error.get(), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT))
    return g_strerror(ENOSPC);
  if (text.ends_with('.')) text.pop_back();
  const size_t colon = text.rfind(": ");
  const bool has_reason = colon != std::string::npos && colon > text.find('\n');
  return error->domain == GST_RESOURCE_ERROR && has_reason ? text.substr(colon + 2) : error->message;
}

}  // namespace

std::string factory_of(GstMessage* message) {
  GstObject* source = GST_MESSAGE_SRC(message);
  GstElementFactory* factory =
      GST_IS_ELEMENT(source) ? gst_element_get_factory(GST_ELEMENT(source)) : nullptr;
  return factory != nullptr ? GST_OBJECT_NAME(factory) : "";
}

std::string label_of(GstMessage* message) {
  const std::string name = GST_MESSAGE_SRC_NAME(message);
  return name.starts_with(factory_of(message)) ? factory_of(message) : name;
}

size_t input_of(gpointer element) {
  return GST_IS_ELEMENT(element) ? branch_of(GST_ELEMENT(element)).value_or(0) : 0;
}

Diagnostic describe(GstMessage* message, const Inputs& inputs, const std::string& output_name) {
  if (const Diagnostic* ours = diagnostic_of(message)) {
    // An encoder names the input file. With several inputs it cannot, so the output is named instead.
    const bool writes = (factory_of(message).ends_with("enc") || factory_of(message).ends_with("sink")) &&
                        ours->code != Code::usage;
    return writes && inputs.size() > 1 ? ours->from(output_name) : *ours;
  }
  const bool from_sink = GST_OBJECT_FLAG_IS_SET(GST_MESSAGE_SRC(message), GST_ELEMENT_FLAG_SINK);
  const std::string& name = from_sink ? output_name : inputs.at(input_of(GST_MESSAGE_SRC(message))).name();
  return {Code::failure, in_source(name), Message("{}", reason_of(message))};
}

void check_settings(const PipelinePlan& plan) {
  const std::vector<Stage> sources(plan.branches.size(), {"fakesrc", {}});
  const Pipeline pipeline = make_pipeline(launch_arguments(sources, plan, {"fakesink", {}}));
  gst_element_set_state(pipeline.get(), GST_STATE_READY);
  const auto message = own(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_ERROR));
  const Diagnostic* refusal = message ? diagnostic_of(message.get()) : nullptr;
  if (refusal == nullptr || refusal->code != Code::usage) return;
  if (const auto branch = branch_of(GST_ELEMENT(GST_MESSAGE_SRC(message.get())))) {
    throw UsageError("input {}: {} (as N=VALUE, a reading flag is for input N alone)", *branch + 1,
                     refusal->whole());
  }
  throw UsageError(*refusal);
}

}  // namespace sig::command
