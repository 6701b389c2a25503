#include "pipelines/command/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>

#include "kernels/base/error.h"
#include "pipelines/command/request.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

// A pipe holds 64 KiB; the default of fdsrc is 4 KiB a read.
constexpr const char* kPipeBlockSize = "65536";

std::optional<struct stat> status_of(const std::string& path, int standard) {
  struct stat status = {};
  const std::optional<int> descriptor = descriptor_of(path, standard);
  if ((descriptor ? fstat(*descriptor, &status) : stat(path.c_str(), &status)) != 0) return std::nullopt;
  return status;
}

std::optional<FileId> id_of(const std::string& path, int standard) {
  const auto status = status_of(path, standard);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  return FileId(status->st_dev, status->st_ino);
}

Stage descriptor_source(int descriptor) {
  return {"fdsrc", {{"fd", std::to_string(descriptor)}, {"blocksize", kPipeBlockSize}}};
}

// The stock elements take no URI as their location, but one may stand in place of the element.
Stage file_stage(const std::string& element, const std::string& path) {
  const std::string location = location_for(path);
  return location == path ? Stage{element, {{kLocation, path}}} : Stage{location, {}};
}

}  // namespace

// A launch line accepts only UTF-8 values, so any other path is given as a URI.
std::string location_for(const std::string& path) {
  if (g_utf8_validate(path.c_str(), -1, nullptr)) return path;
  return own(g_filename_to_uri(fs::absolute(path).c_str(), nullptr, nullptr)).get();
}

void throw_reason(const std::string& name) { throw Error("{}: {}", name, g_strerror(errno)); }

std::optional<int> descriptor_of(const std::string& path, int standard) {
  if (path == kStandardStream) return standard;
  if (path == "/dev/stdin") return STDIN_FILENO;
  if (path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const char* end = path.data() + path.size();
    const auto [stop, failure] = std::from_chars(path.data() + folder.size(), end, number);
    if (failure == std::errc() && stop == end) return number;
  }
  return std::nullopt;
}

bool is_stream(const std::string& path) {
  const auto status = status_of(path, STDIN_FILENO);
  return descriptor_of(path, STDIN_FILENO) || (status && !S_ISREG(status->st_mode));
}

std::optional<FileId> input_id(const std::string& path) { return id_of(path, STDIN_FILENO); }
std::optional<FileId> output_id(const std::string& path) { return id_of(path, STDOUT_FILENO); }

Stage source_stage(const std::string& path) {
  if (const auto descriptor = descriptor_of(path, STDIN_FILENO)) return descriptor_source(*descriptor);
  Stage stage = file_stage("filesrc", path);
  // filesrc waits to fill its block, which a slow sensor takes minutes to do.
  const auto status = status_of(path, STDIN_FILENO);
  if (status && S_ISCHR(status->st_mode)) stage.properties["blocksize"] = "1";
  return stage;
}

Stage descriptor_sink(int descriptor) { return {"fdsink", {{"fd", std::to_string(descriptor)}}}; }

Stage sink_stage(const std::string& path) {
  if (const auto descriptor = descriptor_of(path, STDOUT_FILENO)) return descriptor_sink(*descriptor);
  return file_stage("filesink", path);
}

void print_result(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) != 0) throw_reason("standard output");
}

void Descriptor::adopt(int descriptor, const std::string& name) {
  if (descriptor < 0) throw_reason(name);
  descriptor_ = descriptor;
}

bool Descriptor::close() { return descriptor_ < 0 || ::close(std::exchange(descriptor_, -1)) == 0; }

Input::Input(const std::string& path)
    : path_(path),
      name_(path == kStandardStream ? "standard input" : path),
      is_file_(input_id(path)),
      source_(source_stage(path)) {
  const std::optional<int> inherited = descriptor_of(path, STDIN_FILENO);
  // A blocking open of a FIFO waits for its writer, which may be waiting for another input to be opened.
  // fdsrc polls before it reads, so the wait happens there instead.
  descriptor_.adopt(inherited ? dup(*inherited) : open(path.c_str(), O_RDONLY | O_NOCTTY | O_NONBLOCK),
                    name_);
  if (!inherited) fcntl(descriptor(), F_SETFL, fcntl(descriptor(), F_GETFL) & ~O_NONBLOCK);
  if (!inherited && fs::is_directory(path)) throw Error("{}: {}", name_, g_strerror(EISDIR));
  // fdsrc would seek back to the start of the file.
  if (is_file_ && lseek(descriptor_.get(), 0, SEEK_CUR) > 0) {
    throw Error("{}: a part of the file has been read already; pass the rest through a pipe", name_);
  }
  // Use fdsrc for a pipe or device: filesrc waits to fill its block, and cannot be interrupted.
  if (inherited || is_file_) return;
  source_ = descriptor_source(descriptor_.get());
  raw_mode_.emplace(descriptor(), name_);
}

off_t Input::size() const {
  struct stat status = {};
  if (fstat(descriptor(), &status) != 0) throw_reason(name_);
  return status.st_size;
}

}  // namespace sig::command
