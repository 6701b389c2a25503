#include "kernels/series/spool.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr size_t kMostSpoolBytes = 16 << 20;

[[noreturn]] void fail_to_spool() {
  throw Error("the groups' results cannot wait in a temporary file: {}; the variable TMPDIR names its folder",
              std::generic_category().message(errno));
}

// The file has no name, so it goes when it is closed.
std::FILE* open_temporary_file() {
  std::error_code failure;
  std::string path = std::filesystem::temp_directory_path(failure) / "gst-sig-XXXXXX";
  const int descriptor = failure ? -1 : mkstemp(path.data());
  if (descriptor < 0) fail_to_spool();
  unlink(path.c_str());
  std::FILE* file = fdopen(descriptor, "w+b");
  if (file == nullptr) fail_to_spool();
  return file;
}

}  // namespace

void Spool::write(size_t queue, const void* data, size_t size) {
  queues_[queue].tail.append(static_cast<const char*>(data), size);
  queues_[queue].size += size;
  in_tails_ += size;
  if (in_tails_ > kMostSpoolBytes) spill();
}

void Spool::spill() {
  if (!file_) file_.reset(open_temporary_file());
  for (Queue& queue : queues_) {
    const size_t size = queue.tail.size();
    if (size == 0) continue;
    if (std::fwrite(queue.tail.data(), 1, size, file_.get()) != size) fail_to_spool();
    queue.extents.push_back({std::exchange(file_size_, file_size_ + static_cast<int64_t>(size)), size});
    std::string().swap(queue.tail);
  }
  if (std::fflush(file_.get()) != 0) fail_to_spool();
  in_tails_ = 0;
}

void Spool::refill(Queue& queue) {
  queue.used = 0;
  if (queue.next == queue.extents.size()) {
    in_tails_ -= queue.tail.size();
    queue.head = std::exchange(queue.tail, {});
    return;
  }
  Extent& extent = queue.extents[queue.next];
  queue.head.resize(
      std::min(extent.size, std::clamp<size_t>(kMostSpoolBytes / queues_.size(), 256, 64 << 10)));
  if (pread(fileno(file_.get()), queue.head.data(), queue.head.size(), extent.offset) !=
      std::ssize(queue.head))
    fail_to_spool();
  extent.offset += std::ssize(queue.head);
  extent.size -= queue.head.size();
  if (extent.size == 0) ++queue.next;
}

void Spool::read(size_t queue, void* data, size_t size) {
  Queue& from = queues_[queue];
  from.size -= size;
  for (auto* to = static_cast<char*>(data); size > 0;) {
    if (from.used == from.head.size()) refill(from);
    const size_t count = from.head.copy(to, size, from.used);
    from.used += count;
    to += count;
    size -= count;
  }
  if (from.size > 0) return;
  std::string().swap(from.head);
  from.used = 0;
}

}  // namespace sig
