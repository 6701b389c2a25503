#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/file_format.h"

namespace sig {

struct Table {
  Schema schema;
  std::vector<Rows> rows;
};

// As in ReadContext.
struct ReadOptions {
  ReadHint hint;
  std::string usual_time_unit = {};
};

// Makes a reader that owns its file. `reporter` must outlive it.
std::unique_ptr<Reader> open_file(const std::string& path, const FileFormat& format, const Settings& settings,
                                  const ReadOptions& options, Reporter& reporter);

// The streams of a file, or none if its format has no streams.
std::vector<StreamInfo> list_streams(const std::string& path, const FileFormat& format,
                                     const Settings& settings);

struct NamedStream {
  std::string path;
  std::string stream;  // Empty if the reader is to choose.
};

// A property that names a file may name one of its streams too: "drive.mcap:/odom". The name of a file that
// exists is never split.
NamedStream split_stream(const std::string& text);

// Reads a whole file that a property names, in the format of its extension and with default settings.
// Errors and warnings start with `path`.
Table load_table(const std::string& path, ReadHint hint, Reporter& reporter);

using TakeRows = std::function<void(const Schema&, Rows)>;

// Like load_table, but passes each buffer to `take` and keeps none. Errors from `take` start with `path` too.
void scan_table(const std::string& path, ReadHint hint, Reporter& reporter, const TakeRows& take);

// Reads a file as a parser with these settings would. Its warnings are dropped.
void scan_again(const std::string& path, const FileFormat& format, const Settings& settings, ReadHint hint,
                const TakeRows& take);

// Like scan_table, for a file whose times are compared with those of `input`, as for `like`. Reads a table
// with the input's `timezone` and `date-order`, and warns if the two clocks may differ.
void scan_times(const std::string& path, const Schema& input, Reporter& reporter, const TakeRows& take);
// Gives those warnings, for a table that was read as `found`.
void warn_of_other_times(const Schema& input, const Schema& found, Reporter& reporter);

}  // namespace sig
