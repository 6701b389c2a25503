#include "elements/audio/audio_reverser.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "elements/audio/audio_caps.h"
#include "elements/audio/row_counter.h"

namespace sig {
namespace {

// Bounds the memory if upstream runs forwards in spite of the segment's rate.
constexpr size_t kMostChunkBytes = 64 << 20;
// DISCONT may only mark the start of a chunk. The signal goes on if the chunks meet within this many
// nanoseconds, which allows for containers that count in milliseconds.
constexpr int64_t kMostRounding = 2 * GST_MSECOND;

// Copies the rows from last to first, and returns the end of the copy.
std::byte* copy_reversed(const Bytes& values, size_t row_bytes, std::byte* to) {
  for (size_t end = values.size; end > 0; end -= row_bytes)
    to = std::copy_n(values.data + end - row_bytes, row_bytes, to);
  return to;
}

}  // namespace

bool AudioReverser::continues_chunk(const Rows& rows, bool is_discont) const {
  if (chunk_.empty()) return true;
  if (is_discont || !rows.pts || !chunk_.front().pts || chunk_bytes_ > kMostChunkBytes) return false;
  const Int128 slip = Int128{*rows.pts} - *chunk_.front().pts - duration_of(chunk_rows_, rate_);
  return rows.pts > chunk_.back().pts && std::max(slip, -slip) <= most_audio_jitter(rate_);
}

void AudioReverser::add(Rows rows, bool is_discont) {
  if (chunk_.empty()) is_chunk_discont_ = is_discont;
  chunk_rows_ += rows.count;
  chunk_bytes_ += rows.values.size;
  chunk_.push_back(std::move(rows));
}

bool AudioReverser::jumps() const {
  if (!has_signal_ || !chunk_.front().pts) return false;
  const Int128 slip = Int128{*chunk_.front().pts} - shift_ - duration_of(first_frame_ - chunk_rows_, rate_);
  return std::max(slip, -slip) > (is_chunk_discont_ ? kMostRounding : most_audio_jitter(rate_));
}

Rows AudioReverser::take() {
  const size_t row_bytes = chunk_bytes_ / chunk_rows_;
  const bool starts = !std::exchange(has_signal_, true);
  if (starts) {
    const int64_t pts = chunk_.front().pts.value_or(0);
    const int64_t frame = rows_in(pts, rate_);
    shift_ = pts - duration_of(frame, rate_);
    first_frame_ = end_frame_ = frame + chunk_rows_;
    // At a whole second, so that the steps of any whole rate are mirrored onto each other.
    mirror_ = to_int64((end_frame_ / rate_).ceil() * rate_.num());
  }
  // The last frame lasts for a step, and results lie within that step too. So it is given twice.
  const int64_t repeated = starts ? 1 : 0;
  Rows rows;
  rows.count = repeated + chunk_rows_;
  rows.offset = mirror_ - (first_frame_ - 1 + repeated);
  rows.values = allocate_bytes(rows.count * row_bytes);
  std::byte* to = rows.values.data + repeated * row_bytes;
  for (const Rows& part : std::views::reverse(chunk_)) to = copy_reversed(part.values, row_bytes, to);
  if (starts) std::copy_n(rows.values.data + row_bytes, row_bytes, rows.values.data);
  first_frame_ -= chunk_rows_;
  drop_chunk();
  return rows;
}

void AudioReverser::drop_chunk() {
  chunk_.clear();
  chunk_rows_ = 0;
  chunk_bytes_ = 0;
}

Rows AudioReverser::restore(const Schema& schema, const Rows& rows) const {
  if (rows.count == 0) return rows;
  const Rational& rate = schema.time.rate;
  const Rational latest = mirror_ / rate_ - time_of(schema, rows, 0) * schema.time.tick();
  const auto rows_from = [&](int64_t frame) {
    return static_cast<int64_t>(
        std::clamp<Int128>(((latest - frame / rate_) * rate).floor() + 1, 0, rows.count));
  };
  const auto pts_of = [&](int64_t row) {
    return std::max<int64_t>(to_int64(((latest - row / rate) * GST_SECOND).round()) + shift_, 0);
  };
  const int64_t first = rows_from(end_frame_);
  const int64_t end = rows_from(first_frame_);
  Rows restored;
  if (end <= first) return restored;
  restored.count = end - first;
  restored.values = allocate_bytes(restored.count * schema.row_bytes());
  copy_reversed(rows.values.slice(first * schema.row_bytes(), restored.values.size), schema.row_bytes(),
                restored.values.data);
  restored.pts = pts_of(end - 1);
  restored.duration = pts_of(first - 1) - *restored.pts;
  return restored;
}

}  // namespace sig
