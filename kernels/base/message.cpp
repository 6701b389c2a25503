#include "kernels/base/message.h"

#include <algorithm>

namespace sig {
namespace {

// The escape sequence for a backtick in an argument, so that it does not start an option.
constexpr std::string_view kLiteralBacktick = "`\x01";

// Cuts markup at its backticks. Plain text has the even indices, and options the odd ones.
std::vector<std::string> split_markup(std::string_view markup) {
  std::vector<std::string> parts(1);
  for (size_t i = 0; i < markup.size(); ++i) {
    if (markup[i] == '`' && !markup.substr(i).starts_with(kLiteralBacktick)) {
      parts.emplace_back();
    } else {
      parts.back() += markup[i];
      if (markup[i] == '`') ++i;
    }
  }
  return parts;
}

// "max-gap=1s" becomes max_gap="1s". Whole numbers and values in quotes stay as they are.
std::string as_keyword(const std::string& option) {
  const size_t name_size = std::min(option.find('='), option.size());
  std::string name = option.substr(0, name_size);
  std::ranges::replace(name, '-', '_');
  if (name_size == option.size()) return name;
  const std::string value = option.substr(name_size + 1);
  const bool is_literal =
      value.starts_with('\'') || value.find_first_not_of("0123456789") == std::string::npos;
  return name + (is_literal ? "=" + value : "=\"" + value + "\"");
}

}  // namespace

Message Message::from_markup(std::string markup) {
  Message message;
  message.markup_ = std::move(markup);
  return message;
}

std::string Message::escaped(std::string_view text) {
  std::string markup;
  for (const char& c : text) markup += c == '`' ? kLiteralBacktick : std::string_view(&c, 1);
  return markup;
}

std::string Message::text(OptionStyle style) const {
  std::string text;
  bool is_option = true;
  for (std::string& part : split_markup(markup_)) {
    is_option = !is_option;
    if (is_option && style == OptionStyle::flag) {
      const size_t name_size = std::min(part.find('='), part.size());
      if (name_size < part.size()) part[name_size] = ' ';
      text += name_size == 1 ? "-" : "--";
    }
    if (is_option && style == OptionStyle::keyword) part = as_keyword(part);
    // A bare name would read as an ordinary word.
    const bool is_quoted = is_option && style != OptionStyle::flag && part.find('=') == std::string::npos;
    text += is_quoted ? "'" + part + "'" : part;
  }
  return text;
}

std::vector<std::string> Message::options() const {
  const std::vector<std::string> parts = split_markup(markup_);
  std::vector<std::string> names;
  for (size_t i = 1; i < parts.size(); i += 2) names.push_back(parts[i].substr(0, parts[i].find('=')));
  return names;
}

std::string counted(uint64_t count, const char* one, const char* several) {
  return fmt::format("{} {}", count, count == 1 ? one : several);
}

}  // namespace sig
