#include "kernels/stream/reach.h"

#include <algorithm>
#include <cmath>

namespace sig {

int reach_of(Method method, Scalar computed_in) {
  if (method != Method::spline) return method == Method::pchip ? 2 : 1;
  return spline_reach(computed_in == Scalar::f32 ? kReductionStages<float> : kReductionStages<double>);
}

void Reach::note(const Rows& rows) {
  const bool is_whole = rows.count <= int64_t{2} * samples_ && count_missing({scalar_}, rows.values) == 0;
  whole_rows_ = is_whole ? whole_rows_ + rows.count : 0;
}

Reach::Farthest Reach::farthest(const Window& window, int64_t row, int direction,
                                std::span<const int64_t> given_up) const {
  const int64_t near = std::clamp<int64_t>(row + int64_t{direction} * (samples_ - 1), 0, window.size() - 1);
  if (scalar_ == Scalar::f32) return farthest_sample<float>(window, row, direction, near, given_up);
  if (scalar_ == Scalar::f64) return farthest_sample<double>(window, row, direction, near, given_up);
  return {near};
}

template <class T>
Reach::Farthest Reach::farthest_sample(const Window& window, int64_t row, int direction, int64_t near,
                                       std::span<const int64_t> given_up) const {
  const auto cells = [&](int64_t i) { return reinterpret_cast<const T*>(window.row(i)); };
  struct Search {
    Track track;
    int64_t index;
    int64_t last_knot;
    int found;
  };
  const RowKnots knots = window.knots();
  const Tracks& tracks = rules_.tracks;
  std::vector<Search> searches;
  std::vector<bool> is_searched;
  const int64_t end = std::min(std::max(row, near) + 1, window.size() - whole_rows_);
  for (int64_t i = std::min(row, near); i < end; ++i) {
    if (cells(i) == nullptr || !has_missing(std::span<const T>(cells(i), rules_.lanes))) continue;
    is_searched.resize(tracks.count);
    for (int64_t index = 0; index < tracks.count; ++index) {
      if (is_searched[index] || !tracks[index].is_missing(cells(i))) continue;
      is_searched[index] = true;
      if (given_up.empty() || given_up[index] >= knots[row])
        searches.push_back({tracks[index], index, knots[row], 0});
    }
  }

  Farthest far{near};
  if (rules_.may_fill_holes && !searches.empty()) {
    const int64_t filled_from = near + int64_t{direction} * (samples_ - kEndKnots);
    far = {std::clamp<int64_t>(filled_from, 0, window.size() - 1), searches.front().index};
  }
  for (int64_t i = row; !searches.empty() && i >= 0 && i < window.size(); i += direction) {
    const T* values = cells(i);
    for (size_t s = 0; s < searches.size();) {
      Search& search = searches[s];
      const bool meets_gap = (knots[i] - search.last_knot) * direction > rules_.longest_step;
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
