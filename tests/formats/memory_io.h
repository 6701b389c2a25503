#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "formats/io/reader.h"
#include "formats/io/writer.h"

namespace sig::test {

// How a MemorySource behaves.
struct Access {
  bool seekable = true;
  bool live = false;
  size_t read_size = SIZE_MAX;  // The most that one read gives when live.

  static Access file() { return {}; }
  static Access pipe() { return {false, false}; }
  static Access live_pipe(size_t read_size) { return {false, true, read_size}; }
};

class MemorySource : public ByteSource {
 public:
  explicit MemorySource(std::string bytes, Access access = {}) : bytes_(std::move(bytes)), access_(access) {}

  size_t read(std::span<std::byte> into) override {
    const size_t count =
        std::min({into.size(), bytes_.size() - position_, is_live() ? access_.read_size : SIZE_MAX});
    std::copy_n(reinterpret_cast<const std::byte*>(bytes_.data()) + position_, count, into.data());
    position_ += count;
    return count;
  }
  [[nodiscard]] std::optional<int64_t> size() const override {
    return access_.seekable ? std::optional<int64_t>(bytes_.size()) : std::nullopt;
  }
  void seek(int64_t position) override {
    if (!access_.seekable) throw std::logic_error("a seek on a pipe");
    position_ = std::min<size_t>(position, bytes_.size());
  }
  [[nodiscard]] bool is_live() const override { return access_.live; }

  // How far the reader has read.
  [[nodiscard]] size_t position() const { return position_; }

 private:
  std::string bytes_;
  Access access_;
  size_t position_ = 0;
};

struct MemorySink : ByteSink {
  void write(Bytes more) override { bytes.append(reinterpret_cast<const char*>(more.data), more.size); }
  [[nodiscard]] bool can_rewrite() const override { return seekable; }
  void rewrite_start(Bytes start) override {
    if (!seekable) throw std::logic_error("a seek on a pipe");
    bytes.replace(0, start.size, reinterpret_cast<const char*>(start.data), start.size);
  }

  bool seekable = true;
  std::string bytes;
};

}  // namespace sig::test
