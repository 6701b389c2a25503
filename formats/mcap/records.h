#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "kernels/base/bytes.h"
#include "kernels/base/error.h"

// The records that an MCAP file consists of. See https://mcap.dev/spec.
namespace sig::mcap {

static_assert(std::endian::native == std::endian::little, "numbers are loaded as they are");

constexpr std::string_view kMagic("\x89MCAP0\r\n");
constexpr size_t kRecordHeaderBytes = 9;  // The opcode, and the length of the body.

// Records with other opcodes are skipped.
enum class Opcode : uint8_t {
  invalid = 0,
  footer = 2,
  schema = 3,
  channel = 4,
  message = 5,
  chunk = 6,
  chunk_index = 8,
  statistics = 11,
  data_end = 15,
};

struct Record {
  Opcode opcode;
  std::string_view body;
};

template <class T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

inline std::string_view view_of(const Bytes& bytes) { return {bytes.as<const char>().data(), bytes.size}; }
inline Location at_byte(int64_t position) { return at("byte " + std::to_string(position)); }

// Removes the first record from `bytes`. Returns nothing if they hold no whole record.
inline std::optional<Record> take_record(std::string_view& bytes) {
  if (bytes.size() < kRecordHeaderBytes) return std::nullopt;
  const auto length = load<uint64_t>(bytes.data() + 1);
  if (length > bytes.size() - kRecordHeaderBytes) return std::nullopt;
  const Record record{static_cast<Opcode>(bytes[0]), bytes.substr(kRecordHeaderBytes, length)};
  bytes.remove_prefix(kRecordHeaderBytes + length);
  return record;
}

// Reads the fields of a record in order. Throws Error past its end.
struct RecordFields {
  std::string_view bytes(size_t count) {
    if (count > rest.size()) refuse_short();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  template <class T>
  T number() {
    return load<T>(bytes(sizeof(T)).data());
  }
  // A string or a map, which starts with its length in bytes.
  std::string_view sized() { return bytes(number<uint32_t>()); }
  // Out of line, so that the methods above are small enough to be inlined.
  [[noreturn, gnu::noinline]] static void refuse_short() {
    throw Error("a record is shorter than its fields, so the file is damaged");
  }

  std::string_view rest;
};

}  // namespace sig::mcap
