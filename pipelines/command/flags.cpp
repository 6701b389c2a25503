#include "pipelines/command/flags.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "elements/core/element.h"
#include "elements/core/handles.h"
#include "formats/file_format.h"
#include "kernels/base/error.h"

namespace sig::command {
namespace {

std::vector<GParamSpec*> properties_of(const std::string& element) {
  GstElement* made = gst_element_factory_make(element.c_str(), nullptr);
  if (made == nullptr) throw Error("the GStreamer element {} is not installed", element);
  const GType type = G_OBJECT_TYPE(own(GST_ELEMENT(gst_object_ref_sink(made))).get());
  guint count = 0;
  // The class is never released, so that its properties stay valid.
  const std::unique_ptr<GParamSpec*, void (*)(void*)> all(
      g_object_class_list_properties(G_OBJECT_CLASS(g_type_class_ref(type)), &count), g_free);
  std::vector<GParamSpec*> settable;
  for (GParamSpec* property : std::span(all.get(), count)) {
    if (property->owner_type == type && (property->flags & G_PARAM_WRITABLE) != 0)
      settable.push_back(property);
  }
  return settable;
}

std::vector<std::string> choices_of(GParamSpec* property) {
  const GEnumClass* enumeration = G_PARAM_SPEC_ENUM(property)->enum_class;
  std::vector<std::string> choices;
  for (const GEnumValue& value : std::span(enumeration->values, enumeration->n_values)) {
    choices.emplace_back(value.value_nick);
  }
  return choices;
}

// Calls `f` with the typed description of a numeric property. Returns `otherwise` for any other.
template <class F>
std::string with_number(GParamSpec* property, const std::string& otherwise, F f) {
  if (G_IS_PARAM_SPEC_INT(property)) return f(*G_PARAM_SPEC_INT(property));
  if (G_IS_PARAM_SPEC_INT64(property)) return f(*G_PARAM_SPEC_INT64(property));
  if (G_IS_PARAM_SPEC_DOUBLE(property)) return f(*G_PARAM_SPEC_DOUBLE(property));
  return otherwise;
}

template <class Spec>
std::string describe_range(const Spec& spec) {
  if (spec.maximum == std::numeric_limits<decltype(spec.maximum)>::max()) {
    return fmt::format("{} or more", spec.minimum);
  }
  return fmt::format("{} to {}", spec.minimum, spec.maximum);
}

bool is_list(GParamSpec* property) {
  return std::string_view(g_param_spec_get_blurb(property)).ends_with(kListHelpSuffix);
}

std::string help_of(GParamSpec* property) {
  std::string help = g_param_spec_get_blurb(property);
  if (is_list(property)) return help.substr(0, help.size() - kListHelpSuffix.size()) + " (may be repeated)";
  if (G_IS_PARAM_SPEC_ENUM(property)) {
    const GParamSpecEnum* spec = G_PARAM_SPEC_ENUM(property);
    return fmt::format("{} ({}; default {})", help, alternatives(choices_of(property)),
                       g_enum_get_value(spec->enum_class, spec->default_value)->value_nick);
  }
  return with_number(property, help, [&](const auto& spec) {
    return fmt::format("{} ({}; default {})", help, describe_range(spec), spec.default_value);
  });
}

std::string value_name_of(GParamSpec* property) {
  if (G_IS_PARAM_SPEC_BOOLEAN(property)) return "";
  if (G_IS_PARAM_SPEC_ENUM(property)) return "CHOICE";
  return with_number(property, "TEXT", [](const auto& /*spec*/) { return std::string("N"); });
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
  GParamSpec* property;
};

// Where parts describe a property in different words, each description gets a line that says whose it is.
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
  Flag flag = {property->name,    uses.size() == 1 ? part.group : part.shared_group,
               merged_help(uses), value_name_of(property),
               is_list(property), {}};
  for (const Use& use : uses) flag.purposes.push_back(use.part.purpose);
  flag.reads = part.element.ends_with("parse");
  return flag;
}

}  // namespace

std::string parser_of(const std::string& format) { return "sig" + format + "parse"; }
std::string encoder_of(const std::string& format) { return "sig" + format + "enc"; }

GParamSpec* find_property(const std::string& element, const std::string& name) {
  const std::vector<GParamSpec*> properties = properties_of(element);
  const auto found = std::ranges::find(properties, name, &GParamSpec::name);
  return found != properties.end() ? *found : nullptr;
}

std::string checked_value(GParamSpec* property, const std::string& text) {
  if (!g_utf8_validate(text.c_str(), -1, nullptr)) throw UsageError("--{} takes UTF-8 text", property->name);
  if (G_IS_PARAM_SPEC_BOOLEAN(property) && text != "true" && text != "false")
    throw UsageError("--{} takes true or false, not '{}'", property->name, text);
  if (G_IS_PARAM_SPEC_ENUM(property)) {
    const std::vector<std::string> choices = choices_of(property);
    if (std::ranges::find(choices, text) != choices.end()) return text;
    throw UsageError("--{} takes {}, not '{}'", property->name, alternatives(choices), text);
  }
  // Numbers are spelled anew, because GStreamer would read 010 as 8.
  return with_number(property, text, [&](const auto& spec) {
    auto number = spec.default_value;
    const char* end = text.data() + text.size();
    const auto [stop, failure] = std::from_chars(text.data(), end, number);
    if (failure == std::errc() && stop == end && number >= spec.minimum && number <= spec.maximum) {
      return fmt::format("{}", number);
    }
    throw UsageError("{}{} takes a {}, {}, not '{}'", property->name[1] == '\0' ? "-" : "--", property->name,
                     std::is_integral_v<decltype(number)> ? "whole number" : "number", describe_range(spec),
                     text);
  });
}

std::vector<Flag> flags_of(const Verb& verb) {
  std::vector<std::string> names;  // In the order of their declarations.
  std::map<std::string, std::vector<Use>> uses;
  for (const Part& part : parts_of(verb)) {
    for (GParamSpec* property : properties_of(part.element)) {
      if (!uses.contains(property->name)) names.emplace_back(property->name);
      uses[property->name].push_back({part, property});
    }
  }
  std::vector<Flag> flags(names.size());
  std::ranges::transform(names, flags.begin(),
                         [&](const std::string& name) { return make_flag(uses.at(name)); });
  return flags;
}

std::string alternatives(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != &words.front()) text += &word == &words.back() ? " or " : ", ";
    text += word;
  }
  return text;
}

}  // namespace sig::command
