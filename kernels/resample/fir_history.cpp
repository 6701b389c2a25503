#include "kernels/resample/fir_history.h"

#include <algorithm>
#include <utility>

#include "kernels/base/threads.h"

namespace sig {

FirHistory::FirHistory(const StreamContext& context, size_t row_bytes, Allocate allocate)
    : allocate_(std::move(allocate)),
      threads_(context.threads),
      is_live_(context.is_live),
      row_bytes_(row_bytes) {}

void FirHistory::join(size_t capacity) {
  const size_t size = bytes();
  const Bytes block = allocate_(capacity);
  cpu::copy(threads_, block.data, pieces_[0].data, pieces_[0].size);
  cpu::copy(threads_, block.data + pieces_[0].size, pieces_[1].data, pieces_[1].size);
  pieces_ = {Bytes{}, block.slice(0, size)};
  room_ = capacity - size;
}

Bytes FirHistory::room(int64_t rows) {
  const size_t size = rows * row_bytes_;
  if (size > room_) {
    capacity_ = std::max({capacity_, (bytes() + size) * 5 / 4, size_t{16} << 10});
    if (pieces_[0].size > 0) {
      join(capacity_);
    } else {
      pieces_ = {pieces_[1], allocate_(capacity_).slice(0, 0)};
      room_ = capacity_;
    }
  }
  return pieces_[1].slice(pieces_[1].size, size);
}

void FirHistory::append(const Rows& rows) {
  const Bytes& values = rows.values;
  if (bytes() == 0) first_ = rows.offset;
  const bool is_in_room = values.size <= room_ && values.data == pieces_[1].data + pieces_[1].size;
  if (!is_in_room && values.size > bytes()) {
    if (pieces_[0].size > 0) join(bytes());
    pieces_ = {pieces_[1], values};
    room_ = 0;
    borrowed_ = values.size;
    return;
  }
  if (!is_in_room) cpu::copy(threads_, room(rows.count).data, values.data, values.size);
  pieces_[1].size += values.size;
  room_ -= values.size;
}

void FirHistory::take_back(int64_t rows) {
  pieces_[1].size -= rows * row_bytes_;
  room_ = 0;
  if (pieces_[1].size == 0) pieces_ = {Bytes{}, pieces_[0]};
  borrowed_ = 0;
}

void FirHistory::keep_from(int64_t row) {
  const size_t dropped = (row - first_) * row_bytes_;
  const size_t from_first = std::min(dropped, pieces_[0].size);
  pieces_[0] =
      from_first < pieces_[0].size ? pieces_[0].slice(from_first, pieces_[0].size - from_first) : Bytes{};
  pieces_[1] = pieces_[1].slice(dropped - from_first, pieces_[1].size - (dropped - from_first));
  first_ = row;
  // A live source may need its buffer back, and a few rows are not worth holding a large one for.
  const size_t borrowed = std::exchange(borrowed_, 0);
  if (borrowed > 0 && (is_live_ || 128 * bytes() < borrowed)) join(bytes());
}

void FirHistory::clear() {
  pieces_ = {};
  room_ = borrowed_ = 0;
}

const std::byte* FirHistory::row(int64_t row) const {
  const size_t place = (row - first_) * row_bytes_;
  return place < pieces_[0].size ? pieces_[0].data + place : pieces_[1].data + (place - pieces_[0].size);
}

std::array<Bytes, 2> FirHistory::values(int64_t first, int64_t end) const {
  const auto part = [&](const Bytes& piece, size_t start) {
    const size_t from = std::clamp((first - first_) * row_bytes_, start, start + piece.size);
    const size_t to = std::clamp((end - first_) * row_bytes_, start, start + piece.size);
    return from < to ? piece.slice(from - start, to - from) : Bytes{};
  };
  return {part(pieces_[0], 0), part(pieces_[1], pieces_[0].size)};
}

}  // namespace sig
