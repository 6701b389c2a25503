#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace sig {

// How a front end writes an option: --max-gap 1s, max-gap=1s, or max_gap="1s".
enum class OptionStyle : uint8_t { flag, property, keyword };

// A sentence for the user that may name options, so that each front end can write them its own way.
//
// The format string puts each option in backticks: Message("give `method=sinc` or raise `max-fill`").
// Arguments are always plain text, whatever they contain, unless they are Messages themselves.
class Message {
 public:
  template <class T>
  using Argument = std::conditional_t<std::is_arithmetic_v<std::decay_t<T>>, std::decay_t<T>, std::string>;
  template <class... Args>
  using Pattern = fmt::format_string<Argument<Args>...>;

  Message() = default;
  template <class... Args>
  explicit Message(Pattern<Args...> pattern, const Args&... args)
      : markup_(fmt::format(pattern, argument(args)...)) {}

  // For passing a Message through a channel that carries only text.
  static Message from_markup(std::string markup);
  [[nodiscard]] const std::string& markup() const { return markup_; }

  [[nodiscard]] bool empty() const { return markup_.empty(); }
  [[nodiscard]] std::string text(OptionStyle style) const;
  // The names of the options that it mentions, in order.
  [[nodiscard]] std::vector<std::string> options() const;

 private:
  static std::string escaped(std::string_view text);

  template <class T>
  static Argument<T> argument(const T& value) {
    if constexpr (std::is_same_v<T, Message>) {
      return value.markup_;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      return escaped(value);
    } else {
      return escaped(fmt::format("{}", T(value)));
    }
  }

  std::string markup_;
};

// "1 row", "2 rows".
std::string counted(uint64_t count, const char* one, const char* several);

}  // namespace sig
