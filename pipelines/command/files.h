#pragma once

#include <sys/types.h>

#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "pipelines/command/launch.h"
#include "pipelines/command/serial.h"

// The input and output files of a pipeline. A path may be "-". Errors name the file and the system's reason.
namespace sig::command {

// Whether `path` is a standard stream, a pipe or a device rather than a regular file.
bool is_stream(const std::string& path);

// Returns the open descriptor that `path` names: 3 for /dev/fd/3, `standard` for "-". Reopening such a path
// would lose its position, and replacing it would overwrite the file behind it.
std::optional<int> descriptor_of(const std::string& path, int standard);

// Throws Error with `name` and the reason in errno.
[[noreturn]] void throw_reason(const std::string& name);

// Identifies a regular file by any of its paths. The functions return nothing if there is no such file.
using FileId = std::pair<dev_t, ino_t>;
std::optional<FileId> input_id(const std::string& path);
std::optional<FileId> output_id(const std::string& path);

// The source and sink elements that gst-launch-1.0 needs for a path. No file is opened.
Stage source_stage(const std::string& path);
Stage sink_stage(const std::string& path);
Stage descriptor_sink(int descriptor);
// The value of the property `location` for a path.
std::string location_for(const std::string& path);

// Writes to standard output.
void print_result(const std::string& text);

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  // Takes the result of a call that opens `name`, and throws if that failed.
  void adopt(int descriptor, const std::string& name);
  [[nodiscard]] int get() const { return descriptor_; }
  // Returns false if close(2) fails.
  bool close();

 private:
  int descriptor_ = -1;
};

// An opened input, and the source element that reads it.
class Input {
 public:
  explicit Input(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_file() const { return is_file_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  // The size in bytes, if is_file().
  [[nodiscard]] off_t size() const;
  [[nodiscard]] const Stage& source() const { return source_; }

 private:
  std::string path_;
  std::string name_;
  Descriptor descriptor_;
  bool is_file_ = false;
  Stage source_;
  std::optional<RawMode> raw_mode_;
};

// One for each branch of a pipeline.
using Inputs = std::deque<Input>;

}  // namespace sig::command
