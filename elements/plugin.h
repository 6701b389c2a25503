#pragma once

namespace sig {

// Registers the elements in this process, with no plugin file. Call it after gst_init.
void register_static_plugin();

}  // namespace sig
