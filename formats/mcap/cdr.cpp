#include "formats/mcap/cdr.h"

#include <glib.h>

#include <memory>

#include "kernels/base/error.h"

namespace sig::mcap {

CdrReader::CdrReader(std::string_view message) {
  constexpr size_t kHeaderBytes = 4;
  if (message.size() < kHeaderBytes) refuse_short();
  if (message[0] != 0 || (message[1] != 0 && message[1] != 1)) {
    throw Error("its encoding is 0x{:02x}{:02x}, and not the plain CDR of ROS 2", message[0] & 0xFF,
                message[1] & 0xFF);
  }
  is_big_endian_ = message[1] == 0;
  body_ = message.substr(kHeaderBytes);
}

void CdrReader::refuse_short() {
  throw Error("it is shorter than its type needs, so the message or its definition is damaged");
}

void CdrReader::append_string(const Primitive& type, std::string& text) {
  const uint32_t length = word();
  if (type.size == 1) {
    std::string_view bytes(numbers(1, length), length);
    if (bytes.ends_with('\0')) bytes.remove_suffix(1);
    if (g_utf8_validate_len(bytes.data(), bytes.size(), nullptr) != FALSE) {
      text += bytes;
    } else {
      text += std::unique_ptr<gchar, decltype(&g_free)>(g_utf8_make_valid(bytes.data(), std::ssize(bytes)),
                                                        g_free)
                  .get();
    }
    return;
  }
  // Fast DDS gives four bytes to each UTF-16 code unit.
  if (length > left() / type.size) refuse_short();
  std::vector<gunichar2> units(length);
  for (gunichar2& unit : units) unit = word();
  if (units.empty()) return;
  const std::unique_ptr<gchar, decltype(&g_free)> converted(
      g_utf16_to_utf8(units.data(), length, nullptr, nullptr, nullptr), g_free);
  text += converted ? converted.get() : "\uFFFD";
}

// Every element has at least one byte, so a false count soon runs into the end of the message.
void CdrReader::skip_elements(const Member& member, uint32_t count) {
  if (member.is_number()) {
    numbers(member.primitive->size, count);
    return;
  }
  for (uint32_t i = 0; i < count; ++i) {
    if (member.nested == nullptr) {
      numbers(member.primitive->size, word());
    } else {
      for (const Member& part : member.nested->members) skip(part);
    }
  }
}

}  // namespace sig::mcap
