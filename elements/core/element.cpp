#include "elements/core/element.h"

#include <fmt/ranges.h>

#include <utility>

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

void Element::set(const Property& property, Property::Value value) {
  const std::string& name = property.name;
  std::vector<std::string> others;
  try {
    const std::lock_guard lock(settings_mutex_);
    if (!is_running_ || settings_.value(name) == value) return settings_.set(name, std::move(value));
    if (!property.changes_while_playing)
      throw UsageError("it cannot change while playing or paused; set it in the READY or NULL state");
    Settings changed = settings_;
    changed.set(name, std::move(value));
    check_change(changed, name);
    others = changes_between(std::exchange(settings_, changed), changed);
    std::erase(others, name);
  } catch (const Error& error) {
    warn_of_refusal({name}, error.diagnostic().whole());
  }
  notify(others);
}

void Element::set_running(bool is_running) {
  const std::lock_guard lock(settings_mutex_);
  is_running_ = is_running;
}

std::vector<std::string> Element::changes_between(const Settings& a, const Settings& b) const {
  std::vector<std::string> names;
  for (const Property& property : properties_) {
    if (property.changes_while_playing && a.value(property.name) != b.value(property.name))
      names.push_back(property.name);
  }
  return names;
}

void Element::undo_change(const Settings& refused, const Settings& in_use, const Error& reason) {
  const std::vector<std::string> names = changes_between(refused, in_use);
  {
    const std::lock_guard lock(settings_mutex_);
    if (changes_between(settings_, refused).empty()) settings_ = in_use;
  }
  warn_of_refusal(names, reason.diagnostic().whole());
  notify(names);
}

// This is a warning even under `strict`, since the stream goes on unharmed.
void Element::warn_of_refusal(const std::vector<std::string>& names, const Message& reason) {
  const Message subject = Message::from_markup(fmt::format("`{}`", fmt::join(names, "` and `")));
  const char* verb = names.size() == 1 ? "keeps its value" : "keep their values";
  post_diagnostic(element_, {Code::left_out, {}, Message("{} {}: {}", subject, verb, reason)});
}

void Element::notify(const std::vector<std::string>& names) {
  for (const std::string& name : names) g_object_notify(G_OBJECT(element_), name.c_str());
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
