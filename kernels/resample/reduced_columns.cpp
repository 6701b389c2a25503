#include "kernels/resample/reduced_columns.h"

#include <algorithm>
#include <utility>

namespace sig {

ReducedColumns::ReducedColumns(const Schema& input, const Tracks& tracks, const OutputTimes& times,
                               bool labels_end, const GapLimits& limits, double patience)
    : input_(input),
      tracks_(tracks),
      shared_track_(tracks[0]),
      times_(times),
      limits_(limits),
      patience_(patience),
      columns_(tracks.count),
      pending_(tracks, input.columns * input.type.parts) {
  for (int64_t i = 0; i < tracks.count; ++i) {
    const Track& track = tracks.list != nullptr ? tracks.list[i] : shared_track_;
    columns_[i].reducer =
        is_bin(track.method) ? make_bin_reducer(track, times, labels_end) : make_smoother(track, times);
    if (!joins_residuals(track.method)) continue;
    const std::vector<int64_t>& sources = input.residual_of;
    const int64_t channel = tracks[i].channels[0];
    const auto source = std::ranges::lower_bound(sources, channel);
    if (source != sources.end() && *source == channel)
      columns_[i].residual = input.columns - (sources.end() - source);
    columns_[i].is_joined = channel >= input.columns - std::ssize(sources);
  }
}

template <class T>
void ReducedColumns::feed_track(const Rows& rows, int64_t index) {
  const Track track = tracks_[index];
  Column& column = columns_[index];
  const int64_t limit = limits_.of(track);
  // With no limit, a value of `average` holds whatever follows, so nothing need wait for the next.
  const bool holds = track.method == Method::average && limit == INT64_MAX;
  const bool waits = track.method == Method::smooth || is_integral(track.method);
  const T* cells = rows.values.as<const T>().data();
  for (int64_t row = 0; row < rows.count; ++row, cells += input_.columns * input_.type.parts) {
    const int64_t knot = rows.knot(row);
    const int64_t step = knot - column.last_knot.value_or(knot);
    if (step > limit) end_run(index);
    if (!track.is_missing(cells)) {
      for (int p = 0; p < track.parts; ++p) column.last.part[p] = cells[track.channels[p]];
      if (column.residual >= 0) column.last.part[1] = cells[column.residual];
      if (step > 0) column.last_step = step;
    } else if (!holds || !column.last_knot) {
      if (waits && column.last_knot && static_cast<double>(step - column.last_step) > patience_) {
        given_up_.add(rows, row);
        end_run(index);
      }
      continue;
    }
    column.reducer->add(knot, column.last);
    column.last_knot = knot;
  }
}

bool ReducedColumns::has_only_integrals() const {
  for (int64_t i = 0; i < tracks_.count; ++i) {
    if (!is_integral(tracks_[i].method)) return false;
  }
  return true;
}

void ReducedColumns::end_run(int64_t index) {
  if (!std::exchange(columns_[index].last_knot, std::nullopt)) return;
  const Track track = tracks_[index];
  columns_[index].reducer->end_run(
      std::min(limits_.usual_step(track), static_cast<double>(limits_.of(track))));
}

void ReducedColumns::feed(const Rows& rows) {
  // Each track passes over the rows, so they are taken in parts that stay in the cache.
  const auto most = static_cast<int64_t>((256 << 10) / input_.row_bytes() + 64);
  for (Column& column : columns_) column.reducer->refresh();
  for (int64_t first = 0; first < rows.count; first += most) {
    const Rows part = slice(input_, rows, first, std::min(most, rows.count - first));
    int64_t first_open = INT64_MAX;
    for (int64_t i = 0; i < tracks_.count; ++i) {
      if (columns_[i].is_joined) continue;
      with_scalar(input_.type.scalar, [&]<class T>(T) { feed_track<T>(part, i); });
      first_open = std::min(first_open, columns_[i].reducer->settle(part.knot(part.count - 1)));
    }
    collect(first_open);
  }
}

void ReducedColumns::collect(int64_t end) {
  std::vector<size_t> taken(columns_.size());
  const auto next_row = [&](size_t i) {
    const std::vector<Reducer::Result>& results = columns_[i].reducer->results;
    return taken[i] < results.size() ? results[taken[i]].row : INT64_MAX;
  };
  std::vector<double> values;
  while (true) {
    int64_t row = INT64_MAX;
    for (size_t i = 0; i < columns_.size(); ++i) row = std::min(row, next_row(i));
    if (row >= end) break;
    values.resize(input_.columns * input_.type.parts);
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].is_joined) continue;
      const Track track = tracks_[static_cast<int64_t>(i)];
      const Value value = next_row(i) == row ? columns_[i].reducer->results[taken[i]++].value
                                             : filled(empty_value(track.method));
      for (int p = 0; p < track.parts; ++p) values[track.channels[p]] = value.part[p];
      if (columns_[i].residual >= 0) values[columns_[i].residual] = value.part[1];
    }
    if (times_.count_wanted(row, row + 1) > 0) pending_.add(row, values);
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    std::vector<Reducer::Result>& results = columns_[i].reducer->results;
    results.erase(results.begin(), results.begin() + static_cast<int64_t>(taken[i]));
  }
  pending_.first_open = end;
}

void ReducedColumns::finish(int64_t end) {
  for (int64_t i = 0; i < tracks_.count; ++i) {
    end_run(i);
    columns_[i].reducer->finish();
  }
  collect(end);
  for (Column& column : columns_) column.reducer->results.clear();
  pending_.first_open = INT64_MAX;
}

void ReducedColumns::clear() {
  finish(INT64_MIN);
  pending_.clear();
}

}  // namespace sig
