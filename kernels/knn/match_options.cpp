#include "kernels/knn/match_options.h"

namespace sig {

RowCost search_cost(const SearchPlan& plan, Scalar scalar) {
  const double dimensions = plan.dimensions;
  const double k = plan.k;
  const double scan = static_cast<double>(plan.count) * dimensions / (scalar == Scalar::u8 ? 80e9 : 40e9);
  double seconds = scan;
  // A tree prunes less with each dimension.
  if (plan.search == Search::tree) seconds = std::min(scan, 0.1e-6 * std::pow(1.6, dimensions));
  if (plan.search == Search::bins) seconds = 3e-6 + static_cast<double>(plan.checks) * dimensions / 5e9;
  const double row_bytes = dimensions * static_cast<double>(size_of(scalar));
  // A scan rules most rows out in cheaper arithmetic.
  return {.core_seconds = seconds + 0.1e-6 * k,
          .bytes = row_bytes + 16 * k,
          .is_f64 = plan.search == Search::tree,
          .fixed_bytes = static_cast<double>(plan.count) * (row_bytes + 8)};
}

}  // namespace sig
