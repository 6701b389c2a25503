#include "pipelines/command/result_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "formats/compression/compressed_file.h"
#include "pipelines/command/signals.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

// Makes a rename survive a power cut. Errors are ignored: not every file system can, and the data is safe.
void sync_folder_of(const fs::path& path) {
  const int folder = open(fs::path(path).replace_filename(".").c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void check_system_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

ResultFile::ResultFile(const std::string& target, std::string hidden) {
  // Renaming would get round a file's write protection.
  check_system_call(access(target.c_str(), W_OK) == 0 || errno == ENOENT);
  target_ = follow_links(target);
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (hidden.empty()) hidden = fs::path(target_).replace_filename(kHiddenName);
  change_hidden_files([&](HiddenFiles& files) {
    const int mode = replaces ? 0600 : 0666;
    const int opened = fs::path(hidden).filename().string().starts_with(kHiddenName)
                           ? g_mkstemp_full(hidden.data(), O_WRONLY, mode)
                           : open(hidden.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
    check_system_call(opened >= 0);
    descriptor_.adopt(opened, target);
    path_ = hidden;
    files.insert(hidden);
  });
  if (!replaces) return;
  // Only root may keep another's ownership, and some file systems have neither owners nor modes.
  if (fchown(descriptor(), old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(descriptor(), getuid(), old.st_gid);
  fchmod(descriptor(), old.st_mode & ACCESSPERMS);
}

ResultFile::~ResultFile() {
  if (!is_hidden_ || is_kept_) return;
  change_hidden_files([&](HiddenFiles& files) {
    unlink(path_.c_str());
    files.erase(path_);
  });
}

void ResultFile::keep_hidden() {
  if (!std::exchange(is_kept_, true)) change_hidden_files([&](HiddenFiles& files) { files.erase(path_); });
}

void ResultFile::keep() {
  if (!std::exchange(is_hidden_, false)) return;
  keep_hidden();  // In case the rename fails.
  move_to(reserve_name(".partial", 1));
  sync_folder_of(path_);
}

void ResultFile::commit() {
  finish_writing(is_kept() || fs::exists(target_));
  move_to(target_);
}

void ResultFile::commit_all(std::deque<ResultFile>& files) {
  for (ResultFile& file : files) file.finish_writing(file.is_kept() || fs::exists(file.target_));
  change_hidden_files([&](HiddenFiles& hidden) {
    for (ResultFile& file : files) file.rename_to(file.target_, hidden);
  });
}

void ResultFile::commit_numbered() {
  finish_writing(true);
  move_to(reserve_name("", 2));
}

fs::path ResultFile::reserve_name(const std::string& tag, int first) const {
  for (int number = first;; ++number) {
    const std::string ending = tag + (number == 1 ? "" : fmt::format(".{}", number)) +
                               target_.filename().string().substr(stem_of(target_).size());
    const std::string stem = stem_of(target_).substr(0, NAME_MAX - ending.size());
    fs::path path = fs::path(target_).replace_filename(stem + ending);
    const int reserved = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
    check_system_call(reserved >= 0 || errno == EEXIST);
    if (reserved < 0) continue;
    close(reserved);
    return path;
  }
}

void ResultFile::finish_writing(bool syncs) {
  check_system_call(!syncs || fdatasync(descriptor()) == 0 || errno == EINVAL);
  check_system_call(descriptor_.close());
}

void ResultFile::move_to(const fs::path& path) {
  change_hidden_files([&](HiddenFiles& hidden) { rename_to(path, hidden); });
}

void ResultFile::rename_to(const fs::path& path, HiddenFiles& hidden) {
  check_system_call(std::rename(path_.c_str(), path.c_str()) == 0);
  hidden.erase(std::exchange(path_, path));
  is_hidden_ = false;
}

}  // namespace sig::command
