#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "formats/arrow/wire.h"

// What gst-sig and its helper program gst-sig-arrow say to each other. Both compile this file.
//
//   gst-sig-arrow PROTOCOL read FORMAT THREADS
//     sends `length`. Then it answers each request with a `batch`, or with `end`. A request is the number of
//     batches released so far, and a text with a '0' for each column that is not needed ("" for no change).
//   gst-sig-arrow PROTOCOL write FORMAT THREADS
//     answers each `batch`, and the final `end`, with any `bytes` of the file and then `end`.
//
// `error` may replace any answer, and is the last.
namespace sig::arrow {

constexpr const char* kProtocol = "1";

// The program's descriptors. Only reading has the last two.
constexpr int kSocketDescriptor = 0;
constexpr int kFileDescriptor = 3;
constexpr int kSharedMemoryDescriptor = 4;

enum class Tag : uint8_t { error, length, batch, bytes, end };

// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// One end of a stream socket.
class Channel final : public Wire {
 public:
  // Thrown by a call that receives, if the other end has gone. What is sent after that is dropped.
  struct Closed : std::runtime_error {
    Closed() : std::runtime_error("the connection is closed") {}
  };

  Channel(Descriptor socket, std::span<const std::byte> shared) : Wire(shared), socket_(std::move(socket)) {}

  using Wire::send;
  void send(Tag tag) { send(static_cast<int64_t>(tag)); }
  Tag receive_tag() { return static_cast<Tag>(receive_number()); }

 private:
  void send_now(std::string_view bytes) override;
  size_t receive_some(void* into, size_t size) override;

  Descriptor socket_;
};

}  // namespace sig::arrow
