#pragma once

#include <sys/types.h>

#include <deque>
#include <optional>
#include <string>
#include <utility>

#include "pipelines/command/launch.h"
#include "pipelines/command/serial.h"

// The two ends of a pipeline. A path may be "-". Errors name the file and give the system's reason.
namespace sig::command {

// Whether `path` is a standard stream, a pipe or a device rather than a file of that name.
bool is_stream(const std::string& path);

// The open descriptor that `path` stands for; "-" is `standard`. Opening such a path anew would lose its
// position, and replacing it would hit the file behind it.
std::optional<int> descriptor_of(const std::string& path, int standard);

// Throws Error with `name` and the reason in errno.
[[noreturn]] void throw_reason(const std::string& name);

// Equal for all paths to one regular file. Nothing for any other kind, or none.
using FileId = std::pair<dev_t, ino_t>;
std::optional<FileId> input_id(const std::string& path);
std::optional<FileId> output_id(const std::string& path);

// The source and sink that gst-launch-1.0 needs for a path, with nothing opened for it.
Stage source_stage(const std::string& path);
Stage sink_stage(const std::string& path);
Stage descriptor_sink(int descriptor);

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
  // Returns whether all went well.
  bool close();

 private:
  int descriptor_ = -1;
};

class Input {
 public:
  explicit Input(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_file() const { return is_file_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  // Of a file, in bytes.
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
