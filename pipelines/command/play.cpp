#include "pipelines/command/play.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "elements/core/element.h"
#include "elements/formats/live.h"
#include "kernels/base/error.h"
#include "pipelines/command/progress.h"
#include "pipelines/command/signals.h"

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
    const std::string text = debug ? debug.get() : "";
    const size_t colon = text.rfind(": ");
    const bool has_reason = colon != std::string::npos && colon > text.find('\n');
    return error->domain == GST_RESOURCE_ERROR && has_reason ? text.substr(colon + 2) : error->message;
  }

  Owned<GError> error;
  Owned<gchar> debug;
};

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

// The input that `element` reads; the first for an element that is behind them all.
const Input& input_of(gpointer element, const Inputs& inputs) {
  return inputs.at(GST_IS_ELEMENT(element) ? branch_of(GST_ELEMENT(element)).value_or(0) : 0);
}

std::string describe(GstMessage* message, const Inputs& inputs, const std::string& output_name) {
  const Complaint complaint(message);
  if (factory_of(message).starts_with("sig")) {
    std::string text = complaint.error->message;
    for (const Input& input : inputs) text = input.named_in(text);
    // An element knows the file that feeds it, unless several do.
    const bool writes = factory_of(message).ends_with("enc");
    return writes && inputs.size() > 1 && !complaint.is_usage() ? output_name + ": " + text : text;
  }
  const Input& input = input_of(GST_MESSAGE_SRC(message), inputs);
  const bool from_sink = GST_OBJECT_FLAG_IS_SET(GST_MESSAGE_SRC(message), GST_ELEMENT_FLAG_SINK);
  return (from_sink ? output_name : input.name()) + ": " + complaint.reason();
}

// A read that meets a hang-up may fail with EIO. fdsrc then ends its stream as well, which is all that is
// wanted.
bool is_hang_up(GstMessage* error, const Inputs& inputs) {
  return factory_of(error) == "fdsrc" && has_hung_up(input_of(GST_MESSAGE_SRC(error), inputs).descriptor());
}

bool is_live(const Request& request, const Input& input) {
  const auto live = request.flags.find("live");
  return live == request.flags.end() || live->second == "auto" ? !input.is_file() : live->second == "yes";
}

// A file among them is read to its end. A source that is held back takes the event only after the input that
// holds it has ended, so each gets a thread.
void end_live_inputs(const Pipeline& pipeline, const Request& request, const Inputs& inputs) {
  std::vector<std::jthread> senders;
  for (const GList* child = GST_BIN_CHILDREN(pipeline.get()); child != nullptr; child = child->next) {
    if (GST_OBJECT_FLAG_IS_SET(child->data, GST_ELEMENT_FLAG_SOURCE) &&
        is_live(request, input_of(child->data, inputs)))
      senders.emplace_back(gst_element_send_event, GST_ELEMENT(child->data), new_interrupt_event());
  }
}

}  // namespace

void print_note(const char* kind, const std::string& text) {
  std::fprintf(stderr, "%s: %s\n", kind, text.c_str());
}

void check_settings(const Plan& plan) {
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

Summary play(const Pipeline& pipeline, const Request& request, const Inputs& inputs,
             const std::string& output_name) {
  const auto bus = own(gst_element_get_bus(pipeline.get()));
  // Rows on the same terminal show the progress themselves.
  const bool prints_rows =
      !output_name.empty() && request.output == kStandardStream && isatty(STDOUT_FILENO) != 0;
  Progress progress(pipeline, inputs, !request.quiet && !prints_rows);
  const bool started = gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  // Sending the end of the stream can block, so the signal's thread only asks for it.
  std::optional<OnInterrupt> on_interrupt;
  if (std::ranges::any_of(inputs, [&](const Input& input) { return is_live(request, input); })) {
    on_interrupt.emplace([&] {
      gst_bus_post(bus.get(), gst_message_new_application(nullptr, gst_structure_new_empty("interrupt")));
    });
  }

  Summary summary;
  for (;;) {
    const auto message = own(gst_bus_timed_pop(bus.get(), started ? progress.patience() : 0));
    if (!message && !started) throw Error("{}: the pipeline did not start", inputs.front().name());
    if (!message) {
      progress.draw();
      continue;
    }
    switch (GST_MESSAGE_TYPE(message.get())) {
      case GST_MESSAGE_EOS:
        return summary;
      case GST_MESSAGE_ERROR:
        if (is_hang_up(message.get(), inputs)) break;
        if (Complaint(message.get()).is_usage())
          throw UsageError("{}", describe(message.get(), inputs, output_name));
        throw Error("{}", describe(message.get(), inputs, output_name));
      case GST_MESSAGE_WARNING:
        progress.clear();
        print_note("warning", describe(message.get(), inputs, output_name));
        break;
      case GST_MESSAGE_APPLICATION:
        end_live_inputs(pipeline, request, inputs);
        break;
      case GST_MESSAGE_ELEMENT:
        if (!gst_message_has_name(message.get(), kSummaryMessage)) break;
        summary[label_of(message.get())].emplace_back(
            gst_structure_get_string(gst_message_get_structure(message.get()), "text"));
        break;
      default:
        break;
    }
  }
}

int report_failure() {
  try {
    throw;
  } catch (const UsageError& error) {
    print_note("error", error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    print_note("error", error.what());
    return kFailure;
  }
}

}  // namespace sig::command
