#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/mcap/types.h"

namespace sig::mcap {

// One step in decoding a message. Nested structs and fixed arrays are flattened, so an IMU message takes
// three: the stamp, a string and 37 doubles.
struct Step {
  enum Kind : uint8_t {
    numbers,   // `count` numbers of `size` bytes, for the columns from `column` on.
    text,      // A string, for `column`.
    stamp,     // header.stamp.
    skip,      // A member that gives no cells.
    sequence,  // `count` elements are expected, for the columns from `column` to `end_column`.
  };
  struct Element {
    size_t column;
    std::vector<Step> steps;
  };

  Kind kind;
  const Member* member;
  size_t column = 0;
  uint32_t count = 0;
  uint8_t size = 0;
  // For a sequence.
  size_t end_column = 0;
  std::string name = {};
  std::vector<Element> elements = {};  // Empty for numbers.
};

// How the messages of a topic become rows.
struct DecodingPlan {
  struct Column {
    std::string name;
    const Primitive* type;
    bool is_read;
  };

  std::vector<Column> columns;
  std::vector<Step> steps;
  // Members that have no columns.
  std::vector<std::string> byte_arrays;
  std::vector<std::string> long_arrays;
  size_t spare_bytes = 0;  // After the first message's last member.
};

constexpr uint32_t kLongestArray = 65'536;

// Sequences get the lengths that they have in `message`. `is_wanted` has an entry for each column, or none if
// all are wanted. The plan refers to `type`.
DecodingPlan compile(const MessageType& type, std::string_view message, const std::vector<bool>& is_wanted);

}  // namespace sig::mcap
