#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "formats/file_format.h"
#include "pipelines/command/files.h"
#include "pipelines/command/result_file.h"

namespace sig::command {

// A job's output. A regular file that -o names is a ResultFile. Anything else is written in place.
//
// With live rows that file is a recording: it survives any failure, and continues in a new file if the
// columns change.
class Output {
 public:
  // `opener` is the format, if its writer opens the files itself. It is then to write to hidden_path().
  explicit Output(const std::string& path, const FileFormat* opener = nullptr);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] Stage sink() const { return descriptor_sink(descriptor()); }
  [[nodiscard]] const std::string& hidden_path() const { return hidden_path_; }
  // The size of the result so far, given the buffer that the sink is about to take.
  [[nodiscard]] uint64_t size_with(const GstBuffer* buffer) const;

  // Call before the pipeline starts. The pipeline must stop before this Output is destroyed.
  void attach(const Pipeline& pipeline);
  // Writes a result that does not come from a pipeline, such as a plot.
  void write(std::string_view bytes) const;

  // Syncs a recording to disk, while the pipeline runs.
  void sync();
  // Closes a complete result and gives it its final name.
  void commit();
  // Call after a failure, once the pipeline has stopped. Truncates a recording to its last whole row and
  // returns the names of its files. Returns no names for any other output.
  std::vector<std::string> salvage();

 private:
  GstPadProbeReturn observe(GstPadProbeInfo* info);
  void start_next_file();
  void reserve_files(const FileFormat& opener);
  void keep_live_rows(GstPad* pad);
  // Runs `body`, and turns a std::system_error into an Error that names the output.
  template <class F>
  void named(const F& body) const;

  std::string name_;
  std::string hidden_path_;  // Empty unless the writer opens `files_` itself. They then form one result.
  Descriptor descriptor_;    // The sink's descriptor. It always refers to the last of `files_`.

  std::mutex mutex_;  // Guards the members below.
  std::deque<ResultFile> files_;
  off_t whole_size_ = 0;  // Of the last file, before the newest buffer.
  off_t next_size_ = 0;   // The same once that buffer is written.
};

}  // namespace sig::command
