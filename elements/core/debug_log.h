#pragma once

namespace sig {

// Makes GST_DEBUG=sig*:5 show the log.
void send_log_to_gstreamer();

}  // namespace sig
