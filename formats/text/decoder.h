#pragma once

#include <functional>
#include <string>

#include "formats/io/reader.h"
#include "formats/text/notices.h"

namespace sig::csv {

// Throws UsageError unless iconv knows `name`.
void check_encoding(const std::string& name);

// Turns whole lines into UTF-8. The encoding is --encoding, else the one that the first bytes show.
// With neither, lines of valid UTF-8 stay as they are, and one guess serves for all other lines.
class Decoder {
 public:
  // Returns the first `size` bytes of the source, or fewer if it ends.
  using Peek = std::function<std::string_view(size_t size)>;

  Decoder(std::string named, const ByteSource& source, const Peek& peek);

  [[nodiscard]] size_t bom_size() const { return bom_size_; }
  // Bytes in a code unit: 2 for UTF-16, 4 for UTF-32, else 1.
  [[nodiscard]] size_t unit() const { return line_feed_.size(); }
  // The ASCII character in the code unit that `bytes` start with. A wide unit that holds none gives 0.
  [[nodiscard]] char ascii_of(std::string_view bytes) const;

  // Returns nothing if `lines` need no conversion. Invalid bytes become U+FFFD, with one notice for the file.
  std::optional<std::string> decode(std::string_view lines, int64_t first_line, Notices& notices);

 private:
  std::string encoding_;
  bool is_stated_ = false;             // As against guessed, or not needed yet.
  std::string_view line_feed_ = "\n";  // As the encoding spells it.
  size_t bom_size_ = 0;
  bool has_warned_ = false;
};

}  // namespace sig::csv
