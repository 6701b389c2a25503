#include "formats/text/chars.h"

#include <algorithm>

namespace sig::csv {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string shown(std::string_view text) {
  size_t size = std::min<size_t>(text.size(), 60);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  std::string part(text.substr(0, size));
  std::ranges::replace_if(
      part, [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + part + (size < text.size() ? "...'" : "'");
}

}  // namespace sig::csv
