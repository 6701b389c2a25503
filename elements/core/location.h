#pragma once

#include <string>

#include "elements/core/handles.h"
#include "kernels/base/settings.h"

namespace sig {

// The property of an element that opens a file itself.
constexpr const char* kLocation = "location";

// The path that `location` gives, or "". A launch line takes only UTF-8, so it may also be a file:// URI.
inline std::string location_of(const Settings& settings) {
  const std::string& text = settings.text(kLocation);
  const auto path = own(g_filename_from_uri(text.c_str(), nullptr, nullptr));
  return path ? path.get() : text;
}

}  // namespace sig
