#include "kernels/stream/binner.h"

#include <algorithm>
#include <utility>

namespace sig {

void Binner::Figures::add(double value) {
  const double total = sum + value;
  const double taken = total - sum;
  error += (sum - (total - taken)) + (value - taken);
  sum = total;
  least = std::min(least, value);
  most = std::max(most, value);
  ++count;
}

double Binner::Figures::result(Method method) const {
  if (count == 0) return NAN;
  if (method == Method::min) return least;
  if (method == Method::max) return most;
  const double total = std::isfinite(sum) ? sum + error : sum;
  // The bounds keep a constant exact.
  return method == Method::sum ? total : std::clamp(total / static_cast<double>(count), least, most);
}

Binner::Binner(const Format& input, const Tracks& tracks, const Timetable& timetable, bool labels_end)
    : scalar_(input.type.scalar),
      lanes_(input.columns * input.type.parts),
      tracks_(tracks),
      timetable_(timetable),
      labels_end_(labels_end) {}

int64_t Binner::bin_of(int64_t knot) const {
  return labels_end_ ? timetable_.first_from(knot) : timetable_.first_after(knot) - 1;
}

void Binner::feed(const Rows& rows) {
  with_scalar(scalar_, [&]<class T>(T) { add_rows<T>(rows); });
}

template <class T>
void Binner::add_rows(const Rows& rows) {
  const auto times = rows.times.as<const int64_t>();
  const T* cells = rows.values.as<const T>().data();
  for (int64_t row = 0; row < rows.count; ++row, cells += lanes_) {
    const int64_t knot = times.empty() ? rows.offset + row : times[row];
    if (!is_open_ || knot > last_knot_) open(knot);
    for (int64_t i = 0; i < tracks_.count; ++i) {
      const Track track = tracks_[i];
      if (track.is_missing(cells)) continue;
      for (int p = 0; p < track.parts; ++p) figures_[track.lanes[p]].add(cells[track.lanes[p]]);
    }
  }
}

void Binner::open(int64_t knot) {
  const auto last_knot = [&] { return edge_.whole - (labels_end_ || edge_.position().fraction > 0 ? 0 : 1); };
  // Mostly it is the next bin, which takes no division.
  const bool may_be_next = is_open_;
  finish();
  edge_.advance();
  ++open_;
  if (!may_be_next || knot > last_knot()) {
    open_ = bin_of(knot);
    edge_ = timetable_.progression(open_ + (labels_end_ ? 0 : 1));
  }
  last_knot_ = last_knot();
  figures_.assign(lanes_, {});
  is_open_ = true;
}

void Binner::finish() {
  if (!std::exchange(is_open_, false)) return;
  if (const auto [first, end] = timetable_.wanted(open_, open_ + 1); first >= end) return;
  numbers_.push_back(open_);
  values_.resize(values_.size() + lanes_);
  const auto row = values_.end() - lanes_;
  for (int64_t i = 0; i < tracks_.count; ++i) {
    const Track track = tracks_[i];
    for (int p = 0; p < track.parts; ++p) row[track.lanes[p]] = figures_[track.lanes[p]].result(track.method);
  }
}

void Binner::clear() {
  is_open_ = false;
  numbers_.clear();
  values_.clear();
}

int64_t Binner::first_filled(int64_t first) {
  for (; !numbers_.empty() && numbers_.front() < first; numbers_.pop_front())
    values_.erase(values_.begin(), values_.begin() + lanes_);
  return numbers_.empty() ? INT64_MAX : numbers_.front();
}

Bins Binner::take(int64_t first, int64_t end) {
  first_filled(first);
  const auto count = std::ranges::lower_bound(numbers_, end) - numbers_.begin();
  Bins bins{{numbers_.begin(), numbers_.begin() + count},
            {values_.begin(), values_.begin() + count * lanes_}};
  first_filled(end);
  return bins;
}

void Binner::write(const Bins& bins, int64_t first, std::span<double> rows) const {
  size_t next = 0;
  for (int64_t row = 0; row * lanes_ < std::ssize(rows); ++row) {
    const bool is_filled = next < bins.numbers.size() && bins.numbers[next] == first + row;
    for (int64_t i = 0; i < tracks_.count; ++i) {
      const Track track = tracks_[i];
      for (int p = 0; p < track.parts; ++p) {
        rows[row * lanes_ + track.lanes[p]] = is_filled ? bins.values[next * lanes_ + track.lanes[p]] : NAN;
      }
    }
    next += is_filled ? 1 : 0;
  }
}

}  // namespace sig
