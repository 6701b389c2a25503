#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

#include "elements/core/purpose.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Where a reader's bytes come from: a file, or the buffers of a pad. Any call may throw to stop the reader.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `into` and returns the count, which is short only at the end. A live source returns as soon as
  // it has any bytes, and 0 at the end.
  virtual size_t read(std::span<std::byte> into) = 0;

  // Known only for a source that can seek.
  [[nodiscard]] virtual std::optional<int64_t> size() const = 0;
  virtual void seek(int64_t position) = 0;

  // Whether bytes come as they are measured, so that nothing may wait for more than it needs.
  [[nodiscard]] virtual bool is_live() const = 0;
  // For a live source: waits until a read would return at once, or until `deadline`, and says which it was.
  virtual bool is_ready_by(std::chrono::steady_clock::time_point /*deadline*/) { return false; }
};

// The size of a buffer of rows that a CPU's cache still holds when the next element works on it.
constexpr size_t kBufferBytes = 1 << 20;

struct ReadContext {
  ByteSource& source;
  Reporter& reporter;
  Purpose purpose;
  Allocate allocate;  // For Rows::values. Not to be called before Reader::open has returned.
  // About how many bytes of rows Reader::next should gather when not live. The same rule applies.
  std::function<size_t()> buffer_bytes = [] { return kBufferBytes; };
};

// Turns the bytes of one file format into rows. Bad input throws Error with the place and the cause.
class Reader {
 public:
  virtual ~Reader() = default;

  // Reads as much as it takes to know the format. Called once, first.
  virtual Format open() = 0;

  // The next rows, at least one, with their offset set; nothing at the end.
  virtual std::optional<Rows> next() = 0;

  // The number of rows, where the format says it.
  [[nodiscard]] virtual std::optional<int64_t> length() const { return std::nullopt; }

  // Makes `row` the next one. Only called where length() is known and the source can seek.
  virtual void seek(int64_t /*row*/) {}
};

}  // namespace sig
