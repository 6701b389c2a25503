#include "kernels/stream/sorter.h"

#include <algorithm>
#include <queue>

#include "kernels/base/error.h"
#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"
#include "kernels/stream/rows_builder.h"

namespace sig {
namespace {

// Rows that wait, and leave earliest first into rows of their own. Only those that came late need a heap.
class Waiting {
 public:
  Waiting(const Format& format, int64_t most_rows) : sorted_(format, most_rows) {}

  [[nodiscard]] int64_t size() const { return std::ssize(in_order_) + std::ssize(late_); }

  void add(const Rows& rows, int64_t row, bool is_late) {
    const Entry entry{rows.knot(row), arrivals_++, &rows, row};
    is_late ? late_.push(entry) : in_order_.push_back(entry);
  }

  // Returns the row's time.
  int64_t let_go() {
    const bool is_late = !late_.empty() && (in_order_.empty() || in_order_.front() > late_.top());
    const Entry entry = is_late ? late_.top() : in_order_.front();
    is_late ? late_.pop() : in_order_.pop_front();
    if (entry.rows != run_.rows || entry.row != run_.row + run_rows_) {
      copy_run();
      run_ = entry;
    }
    ++run_rows_;
    return entry.time;
  }

  Rows take() {
    while (size() > 0) let_go();
    copy_run();
    return sorted_.take();
  }

 private:
  struct Entry {
    int64_t time;
    int64_t arrival;
    const Rows* rows;
    int64_t row;

    bool operator>(const Entry& other) const {
      return std::tie(time, arrival) > std::tie(other.time, other.arrival);
    }
  };

  void copy_run() {
    if (run_rows_ > 0) sorted_.add(*run_.rows, run_.row, std::exchange(run_rows_, 0));
  }

  std::deque<Entry> in_order_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> late_;
  int64_t arrivals_ = 0;
  Entry run_{};  // The first of the rows that have left one after the other, and are not copied yet.
  int64_t run_rows_ = 0;
  RowsBuilder sorted_;
};

}  // namespace

std::vector<Rows> Sorter::feed(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  if (times.front() < latest_time_ || step_range(times).least < 0)
    return release(sort_with_held(on_host(rows)));
  latest_time_ = times.back();
  return release(rows);
}

// Each row waits among `reach_` others, as if it had come alone.
Rows Sorter::sort_with_held(const Rows& rows) {
  Waiting waiting(format_, held_rows_ + rows.count);
  for (const Rows& held : held_) {
    for (int64_t row = 0; row < held.count; ++row) waiting.add(held, row, false);
  }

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
    waiting.add(rows, row, time < latest_time_);
    latest_time_ = std::max(latest_time_, time);
    if (waiting.size() > reach_) earliest = waiting.let_go();
  }
  Rows sorted = waiting.take();
  held_.clear();
  held_rows_ = 0;
  return sorted;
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
