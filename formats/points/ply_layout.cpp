#include "formats/points/ply_layout.h"

#include <set>

#include "formats/io/passthrough_chunk.h"
#include "kernels/base/error.h"

namespace sig::ply {
namespace {

constexpr std::array<std::string_view, 6> kGeometry = {"x", "y", "z", "nx", "ny", "nz"};

std::string property_line(Type type, const std::string& name) {
  return fmt::format("property {} {}", name_of(type), name);
}

// Gives `type` to float and geometry properties. Colours and labels stay integers, as other programs expect.
void retype(Header& header, Type type) {
  for (Property& property : header.elements[header.vertex_element].properties) {
    const bool follows = is_float(property.type) || std::ranges::count(kGeometry, property.name) > 0;
    if (property.count_type || !follows || property.type == type) continue;
    property.type = type;
    header.lines[property.line] = property_line(type, property.name);
  }
}

// One word of ASCII. Many readers find the data by searching for end_header.
std::string as_word(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c <= ' ' || c > '~'; }, '_');
  for (size_t at = 0; (at = name.find("end_header", at)) != std::string::npos;) name[at + 3] = '-';
  return name;
}

std::vector<std::string> names_for(const Schema& schema, Reporter& reporter) {
  // XYZ text has its further columns after the coordinates. An array of more columns may be descriptors.
  const bool is_xyz = schema.names.empty() && (schema.columns == 3 || (schema.columns > 3 && schema.is_text));
  std::vector<std::string> names;
  std::set<std::string> taken;
  std::string first_change;
  int64_t changes = 0;
  for (int64_t column = 0; column < schema.columns; ++column) {
    const std::string given = schema.names.empty() ? "" : schema.names[column];
    std::string name = is_xyz && column < 3 ? std::string(kGeometry.at(column)) : as_word(given);
    if (name.empty()) name = fmt::format("column{}", column + 1);
    while (!taken.insert(name).second) name += fmt::format("_{}", column + 1);
    if (!given.empty() && name != given && changes++ == 0)
      first_change = fmt::format("column {} is written as {}", column + 1, quoted_word(name));
    names.push_back(std::move(name));
  }
  if (changes > 0) {
    reporter.warn(Code::repaired, "each name in a PLY header is a different word of ASCII, so {}{}",
                  first_change, changes > 1 ? fmt::format(", and {} more are changed", changes - 1) : "");
  }
  return names;
}

Header new_header(const Schema& schema, const std::optional<Header>& source, Reporter& reporter) {
  const Encoding encoding = source           ? source->encoding
                            : schema.is_text ? Encoding::ascii
                                             : Encoding::little_endian;
  std::vector<std::string> lines = {"ply", fmt::format("format {} 1.0", name_of(encoding))};
  for (const std::string& line : source ? source->lines : std::vector<std::string>()) {
    std::string_view words = line;
    if (take_word(words) == "comment") lines.push_back(line);
  }
  lines.insert(lines.end(), {"comment", "element vertex 1"});
  for (const std::string& name : names_for(schema, reporter))
    lines.push_back(property_line(type_of(schema.type.scalar), name));
  lines.emplace_back("end_header");
  return parse_header(std::move(lines), "\n");
}

}  // namespace

// The padding goes into a comment line, because leading zeros in the count could be read as octal.
void Layout::set_count(int64_t count) {
  constexpr size_t kMostDigits = 19;
  const std::string digits = std::to_string(count);
  const size_t line = header.vertices().line;
  header.lines[line - 1] = "comment gst-sig" + std::string(kMostDigits - digits.size(), ' ');
  header.lines[line] = "element vertex " + digits;
}

Layout layout_for(const Schema& schema, Reporter& reporter) {
  if (schema.type.is_complex()) throw Error("ply has no complex numbers; write npy, raw or csv");
  std::optional<Header> source = header_in(schema);
  if (source && !schema.has_new_rows) {
    const Schema read = schema_of(*source);
    if (read.names == schema.names) {
      if (read.type != schema.type || schema.has_new_type) retype(*source, type_of(schema.type.scalar));
      return {std::move(*source), true};
    }
  }
  return {new_header(schema, source, reporter), false};
}

}  // namespace sig::ply
