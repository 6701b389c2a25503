#include "kernels/resample/row_history.h"

#include <algorithm>
#include <numeric>

#include "kernels/device_bytes.h"

namespace sig {

RowHistory::RowHistory(const Schema& schema, Allocate allocate, cpu::Threads* threads)
    : allocate_(std::move(allocate)),
      threads_(threads),
      row_bytes_(schema.row_bytes()),
      carried_columns_(schema.carried_columns()) {}

void RowHistory::append(const Rows& rows) {
  if (rows.times.size > 0) {
    add_to(times_, rows.times);
  } else if (size() == 0) {
    first_knot_ = rows.offset;
  } else if (times_.bytes().size > 0 || rows.offset != first_knot_ + size()) {
    // Rows were dropped, so the knots no longer follow from the first.
    if (times_.bytes().size == 0) list_knots(first_knot_, size());
    list_knots(rows.offset, rows.count);
  }
  if (rows.carried) carried_.push_back({size(), rows.carried});
  fresh_ = rows.values;
  fresh_rows_ = rows.count;
  is_fresh_on_device_ = is_on_device(fresh_);
}

void RowHistory::add_to(ByteQueue& queue, const Bytes& bytes) {
  cpu::copy(threads_, queue.extend(bytes.size, allocate_, threads_), bytes.data, bytes.size);
}

void RowHistory::list_knots(int64_t first, int64_t count) {
  auto* knots = reinterpret_cast<int64_t*>(times_.extend(count * sizeof(int64_t), allocate_));
  std::iota(knots, knots + count, first);
}

void RowHistory::keep_from(int64_t row) {
  const auto [kept, fresh] = values(row, size());
  kept_.drop(kept_.bytes().size - kept.size);
  if (fresh.size > 0) {
    if (is_kept_on_device_) kept_ = ByteQueue(on_host(kept));
    is_kept_on_device_ = is_fresh_on_device_ && kept.size == 0;
    if (is_kept_on_device_) {
      kept_ = ByteQueue(fresh);
    } else {
      add_to(kept_, on_host(fresh));
    }
  }
  kept_rows_ = size() - row;
  fresh_ = {};
  fresh_rows_ = 0;
  if (row == 0) return;

  if (times_.bytes().size > 0) times_.drop(row * sizeof(int64_t));
  first_knot_ += row;
  while (carried_.size() > 1 && carried_[1].first_row <= row) carried_.pop_front();
  for (Carried& part : carried_) part.first_row -= row;
}

void RowHistory::clear() {
  keep_from(size());
  carried_.clear();
}

RowKnots RowHistory::knots() const {
  return {times_.bytes().size > 0 ? times_.bytes().as<const int64_t>().data() : nullptr, first_knot_};
}

const std::byte* RowHistory::row(int64_t row) const {
  if (row < kept_rows_ ? is_kept_on_device_ : is_fresh_on_device_) return nullptr;
  return row < kept_rows_ ? kept_.bytes().data + row * row_bytes_
                          : fresh_.data + (row - kept_rows_) * row_bytes_;
}

std::array<Bytes, 2> RowHistory::values(int64_t first, int64_t end) const {
  const auto part = [&](const Bytes& bytes, int64_t start, int64_t rows) {
    const int64_t from = std::clamp<int64_t>(first - start, 0, rows);
    const int64_t to = std::clamp<int64_t>(end - start, 0, rows);
    return from < to ? bytes.slice(from * row_bytes_, (to - from) * row_bytes_) : Bytes{};
  };
  return {part(kept_.bytes(), 0, kept_rows_), part(fresh_, kept_rows_, fresh_rows_)};
}

Bytes RowHistory::times(int64_t first, int64_t end) const {
  if (times_.bytes().size == 0) return {};
  return times_.bytes().slice(first * sizeof(int64_t), (end - first) * sizeof(int64_t));
}

const RowHistory::Carried& RowHistory::carried_at(int64_t row) const {
  return *std::prev(std::ranges::upper_bound(carried_, row, {}, &Carried::first_row));
}

void RowHistory::add_carried(int64_t row, CarriedText& text) const {
  const Carried& part = carried_at(row);
  text.add(part.cells, row - part.first_row, 1);
}

size_t RowHistory::longest_text(int64_t first, int64_t end) const {
  size_t longest = 0;
  for (int64_t row = first; row < end;) {
    const auto& [first_row, cells] = carried_at(row);
    const int64_t stop = std::min(end, first_row + static_cast<int64_t>(cells->size()) / carried_columns_);
    for (; row < stop; ++row)
      longest = std::max(longest, text_bytes(*cells, (row - first_row) * carried_columns_, carried_columns_));
  }
  return longest;
}

}  // namespace sig
