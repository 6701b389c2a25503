#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "kernels/plan/rounding.h"

namespace sig {

// The number types of an array. The kernels compute on fewer; see Scalar.
enum class NumberType : uint8_t { boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64 };

// A float of 16 bits: IEEE binary16 if 10 of them are the fraction, and bfloat16 if 7 are.
template <int kFraction>
struct ShortFloat {
  static constexpr int kBias = (1 << (14 - kFraction)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << kFraction;

  uint16_t bits;

  // Rounds half to even.
  static SIG_PORTABLE ShortFloat nearest(double value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    if (!std::isfinite(value))
      return {static_cast<uint16_t>(sign | kInfinity | (std::isnan(value) ? 0x40 : 0))};
    const int own = static_cast<int>(std::bit_cast<uint64_t>(value) >> 52 & 0x7FF) - 1023;
    const int exponent = own < 1 - kBias ? 1 - kBias : own;
    // The significand's leading 1, and any carry from rounding, add to the exponent's field.
    const auto significand =
        static_cast<int>(std::rint(std::abs(value) * power_of_two(kFraction - exponent)));
    const int size = ((exponent + kBias - 1) << kFraction) + significand;
    return {static_cast<uint16_t>(sign | (size < kInfinity ? size : kInfinity))};
  }

  [[nodiscard]] SIG_PORTABLE double value() const {
    const int size = bits & 0x7FFF;
    const int field = size >> kFraction > 0 ? size >> kFraction : 1;
    const double finite = (size - ((field - 1) << kFraction)) * power_of_two(field - kBias - kFraction);
    const double magnitude = size < kInfinity ? finite : (size == kInfinity ? INFINITY : NAN);
    return bits == size ? magnitude : -magnitude;
  }

 private:
  static SIG_PORTABLE double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
  }
};

// Calls `f` with a zero of the C++ type that `element` names.
template <class F>
constexpr decltype(auto) with_element(NumberType element, F&& f) {
  switch (element) {
    case NumberType::boolean:
      return f(bool{});
    case NumberType::u8:
      return f(uint8_t{});
    case NumberType::i8:
      return f(int8_t{});
    case NumberType::u16:
      return f(uint16_t{});
    case NumberType::i16:
      return f(int16_t{});
    case NumberType::u32:
      return f(uint32_t{});
    case NumberType::i32:
      return f(int32_t{});
    case NumberType::u64:
      return f(uint64_t{});
    case NumberType::i64:
      return f(int64_t{});
    case NumberType::f16:
      return f(ShortFloat<10>{});
    case NumberType::bf16:
      return f(ShortFloat<7>{});
    case NumberType::f32:
      return f(float{});
    case NumberType::f64:
      break;
  }
  return f(double{});
}

constexpr size_t size_of(NumberType element) {
  constexpr size_t kSizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
  return kSizes[static_cast<size_t>(element)];
}

constexpr bool is_float(NumberType element) { return element >= NumberType::f16; }

template <class T>
SIG_PORTABLE double widened(T number) {
  if constexpr (std::is_class_v<T>) {
    return number.value();
  } else {
    return static_cast<double>(number);
  }
}

// As narrow(), for every NumberType.
template <class Out>
SIG_PORTABLE Out narrowed(double value, bool& is_clipped) {
  if constexpr (std::is_class_v<Out>) {
    const Out result = Out::nearest(value);
    is_clipped = std::isinf(result.value()) && !std::isinf(value);
    return result;
  } else if constexpr (std::is_same_v<Out, bool>) {
    is_clipped = value >= 1.5;
    return value > 0.5;
  } else {
    // In f64 the largest 64-bit integer rounds up to a power of two, which the type cannot hold.
    constexpr auto kMost = static_cast<double>(std::numeric_limits<Out>::max());
    if (std::is_floating_point_v<Out> || !(value >= kMost)) return narrow<Out>(value, is_clipped);
    is_clipped = std::rint(value) > kMost;
    return std::numeric_limits<Out>::max();
  }
}

}  // namespace sig
