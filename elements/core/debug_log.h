#pragma once

namespace sig {

// Sends log_debug() to GStreamer's debug log, where GST_DEBUG=sig*:5 shows it.
void send_log_to_gstreamer();

}  // namespace sig
