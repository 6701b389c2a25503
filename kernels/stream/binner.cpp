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
      labels_end_(labels_end),
      overlay_(tracks, lanes_),
      results_(lanes_) {}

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
  overlay_.first_open = open_;
}

void Binner::finish() {
  if (!std::exchange(is_open_, false)) return;
  overlay_.first_open = INT64_MAX;
  if (const auto [first, end] = timetable_.wanted(open_, open_ + 1); first >= end) return;
  for (int64_t i = 0; i < tracks_.count; ++i) {
    const Track track = tracks_[i];
    for (int p = 0; p < track.parts; ++p)
      results_[track.lanes[p]] = figures_[track.lanes[p]].result(track.method);
  }
  overlay_.add(open_, results_);
}

void Binner::clear() {
  is_open_ = false;
  overlay_.clear();
}

}  // namespace sig
