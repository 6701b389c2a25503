#pragma once

#include <deque>
#include <filesystem>
#include <string>

#include "pipelines/command/files.h"
#include "pipelines/command/signals.h"

namespace sig::command {

// The pattern of a hidden name.
constexpr const char* kHiddenName = ".gst-sig-XXXXXX";

// A file that is written beside its target under a hidden name, and renamed to the target once complete.
// Otherwise it is deleted, unless keep() was called. Failures throw std::system_error.
class ResultFile {
 public:
  // `hidden` is the hidden path. A name that starts with kHiddenName is made unique.
  explicit ResultFile(const std::string& target, std::string hidden = "");
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  // Renames it to STEM.partial.EXT, or to STEM.partial.2.EXT and so on if that is taken.
  void keep();
  // Keeps it under its hidden name, whatever ends the process.
  void keep_hidden();
  // Replaces the target.
  void commit();
  // Replaces the targets of files that belong together. No signal comes between the renames.
  static void commit_all(std::deque<ResultFile>& files);
  // Renames it to STEM.2.EXT, or to the next such name that is free.
  void commit_numbered();

 private:
  // Creates an empty file with the first free name STEM`tag`.N.EXT, from N = `first`. ".1" is omitted.
  [[nodiscard]] std::filesystem::path reserve_name(const std::string& tag, int first) const;
  void finish_writing(bool syncs);
  void move_to(const std::filesystem::path& path);
  void rename_to(const std::filesystem::path& path, HiddenFiles& hidden);

  std::filesystem::path target_;
  std::filesystem::path path_;
  bool is_hidden_ = true;
  bool is_kept_ = false;
  Descriptor descriptor_;
};

// The end of a chain of symbolic links, which need not exist. The caller has ruled out a loop.
std::filesystem::path follow_links(std::filesystem::path path);

// Throws std::system_error for errno, unless `succeeded`.
void check_system_call(bool succeeded);

}  // namespace sig::command
