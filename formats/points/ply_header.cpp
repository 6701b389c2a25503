#include "formats/points/ply_header.h"

#include <glib.h>

#include "formats/io/passthrough_chunk.h"
#include "kernels/base/error.h"

namespace sig::ply {
namespace {

// Copies and frees a string that GLib has allocated.
std::string take_string(gchar* text) { return std::unique_ptr<gchar, decltype(&g_free)>(text, g_free).get(); }

constexpr int64_t kMaxHeaderBytes = 16 << 20;
// Escaped, because caps take only UTF-8 and a comment may be in any encoding.
constexpr const char* kHeaderNote = "ply-header";
constexpr const char* kLineEndNote = "ply-line-end";

// In the order of Type and of Encoding.
constexpr std::array<std::string_view, 8> kTypes = {"uchar", "char",  "ushort", "short",
                                                    "int",   "float", "double", "uint"};
constexpr std::array<std::string_view, 8> kSizedTypes = {"uint8", "int8",    "uint16",  "int16",
                                                         "int32", "float32", "float64", "uint32"};
constexpr std::array<std::string_view, 3> kEncodings = {"ascii", "binary_little_endian", "binary_big_endian"};

Type type_named(std::string_view word) {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (word == kTypes.at(i) || word == kSizedTypes.at(i)) return static_cast<Type>(i);
  }
  throw Error("{} is no PLY type; those are char, uchar, short, ushort, int, uint, float and double",
              quoted_word(word));
}

Encoding parse_format(std::string_view words) {
  const std::string_view name = take_word(words);
  const auto* found = std::ranges::find(kEncodings, name);
  if (found == kEncodings.end())
    throw Error("the format {} is not ascii, binary_little_endian or binary_big_endian", quoted_word(name));
  if (const std::string_view version = take_word(words); number_in<double>(version) != 1.0)
    throw Error("the version {} is not 1.0", quoted_word(version));
  return static_cast<Encoding>(found - kEncodings.begin());
}

Element parse_element(std::string_view words, size_t line) {
  const std::string_view name = take_word(words);
  const std::string_view word = take_word(words);
  const auto count = count_in(word);
  if (!count || !take_word(words).empty())
    throw Error("element {} needs one count of zero or more, not {}", quoted_word(name), quoted_word(word));
  return {std::string(name), *count, {}, line};
}

Property parse_property(std::string_view words, size_t line) {
  Property property;
  property.line = line;
  std::string_view word = take_word(words);
  if (word == "list") {
    property.count_type = type_named(take_word(words));
    if (is_float(*property.count_type)) throw Error("the length of a list must have an integer type");
    word = take_word(words);
  }
  property.type = type_named(word);
  // Some programs write names with spaces in them.
  while (!(word = take_word(words)).empty())
    property.name.append(property.name.empty() ? "" : " ").append(word);
  if (property.name.empty()) throw Error("the property has no name");
  property.name = take_string(g_utf8_make_valid(property.name.data(), std::ssize(property.name)));
  return property;
}

// Returns whether the line gave the encoding.
bool parse_line(Header& header, size_t line) {
  std::string_view words = header.lines[line];
  const std::string_view keyword = take_word(words);
  if (keyword == "format") {
    header.encoding = parse_format(words);
  } else if (keyword == "element") {
    header.elements.push_back(parse_element(words, line));
  } else if (keyword == "property") {
    if (header.elements.empty()) throw Error("a property comes before any element");
    header.elements.back().properties.push_back(parse_property(words, line));
  }
  return keyword == "format";
}

void find_vertices(Header& header) {
  const auto found = std::ranges::find(header.elements, "vertex", &Element::name);
  if (found == header.elements.end()) throw Error("there are no rows: the header has no element 'vertex'");
  if (found->count == 0) throw Error(at_line(found->line + 1), "there are no rows: the vertex count is 0");
  if (std::ranges::all_of(found->properties, [](const Property& p) { return p.count_type.has_value(); }))
    throw Error(at_line(found->line + 1), "the vertices have no property that is a single number");
  header.vertex_element = found - header.elements.begin();
}

std::string describe_chunks(const Header& header) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  for (const Element& element : header.elements) {
    if (&element == &header.vertices() || !element.has_data()) continue;
    add(element.name == "face" ? counted(element.count, "face", "faces")
                               : fmt::format("{} of element {}", element.count, quoted_word(element.name)));
  }
  for (const Property& property : header.vertices().properties) {
    if (property.count_type) add("the vertices' list " + quoted_word(property.name));
  }
  return text;
}

}  // namespace

