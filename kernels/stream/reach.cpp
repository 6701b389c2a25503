#include "kernels/stream/reach.h"

#include <algorithm>
#include <cmath>

namespace sig {
namespace {

// It has no early exit, so that it is vectorised.
template <class T>
bool has_missing(const T* values, int64_t count) {
  T found = 0;
  for (int64_t i = 0; i < count; ++i) found = std::isnan(values[i]) ? 1 : found;
  return found != 0;
}

}  // namespace

int reach_of(Method method, Scalar computed_in) {
  if (method != Method::spline) return 1;
  return spline_reach(computed_in == Scalar::f32 ? kReductionStages<float> : kReductionStages<double>);
}

int64_t Reach::farthest(const Window& window, int64_t row, int direction) const {
  const int64_t near = std::clamp<int64_t>(row + int64_t{direction} * (samples_ - 1), 0, window.size() - 1);
  if (type_.scalar == Scalar::f32) return farthest_sample<float>(window, row, direction, near);
  if (type_.scalar == Scalar::f64) return farthest_sample<double>(window, row, direction, near);
  return near;
}

template <class T>
int64_t Reach::farthest_sample(const Window& window, int64_t row, int direction, int64_t near) const {
  const auto cells = [&](int64_t i) { return reinterpret_cast<const T*>(window.row(i)); };
  const auto is_missing = [&](const T* values, int64_t column) {
    return std::isnan(values[column * type_.parts]) || std::isnan(values[(column + 1) * type_.parts - 1]);
  };
  struct Search {
    int64_t column;
    int64_t last_knot;
    int found;
  };
  const RowKnots knots = window.knots();
  std::vector<Search> searches;
  std::vector<bool> is_searched;
  for (int64_t i = std::min(row, near); i <= std::max(row, near); ++i) {
    if (!has_missing(cells(i), columns_ * type_.parts)) continue;
    is_searched.resize(columns_);
    for (int64_t column = 0; column < columns_; ++column) {
      if (!is_missing(cells(i), column) || is_searched[column]) continue;
      is_searched[column] = true;
      searches.push_back({column, knots[row], 0});
    }
  }

  int64_t far = near;
  for (int64_t i = row; !searches.empty() && i >= 0 && i < window.size(); i += direction) {
    const T* values = cells(i);
    for (size_t s = 0; s < searches.size();) {
      Search& search = searches[s];
      const bool meets_gap = (knots[i] - search.last_knot) * direction > longest_step_;
      if (!meets_gap && !is_missing(values, search.column)) {
        search.last_knot = knots[i];
        ++search.found;
        far = direction > 0 ? std::max(far, i) : std::min(far, i);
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
