#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "formats/hdf5/library.h"

namespace sig::hdf5 {

// One number or string within an element of a dataset.
struct Leaf {
  enum Kind : uint8_t { number, boolean, label, fixed_text, text_pointer };

  Kind kind = number;
  std::string code;  // For all but text, as NumPy spells the type: "i2", "f8".
  size_t size = 0;
  size_t offset = 0;
  std::string name = {};  // "pose.x" or "accel.0". Empty if the leaf is the whole element.
  std::map<int64_t, std::string> labels = {};  // The names of an enumeration.
  bool is_space_padded = false;

  [[nodiscard]] bool is_text() const { return kind >= fixed_text; }
  // For text: the string of the cell at `cell`.
  [[nodiscard]] std::string text(const std::byte* cell) const;
};

// How the elements of a dataset or attribute lie in memory once they are read: packed, in native byte order.
struct Element {
  // Throws Error for a type that contradicts itself.
  explicit Element(hid_t stored_type);

  // Whether it is one real number.
  [[nodiscard]] bool is_plain() const {
    return leaves.size() == 1 && leaves[0].name.empty() && !leaves[0].is_text();
  }

  Id type;  // Not open if there are no leaves.
  size_t size = 0;
  std::vector<Leaf> leaves;
  std::vector<std::string> left_out;  // Members such as references and lists of varying length.
  bool is_complex = false;            // Whether it is a pair such as h5py's (r, i).
};

// Calls `f` with a zero of the C++ type that `code` names.
template <class F>
void with_code(std::string_view code, const F& f) {
  if (code == "f4") return f(float{});
  if (code == "f8") return f(double{});
  const bool is_signed = code[0] == 'i';
  if (code[1] == '1') return is_signed ? f(int8_t{}) : f(uint8_t{});
  if (code[1] == '2') return is_signed ? f(int16_t{}) : f(uint16_t{});
  if (code[1] == '4') return is_signed ? f(int32_t{}) : f(uint32_t{});
  return is_signed ? f(int64_t{}) : f(uint64_t{});
}

// "a.b", or whichever part is not empty.
std::string dotted(const std::string& outer, const std::string& inner);

}  // namespace sig::hdf5
