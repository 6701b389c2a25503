#include "elements/core/debug_log.h"

#include <gst/gst.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>

#include "kernels/base/log.h"

namespace sig {
namespace {

class GstDebugSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  GstDebugSink() { GST_DEBUG_CATEGORY_INIT(category_, "sig", 0, "gst-sig elements"); }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    GST_CAT_DEBUG(category_, "%.*s", static_cast<int>(message.payload.size()), message.payload.data());
  }
  void flush_() override {}

 private:
  GstDebugCategory* category_ = nullptr;
};

}  // namespace

void send_log_to_gstreamer() { add_log_sink(std::make_shared<GstDebugSink>()); }

}  // namespace sig
