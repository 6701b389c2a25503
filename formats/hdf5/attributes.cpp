#include "formats/hdf5/attributes.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "formats/hdf5/element.h"
#include "kernels/base/error.h"
#include "kernels/base/words.h"

namespace sig::hdf5 {
namespace {

constexpr size_t kLargestAttribute = 1 << 16;

std::optional<Attribute> read_attribute(hid_t object, const std::string& name) {
  const Id attribute(SIG_H5(H5Aopen)(object, name.c_str(), H5P_DEFAULT));
  const Id type(SIG_H5(H5Aget_type)(attribute));
  const H5T_class_t kind = SIG_H5(H5Tget_class)(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_STRING) return std::nullopt;
  const Element element(type);
  const size_t count = SIG_H5(H5Sget_simple_extent_npoints)(Id(SIG_H5(H5Aget_space)(attribute)));
  const Leaf& leaf = element.leaves[0];
  if (count == 0 || count > (leaf.is_text() ? 1 : kLargestAttribute / element.size)) return std::nullopt;
  std::vector<std::byte> cells(count * element.size);
  SIG_H5(H5Aread)(attribute, element.type, cells.data());
  if (leaf.is_text()) {
    const std::string text = leaf.text(cells.data());
    if (leaf.kind == Leaf::text_pointer) SIG_H5(H5free_memory)(*reinterpret_cast<void**>(cells.data()));
    return text.size() <= kLargestAttribute ? std::optional<Attribute>(text) : std::nullopt;
  }
  Attribute found(leaf.code, {});
  with_code(leaf.code, [&]<class T>(T) {
    const auto* values = reinterpret_cast<const T*>(cells.data());
    found.numbers.assign(values, values + count);
  });
  return found;
}

herr_t add_attribute_name(hid_t /*object*/, const char* name, const H5A_info_t* /*info*/,
                          void* names) noexcept try {
  static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
} catch (const std::bad_alloc&) {
  return -1;
}

// Those of NetCDF and of dimension scales, of CF's packing, and those that name other variables.
bool is_about_storage(const std::string& name) {
  return name.starts_with('_') ||
         lists(
             " CLASS NAME MATLAB_class add_offset ancillary_variables bounds cell_measures column_name "
             "coordinates dtype "
             "grid_mapping missing_value scale_factor time_zone valid_max valid_min valid_range ",
             name);
}

}  // namespace

std::string Attribute::to_note() const {
  std::string note = code + ':' + text;
  for (const long double number : numbers) {
    with_code(code, [&]<class T>(T) { note += fmt::format("{},", static_cast<T>(number)); });
  }
  return note;
}

Attribute Attribute::from_note(const std::string& note) {
  if (note.find(':') != 2) return note.substr(std::min<size_t>(note.size(), 1));
  Attribute found(note.substr(0, 2), {});
  with_code(found.code, [&](auto value) {
    for (const char *at = &note[3], *end = &note[note.size()]; at < end; ++at) {
      at = std::from_chars(at, end, value).ptr;
      found.numbers.push_back(value);
    }
  });
  return found;
}

Attributes Attributes::of(hid_t object) {
  std::vector<std::string> names;
  SIG_H5(H5Aiterate2)(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_attribute_name, &names);
  Attributes all;
  for (const std::string& name : names) {
    if (auto attribute = read_attribute(object, name)) all[as_utf8(name)] = std::move(*attribute);
  }
  return all;
}

std::string Attributes::text(const std::string& name) const { return contains(name) ? at(name).text : ""; }

std::vector<long double> Attributes::numbers(const std::string& name) const {
  return contains(name) ? at(name).numbers : std::vector<long double>();
}

void Attributes::write_to(hid_t object) const {
  for (const auto& entry : *this) {
    const Attribute& attribute = entry.second;
    if (attribute.code.empty()) {
      const Id type(SIG_H5(H5Tcopy)(SIG_H5_ID(H5T_C_S1)));
      SIG_H5(H5Tset_size)(type, attribute.text.size() + 1);
      if (std::ranges::any_of(attribute.text, [](unsigned char c) { return c >= 0x80; }))
        SIG_H5(H5Tset_cset)(type, H5T_CSET_UTF8);
      write_attribute(object, entry.first, type, std::nullopt, attribute.text.c_str());
      continue;
    }
    with_code(attribute.code, [&]<class T>(T) {
      const std::vector<T> values(attribute.numbers.begin(), attribute.numbers.end());
      write_attribute(object, entry.first, number_type(attribute.code),
                      values.size() == 1 ? std::nullopt : std::optional<hsize_t>(values.size()),
                      values.data());
    });
  }
}

void write_attribute(hid_t object, const std::string& name, hid_t type, std::optional<hsize_t> count,
                     const void* values) {
  if (SIG_H5(H5Aexists)(object, name.c_str()) > 0) SIG_H5(H5Adelete)(object, name.c_str());
  const Id space(count ? SIG_H5(H5Screate_simple)(1, &*count, nullptr) : SIG_H5(H5Screate)(H5S_SCALAR));
  const Id attribute(SIG_H5(H5Acreate2)(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
  SIG_H5(H5Awrite)(attribute, type, values);
}

std::string note_key(std::string_view topic, std::string_view variable) {
  return fmt::format("hdf5-{}\t{}", topic, variable);
}

std::string note_of(const Schema& schema, std::string_view topic, std::string_view variable) {
  const auto found = schema.notes.find(note_key(topic, variable));
  return found != schema.notes.end() ? found->second : "";
}

void keep_attributes(Notes& notes, const std::string& variable, const Attributes& attributes) {
  for (const auto& [name, attribute] : attributes) {
    if (!name.empty() && !is_about_storage(name))
      notes[note_key("attribute", fmt::format("{}\t{}", variable, name))] = attribute.to_note();
  }
}

Attributes kept_attributes(const Schema& schema, const std::string& variable) {
  const std::string prefix = note_key("attribute", variable + '\t');
  const bool is_new = schema.has_new_rows || schema.notes.contains(note_key("regridded"));
  Attributes kept;
  for (auto note = schema.notes.lower_bound(prefix);
       note != schema.notes.end() && note->first.starts_with(prefix); ++note) {
    const std::string name = note->first.substr(prefix.size());
    Attribute attribute = Attribute::from_note(note->second);
    if (attribute.code.empty() || !is_new || name.starts_with("flag_")) kept[name] = std::move(attribute);
  }
  return kept;
}

}  // namespace sig::hdf5
