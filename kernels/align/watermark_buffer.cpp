#include "kernels/align/watermark_buffer.h"
#include <utility>

namespace sig {

void WatermarkBuffer::feed(const Rows& rows, bool /*more_follows*/) {
  waiting_.push_back(rows);
  resume();
}

void WatermarkBuffer::resume() {
  // Without bins, a signal can end as the last one does, with its results waiting for room in the output.
  while (const auto rows = next())
    rows->count > 0 ? core_.feed(*rows, true) : core_.end_signal(!core_.looks_at_later_times());
  core_.resume();
}

std::optional<Rows> WatermarkBuffer::next() {
  const std::optional<int64_t> last_knot = core_.last_knot();
  const OutputTimes& output_times = core_.output_times();
  while (!last_knot && holds_rows() && waiting_.front().count == 0) waiting_.pop_front();
  if (!holds_rows()) return std::nullopt;
  if (core_.looks_at_later_times()) return next_before_known_times();
  const Rows& rows = waiting_.front();
  const int64_t longest_step = core_.longest_step();
  const auto is_gap = [&](int64_t before, int64_t knot) { return Int128{knot} - before > longest_step; };
  if (last_knot && (rows.count == 0 || is_gap(*last_knot, rows.knot(0)))) {
    // A regular signal lasts one step beyond its last row.
    if (!output_times.is_known_to(Int128{*last_knot} + (input_.time.timing == Timing::regular ? 1 : 0)))
      return std::nullopt;
    if (rows.count > 0) {
      ++gaps_;
      gap_from_ = last_knot;
    }
    return Rows{};
  }
  if (!last_knot && !output_times.is_known_to(rows.knot(0))) return std::nullopt;

  if (const auto before = std::exchange(gap_from_, std::nullopt)) core_.count_gap(rows, 0, *before);
  int64_t count = longest_step == INT64_MAX ? rows.count : 1;
  while (count < rows.count && !is_gap(rows.knot(count - 1), rows.knot(count))) ++count;
  return take_front(count);
}

// The core then knows all that it needs to handle gaps and ends itself.
std::optional<Rows> WatermarkBuffer::next_before_known_times() {
  const Rows& rows = waiting_.front();
  const OutputTimes& times = core_.output_times();
  const TimeList& list = *times.listed();
  if (rows.count == 0) return Rows{};
  if (!list.is_open()) return take_front(rows.count);
  const int64_t limit = list.end() >= 2 ? times.position(list.end() - 2).whole : INT64_MIN;
  int64_t count = 0;
  while (count < rows.count && rows.knot(count) < limit) ++count;
  return count > 0 ? std::optional(take_front(count)) : std::nullopt;
}

Rows WatermarkBuffer::take_front(int64_t count) {
  Rows& rows = waiting_.front();
  Rows passed = slice(input_, rows, 0, count);
  if (count < rows.count) {
    rows = slice(input_, rows, count, rows.count - count);
  } else {
    waiting_.pop_front();
  }
  return passed;
}

}  // namespace sig
