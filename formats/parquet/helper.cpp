#include "formats/parquet/helper.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glib.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <vector>

namespace sig::arrow {
namespace {

constexpr const char* kProgram = "gst-sig-arrow";

std::string take_text(gchar* text) {
  const std::unique_ptr<gchar, void (*)(gpointer)> owned(text, g_free);
  return text != nullptr ? text : "";
}

// The executable or shared library that holds this code.
std::filesystem::path own_binary() {
  Dl_info info{};
  link_map* object = nullptr;
  dladdr1(kProgram, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(
      object != nullptr && object->l_name[0] != '\0' ? object->l_name : "/proc/self/exe", ignored);
}

// Looks in the build folder or the prefix that holds this code. Folders above it may be public, as /tmp is,
// so the program must have the same owner.
std::string program_nearby() {
  constexpr int kDeepest = 5;  // As in lib/python3.11/site-packages/gst_sig/_core.so.
  std::filesystem::path folder = own_binary();
  struct stat own {};
  if (stat(folder.c_str(), &own) != 0) return "";
  for (int depth = 0; depth < kDeepest; ++depth) {
    folder = folder.parent_path();
    for (const char* place : {"formats/parquet/program", "bin"}) {
      const std::filesystem::path program = folder / place / kProgram;
      if (struct stat found{}; stat(program.c_str(), &found) == 0 && found.st_uid == own.st_uid)
        return program;
    }
  }
  return "";
}

// Only the pages in use take memory. Without any, batches are copied through the socket.
Descriptor create_shared_memory(size_t& size) {
  constexpr rlim_t kSharedBytes = 128 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  size = std::min(kSharedBytes, limit.rlim_cur);
  Descriptor memory(memfd_create(kProgram, MFD_CLOEXEC));
  return memory.get() >= 0 && ftruncate(memory.get(), static_cast<off_t>(size)) == 0 ? std::move(memory)
                                                                                     : Descriptor();
}

[[noreturn]] void fail_to_start(const std::string& program, int code) {
  throw Error("{} cannot be started: {}", program, std::generic_category().message(code));
}

// Each pair is a descriptor, which may be -1, and its number in the new process.
pid_t spawn(std::vector<std::string> arguments, std::initializer_list<std::pair<int, int>> descriptors) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& text) { return text.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> copies;
  for (const auto& [from, to] : descriptors) {
    if (from < 0) {
      posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
      continue;
    }
    // A copy with a high number is not overwritten by an earlier pair.
    const Descriptor& copy = copies.emplace_back(fcntl(from, F_DUPFD_CLOEXEC, kSharedMemoryDescriptor + 1));
    posix_spawn_file_actions_adddup2(&actions, copy.get(), to);
  }
  // In a process group of its own, it outlives a Ctrl-C and can finish a recording.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t process = 0;
  const bool has_all = std::ranges::all_of(copies, [](const Descriptor& copy) { return copy.get() >= 0; });
  const int code =
      has_all ? posix_spawn(&process, pointers[0], &actions, &attributes, pointers.data(), environ) : EMFILE;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) fail_to_start(arguments[0], code);
  return process;
}

int wait_for(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

std::string Helper::find_program(const std::string& format) {
  std::string program = program_nearby();
  if (program.empty()) program = take_text(g_find_program_in_path(kProgram));
  if (!program.empty()) return program;
  throw Error(
      "{} files need the program {}, which is built only where Apache Arrow's C++ library is found; install "
      "micromamba, call ./run in gst-sig's source, and put its build/formats/parquet/program on PATH, or see "
      "docs/parquet.md for other ways",
      format, kProgram);
}

Helper::Helper(const std::string& format, int64_t threads, Descriptor file)
    : program_(find_program(format)), reads_(file.get() >= 0) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(program_, errno);
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);

  size_t size = 0;
  Descriptor memory = reads_ ? create_shared_memory(size) : Descriptor();
  void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, memory.get(), 0);
  if (start == MAP_FAILED) {
    memory = Descriptor();
    size = 0;
  } else {
    shared_memory_.reset(static_cast<std::byte*>(start), [size](std::byte* mapped) { munmap(mapped, size); });
  }
  channel_.emplace(std::move(ours), std::span(shared_memory_.get(), size));
  process_ = spawn({program_, kProtocol, reads_ ? "read" : "write", format, std::to_string(threads)},
                   {{theirs.get(), kSocketDescriptor},
                    {-1, STDOUT_FILENO},
                    {-1, STDERR_FILENO},
                    {file.get(), kFileDescriptor},
                    {memory.get(), kSharedMemoryDescriptor}});
}

// An application may reap all its children, so the number is signalled only if it is still a child's.
Helper::~Helper() {
  if (process_ == 0 || waitpid(process_, nullptr, WNOHANG) != 0) return;
  kill(process_, SIGKILL);
  wait_for(process_);
}

Tag Helper::next_tag() {
  channel_->flush();
  const Tag tag = channel_->receive_tag();
  if (tag != Tag::error) return tag;
  const std::string text = channel_->receive_text();
  throw Error("{}", take_text(g_utf8_make_valid(text.c_str(), -1)));
}

Error Helper::death() {
  const int status = process_ != 0 ? wait_for(std::exchange(process_, 0)) : 0;
  if (!WIFSIGNALED(status))
    return Error("{} has failed with status {}; run it alone to see whether it finds its libraries", program_,
                 WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  const bool has_crashed = number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE;
  return Error("{} was ended by a signal ({}){}", kProgram, g_strsignal(number),
               reads_ && has_crashed ? "; the file is damaged, or memory is short" : "");
}

}  // namespace sig::arrow
