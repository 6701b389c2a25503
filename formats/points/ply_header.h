#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/points/scanner.h"

namespace sig::ply {

enum class Encoding : uint8_t { ascii, little_endian, big_endian };
constexpr Encoding kNative =
    std::endian::native == std::endian::little ? Encoding::little_endian : Encoding::big_endian;

enum class Type : uint8_t { u8, i8, u16, i16, i32, f32, f64, u32 };

// Calls `f` with a zero of the C++ type that `type` names.
template <class F>
constexpr decltype(auto) with_type(Type type, F&& f) {
  return type == Type::u32 ? f(uint32_t{}) : with_scalar(static_cast<Scalar>(type), f);
}
constexpr Type type_of(Scalar scalar) { return static_cast<Type>(scalar); }
constexpr size_t size_of(Type type) {
  return with_type(type, [](auto zero) { return sizeof zero; });
}
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64; }
std::string_view name_of(Type type);
std::string_view name_of(Encoding encoding);

template <class T>
T load(const char* from, Encoding encoding) {
  std::array<char, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(T));
  if (encoding != kNative) std::ranges::reverse(bytes);
  return std::bit_cast<T>(bytes);
}

inline double load(const char* from, Type type, Encoding encoding) {
  return with_type(type,
                   [&](auto zero) { return static_cast<double>(load<decltype(zero)>(from, encoding)); });
}

struct Property {
  std::string name;
  Type type = Type::f32;
  std::optional<Type> count_type;  // Of a list.
  size_t line = 0;                 // In Header::lines.
};

struct Element {
  std::string name;
  int64_t count = 0;
  std::vector<Property> properties;
  size_t line = 0;

  [[nodiscard]] bool has_data() const { return count > 0 && !properties.empty(); }
  [[nodiscard]] bool has_lists() const;
  // Of one binary record whose lists are empty.
  [[nodiscard]] size_t least_bytes() const;
};

struct Header {
  std::vector<std::string> lines;  // From "ply" to "end_header", as they were.
  std::string line_end = "\n";
  Encoding encoding = Encoding::ascii;
  std::vector<Element> elements;
  size_t vertex_element = 0;

  [[nodiscard]] const Element& vertices() const { return elements[vertex_element]; }
  [[nodiscard]] std::string text() const;
};

Header read_header(Scanner& scanner);
Header parse_header(std::vector<std::string> lines, std::string line_end);

// A column for each scalar property of the vertices, with the header kept in Schema::notes. The type is f32,
// or f64 if f32 cannot hold every property. It is never an integer, because a GStreamer element would then
// round values before the writer could warn.
Schema schema_of(const Header& header);

// Returns the header that schema_of() stored, or nothing if the rows did not come from a PLY file.
std::optional<Header> header_in(const Schema& schema);

}  // namespace sig::ply
