#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/file_format.h"

// align takes each stream of a file as an input of its own.
namespace sig {

struct InputFile {
  std::string path;
  const FileFormat* format = nullptr;  // Null for a table in memory.
  std::string streams;                 // Those named for this file alone, with ; between them.
};

struct StreamInput {
  size_t file = 0;
  std::string stream;  // Empty if the reader is to choose.
  std::string label;   // The prefix for column names that clash. Empty if the file's stem will do.
};

// Whether any of the files is in a format with streams.
bool has_streams(std::span<const InputFile> files);

// Lists the inputs, file by file. A file gives the streams named for it alone, or else those of `streams`
// that it has, or else all its numeric streams. Throws Error for a name that no file has.
std::vector<StreamInput> inputs_of(std::span<const InputFile> files, const std::string& streams);

}  // namespace sig
