#pragma once

#include <filesystem>
#include <string>

#include "pipelines/command/files.h"

namespace sig::command {

// A file that is written beside its target under a hidden name, and renamed to the target once complete.
// Otherwise it is deleted, unless keep() was called. Failures throw std::system_error.
class ResultFile {
 public:
  explicit ResultFile(const std::string& target);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool is_kept() const { return !is_hidden_; }

  // Renames it to STEM.partial.EXT, or to STEM.partial.2.EXT and so on if that is taken.
  void keep();
  // Replaces the target.
  void commit();
  // Renames it to STEM.2.EXT, or to the next such name that is free.
  void commit_numbered();

 private:
  // Creates an empty file with the first free name STEM`tag`.N.EXT, from N = `first`. ".1" is omitted.
  [[nodiscard]] std::filesystem::path reserve_name(const std::string& tag, int first) const;
  void finish_writing(bool syncs);
  void move_to(const std::filesystem::path& path);

  std::filesystem::path target_;
  std::filesystem::path path_;
  bool is_hidden_ = true;
  Descriptor descriptor_;
};

// Throws std::system_error for errno, unless `succeeded`.
void check_system_call(bool succeeded);

}  // namespace sig::command
