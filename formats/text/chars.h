#pragma once

#include <string>
#include <string_view>

// ASCII character classes and string helpers that do not depend on the locale.
namespace sig::csv {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
constexpr bool starts_number(char c) { return is_digit(c) || c == '-' || c == '+' || c == '.'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
// Loggers that lose power and fixed-width exports pad with NUL; DOS ends a file with 0x1A.
constexpr bool is_padding(char c) { return c == ' ' || c == '\t' || c == '\0' || c == '\x1A'; }

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
// For messages: in quotes, on one line and not too long.
std::string shown(std::string_view text);

}  // namespace sig::csv
