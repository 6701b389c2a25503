#include "elements/core/log.h"

#include <gst/gst.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <mutex>

namespace sig {
namespace {

GstDebugCategory* category() {
  static GstDebugCategory* const made = [] {
    GstDebugCategory* sig_category = nullptr;
    GST_DEBUG_CATEGORY_INIT(sig_category, "sig", 0, "gst-sig elements");
    return sig_category;
  }();
  return made;
}

class GstDebugSink : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    GST_CAT_DEBUG(category(), "%.*s", static_cast<int>(message.payload.size()), message.payload.data());
  }
  void flush_() override {}
};

}  // namespace

bool log_is_shown() { return gst_debug_category_get_threshold(category()) >= GST_LEVEL_DEBUG; }

void log_line(std::string_view line) {
  static spdlog::logger logger = [] {
    spdlog::logger made("sig", std::make_shared<GstDebugSink>());
    made.set_level(spdlog::level::debug);
    return made;
  }();
  logger.log(spdlog::level::debug, spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace sig
