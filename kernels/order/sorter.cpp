#include "kernels/order/sorter.h"

#include <algorithm>
#include <queue>

#include "kernels/base/error.h"
#include "kernels/base/quantity.h"
#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"
#include "kernels/order/rows_builder.h"

namespace sig {
namespace {

// A priority queue of rows, which copies them out earliest first. Rows that came in order move in runs. Only
// the late ones, which are all in `fresh`, go through a heap.
class Waiting {
 public:
  Waiting(const Schema& schema, const Rows& fresh, int64_t most_rows, int64_t released_time)
      : fresh_(fresh), released_time_(released_time), sorted_(schema, most_rows) {}

  void add_run(const Rows& rows, int64_t first, int64_t count) {
    runs_.push_back({&rows, first, count});
    size_ += count;
  }

  void add_late(int64_t row) {
    late_.emplace(fresh_.knot(row), row);
    ++size_;
  }

  // Outputs the earliest rows until only `kept` remain. Returns the time of the last row that was output.
  int64_t keep_only(int64_t kept) {
    while (size_ > kept) {
      if (runs_.empty() ||
          (!late_.empty() && late_.top().first < runs_.front().rows->knot(runs_.front().first))) {
        let_go({&fresh_, late_.top().second, 1});
        late_.pop();
        continue;
      }
      Run& run = runs_.front();
      const auto times =
          run.rows->times.as<const int64_t>().subspan(run.first, std::min(run.count, size_ - kept));
      // For equal times, the in-order row arrived before the late row, so it goes first.
      const int64_t count = late_.empty()
                                ? std::ssize(times)
                                : std::ranges::upper_bound(times, late_.top().first) - times.begin();
      let_go({run.rows, run.first, count});
      run.first += count;
      run.count -= count;
      if (run.count == 0) runs_.pop_front();
    }
    return released_time_;
  }

  Rows take() {
    keep_only(0);
    return sorted_.take();
  }

 private:
  struct Run {
    const Rows* rows;
    int64_t first;
    int64_t count;
  };
  using Late = std::pair<int64_t, int64_t>;  // Its time and its row.

  void let_go(const Run& run) {
    sorted_.add(*run.rows, run.first, run.count);
    released_time_ = run.rows->knot(run.first + run.count - 1);
    size_ -= run.count;
  }

  const Rows& fresh_;
  std::deque<Run> runs_;
  std::priority_queue<Late, std::vector<Late>, std::greater<>> late_;
  int64_t size_ = 0;
  int64_t released_time_;
  RowsBuilder sorted_;
};

}  // namespace

std::vector<Rows> Sorter::feed(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  const bool is_sorted = times.front() >= latest_time_ && step_range(times).least >= 0;
  if (refuses_restarts_) check_restart(rows, is_sorted);
  if (!is_sorted) return release(sort_with_held(on_host(rows)));
  latest_time_ = times.back();
  return release(rows);
}

void Sorter::check_restart(const Rows& rows, bool is_sorted) {
  constexpr size_t kLeastRun = 4;
  for (int64_t row = 0; row < rows.count && (!is_sorted || first_times_.size() < kLeastRun); ++row) {
    const int64_t time = rows.knot(row);
    if (first_times_.size() < kLeastRun) {
      // Rows that are out of order from the start are just that.
      if (!first_times_.empty() && time < first_times_.back()) first_times_.assign(kLeastRun, INT64_MIN);
      if (first_times_.empty() || (time > first_times_.back() && first_times_.size() < kLeastRun))
        first_times_.push_back(time);
    } else if (time <= first_times_.front()) {
      throw Error(at(rows.describe(row)),
                  "the clock starts again. `by` names a column that tells the runs apart, `input-rate` "
                  "ignores the stamps, and `reorder=N` sorts rows that are up to N places out of order");
    }
  }
}

// Gives the same result as feeding the rows one at a time, so buffer boundaries do not matter.
Rows Sorter::sort_with_held(const Rows& rows) {
  Waiting waiting(schema_, rows, held_rows_ + rows.count, released_time_);
  for (const Rows& held : held_) waiting.add_run(held, 0, held.count);

  const auto times = rows.times.as<const int64_t>();
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = times[row];
    if (time >= latest_time_) {
      const int64_t end = std::is_sorted_until(times.begin() + row, times.end()) - times.begin();
      waiting.add_run(rows, row, end - row);
      row = end - 1;
      latest_time_ = times[row];
      continue;
    }
    const int64_t earliest = waiting.keep_only(reach_);
    if (time < earliest && drops_late_) {
      dropped_.add(rows, row);
      continue;
    }
    if (time < earliest) {
      throw Error(at(rows.describe(row)),
                  "the time steps back by {}, further than `reorder={}` can sort; raise it, or if the clock "
                  "started again, give `by` or `input-rate`",
                  describe_seconds((Rational(Int128{latest_time_} - time) * schema_.time.tick()).to_double()),
                  reach_);
    }
    sorted_.add(rows, row);
    waiting.add_late(row);
  }
  Rows sorted = waiting.take();
  held_.clear();
  held_rows_ = 0;
  return sorted;
}

// Appends sorted `rows` to the held rows, and returns all but the last reach_ rows.
std::vector<Rows> Sorter::release(const Rows& rows) {
  std::vector<Rows> released;
  int64_t surplus = std::max<int64_t>(held_rows_ + rows.count - reach_, 0);
  held_rows_ += rows.count - surplus;
  while (surplus > 0 && !held_.empty()) {
    Rows& oldest = held_.front();
    const int64_t count = std::min(surplus, oldest.count);
    released.push_back(slice(schema_, oldest, 0, count));
    surplus -= count;
    if (count < oldest.count) {
      oldest = slice(schema_, oldest, count, oldest.count - count);
    } else {
      held_.pop_front();
    }
  }
  if (surplus > 0) released.push_back(slice(schema_, rows, 0, surplus));
  // Large buffers are held without a copy, unless a live source may need them back.
  const int64_t kept = rows.count - surplus;
  const bool is_borrowed = !drops_late_ && kept >= surplus && kept * schema_.row_bytes() >= 256 << 10;
  if (kept > 0) held_.push_back((is_borrowed ? slice : copy_of)(schema_, rows, surplus, kept));
  if (!released.empty()) released_time_ = released.back().times.as<const int64_t>().back();
  return released;
}

std::vector<Rows> Sorter::flush() {
  std::vector<Rows> released(held_.begin(), held_.end());
  held_.clear();
  held_rows_ = 0;
  first_times_.clear();
  released_time_ = latest_time_ = INT64_MIN;
  return released;
}

void Sorter::report(Reporter& reporter, bool is_end) {
  if (sorted_.should_warn(is_end)) {
    reporter.warn(Code::repaired, at(sorted_.first_place), "{} out of order, and sorted",
                  counted(sorted_.count, "row was", "rows were"));
  }
  if (dropped_.should_warn(is_end)) {
    reporter.warn(Code::left_out, at(dropped_.first_place),
                  "{} late, and dropped; `reorder=N` waits for N rows",
                  counted(dropped_.count, "row was", "rows were"));
  }
}

}  // namespace sig
