#include "kernels/points/bin_tree.h"

#include <array>

#include "kernels/points/halving.h"
#include "kernels/points/project.h"

namespace sig {
namespace {

using Key = RowKey<float>;
using Place = std::array<float, BinTree::kMostAxes>;

// The axis on which up to about a hundred of the rows vary most.
int liveliest_axis(std::span<const Key> keys, const std::vector<Place>& places) {
  const size_t step = keys.size() / 128 + 1;
  const Place origin = places[keys[0].row];
  Place sums{};
  Place squares{};
  float count = 0;
  for (size_t i = 0; i < keys.size(); i += step, ++count) {
    const Place& place = places[keys[i].row];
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
  // In the order of the rows, which is the order of their memory, and parts copies by their number.
  std::ranges::sort(chosen.rows);
  const int64_t count = std::ssize(chosen.rows);
  std::vector<Place> places(count);
  std::vector<Key> keys(count);
  threads.share(count, chosen.columns * sizeof(Place), [&](int64_t first, int64_t end) {
    with_scalar(chosen.scalar, [&]<class T>(T) {
      std::vector<float> centred(chosen.columns);
      for (int64_t i = first; i < end; ++i) {
        centre_row(static_cast<const T*>(chosen.values) + chosen.rows[i] * chosen.columns, centred.data());
        cpu::project(*this, centred.data(), places[i].data());
        keys[i].row = static_cast<int32_t>(i);
      }
    });
  });

  const auto start = [&](int64_t node, int level) { return (node - (int64_t{1} << level)) * count >> level; };
  cuts.assign(size_t{1} << depth, {});
  visit_nodes(threads, depth - 1, count * sizeof(Place), [&](int64_t node, int level) {
    const int64_t first = start(node, level);
    const std::span<Key> own(&keys[first], start(node + 1, level) - first);
    const int64_t middle = start(2 * node + 1, level + 1) - first;
    const int axis = liveliest_axis(own, places);
    for (Key& key : own) key.value = places[key.row][axis];
    part_at(own, middle);
    const float below = std::ranges::max(own.first(middle), {}, &Key::value).value;
    cuts[node] = {(below + own[middle].value) / 2, axis};
  });

  const int64_t leaves = int64_t{1} << depth;
  leaf_size = static_cast<int>((count + leaves - 1) / leaves);
  for (int64_t leaf = 0; leaf <= leaves; ++leaf)
    leaf_starts.push_back(static_cast<int32_t>(start(leaves + leaf, depth)));
  for (Key& key : keys) key.row = chosen.rows[key.row];
  std::ranges::transform(keys, chosen.rows.begin(), &Key::row);
}

}  // namespace sig
