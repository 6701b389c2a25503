#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "formats/parquet/channel.h"
#include "kernels/base/error.h"

namespace sig::arrow {

// A running gst-sig-arrow, the program that holds Apache Arrow's library. In a process of its own, Arrow's
// hundred libraries cannot clash with those of an application, and a damaged file cannot crash that.
class Helper {
 public:
  // Throws Error, with the way to get the program, if it is not installed.
  static std::string find_program(const std::string& format);

  // With a `file`, it reads that. Without one, it writes.
  Helper(const std::string& format, int64_t threads, Descriptor file);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  Channel& channel() { return *channel_; }
  // Keeps the buffers of received batches mapped.
  [[nodiscard]] const std::shared_ptr<const std::byte>& shared_memory() const { return shared_memory_; }

  // Returns take(tag) for the next answer. Throws Error if the program reports one, or dies.
  template <class Take>
  decltype(auto) receive(const Take& take) {
    try {
      return take(next_tag());
    } catch (const Channel::Closed&) {
      throw death();
    }
  }

 private:
  Tag next_tag();
  Error death();

  std::string program_;
  bool reads_;
  pid_t process_ = 0;
  std::shared_ptr<const std::byte> shared_memory_;
  std::optional<Channel> channel_;
};

}  // namespace sig::arrow
