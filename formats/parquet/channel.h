#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "formats/arrow/stream.h"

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

// Opens a file without a name in TMPDIR. On failure it gives -1, and sets errno.
Descriptor open_unnamed_file();

// One end of a stream socket.
class Channel {
 public:
  // Thrown by a call that receives, if the other end has gone. What is sent after that is dropped.
  struct Closed : std::runtime_error {
    Closed() : std::runtime_error("the connection is closed") {}
  };

  // Both ends have the memory `shared`, if it is not empty. Buffers that lie there are not copied.
  Channel(Descriptor socket, std::span<const std::byte> shared)
      : socket_(std::move(socket)), shared_(shared) {}

  void send(int64_t number);
  void send(Tag tag) { send(static_cast<int64_t>(tag)); }
  void send(std::string_view text);
  // It takes no view types and no nested types other than structs.
  void send(const Data& data);
  void flush();

  int64_t receive_number();
  Tag receive_tag() { return static_cast<Tag>(receive_number()); }
  std::string receive_text();
  Data receive_data();
  void receive(std::span<std::byte> into);

 private:
  void send_bytes(std::string_view bytes);
  void send_now(std::string_view bytes);
  void send_buffer(const void* buffer, size_t size);
  void receive_buffer(Data& data);
  size_t receive_some(void* into, size_t size);

  Descriptor socket_;
  std::span<const std::byte> shared_;
  std::string unsent_;
  std::string received_;
  size_t taken_ = 0;  // Of `received_`.
};

}  // namespace sig::arrow
