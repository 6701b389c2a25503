#pragma once

#include <string>
#include <string_view>

namespace sig::csv {

struct Encoding {
  std::string name;  // Empty: UTF-8, but for lines that are not valid in it.
  size_t unit = 1;   // Bytes of a line end.
  bool big_endian = false;
  size_t mark_size = 0;  // Bytes of the byte-order mark.
};

// Throws UsageError unless the system can convert from `name`.
void check_encoding(const std::string& name);

// From the first four bytes of a file, and --encoding.
Encoding find_encoding(std::string_view start, const std::string& named);

bool is_utf8(std::string_view bytes);

// The name of the one-byte or East Asian encoding that `bytes` are likely in.
std::string guess_legacy_encoding(std::string_view bytes);

// Appends `bytes` as UTF-8. Returns false if some had to be replaced by U+FFFD.
bool append_decoded(std::string& text, std::string_view bytes, const std::string& encoding, size_t unit);

}  // namespace sig::csv
