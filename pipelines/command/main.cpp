// gst-sig: builds a pipeline of the sig elements from its arguments, and runs it.

#include <fcntl.h>
#include <gst/gst.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "elements/core/debug_log.h"
#include "pipelines/command/arguments.h"
#include "pipelines/command/notes.h"
#include "pipelines/command/signals.h"

namespace {

// Fills closed standard descriptors, or the output file could become descriptor 2 and receive the messages.
// Each is opened in the wrong direction, so that using it still fails.
void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(number, F_GETFD) < 0) open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// Reading the plugin registry takes 10 ms, and building it far longer. So the one stock plugin that the
// command needs is loaded by its path, unless environment variables ask for other plugins.
void start_gstreamer() {
  constexpr const char* kCoreElements = SIG_STOCK_PLUGIN_DIR "/libgstcoreelements.so";
  const auto is_set = [](const char* name) { return g_getenv(name) != nullptr; };
  const bool by_path =
      g_file_test(kCoreElements, G_FILE_TEST_EXISTS) &&
      std::ranges::none_of(std::array{"GST_PLUGIN_SYSTEM_PATH", "GST_PLUGIN_SYSTEM_PATH_1_0", "GST_TRACERS"},
                           is_set);
  if (by_path) g_setenv("GST_REGISTRY_DISABLE", "yes", FALSE);
  gst_init(nullptr, nullptr);
  if (GstPlugin* core = by_path ? gst_plugin_load_file(kCoreElements, nullptr) : nullptr)
    gst_object_unref(core);
  sig::send_log_to_gstreamer();
}

}  // namespace

int main(int argc, char** argv) {
  reserve_standard_descriptors();
  try {
    sig::command::watch_signals();
    start_gstreamer();
    const auto request = sig::command::parse_arguments(argc, argv);
    return request ? request->verb->run(*request) : 0;
  } catch (const std::exception&) {
    return sig::command::report_failure();
  }
}
