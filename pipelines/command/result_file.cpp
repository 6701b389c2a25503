#include "pipelines/command/result_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "pipelines/command/signals.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

// The end of a chain of symbolic links, which need not exist. The caller has ruled out a loop.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// Makes a rename survive a power cut. Errors are ignored: not every file system can, and the data is safe.
void sync_folder_of(const fs::path& path) {
  const int folder = open(fs::path(path).replace_filename(".").c_str(), O_RDONLY | O_DIRECTORY);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

void check_system_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

ResultFile::ResultFile(const std::string& target) {
  // Renaming would get round a file's write protection.
  check_system_call(access(target.c_str(), W_OK) == 0 || errno == ENOENT);
  target_ = follow_links(target);
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  change_hidden_file([&] {
    std::string path = fs::path(target_).replace_filename(".gst-sig-XXXXXX");
    const int opened = g_mkstemp_full(path.data(), O_WRONLY, replaces ? 0600 : 0666);
    check_system_call(opened >= 0);
    descriptor_.adopt(opened, target);
    path_ = path;
    return path;
  });
  if (!replaces) return;
  // Only root may keep another's ownership, and some file systems have neither owners nor modes.
  if (fchown(descriptor(), old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(descriptor(), getuid(), old.st_gid);
  fchmod(descriptor(), old.st_mode & ACCESSPERMS);
}

ResultFile::~ResultFile() {
  if (!is_hidden_) return;
  change_hidden_file([&] {
    unlink(path_.c_str());
    return std::string();
  });
}

void ResultFile::keep() {
  if (!std::exchange(is_hidden_, false)) return;
  // From here on a signal does not delete the file. If the rename fails, it keeps its hidden name.
  change_hidden_file([] { return std::string(); });
  move_to(reserve_name(".partial", 1));
  sync_folder_of(path_);
}

void ResultFile::commit() {
  finish_writing(is_kept() || fs::exists(target_));
  move_to(target_);
}

void ResultFile::commit_numbered() {
  finish_writing(true);
  move_to(reserve_name("", 2));
}

fs::path ResultFile::reserve_name(const std::string& tag, int first) const {
  for (int number = first;; ++number) {
    const std::string ending =
        tag + (number == 1 ? "" : fmt::format(".{}", number)) + target_.extension().string();
    const std::string stem = target_.stem().string().substr(0, NAME_MAX - ending.size());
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
  change_hidden_file([&] {
    check_system_call(std::rename(path_.c_str(), path.c_str()) == 0);
    path_ = path;
    is_hidden_ = false;
    return std::string();
  });
}

}  // namespace sig::command
