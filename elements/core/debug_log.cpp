#include "elements/core/debug_log.h"

#include <gst/gst.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>

#include <algorithm>
#include <array>
#include "kernels/base/log.h"

namespace sig {
namespace {

class GstDebugSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  GstDebugSink() { GST_DEBUG_CATEGORY_INIT(category_, "sig", 0, "gst-sig elements"); }

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    // spdlog counts its levels upwards from trace, and GStreamer downwards to error.
    constexpr std::array kLevels = {GST_LEVEL_TRACE, GST_LEVEL_DEBUG, GST_LEVEL_INFO, GST_LEVEL_WARNING,
                                    GST_LEVEL_ERROR};
    GST_CAT_LEVEL_LOG(category_, kLevels.at(std::min<size_t>(message.level, kLevels.size() - 1)), nullptr,
                      "%.*s", static_cast<int>(message.payload.size()), message.payload.data());
  }
  void flush_() override {}

 private:
  GstDebugCategory* category_ = nullptr;
};

}  // namespace

void send_log_to_gstreamer() { add_log_sink(std::make_shared<GstDebugSink>()); }

}  // namespace sig
