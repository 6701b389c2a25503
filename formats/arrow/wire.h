#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "formats/arrow/stream.h"

namespace sig::arrow {

// Sends numbers, texts and Arrow arrays as a stream of bytes, and receives them. The bytes are trusted.
class Wire {
 public:
  // Both ends have the memory `shared`, if it is not empty. Buffers that lie there are not copied.
  explicit Wire(std::span<const std::byte> shared) : shared_(shared) {}
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  virtual ~Wire() = default;

  void send(int64_t number);
  void send(std::string_view text);
  // It takes no view types and no nested types other than structs.
  void send(const Data& data);
  void flush();

  int64_t receive_number();
  std::string receive_text();
  Data receive_data();
  void receive(std::span<std::byte> into);

 protected:
  // Forgets the bytes that were read ahead.
  void drop_received() { taken_ = received_.size(); }

 private:
  virtual void send_now(std::string_view bytes) = 0;
  // Receives at least one byte, or throws.
  virtual size_t receive_some(void* into, size_t size) = 0;

  void send_bytes(std::string_view bytes);
  void send_buffer(const void* buffer, size_t size);
  void receive_buffer(Data& data);

  std::span<const std::byte> shared_;
  std::string unsent_;
  std::string received_;
  size_t taken_ = 0;  // Of `received_`.
};

}  // namespace sig::arrow
