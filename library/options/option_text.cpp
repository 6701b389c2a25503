#include "library/options/option_text.h"

#include <glib.h>

#include <algorithm>
#include <charconv>

#include "kernels/base/error.h"

namespace sig {
namespace {

template <class T>
T parse_in_range(const Property& property, const std::string& text) {
  const T least = std::get<T>(property.least);
  const T most = std::get<T>(property.most);
  T number{};
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  if (failure == std::errc() && stop == end && number >= least && number <= most) return number;
  throw UsageError("`{}` takes a {}, {}, not '{}'", property.name,
                   std::is_integral_v<T> ? "whole number" : "number", describe_range(least, most), text);
}

Message quoted_option(std::string name) {
  std::erase(name, '`');
  return Message::from_markup("`" + name + "`");
}

}  // namespace

Property::Value parse_value(const Property& property, const std::string& text) {
  if (!g_utf8_validate(text.c_str(), -1, nullptr)) throw UsageError("`{}` takes UTF-8 text", property.name);
  const bool is_flag = std::holds_alternative<bool>(property.initial);
  const auto choices = is_flag ? std::vector<std::string>{"true", "false"} : property.choices;
  if (!choices.empty() && std::ranges::count(choices, text) == 0)
    throw UsageError("`{}` takes {}, not '{}'", property.name, alternatives(choices), text);
  if (is_flag) return text == "true";
  if (std::holds_alternative<int64_t>(property.initial)) return parse_in_range<int64_t>(property, text);
  if (std::holds_alternative<double>(property.initial)) return parse_in_range<double>(property, text);
  return text;
}

Settings parse_settings(std::span<const Property> properties, const OptionTexts& options, const char* job) {
  Settings settings(properties);
  for (const auto& [name, text] : options) {
    const auto property = std::ranges::find(properties, name, &Property::name);
    if (property == properties.end()) throw UsageError("{} has no option {}", job, quoted_option(name));
    settings.set(name, parse_value(*property, text));
  }
  return settings;
}

std::string alternatives(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += &word == &words.back() ? " or " : ", ";
    text += word;
  }
  return text;
}

}  // namespace sig
