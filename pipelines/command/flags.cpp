#include "pipelines/command/flags.h"

#include <algorithm>
#include <span>

#include "elements/core/element.h"
#include "elements/core/handles.h"
#include "elements/core/location.h"
#include "elements/formats/encoder.h"
#include "elements/formats/parser.h"
#include "elements/kinds.h"
#include "formats/file_format.h"
#include "kernels/base/error.h"

namespace sig::command {
namespace {

const std::vector<Property>& properties_of(const std::string& element) {
  static const auto all = [] {
    std::map<std::string, std::vector<Property>> by_element;
    for (ElementKind& kind : element_kinds()) {
      std::erase_if(kind.properties, [](const Property& property) { return property.name == kLocation; });
      kind.properties.push_back(strict_property());
      by_element[kind.name] = std::move(kind.properties);
    }
    return by_element;
  }();
  return all.at(element);
}

// Returns f(minimum, maximum, default) for a numeric property, and `otherwise` for any other.
template <class F>
std::string with_number(const Property& property, const std::string& otherwise, F f) {
  const auto call = [&]<class T>(T initial) {
    return f(std::get<T>(property.least), std::get<T>(property.most), initial);
  };
  if (const auto* initial = std::get_if<int64_t>(&property.initial)) return call(*initial);
  if (const auto* initial = std::get_if<double>(&property.initial)) return call(*initial);
  return otherwise;
}

std::string help_of(const Property& property) {
  const std::string& help = property.help;
  if (property.is_list) return help + " (may be repeated)";
  if (!property.choices.empty())
    return fmt::format("{} ({}; default {})", help, alternatives(property.choices),
                       std::get<std::string>(property.initial));
  return with_number(property, help, [&](auto least, auto most, auto initial) {
    return fmt::format("{} ({}; default {})", help, describe_range(least, most), initial);
  });
}

std::string value_name_of(const Property& property) {
  if (std::holds_alternative<bool>(property.initial)) return "";
  if (!property.choices.empty()) return "CHOICE";
  return std::holds_alternative<std::string>(property.initial) ? "TEXT" : "N";
}

// An element that a verb may use.
struct Part {
  std::string element;
  std::string purpose;
  std::string group;
  std::string shared_group;  // For a flag that later parts have too.
};

std::vector<Part> parts_of(const Verb& verb) {
  std::vector<Part> parts;
  if (!verb.element.empty()) parts.push_back({verb.element, verb.name, "To " + verb.name, "Options"});
  for (const FileFormat& format : file_formats()) {
    if (format.make_reader == nullptr) continue;
    parts.push_back({parser_of(format.name), "reading " + format.name, "Reading " + format.name, "Reading"});
  }
  for (const FileFormat& format : file_formats()) {
    if (format.make_writer == nullptr || verb.element.empty()) continue;
    parts.push_back({encoder_of(format.name), "writing " + format.name, "Writing " + format.name, "Writing"});
  }
  return parts;
}

// A property of one part.
struct Use {
  Part part;
  const Property& property;
};

// If elements describe a property differently, each description gets its own line: "For reading csv: ...".
std::string merged_help(const std::vector<Use>& uses) {
  std::map<std::string, std::vector<std::string>> purposes;
  for (const Use& use : uses) purposes[help_of(use.property)].push_back(use.part.purpose);
  if (purposes.size() == 1) return purposes.begin()->first;
  std::string text;
  for (auto& [help, whose] : purposes) {
    // "reading csv, npy or raw"
    for (size_t i = whose.size() - 1; i > 0; --i) {
      const std::string verb = whose[i - 1].substr(0, whose[i - 1].find(' ') + 1);
      if (whose[i].starts_with(verb)) whose[i].erase(0, verb.size());
    }
    text += fmt::format("{}For {}: {}", text.empty() ? "" : "\n", alternatives(whose), help);
  }
  return text;
}

Flag make_flag(const std::vector<Use>& uses) {
  const auto& [part, property] = uses.front();
  Flag flag = {property.name,     uses.size() == 1 ? part.group : part.shared_group,
               merged_help(uses), value_name_of(property),
               property.is_list,  {}};
  for (const Use& use : uses) flag.purposes.push_back(use.part.purpose);
  flag.reads = part.shared_group == "Reading";
  return flag;
}

}  // namespace

const FileFormat& format_named(const std::string& name) {
  return *std::ranges::find(file_formats(), name, &FileFormat::name);
}

std::string parser_of(const std::string& format) { return parser_name(format_named(format)); }
std::string encoder_of(const std::string& format) { return encoder_name(format_named(format)); }

const Property* find_property(const std::string& element, const std::string& name) {
  const std::vector<Property>& properties = properties_of(element);
  const auto found = std::ranges::find(properties, name, &Property::name);
  return found != properties.end() ? &*found : nullptr;
}

std::string checked_value(const Property& property, const std::string& text) {
  // Numbers are reformatted, because GStreamer would read 010 as 8.
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, parse_value(property, text));
}

std::vector<Flag> flags_of(const Verb& verb) {
  std::vector<std::string> names;  // In the order of their declarations.
  std::map<std::string, std::vector<Use>> uses;
  for (const Part& part : parts_of(verb)) {
    for (const Property& property : properties_of(part.element)) {
      if (!uses.contains(property.name)) names.emplace_back(property.name);
      uses[property.name].push_back({part, property});
    }
  }
  std::vector<Flag> flags(names.size());
  std::ranges::transform(names, flags.begin(),
                         [&](const std::string& name) { return make_flag(uses.at(name)); });
  const auto stream = std::ranges::find(flags, kStream, &Flag::name);
  if (stream != flags.end() && verb.joins && !verb.draws) {
    stream->repeats = true;
    stream->help =
        "Take this stream of a file as an input (may be repeated; default: all its numeric streams)";
  }
  return flags;
}

}  // namespace sig::command
