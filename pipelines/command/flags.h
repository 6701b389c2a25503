#pragma once

#include <string>
#include <vector>

#include "formats/file_format.h"
#include "library/options/option_text.h"
#include "pipelines/command/request.h"

// The command's flags are the elements' properties.
namespace sig::command {

const FileFormat& format_named(const std::string& name);
// The elements that read and write a format.
std::string parser_of(const std::string& format);
std::string encoder_of(const std::string& format);

// Null if the element has no such property of its own. The result lives as long as the process.
const Property* find_property(const std::string& element, const std::string& name);

// Returns `text` normalised for a launch line. Throws UsageError if it is no valid value of the property.
std::string checked_value(const Property& property, const std::string& text);

struct Flag {
  std::string name;
  std::string group;  // Its heading in the help.
  std::string help;
  std::string value_name;  // Empty for a switch.
  bool repeats = false;
  std::vector<std::string> purposes;  // "reading csv", "resample": one for each element that has it.
  bool reads = false;                 // Whether a parser has it, and the verb's element does not.
};

// The flags of every element that can be in a pipeline of `verb`.
std::vector<Flag> flags_of(const Verb& verb);

}  // namespace sig::command
