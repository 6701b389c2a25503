#include "kernels/cpu/regrid_area.h"

#include <algorithm>

#include "kernels/cpu/scan.h"

namespace sig::cpu {

bool AreaWeights::serve(const RegridPlan& plan) {
  return plan.rule().method == Method::area && plan.knots().size() > 1 && plan.grid().size() > 1;
}

AreaWeights::AreaWeights(const RegridPlan& plan) : direction_(plan.knots()[0] < plan.knots()[1] ? 1 : -1) {
  std::vector<double> knots = plan.knots();
  if (direction_ < 0) std::ranges::reverse(knots);
  const int64_t count = std::ssize(knots);
  const CellEdges<double> edges{knots.data(), count};
  for (size_t j = 0; j < plan.grid().size(); ++j) {
    const double low = plan.queries()[2 * j];
    const double high = plan.queries()[2 * j + 1];
    const bool is_outside = edges.miss(low, high);
    const bool stops = is_outside && plan.rule().outside == Outside::zero;
    const auto share = [&](int64_t k) {
      return std::max(edges.overlap(k, low, high, stops), 0.0) / (high - low);
    };
    const int64_t first = std::max<int64_t>(last_not_above(edges, count, low), 0);
    double covered = share(first);
    for (int64_t k = first + 1; k < count && edges[k] < high; ++k) covered += weights_.emplace_back(share(k));
    if (!stops) covered = is_outside && plan.rule().outside == Outside::missing ? NAN : 1;
    cells_.push_back({direction_ > 0 ? first : count - 1 - first, std::ssize(weights_), covered});
    outside_ += is_outside ? 1 : 0;
  }
}

// Takes kRows rows at once, which amortises each weight's load and each mispredicted branch.
template <int kRows, class T>
void AreaWeights::run_rows(const RowsView<T>& view, int64_t first, uint8_t* flags) const {
  const int64_t parts = view.most_parts();
  const int64_t in_pitch = view.knots * parts;
  const int64_t out_pitch = view.queries * parts;
  const T* const rows = view.input + first * in_pitch;
  T* const results = view.output + first * out_pitch;
  for (int64_t part = 0; part < parts; ++part) {
    T* out = results + part;
    int64_t weight = 0;
    for (const Cell& cell : cells_) {
      const T* in = rows + cell.knot * parts + part;
      double bases[kRows];
      double sums[kRows];
      for (int r = 0; r < kRows; ++r)
        sums[r] = 0 + cell.covered * (bases[r] = in[r * in_pitch]);  // Never −0.
      for (; weight < cell.end_weight; ++weight) {
        in += direction_ * parts;
        for (int r = 0; r < kRows; ++r) sums[r] += weights_[weight] * (in[r * in_pitch] - bases[r]);
      }
      for (int r = 0; r < kRows; ++r) out[r * out_pitch] = static_cast<T>(sums[r]);
      out += parts;
    }
  }
  for (int r = 0; r < kRows; ++r) {
    // A missing cell moves its neighbours' edges, so it matters even if no weight applies to it.
    const T* row = rows + r * in_pitch;
    bool is_good = find_not_finite(row, row + in_pitch) == row + in_pitch;
    const T* const start = results + r * out_pitch;
    const T* const end = start + out_pitch;
    for (const T* at = start; is_good && (at = find_not_finite(at, end)) < end; ++at)
      is_good = std::isnan(cells_[(at - start) / parts].covered);
    flags[first + r] = is_good ? 0 : 1;
  }
}

template <class T>
void AreaWeights::run(Threads& threads, const RowsView<T>& view, uint8_t* flags, JobStats& job_stats) const {
  constexpr int kRows = 4;
  const size_t band_bytes = 16 * kRows * (view.knots + view.queries);
  threads.share((view.curves + kRows - 1) / kRows, band_bytes, [&](int64_t first, int64_t end) {
    int64_t row = first * kRows;
    for (end = std::min(end * kRows, view.curves); row + kRows <= end; row += kRows)
      run_rows<kRows>(view, row, flags);
    for (; row < end; ++row) run_rows<1>(view, row, flags);
  });
  job_stats.outside += outside_ * std::count(flags, flags + view.curves, 0);
}

template void AreaWeights::run(Threads&, const RowsView<float>&, uint8_t*, JobStats&) const;
template void AreaWeights::run(Threads&, const RowsView<double>&, uint8_t*, JobStats&) const;

}  // namespace sig::cpu
