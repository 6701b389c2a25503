#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>

#include "formats/io/passthrough_chunk.h"
#include "formats/io/read_hint.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// The kind of connection that live bytes arrive on.
enum class Link : uint8_t {
  stream,
  device,     // Already sending when it is opened, and may be unplugged at any byte.
  datagrams,  // Each piece holds whole rows.
};

// Live bytes that came at once: one read of a pipe, or a datagram.
struct LivePiece {
  int64_t number = 0;  // Counted from 1.
  int64_t time = 0;    // By arrival_time().
  int64_t size = 0;
  int64_t end = 0;  // Total bytes received, including this piece.
  // The source's own time of the first byte in nanoseconds, and the time up to which the piece has been read.
  // The second is known only if the source gives a duration.
  std::optional<int64_t> pts = {};
  std::optional<int64_t> pts_read = {};
};

// Where a reader's bytes come from: a file, or the buffers of a pad. Any call may throw to stop the reader.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // Fills `into` and returns the count, which is short only at the end. A live source returns as soon as
  // it has any bytes, and 0 at the end.
  virtual size_t read(std::span<std::byte> into) = 0;

  // The size in bytes, known only for a source that can seek.
  [[nodiscard]] virtual std::optional<int64_t> size() const = 0;
  virtual void seek(int64_t position) = 0;

  // Whether bytes arrive in real time. A reader must then not wait for more than it needs.
  [[nodiscard]] virtual bool is_live() const = 0;

  [[nodiscard]] virtual Link link() const { return Link::stream; }
  // From now on, no read spans two pieces. With datagrams that is always so.
  virtual void read_by_piece() {}
  // The piece that the last read ended in, and whether that read reached the end of the piece.
  [[nodiscard]] virtual LivePiece last_piece() const { return {}; }
  [[nodiscard]] virtual bool is_between_pieces() const { return true; }
  // Waits until piece `number` has arrived, the source has ended or `patience` has run out. Returns the
  // newest piece without consuming it.
  virtual LivePiece wait_for_piece(int64_t /*number*/, std::chrono::milliseconds /*patience*/) { return {}; }
  // At the end: whether the stream was interrupted, and so may stop in the middle of a row.
  [[nodiscard]] virtual bool was_cut_off() const { return false; }
};

// The default size of a buffer of rows: small enough to be still in the CPU cache for the next element.
constexpr size_t kBufferBytes = 1 << 20;

struct ReadContext {
  ByteSource& source;
  Reporter& reporter;
  ReadHint hint;
  Allocate allocate;  // For Rows::values. Not to be called before Reader::open has returned.
  // About how many bytes of rows Reader::next should gather when not live. Not to be called before
  // Reader::open has returned.
  std::function<size_t()> buffer_bytes = [] { return kBufferBytes; };
  // Called with the number of lines or datagrams skipped so far.
  std::function<void(uint64_t)> set_garbled = [](uint64_t) {};
  bool is_dejittered = false;  // Whether `dejitter` will fit a straight line to the timestamps.
  // Receives the file's data other than rows. Only Reader::next calls it.
  std::function<void(const PassthroughChunk&)> pass_on = [](const PassthroughChunk&) {};
  std::string name{};             // Of the file, where it has one.
  std::string usual_time_unit{};  // For a table whose numeric times state none.
  std::optional<int64_t> axis{};  // The axis of an array to work along, if one was given.
};

// Turns the bytes of one file format into rows. Bad input throws Error with the place and the cause.
class Reader {
 public:
  virtual ~Reader() = default;

  // Reads enough of the input to return its schema. Called once, before any other method.
  virtual Schema open() = 0;

  // Returns the next rows, at least one, with Rows::offset set. Returns nothing at the end.
  virtual std::optional<Rows> next() = 0;

  // The number of rows, if the header or the file size gives it.
  [[nodiscard]] virtual std::optional<int64_t> length() const { return std::nullopt; }

  // Makes `row` the next one. Only called where length() is known and the source can seek.
  virtual void seek(int64_t /*row*/) {}
};

}  // namespace sig
