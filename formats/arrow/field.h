#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/arrow/abi.h"

namespace sig::arrow {

// An Arrow type, parsed from its format string.
struct Type {
  enum Kind : uint8_t {
    other,  // Nested, or not known.
    null,
    boolean,
    integer,
    floating,
    decimal,
    // Text or bytes, by their layout.
    offsets,
    views,
    fixed_bytes,
    // Counts of a unit of time.
    timestamp,
    date,
    time_of_day,
    duration,
  };

  Type() = default;
  explicit Type(std::string text);

  [[nodiscard]] bool is_string() const { return kind >= offsets && kind <= fixed_bytes; }
  [[nodiscard]] bool is_binary() const { return is_string() && !format.ends_with('u') && format != "U"; }
  [[nodiscard]] bool is_temporal() const { return kind >= timestamp; }

  std::string format;
  Kind kind = other;
  int bits = 0;  // Of a cell, or of an offset.
  bool is_signed = true;
  // A stored 1 means factor × 10^exponent: of a second, for a temporal type.
  int factor = 1;
  int exponent = 0;
  int precision = 0;  // The digits of a decimal.
  std::string zone;   // Of a timestamp.
};

// The description of one column.
struct Field {
  Field() = default;
  explicit Field(const ArrowSchema& schema);

  [[nodiscard]] std::optional<std::string> metadata_value(std::string_view key) const;
  // Whether the metadata has the key "gst-sig:time", which makes the column the table's time by default.
  [[nodiscard]] bool is_marked_as_time() const { return metadata_value("gst-sig:time").has_value(); }

  std::string name;
  std::string metadata;
  Type type;                  // Of the values, also where they are in a dictionary.
  std::optional<Type> index;  // For a dictionary.
  bool is_ordered = false;
  // Whether carried cells are those of Column::print(), which any writer can use, or of Column::carry().
  bool is_spelled = false;
  std::vector<std::string> categories;  // The first batch's dictionary, as carried cells.
};

// The source of each column of a Schema, so that a result can keep its type. Where a column has none, its
// Field is empty.
struct Fields {
  std::vector<Field> values;
  std::vector<Field> carried;
  Field time;
};

}  // namespace sig::arrow
