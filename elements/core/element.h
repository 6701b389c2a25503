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
  Element(GstElement* element, const ElementKind& kind) : element_(element), settings_(kind.properties) {}

  static Element& of(gpointer element);
  [[nodiscard]] GstElement* gst() const { return element_; }

  // A copy of the properties as they are now.
  [[nodiscard]] Settings settings() const;
  void set(const std::string& name, Property::Value value);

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
  // Adds the pad of the template "sink" or "src". The element owns it.
  GstPad* add_pad(const char* name);

  // Posts a flow error and returns true, unless `flow` is OK, FLUSHING or EOS.
  bool report_flow(GstFlowReturn flow);

 private:
  GstFlowReturn report_exception() noexcept;
  // Adds the upstream file's name to the diagnostic, unless it is a usage error or a summary, and posts it.
  void post(const Diagnostic& diagnostic);

  GstElement* element_;
  mutable std::mutex settings_mutex_;
  Settings settings_;
  mutable std::mutex stats_mutex_;
  Stats stats_;
};

}  // namespace sig
