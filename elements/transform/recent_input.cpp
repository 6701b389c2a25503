#include "elements/transform/recent_input.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "elements/audio/row_counter.h"

namespace sig {
namespace {

constexpr size_t kMostRecentBytes = 32 << 20;  // For input that gives no output, as past `end`.
constexpr size_t kBytesBetweenTrims = 64 << 10;

size_t bytes_of(const Rows& rows) {
  constexpr size_t kBufferBytes = 1024;
  return rows.values.size + rows.times.size + kBufferBytes;
}

int64_t lead_rows(const Schema& schema) {
  return std::clamp<int64_t>(static_cast<int64_t>((1 << 20) / std::max<size_t>(schema.row_bytes(), 1)), 64,
                             8192);
}

}  // namespace

bool RecentInput::add(Rows rows) {
  bytes_ += bytes_of(rows);
  untrimmed_bytes_ += bytes_of(rows);
  rows_.push_back(std::move(rows));
  return untrimmed_bytes_ >= kBytesBetweenTrims;
}

Rows RecentInput::tail_of(const Schema& schema, const Rows& rows) {
  const int64_t count = std::min(rows.count, lead_rows(schema));
  Rows tail = slice(schema, rows, rows.count - count, count);
  if (rows.pts) tail.pts = to_int64(Int128{*rows.pts} + duration_of(rows.count - count, schema.time.rate));
  const Bytes shared = std::exchange(tail.values, allocate_bytes(tail.values.size));
  std::copy_n(shared.data, shared.size, tail.values.data);
  return tail;
}

void RecentInput::trim(const Schema& schema, const std::optional<Rational>& reached) {
  untrimmed_bytes_ = 0;
  // Bisection keeps the cost low while a long bin holds many buffers.
  const auto starts_before = [&](const Rows& rows) { return reached && time_of(schema, rows, 0) < *reached; };
  auto first = std::ranges::partition_point(rows_, starts_before);
  int64_t lead = 0;
  if (first != rows_.begin()) {
    const Rows& rows = *--first;
    const auto all = std::views::iota(int64_t{0}, rows.count);
    const auto is_before = [&](int64_t row) { return time_of(schema, rows, row) < reached; };
    lead = std::ranges::partition_point(all, is_before) - all.begin();
  }
  while (first != rows_.begin() && lead < lead_rows(schema)) lead += (--first)->count;
  const auto needed = static_cast<size_t>(rows_.end() - first);
  while (rows_.size() > needed || (rows_.size() > 1 && bytes_ - bytes_of(rows_.front()) > kMostRecentBytes)) {
    bytes_ -= bytes_of(rows_.front());
    rows_.pop_front();
    is_whole_ = false;
  }
}

bool RecentInput::covers(const Schema& schema, const std::optional<Rational>& reached) const {
  return is_whole_ || (reached && !rows_.empty() && time_of(schema, rows_.front(), 0) <= *reached);
}

}  // namespace sig
