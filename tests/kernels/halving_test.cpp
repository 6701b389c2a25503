// The step that both trees are built by, against a stable sort.

#include "kernels/points/halving.h"

#include <numeric>
#include <set>

#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

std::vector<int32_t> counting(size_t count) {
  std::vector<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

void expect_parted(const std::vector<double>& values, size_t first, size_t count, size_t place) {
  const auto value_of = [&](int32_t row) { return values[row]; };
  std::vector<int32_t> wanted = counting(values.size());
  const auto stretch = std::span(wanted).subspan(first, count);
  std::ranges::stable_sort(stretch, {}, value_of);
  const double bound = values[stretch[place]];
  std::ranges::sort(stretch.first(place));
  std::ranges::sort(stretch.subspan(place));

  Halves<double> halves(counting(values.size()));
  EXPECT_EQ(halves.part(first, count, place, value_of), bound);
  EXPECT_TRUE(std::ranges::equal(halves.rows(), wanted));
}

TEST(Halves, PartAStretchAnywhereAndKeepEachSideInOrder) {
  Dice dice(1);
  for (int round = 0; round < 400; ++round) {
    SCOPED_TRACE(round);
    std::vector<double> values(dice.from(1, dice.pick({4, 40, 3000})));
    const int64_t kinds = dice.pick({0, 2, 1'000'000});
    for (double& value : values) {
      value = dice.chance(0.1) ? dice.pick({-HUGE_VAL, -0.0, 5e-324, HUGE_VAL})
                               : static_cast<double>(dice.from(-kinds, kinds));
    }
    if (dice.chance(0.3)) std::ranges::sort(values);
    if (dice.chance(0.5)) std::ranges::reverse(values);
    const int64_t first = dice.from(0, (std::ssize(values) - 1) / 4);
    const int64_t count = dice.from(1, std::ssize(values) - first);
    expect_parted(values, first, count,
                  dice.pick({int64_t{0}, count / 2, dice.from(0, count - 1), count - 1}));
  }
}

// The three values that a pivot is taken from are always the least that are left.
TEST(Halves, PartRowsThatGiveAPoorPivotEveryTime) {
  std::vector<double> values(500, 1e9);
  std::vector<int32_t> left = counting(values.size());
  for (double least = 0; left.size() > 300; ++least) {
    for (const size_t place : {left.size() / 2, left.size() / 4}) {
      values[left[place]] = least;
      left.erase(left.begin() + static_cast<ptrdiff_t>(place));
    }
  }
  for (const int32_t row : left) values[row] -= row;
  expect_parted(values, 0, values.size(), 250);
}

TEST(Halves, ASampleOfAGridSpansHalfItsWidthOrMore) {
  for (int side = 2; side <= 65; ++side) {
    const std::vector<int32_t> rows = counting(size_t{32} * side * side);
    std::set<int> columns;
    for (const int32_t row : sample_of<32>(std::span(rows))) columns.insert(row % side);
    EXPECT_GE(*columns.rbegin() - *columns.begin(), side / 2) << side;
  }
}

}  // namespace
}  // namespace sig::test
