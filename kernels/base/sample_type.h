#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sig {

enum class Scalar : uint8_t { u8, i8, u16, i16, i32, f32, f64 };

// Calls `f` with a zero of the C++ type that `scalar` names.
template <class F>
constexpr decltype(auto) with_scalar(Scalar scalar, F&& f) {
  switch (scalar) {
    case Scalar::u8:
      return f(uint8_t{});
    case Scalar::i8:
      return f(int8_t{});
    case Scalar::u16:
      return f(uint16_t{});
    case Scalar::i16:
      return f(int16_t{});
    case Scalar::i32:
      return f(int32_t{});
    case Scalar::f32:
      return f(float{});
    case Scalar::f64:
      break;
  }
  return f(double{});
}

constexpr size_t size_of(Scalar scalar) {
  return with_scalar(scalar, [](auto zero) { return sizeof zero; });
}

constexpr bool is_float(Scalar scalar) { return scalar == Scalar::f32 || scalar == Scalar::f64; }

// The type of a cell: one scalar, or two for a complex number.
struct SampleType {
  Scalar scalar = Scalar::f64;
  int parts = 1;

  [[nodiscard]] constexpr size_t size() const { return size_of(scalar) * parts; }
  [[nodiscard]] constexpr bool is_complex() const { return parts == 2; }
  [[nodiscard]] std::string name() const;
  bool operator==(const SampleType&) const = default;
};

// "u8" to "cf64", as they are written in caps, flags and extensions.
const std::vector<std::string>& sample_type_names();
std::optional<SampleType> sample_type_named(std::string_view name);

}  // namespace sig
