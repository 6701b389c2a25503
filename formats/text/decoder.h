#pragma once

#include <functional>
#include <string>

#include "formats/io/reader.h"
#include "formats/text/notices.h"

namespace sig::csv {

// Throws UsageError unless iconv knows `name`.
void check_encoding(const std::string& name);

// Converts whole lines to UTF-8. The option `encoding` names the encoding, or the first bytes show UTF-16 or
// UTF-32. Otherwise lines of valid UTF-8 are kept, and all other lines share one guessed encoding.
class Decoder {
 public:
  // Returns the first `size` bytes of the source, or fewer if it ends.
  using Peek = std::function<std::string_view(size_t size)>;

  Decoder(std::string named, const ByteSource& source, const Peek& peek);

  [[nodiscard]] size_t bom_size() const { return bom_size_; }
  // Bytes in a code unit: 2 for UTF-16, 4 for UTF-32, else 1.
  [[nodiscard]] size_t unit() const { return line_feed_.size(); }
  // Returns the first code unit of `bytes` as a char, or 0 for a wide unit that does not fit one byte.
  [[nodiscard]] char ascii_of(std::string_view bytes) const;

  // Returns nothing if `lines` need no conversion. Invalid bytes become U+FFFD, with one notice for the file.
  std::optional<std::string> decode(std::string_view lines, int64_t first_line, Notices& notices);

 private:
  std::string encoding_;
  bool is_stated_ = false;             // By `encoding` or the first bytes, rather than guessed.
  std::string_view line_feed_ = "\n";  // The bytes of LF in this encoding.
  size_t bom_size_ = 0;
  bool has_warned_ = false;
};

}  // namespace sig::csv
