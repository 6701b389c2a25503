#pragma once

// Median splitting and node traversal, shared by the builders of KdTree and BinTree.

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "kernels/base/threads.h"

namespace sig {

// Samples at golden-ratio steps, which do not alias with a regular grid or a scanner's sweep.
template <size_t kCount, class T>
std::array<T, kCount> sample_of(std::span<const T> items) {
  std::array<T, kCount> sample;
  for (uint32_t i = 0; i < kCount; ++i) sample[i] = items[uint64_t{i * 0x9E3779B9U} * items.size() >> 32];
  return sample;
}

// A list of row numbers whose ranges are partitioned recursively. Partitioning is stable, so the rows' memory
// is read forwards, and branchless, since a branch on a row's side would be mispredicted half the time.
template <class T>
class Halves {
 public:
  explicit Halves(std::vector<int32_t> rows)
      : rows_(std::move(rows)),
        values_(std::make_unique_for_overwrite<T[]>(rows_.size())),
        candidates_(std::make_unique_for_overwrite<T[]>(rows_.size())),
        set_aside_(std::make_unique_for_overwrite<int32_t[]>(rows_.size())) {}

  [[nodiscard]] std::span<const int32_t> rows() const { return rows_; }

  // Among the `count` rows from `first`, moves the `place` rows with the lowest `value_of(row)` to the front.
  // Returns the lowest value of the rest. Threads may partition different ranges at once.
  template <class ValueOf>
  T part(size_t first, size_t count, size_t place, const ValueOf& value_of) {
    const std::span<int32_t> rows(&rows_[first], count);
    T* values = &values_[first];
    std::ranges::transform(rows, values, value_of);
    auto [bound, equal_before] = select({values, count}, place, &candidates_[first]);

    int32_t* set_aside = &set_aside_[first];
    size_t front = 0;
    for (size_t i = 0; i < count; ++i) {
      const size_t is_equal = size_t{values[i] == bound} & size_t{equal_before > 0};
      rows[front] = set_aside[i - front] = rows[i];
      front += size_t{values[i] < bound} | is_equal;
      equal_before -= is_equal;
    }
    std::copy_n(set_aside, count - place, &rows[place]);
    return bound;
  }

 private:
  // Quickselect. Returns the value at `place` in sorted order, and how many equal values come before it.
  static std::pair<T, size_t> select(std::span<const T> values, size_t place, T* candidates) {
    constexpr int kMostRounds = 64;  // After so many poor pivots, nth_element bounds the time.
    for (int round = 0;; ++round) {
      if (round == kMostRounds) std::nth_element(candidates, candidates + place, candidates + values.size());
      const T pivot = round == kMostRounds ? candidates[place] : pivot_of(values, place);
      size_t below = 0;
      size_t above = 0;
      for (const T value : values) {
        below += size_t{value < pivot};
        above += size_t{value > pivot};
      }
      const size_t first_above = values.size() - above;
      if (place >= below && place < first_above) return {pivot, place - below};
      const T sign = place < below ? 1 : -1;
      size_t kept = 0;
      for (const T value : values) {
        candidates[kept] = value;
        kept += size_t{sign * value < sign * pivot};
      }
      if (place >= below) place -= first_above;
      values = {candidates, kept};
    }
  }

  // Picks a pivot from a sample. A pivot slightly nearer the middle than `place` leaves few candidates.
  static T pivot_of(std::span<const T> values, size_t place) {
    const size_t size = values.size();
    if (size < 512) {
      const T a = values[size / 4];
      const T b = values[size / 2];
      return std::max(std::min(a, b), std::min(std::max(a, b), values[size * 3 / 4]));
    }
    auto sample = sample_of<25>(values);
    const auto pick = sample.begin() + 2 + place * (sample.size() - 4) / size;
    std::ranges::nth_element(sample, pick);
    return *pick;
  }

  std::vector<int32_t> rows_;
  // Scratch arrays, indexed like `rows_`.
  std::unique_ptr<T[]> values_;
  std::unique_ptr<T[]> candidates_;
  std::unique_ptr<int32_t[]> set_aside_;
};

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
