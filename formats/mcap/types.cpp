#include "formats/mcap/types.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "formats/mcap/idl.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::mcap {
namespace {

constexpr auto kPrimitives = std::to_array<Primitive>({
    {"bool", 'b', 1},
    {"byte", 'C', 1},
    {"char", 'C', 1},
    {"int8", 'c', 1},
    {"uint8", 'C', 1},
    {"int16", 's', 2},
    {"uint16", 'S', 2},
    {"int32", 'i', 4},
    {"uint32", 'I', 4},
    {"int64", 'l', 8},
    {"uint64", 'L', 8},
    {"float32", 'f', 4},
    {"float64", 'g', 8},
    {"string", 'u', 1},
    {"wstring", 'u', 4},
});
constexpr const char* kTimeType = "builtin_interfaces/Time";
constexpr const char* kDurationType = "builtin_interfaces/Duration";

bool is_name_character(char c) { return csv::is_letter(c) || csv::is_digit(c) || c == '_'; }

// `type` is such as "float64", "Point[]", "int32[9]" or "string<=8[<=3]".
Member msg_member(std::string_view type, std::string_view name, std::string_view package) {
  Member member{std::string(name), std::string(type.substr(0, type.find_first_of("<[")))};
  if (member.type == "time") member.type = kTimeType;
  if (member.type == "duration") member.type = kDurationType;
  if (member.type == "Header") member.type = "std_msgs/Header";
  member.type = full_name(member.type, package);
  if (const size_t open = type.find('['); open != std::string_view::npos) {
    const std::string_view length = type.substr(open + 1, type.find(']') - open - 1);
    member.shape = length.empty() || length.starts_with("<=") ? Member::sequence : Member::array;
    if (member.shape == Member::array) member.length = array_length(length);
  }
  return member;
}

// The message's own .msg file comes first. Each further one follows a line of = and a line "MSG: NAME".
Structs parse_msg(std::string name, std::string_view text) {
  Structs structs;
  Struct* current = &structs[name];
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = csv::trimmed(line.substr(0, line.find('#')));
    if (line.empty() || line.starts_with("==")) continue;
    if (line.starts_with("MSG:")) {
      name = full_name(csv::trimmed(line.substr(4)), "");
      current = &(structs[name] = {});
      continue;
    }
    const std::string_view type = line.substr(0, line.find_first_of(" \t"));
    const std::string_view rest = csv::trimmed(line.substr(type.size()));
    const std::string_view member(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
    if (member.empty()) throw Error("the line {} is no field", csv::shown(line));
    const bool is_constant = csv::trimmed(rest.substr(member.size())).starts_with('=');
    if (!is_constant)
      current->members.push_back(msg_member(type, member, std::string_view(name).substr(0, name.find('/'))));
  }
  return structs;
}

const Member* member_named(const Struct* type, std::string_view name) {
  if (type == nullptr) return nullptr;
  const auto found = std::ranges::find(type->members, name, &Member::name);
  return found != type->members.end() && found->shape == Member::single ? &*found : nullptr;
}

bool holds_numbers(const Member& member) {
  return member.nested != nullptr ? member.nested->has_numbers
                                  : member.is_number() && !member.is_byte_array();
}

bool is_seconds_and_nanoseconds(const Struct* type) {
  return type != nullptr && type->members.size() == 2 &&
         std::ranges::all_of(type->members, [](const Member& part) {
           return part.shape == Member::single && (part.type == "int32" || part.type == "uint32");
         });
}

}  // namespace

const Primitive* primitive_named(std::string_view name) {
  const auto* found = std::ranges::find(kPrimitives, name, &Primitive::name);
  return found != kPrimitives.end() ? found : nullptr;
}

std::string full_name(std::string_view name, std::string_view package) {
  constexpr size_t kLongestName = 256;
  if (name.size() + package.size() > kLongestName) throw Error("the name {} is too long", csv::shown(name));
  if (primitive_named(name) != nullptr) return std::string(name);
  if (name.starts_with("::")) name.remove_prefix(2);
  if (const size_t end = name.find_first_of("/:"); end != std::string_view::npos)
    package = name.substr(0, end);
  return fmt::format("{}/{}", package, name.substr(name.find_last_of("/:") + 1));
}

uint32_t array_length(std::string_view text) {
  uint32_t length = 0;
  if (std::from_chars(text.begin(), text.end(), length).ptr != text.end() || length == 0)
    throw Error("{} is no length of an array", csv::shown(text));
  return length;
}

MessageType::MessageType(std::string_view name, std::string_view encoding, std::string_view definition) {
  const std::string root_name = full_name(name, "");
  if (encoding != "ros2msg" && encoding != "ros2idl")
    throw Error("it is written in {}, and only ros2msg and ros2idl are read", csv::shown(encoding));
  structs_ = encoding == "ros2msg" ? parse_msg(root_name, definition) : parse_idl(definition);
  for (const char* builtin : {kTimeType, kDurationType})
    structs_.try_emplace(builtin, Struct{{{"sec", "int32"}, {"nanosec", "uint32"}}});
  root_ = &resolve(root_name, 1);
  const Member* header = member_named(root_, "header");
  const Member* stamp = header != nullptr ? member_named(header->nested, "stamp") : nullptr;
  if (stamp != nullptr && is_seconds_and_nanoseconds(stamp->nested)) stamp_ = stamp;
}

const Struct& MessageType::resolve(const std::string& name, int level) {
  constexpr int kMostLevels = 64;
  const auto found = structs_.find(name);
  if (found == structs_.end()) throw Error("it lacks the type {}", csv::shown(name));
  Struct& type = found->second;
  if (level + type.depth > kMostLevels)
    throw Error("the type {} contains itself, or is nested too deeply", csv::shown(name));
  if (type.depth > 0) return type;
  if (type.members.empty() || type.members[0].name == "structure_needs_at_least_one_member")
    type.members = {{"", "uint8", Member::array}};
  int depth = 1;
  for (Member& member : type.members) {
    member.primitive = primitive_named(member.type);
    if (member.primitive == nullptr) {
      member.nested = &resolve(member.type, level + 1);
      depth = std::max(depth, member.nested->depth + 1);
    }
    type.has_numbers = type.has_numbers || holds_numbers(member);
    signature_ +=
        fmt::format("{} {} {} {};", member.type, static_cast<int>(member.shape), member.length, member.name);
  }
  type.depth = depth;
  return type;
}

bool MessageType::has_numbers() const {
  return std::ranges::any_of(root_->members, [this](const Member& member) {
    return holds_numbers(member) && (stamp_ == nullptr || member.name != "header");
  });
}

}  // namespace sig::mcap
