#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// ROS 2 message types, from the definitions that a bag holds.
namespace sig::mcap {

struct Primitive {
  std::string_view name;  // As in a .msg file.
  char format;            // Arrow's.
  uint8_t size;           // In bytes; for a string, of one character.

  [[nodiscard]] bool is_string() const { return format == 'u'; }
};

// Returns null for any other name.
const Primitive* primitive_named(std::string_view name);

struct Struct;

struct Member {
  enum Shape : uint8_t { single, array, sequence };

  [[nodiscard]] bool is_number() const { return primitive != nullptr && !primitive->is_string(); }
  [[nodiscard]] bool is_byte_array() const {
    return shape != single && is_number() && primitive->format == 'C';
  }

  std::string name;  // Empty for the one byte of a struct that has no members.
  std::string type;  // "float64", or "geometry_msgs/Point".
  Shape shape = single;
  uint32_t length = 1;  // Of an array.
  // One of these is set by MessageType.
  const Primitive* primitive = nullptr;
  const Struct* nested = nullptr;
};

struct Struct {
  std::vector<Member> members;
  int depth = 0;  // The levels of structs, with this one. 0 until its members' types have been looked up.
  bool has_numbers = false;
};

// By names such as "geometry_msgs/Point".
using Structs = std::map<std::string, Struct>;

// Spells "geometry_msgs/msg/Point", "geometry_msgs::msg::Point" and, within that package, "Point" alike.
std::string full_name(std::string_view name, std::string_view package);
// Throws Error unless `text` is a whole number above zero.
uint32_t array_length(std::string_view text);

// A message type with all the types that it uses.
class MessageType {
 public:
  // `encoding` is "ros2msg" or "ros2idl". Throws Error if the definition is not valid or not complete.
  MessageType(std::string_view name, std::string_view encoding, std::string_view definition);
  MessageType(const MessageType&) = delete;
  MessageType& operator=(const MessageType&) = delete;

  [[nodiscard]] const Struct& root() const { return *root_; }
  // The member `header.stamp`, or null.
  [[nodiscard]] const Member* stamp() const { return stamp_; }
  // Whether it has numbers outside its header and its byte arrays.
  [[nodiscard]] bool has_numbers() const;
  // Equal for definitions that differ only in comments, constants and defaults.
  [[nodiscard]] const std::string& signature() const { return signature_; }

 private:
  const Struct& resolve(const std::string& name, int level);

  Structs structs_;
  std::string signature_;
  const Struct* root_ = nullptr;
  const Member* stamp_ = nullptr;
};

}  // namespace sig::mcap
