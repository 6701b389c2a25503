#include "formats/text/line_noise.h"

#include <algorithm>

#include "formats/text/chars.h"

namespace sig::csv {
namespace {

constexpr size_t kLongestLoneCell = 64 << 10;

// A serial port gives NUL for a framing error, so NUL counts as noise here. 0x1A does not: DOS ends a file
// with it.
constexpr bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r' && c != '\x1A';
}

// The loop has no early exit, so that the compiler vectorises it.
bool has_control(std::string_view text) {
  uint8_t found = 0;
  for (const char c : text) found |= static_cast<uint8_t>(is_control(c));
  return found != 0;
}

bool is_endless_cell(std::string_view line) {
  return line.size() > kLongestLoneCell &&
         line.substr(0, kLongestLoneCell).find_first_of(",;|\t \r\n") == std::string_view::npos;
}

}  // namespace

void note_garbled(Notices& notices, int64_t line, const Message& cause) {
  notices.add(Notices::garbled, line, [&] { return Message("a garbled row is dropped: it {}", cause); });
}

std::optional<std::string> without_noise(std::string_view text, int64_t first_line, Notices& notices) {
  if (!has_control(text) && !is_endless_cell(text)) return std::nullopt;
  std::string clean;
  for (int64_t number = first_line; !text.empty(); ++number) {
    const std::string_view line(text.begin(), std::ranges::find_if(text, is_line_end));
    const bool is_binary = has_control(line);
    const bool is_noise = is_binary || is_endless_cell(line);
    if (is_noise)
      note_garbled(notices, number,
                   is_binary ? Message("has bytes that are no text") : Message("is too long"));
    text.remove_prefix(line.size());
    const std::string_view end = text.substr(0, text.starts_with("\r\n") ? 2 : 1);
    // A space keeps a CR and an LF on either side from becoming one line end.
    clean.append(is_noise ? " " : line).append(end);
    text.remove_prefix(end.size());
  }
  return clean;
}

}  // namespace sig::csv
