#include "elements/transform/recent_audio.h"

#include <algorithm>
#include <utility>

#include "elements/audio/row_counter.h"

namespace sig {
namespace {

int64_t end_pts_of(const Rows& rows) {
  return to_int64(Int128{rows.pts.value_or(0)} + rows.duration.value_or(0));
}

}  // namespace

void RecentAudio::add(Rows rows, std::optional<int64_t> position) {
  constexpr size_t kMostBytes = 8 << 20;  // For input that gives no output, as past `end`.
  while (!rows_.empty() && (end_pts_of(rows_.front()) <= position || bytes_ > kMostBytes)) {
    bytes_ -= rows_.front().values.size;
    rows_.pop_front();
  }
  bytes_ += rows.values.size;
  rows_.push_back(std::move(rows));
}

std::vector<Rows> RecentAudio::take_from(const Schema& schema, std::optional<int64_t> position) {
  std::vector<Rows> rest;
  for (const Rows& rows : rows_) {
    const int64_t pts = rows.pts.value_or(0);
    const int64_t done =
        rest.empty() ? std::max<int64_t>(rows_in(position.value_or(pts) - pts, schema.time.rate), 0) : 0;
    if (done >= rows.count) continue;
    Rows& part = rest.emplace_back(slice(schema, rows, done, rows.count - done));
    part.pts = pts + duration_of(done, schema.time.rate);
    part.duration = duration_of(part.count, schema.time.rate);
  }
  clear();
  return rest;
}

std::optional<int64_t> RecentAudio::end() const {
  return rows_.empty() ? std::nullopt : std::optional(end_pts_of(rows_.back()));
}

}  // namespace sig
