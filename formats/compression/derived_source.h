#pragma once

#include <cstdio>
#include <functional>
#include <memory>

#include "formats/io/reader.h"

namespace sig {

// A copy of a stream in a temporary file that has no name.
class TemporaryCopy : public ByteSource {
 public:
  // Calls `read` until it returns 0.
  explicit TemporaryCopy(const std::function<size_t(std::span<std::byte>)>& read);

  size_t read(std::span<std::byte> into) override;
  [[nodiscard]] std::optional<int64_t> size() const override { return size_; }
  void seek(int64_t position) override;
  [[nodiscard]] bool is_live() const override { return false; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  std::unique_ptr<std::FILE, Close> file_;
  int64_t size_ = 0;
};

// Bytes that are made from a file as they are read, such as by decompressing it. Their size is not known, so
// a reader takes them for a pipe. The functions below serve a reader that needs more.
class DerivedSource : public ByteSource {
 public:
  size_t read(std::span<std::byte> into) final;
  [[nodiscard]] std::optional<int64_t> size() const final { return copy_ ? copy_->size() : std::nullopt; }
  // Without a copy, seeking back makes the bytes again from the start.
  void seek(int64_t position) final;
  [[nodiscard]] bool is_live() const override { return false; }

  friend bool can_read_again(const ByteSource& source);
  friend bool make_seekable(ByteSource& source);
  friend std::optional<int64_t> estimate_size(const ByteSource& source);

 protected:
  // The bytes that have been made since the start.
  [[nodiscard]] int64_t position() const { return position_; }

 private:
  // Makes some bytes, or none at the end.
  virtual size_t produce(std::span<std::byte> into) = 0;
  virtual void restart() = 0;
  // The size of the file, or nothing if it cannot be read again.
  [[nodiscard]] virtual std::optional<int64_t> file_size() const = 0;
  // How much of the file the bytes so far have come from, from 0 to 1.
  [[nodiscard]] virtual double share_read() const = 0;

  int64_t position_ = 0;
  std::optional<TemporaryCopy> copy_;
};

// Returns a copy of `context` that reads from `source`.
ReadContext with_other_source(const ReadContext& context, ByteSource& source);

// These take any source.

// Whether seek() works, if slowly.
bool can_read_again(const ByteSource& source);
// Gives a derived source a size() and a fast seek(), by copying it to a temporary file. Returns whether
// `source` has them now.
bool make_seekable(ByteSource& source);
// size(), or for a derived source an estimate from the bytes so far.
std::optional<int64_t> estimate_size(const ByteSource& source);

// Throws Error if `size` bytes are over `least`, and over `ratio` times the `packed` bytes that they came
// from.
void check_expansion(int64_t size, int64_t packed, int64_t least, int64_t ratio);

}  // namespace sig
