#pragma once

#include <span>
#include <string>

namespace sig {

// Registers the elements in this process, with no plugin file. Call it after gst_init.
void register_static_plugin();

// Like register_static_plugin(), but only for the elements among `words`, such as those of a launch line.
// Each element takes time to register. It may be called again, from the same thread.
void register_static_elements(std::span<const std::string> words);

}  // namespace sig
