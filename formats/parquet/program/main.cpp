// gst-sig-arrow reads and writes Parquet and Arrow files for gst-sig. See channel.h.

#include <arrow/config.h>
#include <arrow/util/thread_pool.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "formats/parquet/program/block_pool.h"
#include "formats/parquet/program/program.h"

namespace program {
namespace {

int64_t size_of_file(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

// Only the pages in use take memory. The result is empty if the address space is short.
std::span<std::byte> map_memory(size_t size, int flags, int descriptor) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
  return start != MAP_FAILED ? std::span(static_cast<std::byte*>(start), size) : std::span<std::byte>();
}

void serve(const std::vector<std::string>& arguments, Channel& channel, BlockPool& columns) {
  if (arguments[1] != sig::arrow::kProtocol)
    throw std::runtime_error(arguments[0] + " belongs to another version of gst-sig");
  constexpr int kMostThreads = 16;
  const int wanted = std::stoi(arguments[4]);
  const int threads =
      std::min({arrow::GetCpuThreadPoolCapacity(), wanted > 0 ? wanted : kMostThreads, kMostThreads});
  check(arrow::SetCpuThreadPoolCapacity(threads));
  const Format format = arguments[3] == "parquet" ? Format::parquet : Format::ipc;
  if (arguments[2] == "write") return serve_writing(format, channel);
  constexpr size_t kPageBytes = 128 << 20;
  // This stops a file that unpacks to far more than it should. It leaves room for an Arrow file that is one
  // compressed batch, and for the threads' stacks.
  lower_limit(RLIMIT_DATA, (512 << 20) + kPageBytes + threads * (16 << 20) +
                               64 * size_of_file(sig::arrow::kFileDescriptor));
  BlockPool pages(map_memory(kPageBytes, MAP_PRIVATE | MAP_ANONYMOUS, -1));
  serve_reading(format, channel, {columns, pages});
}

}  // namespace
}  // namespace program

int main(int count, char** words) {
  const std::vector<std::string> arguments(words, words + count);
  if (arguments.size() != 5) {
    std::printf("gst-sig calls this program for Parquet and Arrow files. It has Apache Arrow %s.\n",
                arrow::GetBuildInfo().version_string.c_str());
    return 0;
  }
  // Arrow's own allocator reserves a GiB at once, which would count against the limit.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 1);
  // Arrow allocates new buffers for each batch. These keep them from being faulted in anew.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  std::signal(SIGXFSZ, SIG_IGN);
  program::lower_limit(RLIMIT_CORE, 0);
  const std::span<std::byte> shared =
      program::map_memory(program::size_of_file(sig::arrow::kSharedMemoryDescriptor), MAP_SHARED,
                          sig::arrow::kSharedMemoryDescriptor);
  program::BlockPool pool(shared);
  program::Channel channel(sig::arrow::Descriptor(sig::arrow::kSocketDescriptor), shared);
  try {
    program::serve(arguments, channel, pool);
  } catch (const std::exception& error) {
    const std::string_view text = error.what();
    channel.send(program::Tag::error);
    channel.send(text.substr(0, std::min<size_t>(text.find('\n'), 500)));
  }
  channel.flush();
  std::_Exit(0);  // The destructors of Arrow's libraries only take time.
}
