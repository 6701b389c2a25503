#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/io/reader.h"
#include "formats/io/writer.h"
#include "kernels/base/settings.h"

namespace sig {

constexpr const char* kVariant = "variant";
constexpr const char* kStream = "stream";

// One of the tables or arrays that a file holds: a topic, a dataset, a sheet.
struct StreamInfo {
  std::string name;
  std::string description;  // For `info`: "sensor_msgs/msg/Imu, 3061 messages".
  bool is_numeric = true;   // Whether it has numbers to resample.
};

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
  // Set if a file may hold several streams. `read_properties` then has stream_property(). The context is a
  // fresh one, as for make_reader, and the setting `stream` is to be ignored.
  std::function<std::vector<StreamInfo>(const Settings&, const ReadContext&)> list_streams;

  // Whether the reader opens ReadContext::name, and the writer WriteContext::path, in place of using the
  // context's source and sink. The elements are then sigNAMEsrc and sigNAMEsink.
  bool opens_paths = false;
  // With `opens_paths`: whether a recording is one file for each of `extensions`, all with the same stem.
  bool has_file_per_extension = false;
  // Whether the writer restores the shape of an N-D array. See array/array.h.
  bool holds_arrays = false;

  int audio_bits = 0;  // For an audio format, the most bits of an integer sample.
  std::vector<Property> write_properties;
  std::function<std::unique_ptr<Writer>(const Settings&, const Schema&, const WriteContext&)> make_writer;
};

const std::vector<FileFormat>& file_formats();

// Returns ".gz", ".zst", ".xz" or ".bz2" if the path ends in that, in any letter case, and else "".
std::string compression_extension_of(const std::string& path);

// Returns the extension in lower case, with the dot, or "" if there is none. That of "a.csv.gz" is ".csv".
std::string extension_of(const std::string& path);

// Finds the format by the path's extension, in any letter case. Returns null if no format has it.
const FileFormat* file_format_of(const std::string& path);

// The files that make up the recording at `path`: `path` itself, unless FileFormat::has_file_per_extension.
std::vector<std::string> files_of(const FileFormat& format, const std::string& path);

// The text property `stream`.
Property stream_property();

// Returns the index of the stream named `wanted`, with or without a leading slash. If `wanted` is empty, that
// is the only stream, or the only numeric one. Otherwise throws an Error that lists the choices.
size_t choose_stream(std::span<const StreamInfo> streams, const std::string& wanted);

}  // namespace sig
