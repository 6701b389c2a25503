#include "formats/sigmf/datatype.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "formats/text/chars.h"
#include "kernels/base/error.h"
#include "kernels/base/words.h"

namespace sig::sigmf {
namespace {

constexpr const char* kNativeSuffix = std::endian::native == std::endian::little ? "_le" : "_be";

// Files that leave out the byte order are common, and little-endian.
std::string scalar_in(const std::string& name) {
  const bool has_order = name.ends_with("_le") || name.ends_with("_be");
  std::string scalar = name.find_first_of("rc") == 0 ? name.substr(1, name.size() - (has_order ? 4 : 1)) : "";
  if (scalar.size() > 3 || !lists(" f32 f64 i32 u32 i16 u16 i8 u8 ", scalar))
    throw Error("core:datatype is {}, and must be one such as cf32_le, ri16_be or cu8", csv::shown(name));
  return scalar;
}

template <class Integer, class Float>
Bytes widen(const Bytes& stored) {
  Bytes values = allocate_bytes(stored.size / sizeof(Integer) * sizeof(Float));
  std::ranges::copy(stored.as<const Integer>(), values.as<Float>().begin());
  return values;
}

template <class Integer, class Float>
Bytes narrow(const Bytes& values, int64_t& clipped) {
  using Limits = std::numeric_limits<Integer>;
  Bytes stored = allocate_bytes(values.size / sizeof(Float) * sizeof(Integer));
  std::ranges::transform(values.as<const Float>(), stored.as<Integer>().begin(), [&](Float value) {
    if (std::isnan(value))
      throw Error("a sample is missing, which integers cannot hold; give `output-type` a float type");
    const Float whole = std::rint(value);
    const Float held = std::clamp<Float>(whole, Limits::min(), Limits::max());
    clipped += held != whole ? 1 : 0;
    return static_cast<Integer>(held);
  });
  return stored;
}

}  // namespace

Datatype::Datatype(const std::string& name)
    : name_(name),
      scalar_(scalar_in(name)),
      part_(fmt::format("{}{}{}", name.ends_with("_be") ? '>' : '<', scalar_[0],
                        std::stoi(scalar_.substr(1)) / 8)) {
  const bool is_complex = name[0] == 'c';
  type_ = sample_type_named((is_complex ? "c" : "") + scalar_)
              .value_or(SampleType{scalar_ == "u16" ? Scalar::f32 : Scalar::f64, is_complex ? 2 : 1});
  name_ = name[0] + scalar_ + (part_.size() == 1 ? "" : (name.ends_with("_be") ? "_be" : "_le"));
}

Datatype::Datatype(const SampleType& type)
    : Datatype((type.is_complex() ? "c" : "r") + SampleType{type.scalar}.name() + kNativeSuffix) {}

Bytes Datatype::load(const Bytes& stored) const {
  part_.make_native(stored);
  if (size() == type_.size()) return stored;
  if (scalar_ == "u16") return widen<uint16_t, float>(stored);
  return scalar_ == "u32" ? widen<uint32_t, double>(stored) : widen<int32_t, double>(stored);
}

Bytes Datatype::store(const Bytes& values, int64_t& clipped) const {
  Bytes stored;
  if (size() == type_.size()) {
    if (part_.size() == 1 || name_.ends_with(kNativeSuffix)) return values;
    stored = allocate_bytes(values.size);
    std::copy_n(values.data, values.size, stored.data);
  } else if (scalar_ == "u16") {
    stored = narrow<uint16_t, float>(values, clipped);
  } else {
    stored = scalar_ == "u32" ? narrow<uint32_t, double>(values, clipped)
                              : narrow<int32_t, double>(values, clipped);
  }
  part_.make_native(stored);
  return stored;
}

}  // namespace sig::sigmf
