#pragma once

#include <fmt/format.h>

#include "kernels/base/settings.h"

// Options whose values are given as text, as on a command line or in the C interface.
namespace sig {

// By name, with hyphens.
using OptionTexts = std::map<std::string, std::string>;

// Throws UsageError if `text` is no valid value of the property.
Property::Value parse_value(const Property& property, const std::string& text);

// Throws UsageError for an invalid value, or for an option that is none of `properties`. `job` is for that
// message: "resample on an array".
Settings parse_settings(std::span<const Property> properties, const OptionTexts& options, const char* job);

// For messages: "a, b or c".
std::string alternatives(const std::vector<std::string>& words);

template <class T>
std::string describe_range(T least, T most) {
  return most >= INT32_MAX ? fmt::format("{} or more", least) : fmt::format("{} to {}", least, most);
}

}  // namespace sig
