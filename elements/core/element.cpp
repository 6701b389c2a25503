#include "elements/core/element.h"

#include "elements/core/handles.h"
#include "elements/core/printable.h"
#include "elements/core/upstream.h"
#include "kernels/base/error.h"
#include "kernels/base/log.h"

namespace sig {

Settings Element::settings() const {
  const std::lock_guard lock(settings_mutex_);
  return settings_;
}

void Element::set(const std::string& name, Property::Value value) {
  const std::lock_guard lock(settings_mutex_);
  settings_.set(name, std::move(value));
}

Stats Element::stats() const {
  const std::lock_guard lock(stats_mutex_);
  return stats_;
}

void Element::warn(const std::string& text) {
  if (settings().flag("strict")) throw Error("{} (--strict makes this an error)", text);
  post(GST_MESSAGE_WARNING, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, with_source(text));
}

void Element::summarize(const std::string& text) {
  const std::string shown = printable(text);
  log_debug("{}: {}", GST_ELEMENT_NAME(element_), shown);
  GstStructure* content = gst_structure_new(kSummaryMessage, "text", G_TYPE_STRING, shown.c_str(), nullptr);
  gst_element_post_message(element_, gst_message_new_element(GST_OBJECT(element_), content));
}

GstPad* Element::add_pad(const char* name) {
  GstPad* pad = gst_pad_new_from_template(gst_element_get_pad_template(element_, name), name);
  gst_element_add_pad(element_, pad);
  return pad;
}

bool Element::report_flow(GstFlowReturn flow) {
  if (flow != GST_FLOW_NOT_LINKED && flow >= GST_FLOW_EOS) return false;
  GST_ELEMENT_FLOW_ERROR(element_, flow);
  return true;
}

GstFlowReturn Element::report_exception() noexcept {
  try {
    throw;
  } catch (const Stopped& stopped) {
    return stopped.flow;
  } catch (const UsageError& error) {
    post(GST_MESSAGE_ERROR, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, error.what());
  } catch (const std::bad_alloc&) {
    post(GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, with_source("out of memory"));
  } catch (const std::exception& error) {
    post(GST_MESSAGE_ERROR, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, with_source(error.what()));
  }
  return GST_FLOW_ERROR;
}

std::string Element::with_source(const std::string& text) const {
  const auto sink = own(gst_element_get_static_pad(element_, "sink"));
  const auto name = sink ? upstream_name(sink.get()) : std::nullopt;
  return name ? *name + ": " + text : text;
}

void Element::post(GstMessageType type, GQuark domain, int code, const std::string& text) {
  const std::string shown = printable(text);
  log_debug("{}: {}", GST_ELEMENT_NAME(element_), shown);
  gst_element_message_full(element_, type, domain, code, g_strdup(shown.c_str()), nullptr, "", "", 0);
}

}  // namespace sig
