#include "kernels/align/input_history.h"

#include <algorithm>

#include "kernels/resample/carried_text.h"

namespace sig {
namespace {

Bytes own_copy(const Bytes& bytes) {
  if (bytes.size == 0) return {};
  Bytes copy = allocate_bytes(bytes.size);
  std::copy_n(bytes.data, bytes.size, copy.data);
  return copy;
}

}  // namespace

void InputHistory::add(const Schema& schema, Rows rows) {
  constexpr size_t kOverhead = 512;
  // Upstream may want its buffer back, or have allocated it for many more rows.
  if (is_live_) {
    rows.values = own_copy(rows.values);
    rows.times = own_copy(rows.times);
  }
  added_bytes_ += rows.values.size + rows.times.size + kOverhead +
                  (rows.carried ? text_bytes(*rows.carried, 0, rows.carried->size()) : 0);
  const double last = time_of(schema, rows, rows.count - 1).to_double() * schema.time.tick().to_double();
  entries_.push_back({std::move(rows), last, added_bytes_});
}

void InputHistory::add_break() {
  if (!entries_.empty() && entries_.back().rows.count > 0)
    entries_.push_back({{}, entries_.back().last, added_bytes_});
}

void InputHistory::trim(double time, bool is_awaited) {
  const size_t most = is_awaited ? size_t{256} << 20 : most_bytes();
  while (entries_.size() > 2 && (entries_[1].last < time || added_bytes_ - entries_[1].bytes_after > most)) {
    dropped_bytes_ = entries_.front().bytes_after;
    // A garbled stamp in one buffer must not count for long.
    dropped_to_ = std::min(entries_[0].last, entries_[1].last);
    entries_.pop_front();
  }
}

std::deque<Rows> InputHistory::rows() const {
  std::deque<Rows> all;
  for (const Entry& entry : entries_) all.push_back(entry.rows);
  return all;
}

bool InputHistory::is_crowded_after(double time) const {
  if (added_bytes_ - dropped_bytes_ < most_bytes() / 2) return false;
  const auto first = std::ranges::upper_bound(entries_, time, {}, &Entry::last);
  return first != entries_.end() && added_bytes_ - first->bytes_after >= most_bytes() / 2;
}

}  // namespace sig
