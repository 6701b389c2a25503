#include "kernels/resample/reach.h"

#include <algorithm>
#include <cmath>

namespace sig {

int reach_of(Method method, Scalar computed_in) {
  if (method != Method::spline) return traits_of(method).reach;
  return spline_reach(computed_in == Scalar::f32 ? kReductionStages<float> : kReductionStages<double>);
}

void Reach::note(const Rows& rows) {
  const bool is_whole =
      rows.count <= int64_t{2} * samples_ && count_missing({scalar_}, rows.values, threads_) == 0;
  whole_rows_ = is_whole ? whole_rows_ + rows.count : 0;
}

Reach::Farthest Reach::farthest(const RowHistory& window, int64_t row, int direction,
                                std::span<const int64_t> given_up) const {
  const int64_t near = std::clamp<int64_t>(row + int64_t{direction} * (samples_ - 1), 0, window.size() - 1);
  if (scalar_ == Scalar::f32) return farthest_sample<float>(window, row, direction, near, given_up);
  if (scalar_ == Scalar::f64) return farthest_sample<double>(window, row, direction, near, given_up);
  return {near};
}

template <class T>
std::vector<int> Reach::count_by_channel(const RowHistory& window, int64_t first, int64_t end) const {
  std::vector<int> counts;
  const int64_t channels = rules_.channels;
  for (const Bytes& piece : window.values(first, std::min(end, window.size() - whole_rows_))) {
    if (count_missing({scalar_}, piece, threads_) == 0) continue;
    counts.resize(channels);
    for (auto cells = piece.as<const T>(); !cells.empty(); cells = cells.subspan(channels)) {
      for (int64_t channel = 0; channel < channels; ++channel)
        counts[channel] += std::isnan(cells[channel]) ? 1 : 0;
    }
  }
  return counts;
}

template <class T>
Reach::Farthest Reach::farthest_sample(const RowHistory& window, int64_t row, int direction, int64_t near,
                                       std::span<const int64_t> given_up) const {
  const std::vector<int> missing = count_by_channel<T>(window, std::min(row, near), std::max(row, near) + 1);
  if (missing.empty()) return {near};
  struct Search {
    Track track;
    int64_t index;
    int64_t last_knot;
    int found;
  };
  const RowKnots knots = window.knots();
  // With no gaps and one channel for each track, the counts replace a search of the near rows.
  const bool skips_near = rules_.longest_step == INT64_MAX && rules_.most_parts == 1;
  const int skipped = skips_near ? static_cast<int>(std::abs(near - row)) + 1 : 0;
  std::vector<Search> searches;
  for (int64_t index = 0; index < rules_.tracks.count; ++index) {
    const Track track = rules_.tracks[index];
    int lacked = 0;
    for (int p = 0; p < track.parts; ++p) lacked += missing[track.channels[p]];
    if (lacked > 0 && (given_up.empty() || given_up[index] >= knots[row]))
      searches.push_back({track, index, knots[row], std::max(skipped - lacked, 0)});
  }

  Farthest far{near};
  if (rules_.may_fill_holes && !searches.empty()) {
    const int64_t filled_from = near + int64_t{direction} * (samples_ - kEndKnots);
    far = {std::clamp<int64_t>(filled_from, 0, window.size() - 1), searches.front().index};
  }
  for (int64_t i = row + int64_t{direction} * skipped; !searches.empty() && i >= 0 && i < window.size();
       i += direction) {
    const auto* values = reinterpret_cast<const T*>(window.row(i));
    for (size_t s = 0; s < searches.size();) {
      Search& search = searches[s];
      const bool meets_gap = (knots[i] - search.last_knot) * direction > rules_.longest_step_of(search.index);
      if (!meets_gap && (values == nullptr || !search.track.is_missing(values))) {
        search.last_knot = knots[i];
        ++search.found;
        if ((i - far.row) * direction > 0) far = {i, search.index};
      }
      if (meets_gap || search.found == samples_) {
        search = searches.back();
        searches.pop_back();
      } else {
        ++s;
      }
    }
  }
  return far;
}

}  // namespace sig
