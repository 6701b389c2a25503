#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "pipelines/command/files.h"
#include "pipelines/command/result_file.h"

namespace sig::command {

// Where a job's bytes go. A regular file that -o names is a ResultFile. Anything else is written in place.
//
// Live rows make that file a recording, which outlasts any failure, and goes on in a further file if the
// columns change.
class Output {
 public:
  explicit Output(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] Stage sink() const { return descriptor_sink(descriptor()); }

  // Before the pipeline starts. It must stop before this is destroyed.
  void attach(const Pipeline& pipeline);
  // For a result that no pipeline makes.
  void write(std::string_view bytes) const;

  // Syncs a recording to disk, while the pipeline runs.
  void sync();
  // For a result that is whole.
  void commit();
  // After a failure, once the pipeline has stopped: cuts a recording back to its last whole row, and returns
  // the names of its files. There are none for any other output.
  std::vector<std::string> salvage();

 private:
  GstPadProbeReturn observe(GstPadProbeInfo* info);
  void start_next_file();
  // Runs `body`, and turns a std::system_error into an Error that names the output.
  template <class F>
  void named(const F& body) const;

  std::string name_;
  Descriptor descriptor_;  // The sink's, which follows the last of the files.

  std::mutex mutex_;  // For all that follows.
  std::deque<ResultFile> files_;
  off_t whole_size_ = 0;  // Of the last file, before the newest buffer.
  off_t next_size_ = 0;   // The same once that buffer is written.
};

}  // namespace sig::command
