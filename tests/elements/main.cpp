#include <gst/gst.h>
#include <gtest/gtest.h>

#include <cstdio>

#include "elements/plugin.h"
#include "tests/scratch.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Neither the user's registry nor an installed copy of the plugin may take part.
  const sig::test::Scratch scratch;
  g_setenv("GST_REGISTRY", scratch.path("registry.bin").c_str(), TRUE);
  g_unsetenv("GST_PLUGIN_PATH");
  // With further plugins GLib outgrows its table of quarks, and leaks the old one on purpose.
  g_setenv("GST_PLUGIN_LOADING_WHITELIST", "gstreamer:gst-plugins-base", TRUE);
  // It waits with no limit for a child process that opens every installed plugin.
  std::fputs("Scanning GStreamer's plugins\n", stderr);
  gst_init(nullptr, nullptr);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL));
  sig::register_static_plugin();
  const int status = RUN_ALL_TESTS();
  gst_deinit();  // The leaks tracer reports here.
  return status;
}
