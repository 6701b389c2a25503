#pragma once

#include <optional>
#include <string>

#include "elements/formats/csv/encoding.h"
#include "elements/formats/reader.h"

namespace sig::csv {

constexpr size_t kBlockBytes = 1 << 20;
constexpr size_t kMaxLineBytes = 256 << 20;

// Whole lines of UTF-8, the last with its line end.
struct Lines {
  std::shared_ptr<const void> owner;
  std::string_view text;
  int64_t first = 1;  // The number of the first line in the file.
  int64_t count = 0;
  int64_t position = 0;  // Where they are in the file's own bytes.
  int64_t size = 0;
  bool follows_crlf = false;  // The last block ended between CR and LF, and that LF is in neither.

  void set_text(std::string own_text);
  // `pieces` follow one another in the file.
  static Lines join(std::span<const Lines> pieces);
};

// Cuts a file into blocks of lines, and decodes them.
class LineSource {
 public:
  LineSource(ByteSource& source, std::string encoding, Reporter& reporter)
      : source_(source), named_encoding_(std::move(encoding)), reporter_(reporter) {}

  // The lines in the next `most` bytes, but at least one; nothing at the end. A live source gives those that
  // have arrived.
  std::optional<Lines> take(size_t most);

  // Whether all lines are known to have been taken.
  [[nodiscard]] bool exhausted() const { return ended_ && begin_ == end_; }

  // Only for a source that can seek. Line number `line` starts at `position`, or after an LF there if
  // `after_cr`.
  void seek(int64_t position, int64_t line, bool after_cr);

 private:
  void start();
  void read_more(size_t wanted);
  [[nodiscard]] std::string_view pending() const;
  [[nodiscard]] char ascii_at(size_t at) const;
  [[nodiscard]] size_t find_cut(size_t from, size_t most) const;
  void drop(size_t size);
  void decode(Lines& lines);

  ByteSource& source_;
  std::string named_encoding_;
  Reporter& reporter_;
  std::optional<Encoding> encoding_;
  std::string legacy_encoding_;
  Bytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  int64_t position_ = 0;  // Of begin_ in the file.
  int64_t line_ = 1;
  bool ended_ = false;
  bool after_cr_ = false;
  bool warned_ = false;
};

}  // namespace sig::csv
