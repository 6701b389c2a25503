#include "formats/hdf5/element.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "formats/text/chars.h"
#include "kernels/base/error.h"
#include "kernels/base/words.h"

namespace sig::hdf5 {
namespace {

constexpr size_t kMostLeaves = 1 << 17;
constexpr size_t kLargestElement = 1 << 24;

// libhdf5 trusts the sizes within a type, and would convert past the end of a cell.
void require_sound(bool is_sound) {
  if (!is_sound) throw Error("the description of its type is damaged");
}

std::string raw_member_name(hid_t type, unsigned index) {
  char* name = SIG_H5(H5Tget_member_name)(type, index);
  require_sound(name != nullptr);
  std::string copy = name;
  SIG_H5(H5free_memory)(name);
  return copy;
}

// The NumPy code that holds an integer, a bit field or a float.
std::string code_of(hid_t type) {
  const H5T_class_t kind = SIG_H5(H5Tget_class)(type);
  const size_t size = SIG_H5(H5Tget_size)(type);
  const size_t precision = SIG_H5(H5Tget_precision)(type);
  require_sound(size <= 16 && precision > 0 && precision + SIG_H5(H5Tget_offset)(type) <= 8 * size);
  if (kind == H5T_FLOAT) {
    size_t sign = 0;
    size_t exponent = 0;
    size_t exponent_bits = 0;
    size_t mantissa = 0;
    size_t mantissa_bits = 0;
    SIG_H5(H5Tget_fields)(type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    require_sound(exponent_bits > 0 && exponent_bits < 32 && mantissa_bits > 0 &&
                  std::max({sign + 1, exponent + exponent_bits, mantissa + mantissa_bits}) <= 8 * size);
    return size <= 4 ? "f4" : "f8";
  }
  if (precision > 64) return "f8";
  const bool is_signed = kind == H5T_INTEGER && SIG_H5(H5Tget_sign)(type) == H5T_SGN_2;
  return fmt::format("{}{}", is_signed ? 'i' : 'u', std::min<size_t>(std::bit_ceil(size), 8));
}

void set_leaf(Element& element, Id type, Leaf leaf) {
  element.size = leaf.size = SIG_H5(H5Tget_size)(type);
  element.type = std::move(type);
  element.leaves.push_back(std::move(leaf));
}

void add_leaves(Element& whole, const Element& part, const std::string& name) {
  if (whole.leaves.size() + part.leaves.size() > kMostLeaves || whole.size + part.size > kLargestElement)
    throw Error("its type has more than {} members, or {} bytes", kMostLeaves, kLargestElement);
  for (Leaf leaf : part.leaves) {
    leaf.name = dotted(name, leaf.name);
    leaf.offset += whole.size;
    whole.leaves.push_back(std::move(leaf));
  }
  whole.size += part.size;
}

void describe_enumeration(Element& element, hid_t stored) {
  const Id base(SIG_H5(H5Tget_super)(stored));
  Leaf leaf{Leaf::label, code_of(base)};
  require_sound(leaf.code[0] != 'f' && SIG_H5(H5Tget_size)(base) == SIG_H5(H5Tget_size)(stored));
  Id type(SIG_H5(H5Tget_native_type)(stored, H5T_DIR_ASCEND));
  require_sound(SIG_H5(H5Tget_size)(type) == static_cast<size_t>(leaf.code[1] - '0'));
  for (int i = 0, count = SIG_H5(H5Tget_nmembers)(type); i < count; ++i) {
    with_code(leaf.code, [&](auto value) {
      SIG_H5(H5Tget_member_value)(type, i, &value);
      leaf.labels[static_cast<int64_t>(value)] = as_utf8(raw_member_name(type, i));
    });
  }
  if (leaf.code[1] == '1' && leaf.labels == std::map<int64_t, std::string>{{0, "FALSE"}, {1, "TRUE"}})
    leaf.kind = Leaf::boolean;
  set_leaf(element, std::move(type), std::move(leaf));
}

void describe_string(Element& element, hid_t stored) {
  Leaf leaf{SIG_H5(H5Tis_variable_str)(stored) > 0 ? Leaf::text_pointer : Leaf::fixed_text, ""};
  leaf.is_space_padded = SIG_H5(H5Tget_strpad)(stored) == H5T_STR_SPACEPAD;
  Id type(SIG_H5(H5Tcopy)(stored));
  if (leaf.kind == Leaf::text_pointer)
    require_sound(SIG_H5(H5Tget_size)(Id(SIG_H5(H5Tget_super)(stored))) == 1);
  set_leaf(element, std::move(type), std::move(leaf));
}

void describe_array(Element& element, hid_t stored) {
  const Id base(SIG_H5(H5Tget_super)(stored));
  const Element cell(base);
  if (cell.leaves.empty()) return;
  std::vector<hsize_t> shape(SIG_H5(H5Tget_array_ndims)(stored));
  SIG_H5(H5Tget_array_dims2)(stored, shape.data());
  size_t count = 1;
  for (const hsize_t length : shape) require_sound(!__builtin_mul_overflow(count, length, &count));
  require_sound(count > 0 && SIG_H5(H5Tget_size)(stored) / count == SIG_H5(H5Tget_size)(base));
  for (size_t i = 0; i < count; ++i) add_leaves(element, cell, std::to_string(i));
  element.type = Id(SIG_H5(H5Tarray_create2)(cell.type, shape.size(), shape.data()));
}

// Makes a pair of numbers with the names of a complex number's parts into two floats.
void make_complex(std::vector<std::pair<std::string, Element>>& members) {
  if (csv::lower_case(members[0].first).starts_with('i')) std::swap(members[0], members[1]);
  const bool is_single = std::ranges::all_of(members, [](const auto& member) {
    return member.second.size <= 2 || member.second.leaves[0].code == "f4";
  });
  for (auto& [name, part] : members) part = Element(number_type(is_single ? "f4" : "f8"));
}

void describe_compound(Element& element, hid_t stored) {
  std::vector<std::pair<std::string, Element>> members;
  const int count = SIG_H5(H5Tget_nmembers)(stored);
  for (int i = 0; i < count; ++i) {
    const Id type(SIG_H5(H5Tget_member_type)(stored, i));
    const std::string name = raw_member_name(stored, i);
    require_sound(!name.empty() && SIG_H5(H5Tget_member_offset)(stored, i) + SIG_H5(H5Tget_size)(type) <=
                                       SIG_H5(H5Tget_size)(stored));
    Element member(type);
    for (const std::string& inner : member.left_out) element.left_out.push_back(dotted(as_utf8(name), inner));
    if (member.leaves.empty()) {
      element.left_out.push_back(as_utf8(name));
    } else {
      members.emplace_back(name, std::move(member));
    }
  }
  if (members.empty()) return;
  const auto is_number = [](const auto& member) {
    return member.second.is_plain() && member.second.leaves[0].kind == Leaf::number;
  };
  element.is_complex = count == 2 && members.size() == 2 && std::ranges::all_of(members, is_number) &&
                       lists(" r,i i,r re,im im,re real,imag imag,real ",
                             csv::lower_case(members[0].first + ',' + members[1].first));
  if (element.is_complex) make_complex(members);
  for (const auto& [name, member] : members) add_leaves(element, member, as_utf8(name));
  element.type = Id(SIG_H5(H5Tcreate)(H5T_COMPOUND, element.size));
  size_t offset = 0;
  for (const auto& [name, member] : members)
    SIG_H5(H5Tinsert)(element.type, name.c_str(), std::exchange(offset, offset + member.size), member.type);
}

}  // namespace

std::string Leaf::text(const std::byte* cell) const {
  const auto* start = reinterpret_cast<const char*>(cell);
  if (kind == text_pointer) {
    std::memcpy(static_cast<void*>(&start), cell, sizeof start);
    return start != nullptr ? as_utf8(start) : "";
  }
  const std::string_view all(start, strnlen(start, size));
  return as_utf8(is_space_padded ? all.substr(0, all.find_last_not_of(' ') + 1) : all);
}

Element::Element(hid_t stored_type) {
  if (SIG_H5(H5Tget_size)(stored_type) > kLargestElement)
    throw Error("its elements have more than {} bytes each", kLargestElement);
  const H5T_class_t kind = SIG_H5(H5Tget_class)(stored_type);
  if (kind == H5T_INTEGER || kind == H5T_FLOAT) {
    const std::string code = code_of(stored_type);
    set_leaf(*this, Id(SIG_H5(H5Tcopy)(number_type(code))), {Leaf::number, code});
  } else if (kind == H5T_BITFIELD && code_of(stored_type)[0] == 'u') {
    const std::string code = code_of(stored_type);
    const std::string name = fmt::format("H5T_NATIVE_B{}_g", 8 * (code[1] - '0'));
    set_leaf(*this, Id(SIG_H5(H5Tcopy)(*static_cast<const hid_t*>(symbol(name.c_str())))),
             {Leaf::number, code});
  } else if (kind == H5T_ENUM) {
    describe_enumeration(*this, stored_type);
  } else if (kind == H5T_STRING) {
    describe_string(*this, stored_type);
  } else if (kind == H5T_ARRAY) {
    describe_array(*this, stored_type);
  } else if (kind == H5T_COMPOUND) {
    describe_compound(*this, stored_type);
  }
}

std::string dotted(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + '.' + inner;
}

}  // namespace sig::hdf5
