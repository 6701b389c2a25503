#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/file_format.h"

// How the options of a job reach its inputs, in the command and in the library.
namespace sig {

// The names of the formats and their variants that can be written, or else read.
std::vector<std::string> format_names(bool writes);

// Returns the format that `chosen` names, or else that of the path's extension, or else null. Throws
// UsageError if `chosen` is neither empty nor among format_names().
const FileFormat* find_format(const std::string& path, const std::string& chosen, bool writes);

// The sample type that the extension of a raw file names, or "".
std::string type_of_extension(const std::string& format, const std::string& path);

// A value that is given as N=VALUE, for one of several inputs.
struct OwnValue {
  size_t input;  // Counted from 0.
  std::string value;
};
std::optional<OwnValue> own_value(const std::string& option, const std::string& item);

// Whether an option without N= applies to an input in `format`, among inputs in `formats`. If some are CSV,
// an option that names columns applies only to those. `time=arrival` applies only to CSV and raw inputs.
bool is_meant_for(const std::string& format, const std::string& option, const std::string& value,
                  const std::vector<std::string>& formats);

// The value of `select` for a job that has `by`, whose columns are kept like the time.
std::string select_with_key(const std::string& select, const std::string& by);

}  // namespace sig
