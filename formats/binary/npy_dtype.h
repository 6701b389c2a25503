#pragma once

#include <optional>
#include <string>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"

namespace sig {

// How an npy file stores a cell.
class Dtype {
 public:
  // From a description such as "<f4". Throws Error if its cells are no numbers that a row can hold.
  explicit Dtype(const std::string& description);

  // Throws Error if NumPy has no such type.
  static std::string describe(SampleType type);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] SampleType type() const { return type_; }
  // Whether cells are stored as another type than type().
  [[nodiscard]] bool needs_converting() const { return convert_ != nullptr; }

  void make_native(const Bytes& cells) const;
  // Converts native cells. Returns the index of the first one that would change its value, if there is one.
  [[nodiscard]] std::optional<size_t> convert(const Bytes& cells, const Bytes& into) const {
    return convert_(cells, into);
  }

 private:
  size_t size_ = 0;
  SampleType type_;
  bool swapped_ = false;
  std::optional<size_t> (*convert_)(const Bytes&, const Bytes&) = nullptr;
};

}  // namespace sig
