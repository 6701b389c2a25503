#pragma once

#include <array>

#include "kernels/run/stream.h"

namespace sig {

// The input rows that a FIR stage still needs, in the two blocks that a job takes. In steady state no row is
// copied twice: when one block is full a second begins, and the first is released before the second fills.
// Stored rows never change, so jobs in flight can share them.
class FirHistory {
 public:
  FirHistory(const StreamContext& context, size_t row_bytes, Allocate allocate);

  // The stored rows have the offsets [first(), end()).
  [[nodiscard]] int64_t first() const { return first_; }
  [[nodiscard]] int64_t end() const { return first_ + size(); }
  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(bytes() / row_bytes_); }
  [[nodiscard]] size_t bytes() const { return pieces_[0].size + pieces_[1].size; }

  // Returns space for the next rows. If they are written there, append() does not copy them.
  Bytes room(int64_t rows);
  // `rows` must start at end(). A large buffer is used in place. Call keep_from() or take_back() next.
  void append(const Rows& rows);
  // Undoes the last append(), of this many rows.
  void take_back(int64_t rows);
  void keep_from(int64_t row);
  void clear();

  [[nodiscard]] const std::byte* row(int64_t row) const;
  [[nodiscard]] std::array<Bytes, 2> values(int64_t first, int64_t end) const;

 private:
  // Copies both pieces into a new block of at least `capacity`, which becomes the second.
  void join(size_t capacity);

  Allocate allocate_;
  cpu::Threads* threads_;
  bool is_live_;
  size_t row_bytes_;
  int64_t first_ = 0;
  std::array<Bytes, 2> pieces_;
  size_t room_ = 0;      // Free bytes after the second piece.
  size_t capacity_ = 0;  // Of a new block.
  size_t borrowed_ = 0;  // The size of the buffer that the last append() used in place.
};

}  // namespace sig
