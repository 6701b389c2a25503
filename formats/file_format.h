#pragma once

#include <memory>
#include <string>
#include <vector>

#include <functional>
#include "formats/io/reader.h"
#include "formats/io/writer.h"
#include "kernels/base/settings.h"

namespace sig {

constexpr const char* kVariant = "variant";

// One file format. Its elements, sigNAMEparse and sigNAMEenc, are made from this.
struct FileFormat {
  std::string name;                     // "csv"
  std::string media_type;               // "text/csv"
  std::vector<std::string> extensions;  // Lower case, with the dot.
  // Extra names that `input-format` accepts, such as "fvecs". Each is a value of the property kVariant.
  std::vector<std::string> variants;

  std::vector<Property> read_properties;
  // Throws UsageError for settings that are wrong whatever the file holds.
  std::function<void(const Settings&)> check_read;
  std::function<std::unique_ptr<Reader>(const Settings&, const ReadContext&)> make_reader;

  int audio_bits = 0;  // For an audio format, the most bits of an integer sample.
  std::vector<Property> write_properties;
  std::unique_ptr<Writer> (*make_writer)(const Settings&, const Schema&, const WriteContext&) = nullptr;
};

const std::vector<FileFormat>& file_formats();

// Returns the extension in lower case, with the dot, or "" if there is none.
std::string extension_of(const std::string& path);

// Finds the format by the path's extension, in any letter case. Returns null if no format has it.
const FileFormat* file_format_of(const std::string& path);

}  // namespace sig
