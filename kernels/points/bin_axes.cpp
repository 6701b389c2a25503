// Finds a BinTree's centre, scale and axes. Each step reads a sample of bounded size.

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/points/bin_tree.h"

namespace sig {
namespace {

constexpr int64_t kMedianRows = 63;
constexpr int64_t kSampleRows = 2048;
constexpr int64_t kSampleCells = 1 << 19;
constexpr int64_t kSampleColumns = 2048;
constexpr int kRounds = 10;

using Vector = std::vector<double>;

double cell(const ChosenRows& chosen, int64_t i, int64_t column) {
  return with_scalar(chosen.scalar, [&]<class T>(T) -> double {
    return static_cast<const T*>(chosen.values)[chosen.rows[i] * chosen.columns + column];
  });
}

double upper_median(Vector& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Unlike inner_product, transform_reduce keeps four independent sums.
double dot(const Vector& a, const Vector& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(Vector& sum, double factor, const Vector& part) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += factor * part[i];
}

// A cell's scaled distance from the centre, clipped so that an outlier does not decide the axes.
double deviation(const BinTree& tree, const ChosenRows& chosen, int64_t i, int64_t column) {
  return std::clamp((cell(chosen, i, column) - tree.centre[column]) * tree.scale, -16.0, 16.0);
}

std::vector<int64_t> liveliest_columns(const BinTree& tree, const ChosenRows& chosen) {
  std::vector<int64_t> columns(chosen.columns);
  std::iota(columns.begin(), columns.end(), 0);
  if (chosen.columns <= kSampleColumns) return columns;
  Vector spreads(chosen.columns);
  for (int64_t i = 0; i < std::min(std::ssize(chosen.rows), kMedianRows); ++i) {
    for (const int64_t column : columns) spreads[column] += std::abs(deviation(tree, chosen, i, column));
  }
  std::ranges::partial_sort(columns, columns.begin() + kSampleColumns, {},
                            [&](int64_t column) { return std::pair(-spreads[column], column); });
  columns.resize(kSampleColumns);
  return columns;
}

// Returns a sample of the rows, with the sample's mean subtracted.
std::vector<Vector> sampled_rows(const BinTree& tree, const ChosenRows& chosen,
                                 const std::vector<int64_t>& columns) {
  const int64_t count = std::min({std::ssize(chosen.rows), kSampleRows, kSampleCells / std::ssize(columns)});
  std::vector<Vector> sample(count);
  Vector sum(columns.size());
  for (int64_t i = 0; i < count; ++i) {
    for (const int64_t column : columns) sample[i].push_back(deviation(tree, chosen, i, column));
    add_multiple(sum, 1, sample[i]);
  }
  for (Vector& row : sample) add_multiple(row, -1 / static_cast<double>(count), sum);
  return sample;
}

void orthonormalise(std::vector<Vector>& axes) {
  for (size_t a = 0; a < axes.size(); ++a) {
    for (size_t b = 0; b < a; ++b) add_multiple(axes[a], -dot(axes[a], axes[b]), axes[b]);
    const double length = std::sqrt(dot(axes[a], axes[a]));
    for (double& value : axes[a]) value /= length;
  }
}

// Uses subspace iteration, since the search needs only approximate axes.
std::vector<Vector> principal_axes(const std::vector<Vector>& sample, int count) {
  std::minstd_rand engine(1);  // NOLINT(cert-msc51-cpp): results must repeat
  std::vector<Vector> axes(count, Vector(sample[0].size()));
  for (Vector& axis : axes)
    std::ranges::generate(axis, [&] { return static_cast<double>(engine()) * 0x1p-30 - 1; });
  // Each axis keeps this much of itself, so that none vanishes if the sample has fewer dimensions.
  double kept = 1e-9;
  for (const Vector& row : sample) kept += 1e-7 * dot(row, row);
  for (int round = 0; round < kRounds; ++round) {
    std::vector<Vector> next(count, Vector(sample[0].size()));
    for (int a = 0; a < count; ++a) add_multiple(next[a], kept, axes[a]);
    for (const Vector& row : sample) {
      for (int a = 0; a < count; ++a) add_multiple(next[a], dot(row, axes[a]), row);
    }
    axes = std::move(next);
    orthonormalise(axes);
  }
  return axes;
}

}  // namespace

// Uses medians, which an outlier does not move.
void BinTree::find_centre_and_scale(const ChosenRows& chosen) {
  Vector values(std::min(std::ssize(chosen.rows), kMedianRows));
  Vector reaches(values.size());
  centre.resize(chosen.columns);
  for (int64_t column = 0; column < chosen.columns; ++column) {
    for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = cell(chosen, i, column);
    centre[column] = upper_median(values);
    for (int64_t i = 0; i < std::ssize(values); ++i)
      reaches[i] = std::max(reaches[i], std::abs(cell(chosen, i, column) - centre[column]));
  }
  std::erase(reaches, 0.0);
  if (!reaches.empty()) scale = std::ldexp(1.0, std::min(-std::ilogb(upper_median(reaches)), 500));
}

void BinTree::find_axes(const ChosenRows& chosen) {
  const std::vector<int64_t> columns = liveliest_columns(*this, chosen);
  axis_count = static_cast<int>(std::min<int64_t>(chosen.columns, kMostAxes));
  const std::vector<Vector> found = principal_axes(sampled_rows(*this, chosen, columns), axis_count);
  axes.assign(chosen.columns * kMostAxes, 0);
  for (size_t i = 0; i < columns.size(); ++i) {
    for (int a = 0; a < axis_count; ++a) axes[columns[i] * kMostAxes + a] = static_cast<float>(found[a][i]);
  }
}

}  // namespace sig
