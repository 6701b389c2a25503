#include "kernels/stream/sorter.h"

#include <algorithm>
#include <queue>

#include "kernels/base/error.h"
#include "kernels/stream/rows_builder.h"

namespace sig {

std::vector<Rows> Sorter::feed(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  if (times.front() < latest_time_ || !std::ranges::is_sorted(times)) return release(sort_with_held(rows));
  latest_time_ = times.back();
  return release(rows);
}

// Each row goes through a heap of `reach_` rows, as if it had come alone.
Rows Sorter::sort_with_held(const Rows& rows) {
  struct Entry {
    int64_t time;
    int64_t arrival;
    const Rows* rows;
    int64_t row;
  };
  const auto is_later = [](const Entry& a, const Entry& b) {
    return std::tie(a.time, a.arrival) > std::tie(b.time, b.arrival);
  };
  std::priority_queue<Entry, std::vector<Entry>, decltype(is_later)> heap(is_later);
  int64_t arrival = 0;
  for (const Rows& held : held_) {
    for (int64_t row = 0; row < held.count; ++row)
      heap.push({held.times.as<const int64_t>()[row], arrival++, &held, row});
  }

  RowsBuilder sorted(format_, held_rows_ + rows.count);
  int64_t earliest = released_time_;
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = rows.times.as<const int64_t>()[row];
    if (time < earliest && drops_late_) {
      dropped_.add(rows, row);
      continue;
    }
    if (time < earliest) {
      throw Error(
          "{}: the time steps back by {}, further than --reorder {} can sort; raise it, or give "
          "--input-rate if the clock started again",
          rows.describe(row),
          describe_seconds((Rational(Int128{latest_time_} - time) * format_.tick()).to_double()), reach_);
    }
    if (time < latest_time_) sorted_.add(rows, row);
    latest_time_ = std::max(latest_time_, time);
    heap.push({time, arrival++, &rows, row});
    if (std::ssize(heap) <= reach_) continue;
    earliest = heap.top().time;
    sorted.add(*heap.top().rows, heap.top().row);
    heap.pop();
  }
  for (; !heap.empty(); heap.pop()) sorted.add(*heap.top().rows, heap.top().row);
  held_.clear();
  held_rows_ = 0;
  return sorted.take();
}

// `rows` follow the held ones in order.
std::vector<Rows> Sorter::release(const Rows& rows) {
  std::vector<Rows> released;
  int64_t surplus = std::max<int64_t>(held_rows_ + rows.count - reach_, 0);
  held_rows_ += rows.count - surplus;
  while (surplus > 0 && !held_.empty()) {
    Rows& oldest = held_.front();
    const int64_t count = std::min(surplus, oldest.count);
    released.push_back(slice(format_, oldest, 0, count));
    surplus -= count;
    if (count < oldest.count) {
      oldest = slice(format_, oldest, count, oldest.count - count);
    } else {
      held_.pop_front();
    }
  }
  if (surplus > 0) released.push_back(slice(format_, rows, 0, surplus));
  if (surplus < rows.count) held_.push_back(copy_of(format_, rows, surplus, rows.count - surplus));
  if (!released.empty()) released_time_ = released.back().times.as<const int64_t>().back();
  return released;
}

std::vector<Rows> Sorter::flush() {
  std::vector<Rows> released(held_.begin(), held_.end());
  held_.clear();
  held_rows_ = 0;
  released_time_ = latest_time_ = INT64_MIN;
  return released;
}

void Sorter::report(Reporter& reporter, bool is_end) {
  if (sorted_.tell(is_end)) {
    reporter.warn(fmt::format("{}: {} out of order, and sorted", sorted_.first_place,
                              counted(sorted_.count, "row was", "rows were")));
  }
  if (dropped_.tell(is_end)) {
    reporter.warn(fmt::format("{}: {} late, and dropped; --reorder N waits for N rows", dropped_.first_place,
                              counted(dropped_.count, "row was", "rows were")));
  }
}

}  // namespace sig
