#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/library.h"
#include "kernels/base/schema.h"

namespace sig::hdf5 {

// A string, or a list of numbers.
struct Attribute {
  Attribute() = default;
  Attribute(std::string value) : text(std::move(value)) {}  // NOLINT(google-explicit-constructor)
  Attribute(std::string type, std::vector<long double> values)
      : code(std::move(type)), numbers(std::move(values)) {}

  // As a value of Schema::notes, and back.
  [[nodiscard]] std::string to_note() const;
  static Attribute from_note(const std::string& note);

  std::string text;
  std::string code;                  // Of the numbers, as in Leaf. Empty for a string.
  std::vector<long double> numbers;  // This type holds both doubles and 64-bit integers.
};

class Attributes : public std::map<std::string, Attribute> {
 public:
  using map::map;
  // Reads those attributes of an object that are one string or a list of numbers.
  static Attributes of(hid_t object);

  // Each gives nothing for an attribute that is absent or of the other kind.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::vector<long double> numbers(const std::string& name) const;

  // Replaces any of the same names.
  void write_to(hid_t object) const;
};

// Replaces any attribute of that name. It is a scalar if there is no `count`.
void write_attribute(hid_t object, const std::string& name, hid_t type, std::optional<hsize_t> count,
                     const void* values);

// What the reader leaves for the writer is in Schema::notes, under a topic and the name of a variable.
using Notes = std::map<std::string, std::string>;
std::string note_key(std::string_view topic, std::string_view variable = "");
std::string note_of(const Schema& schema, std::string_view topic, std::string_view variable = "");

// Keeps the attributes that describe a variable's meaning, and not its storage. The file's own have the
// variable "".
void keep_attributes(Notes& notes, const std::string& variable, const Attributes& attributes);
// Numbers such as a rate or a range no longer hold once the rows are new, so they are then left out.
Attributes kept_attributes(const Schema& schema, const std::string& variable);

}  // namespace sig::hdf5
