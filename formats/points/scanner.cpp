#include "formats/points/scanner.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/base/error.h"

namespace sig {

void Scanner::fill(size_t count) {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  while (end_ < count && !ended_) {
    // It grows with the bytes that have come, not with what a damaged count asks for.
    if (end_ == buffer_.size()) buffer_.resize(end_ + kBufferBytes);
    const size_t got = source_.read(std::as_writable_bytes(std::span(buffer_)).subspan(end_));
    ended_ = got == 0;
    end_ += got;
  }
}

void Scanner::start_text() {
  constexpr size_t kLongestFirstLine = 4096;
  std::string_view start = peek(3);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    throw Error(at_line(1), "the text is UTF-16; save it as ASCII or UTF-8");
  if (start.starts_with("\xEF\xBB\xBF")) skip(3);
  for (size_t i = 0; i < kLongestFirstLine && (start = peek(i + 2)).size() > i + 1; ++i) {
    if (start[i] == '\r') line_end_ = start[i + 1] == '\n' || start[i + 1] == '\r' ? "\r\n" : "\r";
    if (start[i] == '\r' || start[i] == '\n') return;
  }
}

std::optional<std::string_view> Scanner::line() {
  std::string_view text = peek(1);
  if (text.empty()) return std::nullopt;
  ++line_number_;
  size_t end = text.find(line_end_.back());
  while (end == std::string_view::npos) {
    const size_t searched = text.size();
    if (searched > kMaxRecordBytes)
      throw Error(at_line(line_number_), "it is longer than the limit of 256 MiB");
    text = peek(searched + 1);
    end = text.size() == searched ? searched : text.find(line_end_.back(), searched);
  }
  skip(std::min(end + 1, text.size()));
  text = text.substr(0, end);
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::optional<std::string_view> Scanner::filled_line() {
  while (const auto text = line()) {
    if (text->find_first_not_of(" \t\r") != std::string_view::npos) return text;
  }
  return std::nullopt;
}

std::optional<int64_t> Scanner::bytes_left() const {
  const auto size = source_.size();
  return size ? std::optional(*size - position_) : std::nullopt;
}

template <class T>
std::optional<T> number_in(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value = 0;
  const char* end = word.data() + word.size();
  const auto [stop, failure] = fast_float::from_chars(word.data(), end, value);
  // Releases of fast_float differ in whether they call an overflow or an underflow a failure.
  if (failure == std::errc::invalid_argument || stop != end) return std::nullopt;
  if (std::isinf(value) && word.find_first_of("iI") == std::string_view::npos) return std::nullopt;
  return value;
}
template std::optional<float> number_in(std::string_view);
template std::optional<double> number_in(std::string_view);

std::optional<int64_t> count_in(std::string_view word) {
  int64_t count = 0;
  const char* end = word.data() + word.size();
  const auto [stop, failure] = std::from_chars(word.data(), end, count);
  return failure == std::errc() && stop == end && count >= 0 ? std::optional(count) : std::nullopt;
}

std::string quoted_word(std::string_view word) {
  constexpr size_t kMostBytes = 40;
  std::string text(word.substr(0, kMostBytes));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + text + (word.size() > kMostBytes ? "...'" : "'");
}

Bytes to_bytes(std::string text) {
  const auto owner = std::make_shared<std::string>(std::move(text));
  return {owner, reinterpret_cast<std::byte*>(owner->data()), owner->size()};
}

}  // namespace sig
