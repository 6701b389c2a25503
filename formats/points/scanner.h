#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/io/reader.h"

namespace sig {

// The most that one line or record may take.
constexpr size_t kMaxRecordBytes = 256 << 20;

// A buffered reader of bytes and lines. A returned view is valid until the next call that reads.
class Scanner {
 public:
  explicit Scanner(ByteSource& source) : source_(source) {}

  // At least `count` bytes, unless the file ends first. They stay unread.
  std::string_view peek(size_t count) {
    if (end_ - begin_ < count) fill(count);
    return {buffer_.data() + begin_, end_ - begin_};
  }
  // Consumes `count` bytes, at most as many as peek() returned.
  void skip(size_t count) {
    begin_ += count;
    position_ += static_cast<int64_t>(count);
  }

  // Skips a UTF-8 byte-order mark and settles the line end: that of the first line. Throws Error for UTF-16.
  void start_text();
  [[nodiscard]] const std::string& line_end() const { return line_end_; }
  // Returns the next line without its line end, or nothing at the end of the file.
  std::optional<std::string_view> line();
  // Like line(), but skips blank lines.
  std::optional<std::string_view> filled_line();
  // Of the last line that was read, from 1.
  [[nodiscard]] int64_t line_number() const { return line_number_; }

  [[nodiscard]] int64_t position() const { return position_; }
  // Known only for a source that can seek.
  [[nodiscard]] std::optional<int64_t> bytes_left() const;
  // Whether the rows read so far should go out now, because the next read of a live source would block.
  [[nodiscard]] bool would_wait() const { return begin_ == end_ && source_.is_live(); }

 private:
  void fill(size_t count);

  ByteSource& source_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  bool ended_ = false;
  int64_t position_ = 0;
  int64_t line_number_ = 0;
  std::string line_end_ = "\n";
};

// Takes the first word off `text`. Empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r'; };
  size_t begin = 0;
  while (begin < text.size() && is_space(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !is_space(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

// Nothing unless all of `word` is a number within the range of T, which is float or double.
template <class T>
std::optional<T> number_in(std::string_view word);

// Nothing unless all of `word` is a whole number of zero or more.
std::optional<int64_t> count_in(std::string_view word);

// For messages: in quotes, printable and short.
std::string quoted_word(std::string_view word);

Bytes to_bytes(std::string text);

}  // namespace sig
