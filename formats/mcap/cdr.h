#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "formats/mcap/types.h"

namespace sig::mcap {

// Reads one message in CDR, the encoding of ROS 2. Its methods throw Error past the message's end.
class CdrReader {
 public:
  explicit CdrReader(std::string_view message);

  [[nodiscard]] size_t left() const { return body_.size() - position_; }
  [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }

  // Returns `count` numbers of `size` bytes each, in the message's byte order.
  const char* numbers(size_t size, size_t count) {
    // Numbers are aligned to their size, but an empty sequence has no padding.
    const size_t start = count == 0 ? position_ : (position_ + size - 1) & ~(size - 1);
    position_ = start + size * count;
    if (position_ > body_.size()) refuse_short();
    return body_.data() + start;
  }
  uint32_t word() {
    uint32_t value = 0;
    std::memcpy(&value, numbers(sizeof value, 1), sizeof value);
    return is_big_endian_ ? __builtin_bswap32(value) : value;
  }
  // Appends a string or a wide string to `text`, as valid UTF-8.
  void append_string(const Primitive& type, std::string& text);

  // The number of elements of a member. That of a sequence is read from the message.
  uint32_t length_of(const Member& member) {
    return member.shape == Member::sequence ? word() : member.length;
  }
  void skip_elements(const Member& member, uint32_t count);
  void skip(const Member& member) { skip_elements(member, length_of(member)); }

 private:
  [[noreturn]] static void refuse_short();

  std::string_view body_;
  size_t position_ = 0;
  bool is_big_endian_ = false;
};

}  // namespace sig::mcap
