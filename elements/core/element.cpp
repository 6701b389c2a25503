#include "elements/core/element.h"

#include "elements/core/bus_message.h"
#include "elements/core/handles.h"
#include "elements/core/location.h"
#include "elements/core/upstream.h"
#include "kernels/base/error.h"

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

void Element::report(Diagnostic diagnostic) {
  if (diagnostic.code != Code::summary && settings().flag("strict"))
    throw Error(diagnostic.where, "{} (`strict` makes this an error)", diagnostic.message);
  post(diagnostic);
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
  } catch (const Error& error) {
    post(error.diagnostic());
  } catch (const std::bad_alloc&) {
    post({Code::failure, {}, Message("out of memory")});
  } catch (const std::exception& error) {
    post({Code::failure, {}, Message("{}", error.what())});
  }
  return GST_FLOW_ERROR;
}

void Element::post(const Diagnostic& diagnostic) {
  const bool is_about_input = diagnostic.code != Code::usage && diagnostic.code != Code::summary;
  const auto sink = own(is_about_input ? gst_element_get_static_pad(element_, "sink") : nullptr);
  if (is_about_input && !sink && settings().has(kLocation)) {
    post_diagnostic(element_, diagnostic.from(location_of(settings())));
    return;
  }
  post_diagnostic(element_, sink ? diagnostic.from(upstream_name(sink.get()).value_or("")) : diagnostic);
}

}  // namespace sig
