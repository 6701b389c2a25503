#include "kernels/base/sample_type.h"

#include <algorithm>
#include <array>

namespace sig {
namespace {

// In the order of Scalar.
constexpr std::array<std::string_view, 7> kScalarNames = {"u8", "i8", "u16", "i16", "i32", "f32", "f64"};

}  // namespace

std::string SampleType::name() const {
  return (is_complex() ? "c" : "") + std::string(kScalarNames.at(static_cast<size_t>(scalar)));
}

const std::vector<std::string>& sample_type_names() {
  static const std::vector<std::string> names = {"u8",  "i8",  "u16", "i16",  "i32",  "f32",
                                                 "f64", "cu8", "ci8", "ci16", "cf32", "cf64"};
  return names;
}

std::optional<SampleType> sample_type_named(std::string_view name) {
  if (std::ranges::count(sample_type_names(), name) == 0) return std::nullopt;
  const bool complex = name.starts_with('c');
  const auto index = std::ranges::find(kScalarNames, name.substr(complex ? 1 : 0)) - kScalarNames.begin();
  return SampleType{static_cast<Scalar>(index), complex ? 2 : 1};
}

}  // namespace sig
