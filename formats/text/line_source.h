#pragma once

#include <deque>
#include <optional>
#include <string>

#include "formats/io/reader.h"
#include "formats/text/decoder.h"
#include "formats/text/notices.h"

namespace sig::csv {

constexpr size_t kBlockBytes = 1 << 20;
constexpr size_t kMaxLineBytes = 256 << 20;

// Whole lines of UTF-8, the last with its line end.
struct Lines {
  std::shared_ptr<const void> owner;
  std::string_view text;
  int64_t first = 1;  // The number of the first line in the file.
  int64_t count = 0;
  int64_t position = 0;  // The byte offset and size in the file, before decoding.
  int64_t size = 0;
  bool follows_crlf = false;  // The previous block ended at the CR of a CRLF, whose LF was dropped.

  void set_text(std::string own_text);
  // `pieces` follow one another in the file.
  static Lines join(std::span<const Lines> pieces);
};

// Cuts a source into blocks of whole lines, and decodes them to UTF-8.
class LineSource {
 public:
  // Live lines that are noise come out blank, and are counted in `notices`.
  LineSource(ByteSource& source, std::string encoding, Notices& notices)
      : source_(source), named_encoding_(std::move(encoding)), notices_(notices) {}

  // For a live source: a line that grows past this is noise, and is not kept.
  void set_longest_line(size_t bytes) { longest_line_ = bytes; }

  // Whether to record which piece (a read or a datagram) completed each line. piece_of() looks it up, and
  // must be called with line numbers that never decrease.
  void keep_pieces(bool keep);
  LivePiece piece_of(int64_t line);
  // Keeps the last piece, since some of its lines may not be parsed yet.
  void forget_pieces() {
    if (!pieces_.empty()) pieces_.erase(pieces_.begin(), pieces_.end() - 1);
  }

  // Returns the whole lines in the next `most` bytes, at least one, or nothing at the end. A live source
  // returns the lines that have arrived.
  std::optional<Lines> take(size_t most);

  // Whether all lines are known to have been taken.
  [[nodiscard]] bool exhausted() const { return ended_ && begin_ == end_; }

  // Only for a source that can seek. Line number `line` starts at `position`, or after an LF there if
  // `after_cr`.
  void seek(int64_t position, int64_t line, bool after_cr);

 private:
  std::string_view peek(size_t size);
  void end_datagram();
  size_t read_to_cut(size_t most, bool& follows_crlf);
  void check_is_text() const;
  void blank_noise(Lines& lines, size_t cut);
  void read_more(size_t wanted);
  [[nodiscard]] std::string_view pending() const;
  [[nodiscard]] char ascii_at(size_t at) const { return decoder_->ascii_of(pending().substr(at)); }
  [[nodiscard]] size_t find_cut(size_t from, size_t most) const;
  void drop(size_t size);

  ByteSource& source_;
  std::string named_encoding_;
  Notices& notices_;
  size_t longest_line_ = kMaxLineBytes;
  size_t discarded_ = 0;  // Bytes dropped from the current line, which is too long.
  bool keeps_pieces_ = false;
  std::deque<std::pair<int64_t, LivePiece>> pieces_;  // Each with the number of the line after it.
  std::optional<Decoder> decoder_;
  Bytes buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  int64_t position_ = 0;  // Of begin_ in the file.
  int64_t line_ = 1;
  bool ended_ = false;
  bool after_cr_ = false;
};

}  // namespace sig::csv
