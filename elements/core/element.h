#pragma once

#include <gst/gst.h>

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kernels/base/reporter.h"
#include "kernels/base/settings.h"
#include "kernels/base/stats.h"

namespace sig {

class Element;
class Error;

// Describes an element type for register_element().
struct ElementKind {
  std::string name;   // "sigregrid"
  std::string title;  // "Signal regridder"
  std::string klass;  // "Filter/Converter"
  std::string description;
  std::string sink_caps;  // Empty: no such pad.
  std::string source_caps;
  std::vector<Property> properties;  // register_element() adds `strict`.
  std::function<std::unique_ptr<Element>(GstElement*, const ElementKind&)> make;
  bool has_stats = false;  // Whether it has the read-only property `stats`.
  GType (*parent)() = gst_element_get_type;
  void (*init_class)(GstElementClass*) = nullptr;  // Overrides the parent's virtual functions.
  void (*init_type)(GType) = nullptr;              // Adds interfaces.
};

// The property `strict`, which every element has.
Property strict_property();

bool register_element(GstPlugin* plugin, ElementKind kind);

// Thrown to unwind the streaming thread when a pad returns a flow other than OK. It need not mean an error.
struct Stopped {
  GstFlowReturn flow;
};

// The C++ state of a GstElement. The GstElement owns this object.
class Element : public Reporter {
 public:
  // `kind` must outlive this.
  Element(GstElement* element, const ElementKind& kind)
      : element_(element), properties_(kind.properties), settings_(kind.properties) {}

  static Element& of(gpointer element);
  [[nodiscard]] GstElement* gst() const { return element_; }

  // A copy of the properties as they are now.
  [[nodiscard]] Settings settings() const;
  // While the element runs, a value that it cannot take is refused with a warning, and the old one stays.
  void set(const Property& property, Property::Value value);
  // The element runs in PAUSED and PLAYING.
  void set_running(bool is_running);

  // Thread-safe. The statistics are reset when the element goes from READY to PAUSED.
  [[nodiscard]] Stats stats() const;
  template <class Change>
  void update_stats(const Change& change) {
    const std::lock_guard lock(stats_mutex_);
    change(stats_);
  }

  // NULL to READY: throws UsageError for properties that are wrong whatever the input holds.
  virtual void check() {}
  // READY to PAUSED, before the pads are active.
  virtual void start() {}
  // PAUSED to READY, when no thread is streaming any more.
  virtual void stop() {}

  void report(Diagnostic diagnostic) override;

  // Wraps the body of every C callback. Stopped becomes the returned flow. Any other exception is posted as
  // an error on the bus; a UsageError as GST_LIBRARY_ERROR_SETTINGS.
  template <class F>
  GstFlowReturn guarded(F&& body) noexcept {
    try {
      body();
      return GST_FLOW_OK;
    } catch (...) {
      return report_exception();
    }
  }

 protected:
  [[nodiscard]] const std::vector<Property>& properties() const { return properties_; }
  // Called from the application's thread, which holds the lock of the settings, when `name` is set while the
  // element runs. It may change other values to suit the new one. Throws Error to refuse the change.
  virtual void check_change(Settings& /*changed*/, const std::string& /*name*/) {}
  // The properties that may change while playing, and have different values in `a` and `b`.
  [[nodiscard]] std::vector<std::string> changes_between(const Settings& a, const Settings& b) const;
  // For a change that fails only when it is applied: warns, and takes the properties back to `in_use`, unless
  // they have been set again since they were `refused`.
  void undo_change(const Settings& refused, const Settings& in_use, const Error& reason);

  // Adds the pad of the template "sink" or "src". The element owns it.
  GstPad* add_pad(const char* name);

  // Posts a flow error and returns true, unless `flow` is OK, FLUSHING or EOS.
  bool report_flow(GstFlowReturn flow);

 private:
  GstFlowReturn report_exception() noexcept;
  // Adds the upstream file's name to the diagnostic, unless it is a usage error or a summary, and posts it.
  void post(const Diagnostic& diagnostic);
  void warn_of_refusal(const std::vector<std::string>& names, const Message& reason);
  void notify(const std::vector<std::string>& names);

  GstElement* element_;
  const std::vector<Property>& properties_;
  mutable std::mutex settings_mutex_;  // Also guards is_running_. It is never held while a message is posted.
  Settings settings_;
  bool is_running_ = false;
  mutable std::mutex stats_mutex_;
  Stats stats_;
};

}  // namespace sig
