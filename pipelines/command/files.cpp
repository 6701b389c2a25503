#include "pipelines/command/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <filesystem>

#include "kernels/base/error.h"
#include "pipelines/command/request.h"
#include "pipelines/command/signals.h"

namespace sig::command {
namespace {

namespace fs = std::filesystem;

// A pipe holds 64 KiB; the default of fdsrc is 4 KiB a read.
constexpr const char* kPipeBlockSize = "65536";

[[noreturn]] void throw_reason(const std::string& name) { throw Error("{}: {}", name, g_strerror(errno)); }

// The open descriptor that `path` stands for; "-" is `standard`. Opening such a path anew would lose its
// position, and replacing it would hit the file behind it.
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

Stage descriptor_sink(int descriptor) { return {"fdsink", {{"fd", std::to_string(descriptor)}}}; }

// A launch line takes only UTF-8 as a value, but a URI in place of the element holds any name.
Stage file_stage(const std::string& element, const std::string& path) {
  if (g_utf8_validate(path.c_str(), -1, nullptr)) return {element, {{"location", path}}};
  return {own(g_filename_to_uri(fs::absolute(path).c_str(), nullptr, nullptr)).get(), {}};
}

// The end of a chain of symbolic links, which need not exist. The caller has ruled out a loop.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

GstPadProbeReturn deny_seeking(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstQuery* query = GST_PAD_PROBE_INFO_QUERY(info);
  if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING) return GST_PAD_PROBE_OK;
  gst_query_set_seeking(query, GST_FORMAT_BYTES, FALSE, 0, -1);
  return GST_PAD_PROBE_HANDLED;
}

}  // namespace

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
    : name_(path == kStandardStream ? "standard input" : path),
      is_file_(input_id(path)),
      source_(source_stage(path)) {
  const std::optional<int> inherited = descriptor_of(path, STDIN_FILENO);
  // Opening a FIFO would wait for its writer, who may be waiting for another input to be opened. fdsrc polls
  // before it reads, and so does the waiting.
  descriptor_.adopt(inherited ? dup(*inherited) : open(path.c_str(), O_RDONLY | O_NOCTTY | O_NONBLOCK),
                    name_);
  if (!inherited) fcntl(descriptor(), F_SETFL, fcntl(descriptor(), F_GETFL) & ~O_NONBLOCK);
  if (!inherited && fs::is_directory(path)) throw Error("{}: {}", name_, g_strerror(EISDIR));
  // fdsrc would go back to the start.
  if (is_file_ && lseek(descriptor_.get(), 0, SEEK_CUR) > 0) {
    throw Error("{}: a part of the file has been read already; pass the rest through a pipe", name_);
  }
  // filesrc waits to fill its block, and cannot be interrupted.
  if (inherited || is_file_) return;
  source_ = descriptor_source(descriptor_.get());
  raw_mode_.emplace(descriptor(), name_);
}

off_t Input::size() const {
  struct stat status = {};
  if (fstat(descriptor(), &status) != 0) throw_reason(name_);
  return status.st_size;
}

std::string Input::named_in(const std::string& text) const {
  if (source_.element != "fdsrc") return text;
  const std::string uri = "fd://" + source_.properties.at("fd");
  std::string named = text;
  for (size_t at = named.find(uri); at != std::string::npos; at = named.find(uri, at + 1)) {
    if (!g_ascii_isdigit(named[at + uri.size()])) named.replace(at, uri.size(), name_);
  }
  return named;
}

Output::Unfinished::~Unfinished() {
  if (path.empty()) return;
  change_unfinished_file([&] {
    unlink(path.c_str());
    return std::string();
  });
}

Output::Output(const std::string& path) : name_(path == kStandardStream ? "standard output" : path) {
  if (const auto inherited = descriptor_of(path, STDOUT_FILENO)) {
    descriptor_.adopt(dup(*inherited), name_);
  } else if (is_stream(path)) {
    descriptor_.adopt(open(path.c_str(), O_WRONLY | O_NOCTTY), name_);
  } else {
    // Renaming would get round a file's write protection.
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw_reason(name_);
    target_ = follow_links(path);
    open_beside_target();
  }
}

void Output::open_beside_target() {
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  change_unfinished_file([&] {
    std::string path = fs::path(target_).replace_filename(".gst-sig-XXXXXX");
    descriptor_.adopt(g_mkstemp_full(path.data(), O_WRONLY, replaces ? 0600 : 0666), name_);
    return unfinished_.path = path;
  });
  if (!replaces) return;
  // Only root may keep another's ownership, and some file systems have neither owners nor modes.
  if (fchown(descriptor_.get(), old.st_uid, old.st_gid) != 0) {
    std::ignore = fchown(descriptor_.get(), getuid(), old.st_gid);
  }
  fchmod(descriptor_.get(), old.st_mode & ACCESSPERMS);
}

Stage Output::sink() const { return descriptor_sink(descriptor_.get()); }

void Output::attach(const Pipeline& pipeline) const {
  const off_t position = lseek(descriptor_.get(), 0, SEEK_CUR);
  if (position <= 0 && (fcntl(descriptor_.get(), F_GETFL) & O_APPEND) == 0) return;
  // The stream holds other output, as after `>>` or in a shell loop. fdsink seeks to byte 0 as it starts, and
  // would let an encoder rewrite a header there.
  const auto pad = sink_pad_of(pipeline);
  gst_element_set_state(GST_PAD_PARENT(pad.get()), GST_STATE_READY);
  lseek(descriptor_.get(), position, SEEK_SET);
  gst_pad_add_probe(pad.get(), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, deny_seeking, nullptr, nullptr);
}

void Output::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0) throw_reason(name_);
    bytes.remove_prefix(count);
  }
}

void Output::commit() {
  // After a rewritten header, whoever shares the stream must go on from its end.
  lseek(descriptor_.get(), 0, SEEK_END);
  if (!descriptor_.close()) throw_reason(name_);
  if (unfinished_.path.empty()) return;
  change_unfinished_file([&] {
    if (std::rename(unfinished_.path.c_str(), target_.c_str()) != 0) throw_reason(name_);
    return unfinished_.path = "";
  });
}

}  // namespace sig::command