std::string_view name_of(Type type) { return kTypes.at(static_cast<size_t>(type)); }
std::string_view name_of(Encoding encoding) { return kEncodings.at(static_cast<size_t>(encoding)); }

bool Element::has_lists() const {
  return std::ranges::any_of(properties, [](const Property& p) { return p.count_type.has_value(); });
}

size_t Element::least_bytes() const {
  size_t bytes = 0;
  for (const Property& property : properties) bytes += size_of(property.count_type.value_or(property.type));
  return bytes;
}

std::string Header::text() const {
  std::string text;
  for (const std::string& line : lines) text += line + line_end;
  return text;
}

Header read_header(Scanner& scanner) {
  scanner.start_text();
  const std::string_view start = scanner.peek(3);
  if (start.empty()) throw Error("there are no rows: the file is empty");
  if (!start.starts_with("ply"))
    throw Error(at_line(1), "this is not a PLY file: it does not start with 'ply'");
  constexpr std::array<std::string_view, 7> kKeywords = {"",        "format",   "element",   "property",
                                                         "comment", "obj_info", "end_header"};
  std::vector<std::string> lines;
  for (std::string_view keyword; keyword != "end_header";) {
    auto line = scanner.line();
    if (!line) throw Error(at_line(scanner.line_number()), "the header is cut off before end_header");
    if (scanner.position() > kMaxHeaderBytes)
      throw Error(at_line(scanner.line_number()), "the header is longer than the limit of 16 MiB");
    lines.emplace_back(*line);
    keyword = take_word(*line);
    if (lines.size() > 1 && std::ranges::count(kKeywords, keyword) == 0) {
      throw Error(at_line(scanner.line_number()),
                  "{} is no keyword of a PLY header; a remark needs 'comment' in front, and data needs "
                  "end_header above it",
                  quoted_word(keyword));
    }
  }
  return parse_header(std::move(lines), scanner.line_end());
}

Header parse_header(std::vector<std::string> lines, std::string line_end) {
  Header header;
  header.lines = std::move(lines);
  header.line_end = std::move(line_end);
  bool has_format = false;
  for (size_t line = 0; line < header.lines.size(); ++line) {
    try {
      has_format |= parse_line(header, line);
    } catch (const Error& error) {
      throw Error(at_line(line + 1), "{}", error.diagnostic().message);
    }
  }
  if (!has_format) throw Error(at_line(2), "the header has no line such as 'format ascii 1.0'");
  find_vertices(header);
  return header;
}

Schema schema_of(const Header& header) {
  Schema schema;
  schema.type.scalar = Scalar::f32;
  for (const Property& property : header.vertices().properties) {
    if (property.count_type) continue;
    schema.names.push_back(property.name);
    if (property.type != Type::f32 && size_of(property.type) > 2) schema.type.scalar = Scalar::f64;
  }
  schema.columns = std::ssize(schema.names);
  std::string& escaped = schema.notes[kHeaderNote];
  for (const std::string& line : header.lines)
    (escaped += take_string(g_strescape(line.c_str(), nullptr))) += '\n';
  schema.notes[kLineEndNote] = header.line_end;
  schema.passthrough = describe_chunks(header);
  return schema;
}

std::optional<Header> header_in(const Schema& schema) {
  if (!schema.notes.contains(kHeaderNote) || !schema.notes.contains(kLineEndNote)) return std::nullopt;
  const std::string& escaped = schema.notes.at(kHeaderNote);
  std::vector<std::string> lines;
  for (size_t begin = 0, end = 0; (end = escaped.find('\n', begin)) != std::string::npos; begin = end + 1)
    lines.emplace_back(take_string(g_strcompress(escaped.substr(begin, end - begin).c_str())));
  return parse_header(std::move(lines), schema.notes.at(kLineEndNote));
}

}  // namespace sig::ply
