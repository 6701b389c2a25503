#include "kernels/points/bin_tree.h"

#include <array>
#include <cmath>
#include <numeric>

#include "kernels/points/halving.h"
#include "kernels/points/project.h"

namespace sig {
namespace {

using Place = std::array<float, BinTree::kMostAxes>;

// Returns the axis of greatest variance, judged from at most 128 of the rows.
int liveliest_axis(std::span<const int32_t> rows, const std::vector<Place>& places) {
  const size_t step = rows.size() / 128 + 1;
  const Place origin = places[rows[0]];
  Place sums{};
  Place squares{};
  float count = 0;
  for (size_t i = 0; i < rows.size(); i += step, ++count) {
    const Place& place = places[rows[i]];
    for (size_t a = 0; a < place.size(); ++a) {
      const float from = place[a] - origin[a];
      sums[a] += from;
      squares[a] += from * from;
    }
  }
  for (size_t a = 0; a < sums.size(); ++a) squares[a] -= sums[a] * sums[a] / count;
  return static_cast<int>(std::ranges::max_element(squares) - squares.begin());
}

}  // namespace

void BinTree::cut(const ChosenRows& chosen, cpu::Threads& threads) {
  // Sorted rows are read in memory order, and duplicates are then split by row number.
  std::ranges::sort(chosen.rows);
  const int64_t count = std::ssize(chosen.rows);
  std::vector<Place> places(count);
  threads.share(count, chosen.columns * sizeof(Place), [&](int64_t first, int64_t end) {
    with_scalar(chosen.scalar, [&]<class T>(T) {
      std::vector<float> centred(chosen.columns);
      for (int64_t i = first; i < end; ++i) {
        centre_row(static_cast<const T*>(chosen.values) + chosen.rows[i] * chosen.columns, centred.data());
        cpu::project(*this, centred.data(), places[i].data());
        // An outlier may overflow a float, and a NaN cannot be sorted.
        for (float& value : places[i]) value = std::isnan(value) ? 0 : value;
      }
    });
  });

  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  Halves<float> halves(std::move(numbers));
  const auto start = [&](int64_t node, int level) { return (node - (int64_t{1} << level)) * count >> level; };
  cuts.assign(size_t{1} << depth, {});
  visit_nodes(threads, depth - 1, count * sizeof(Place), [&](int64_t node, int level) {
    const int64_t first = start(node, level);
    const auto own = halves.rows().subspan(first, start(node + 1, level) - first);
    const int64_t middle = start(2 * node + 1, level + 1) - first;
    const int axis = liveliest_axis(own, places);
    const auto value_of = [&](int32_t i) { return places[i][axis]; };
    const float above = halves.part(first, own.size(), middle, value_of);
    const float below = value_of(std::ranges::max(own.first(middle), {}, value_of));
    cuts[node] = {(below + above) / 2, axis};
  });

  const int64_t leaves = int64_t{1} << depth;
  leaf_size = static_cast<int>((count + leaves - 1) / leaves);
  for (int64_t leaf = 0; leaf <= leaves; ++leaf)
    leaf_starts.push_back(static_cast<int32_t>(start(leaves + leaf, depth)));
  const std::vector<int32_t> sorted(chosen.rows.begin(), chosen.rows.end());
  std::ranges::transform(halves.rows(), chosen.rows.begin(), [&](int32_t i) { return sorted[i]; });
}

}  // namespace sig
