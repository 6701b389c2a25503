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

// All that GStreamer needs to know of a kind of element.
struct ElementKind {
  std::string name;   // "sigregrid"
  std::string title;  // "Signal regridder"
  std::string klass;  // "Filter/Converter"
  std::string description;
  std::string sink_caps;  // Empty: no such pad.
  std::string source_caps;
  std::vector<Property> properties;  // `strict` is added to them.
  std::function<std::unique_ptr<Element>(GstElement*, const ElementKind&)> make;
  bool has_stats = false;  // Whether it has the read-only property `stats`.
  GType (*parent)() = gst_element_get_type;
  void (*init_class)(GstElementClass*) = nullptr;  // Overrides the parent's virtual functions.
  void (*init_type)(GType) = nullptr;              // Adds interfaces.
};

// The property that every element has.
Property strict_property();

bool register_element(GstPlugin* plugin, ElementKind kind);

// Thrown to unwind the streaming thread when a pad says to stop. It is no failure in itself.
struct Stopped {
  GstFlowReturn flow;
};

// The C++ side of a GstElement, which owns it.
class Element : public Reporter {
 public:
  Element(GstElement* element, const ElementKind& kind) : element_(element), settings_(kind.properties) {}

  static Element& of(gpointer element);
  [[nodiscard]] GstElement* gst() const { return element_; }

  // A copy of the properties as they are now.
  [[nodiscard]] Settings settings() const;
  void set(const std::string& name, Property::Value value);

  // Any thread may call these. The figures start again with the element.
  [[nodiscard]] Stats stats() const;
  template <class Change>
  void update_stats(const Change& change) {
    const std::lock_guard lock(stats_mutex_);
    change(stats_);
  }

  // NULL to READY: throws UsageError for what is wrong without reading any input.
  virtual void check() {}
  // READY to PAUSED, before the pads are active.
  virtual void start() {}
  // PAUSED to READY, when no thread is streaming any more.
  virtual void stop() {}

  void report(Diagnostic diagnostic) override;

  // The fence around every C callback: runs `body`, and posts what it throws as an error on the bus.
  // A UsageError is posted as GST_LIBRARY_ERROR_SETTINGS.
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

  // Posts an error for a flow that stopped the stream, unless it is a flush or an end. Returns whether it
  // did.
  bool report_flow(GstFlowReturn flow);

 private:
  GstFlowReturn report_exception() noexcept;
  // Posts it under the name of the file that feeds this element, unless it is about the options alone.
  void post(const Diagnostic& diagnostic);

  GstElement* element_;
  mutable std::mutex settings_mutex_;
  Settings settings_;
  mutable std::mutex stats_mutex_;
  Stats stats_;
};

}  // namespace sig
