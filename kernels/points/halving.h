#pragma once

// What the builders of both trees share.

#include <algorithm>
#include <span>

#include "kernels/base/threads.h"

namespace sig {

// A row, by its coordinate on the axis that is being cut.
template <class T>
struct RowKey {
  T value;
  int32_t row;

  // Without branches, which would be guessed wrong half the time.
  bool operator<(const RowKey& other) const {
    return static_cast<bool>(int{value < other.value} | (int{value == other.value} & int{row < other.row}));
  }
};

// As std::nth_element, with no branch that depends on a key's side.
template <class T>
void part_at(std::span<RowKey<T>> keys, size_t place) {
  constexpr int kMostRounds = 64;  // After so many poor pivots, the library bounds the time.
  for (int round = 0; round < kMostRounds && keys.size() > 4; ++round) {
    RowKey<T>& pivot = keys.back();
    RowKey<T>& low = keys[keys.size() / 4];
    RowKey<T>& high = keys[keys.size() / 2];
    if (high < low) std::swap(low, high);
    if (pivot < low) std::swap(pivot, low);
    if (high < pivot) std::swap(pivot, high);
    const RowKey<T> bound = pivot;
    size_t below = 0;
    for (RowKey<T>& key : keys.first(keys.size() - 1)) {
      const bool is_below = key < bound;
      std::swap(key, keys[below]);
      below += is_below ? 1 : 0;
    }
    std::swap(pivot, keys[below]);
    if (below == place) return;
    keys = place < below ? keys.first(below) : keys.subspan(below + 1);
    if (place > below) place -= below + 1;
  }
  std::nth_element(keys.begin(), keys.begin() + place, keys.end());
}

template <class Visit>
void visit_subtree(int64_t node, int level, int depth, const Visit& visit) {
  visit(node, level);
  if (level == depth) return;
  visit_subtree(2 * node, level + 1, depth, visit);
  visit_subtree(2 * node + 1, level + 1, depth, visit);
}

// Calls `visit(node, level)` for each node of a tree over `bytes` of rows, a parent before its children.
// Below the top levels a thread has a whole subtree, whose rows then stay in its cache.
template <class Visit>
void visit_nodes(cpu::Threads& threads, int depth, size_t bytes, const Visit& visit) {
  const int top = std::min(depth, 6);
  for (int level = 0; level <= top; ++level) {
    const int64_t nodes = int64_t{1} << level;
    threads.share(nodes, bytes / nodes, [&](int64_t first, int64_t end) {
      for (int64_t i = first; i < end; ++i)
        visit_subtree(nodes + i, level, level == top ? depth : level, visit);
    });
  }
}

}  // namespace sig
