#pragma once

#include <string>

#include "formats/binary/npy_dtype.h"
#include "kernels/base/rows.h"

namespace sig::sigmf {

// How a recording stores its samples: "cf32_le", "ri16_be", "cu8".
class Datatype {
 public:
  // Throws Error for a name that the specification does not allow.
  explicit Datatype(const std::string& name);
  // The datatype that holds these samples as they are.
  explicit Datatype(const SampleType& type);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] size_t size() const { return part_.size() * type_.parts; }
  // That of the rows. Integers for which rows have no type become floats that hold them exactly.
  [[nodiscard]] const SampleType& sample_type() const { return type_; }

  // Turns stored samples into those of rows, in place if they have one size.
  [[nodiscard]] Bytes load(const Bytes& stored) const;
  // The reverse. It rounds, and adds the parts that it clips to `clipped`. Throws Error for a NaN.
  [[nodiscard]] Bytes store(const Bytes& values, int64_t& clipped) const;

 private:
  std::string name_;
  std::string scalar_;  // "u16".
  Dtype part_;
  SampleType type_;
};

}  // namespace sig::sigmf
