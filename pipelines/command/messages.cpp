#include "pipelines/command/messages.h"

#include "kernels/base/error.h"
#include "pipelines/command/probe.h"

namespace sig::command {
namespace {

// The content of an error or warning message.
struct Complaint {
  explicit Complaint(GstMessage* message) {
    GError* parsed = nullptr;
    gchar* parsed_debug = nullptr;
    const bool is_error = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
    (is_error ? gst_message_parse_error : gst_message_parse_warning)(message, &parsed, &parsed_debug);
    error = own(parsed);
    debug = own(parsed_debug);
  }

  [[nodiscard]] bool is_usage() const {
    return g_error_matches(error.get(), GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS) != FALSE;
  }

  // Stock sources and sinks put the system's reason last in the debug text, which starts with a line of its
  // own.
  [[nodiscard]] std::string reason() const {
    if (g_error_matches(error.get(), GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT))
      return g_strerror(ENOSPC);
    std::string text = debug ? debug.get() : "";
    if (text.ends_with('.')) text.pop_back();
    const size_t colon = text.rfind(": ");
    const bool has_reason = colon != std::string::npos && colon > text.find('\n');
    return error->domain == GST_RESOURCE_ERROR && has_reason ? text.substr(colon + 2) : error->message;
  }

  Owned<GError> error;
  Owned<gchar> debug;
};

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

std::string describe(GstMessage* message, const Inputs& inputs, const std::string& output_name) {
  const Complaint complaint(message);
  if (is_from_probe(complaint.error.get())) return complaint.error->message;
  if (factory_of(message).starts_with("sig")) {
    std::string text = complaint.error->message;
    for (const Input& input : inputs) text = input.named_in(text);
    // An element knows the file that feeds it, unless several do.
    const bool writes = factory_of(message).ends_with("enc");
    return writes && inputs.size() > 1 && !complaint.is_usage() ? output_name + ": " + text : text;
  }
  const bool from_sink = GST_OBJECT_FLAG_IS_SET(GST_MESSAGE_SRC(message), GST_ELEMENT_FLAG_SINK);
  return (from_sink ? output_name : inputs.at(input_of(GST_MESSAGE_SRC(message))).name()) + ": " +
         complaint.reason();
}

bool is_usage_error(GstMessage* error) { return Complaint(error).is_usage(); }

void check_settings(const PipelinePlan& plan) {
  const std::vector<Stage> sources(plan.branches.size(), {"fakesrc", {}});
  const Pipeline pipeline = make_pipeline(launch_arguments(sources, plan, {"fakesink", {}}));
  gst_element_set_state(pipeline.get(), GST_STATE_READY);
  const auto message = own(gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), GST_MESSAGE_ERROR));
  if (!message) return;
  const Complaint complaint(message.get());
  if (!complaint.is_usage()) return;
  if (const auto branch = branch_of(GST_ELEMENT(GST_MESSAGE_SRC(message.get())))) {
    throw UsageError("input {}: {} (as N=VALUE, a reading flag is for input N alone)", *branch + 1,
                     complaint.error->message);
  }
  throw UsageError("{}", complaint.error->message);
}

}  // namespace sig::command
