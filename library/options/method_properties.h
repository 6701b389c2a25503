#pragma once

#include "kernels/base/settings.h"
#include "kernels/methods/method.h"

namespace sig {

// The property `method`, with "auto" before `choices`. `auto_help` says what "auto" selects.
inline Property method_property(const std::string& auto_help, std::vector<std::string> choices) {
  choices.insert(choices.begin(), "auto");
  return Property::choice("method", "How to compute the new values; auto is " + auto_help,
                          std::move(choices));
}

inline Property ends_property() {
  return Property::choice("ends", "The end condition of a spline; clamped ends are level", ends_names());
}

}  // namespace sig
