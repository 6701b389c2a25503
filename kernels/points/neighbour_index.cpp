#include "kernels/points/neighbour_index.h"

#include <algorithm>
#include <random>
#include <string_view>
#include <unordered_map>

#include "kernels/base/error.h"
#include "kernels/base/schema.h"
#include "kernels/base/threads.h"

namespace sig {
namespace {

// A double holds the square of this and of kMostCoordinate, even summed over 16,777,216 columns.
constexpr double kLeastCoordinate = 1e-150;
constexpr int64_t kMostRows = kNoNeighbour;

// In the order u8, f32, f64, which is also that of Scalar.
size_t slot_of(Scalar scalar) { return scalar == Scalar::u8 ? 0 : (scalar == Scalar::f32 ? 1 : 2); }

template <class T>
Scalar narrowest_of(std::span<const T> values) {
  int are_bytes = 1;
  int are_floats = 1;
  for (const double value : values) {
    // Adding 2^52 rounds to a whole number.
    are_bytes &= int{value >= 0} & int{value <= 255} & int{(value + 0x1p52) - 0x1p52 == value};
    are_floats &= int{static_cast<float>(value) == value} | int{std::isnan(value)};
  }
  if (are_bytes != 0) return Scalar::u8;
  return are_floats != 0 ? Scalar::f32 : Scalar::f64;
}

void check_limits(int64_t rows, int64_t dimensions, int k) {
  if (k < 1 || k > kMostNeighbours)
    throw UsageError("k is {}, but must be from 1 to the limit of {}", k, kMostNeighbours);
  if (dimensions < 1) throw Error("the reference has no columns of numbers");
  if (dimensions > kMaxColumns)
    throw Error("the reference has {} columns, and the limit is {}", dimensions, kMaxColumns);
  if (rows > kMostRows) throw Error("the reference has {} rows, and the limit is {}", rows, kMostRows);
}

void check_not_all_tiny(std::span<const double> values) {
  double most = 0;
  for (const double value : values) {
    if (std::isfinite(value)) most = std::max(most, std::abs(value));
    if (most >= kLeastCoordinate) return;
  }
  if (most > 0)
    throw Error(
        "the largest coordinate is {}, and below the limit of {} squared distances vanish; use a smaller "
        "unit",
        most, kLeastCoordinate);
}

// On Gaussian noise, the tree's worst case, tree and scan break even at about 200,000 rows in 8 dimensions
// and over a million in 10. The rule favours the tree, which is much faster on correlated columns.
bool tree_is_faster(int dimensions, int64_t count) {
  if (dimensions > TreeView::kMostDimensions) return false;
  return dimensions <= 6 || count >= int64_t{8} << (3 * dimensions / 2);
}

int most_leaf_size(int64_t checks) { return checks < 100 ? 8 : 16; }

// std::shuffle differs between libraries, and with it so would the bins.
void shuffle(std::vector<int32_t>& rows) {
  std::mt19937_64 engine(1);  // NOLINT(cert-msc51-cpp): results must repeat
  for (size_t i = rows.size(); i > 1; --i) std::swap(rows[i - 1], rows[engine() % i]);
}

// Keeps only the first K copies of a row, since no more can be in a result and the scan would measure each
// copy of a query's K-th neighbour. `rows` must be sorted. Does nothing unless a sample shows many copies.
void drop_spare_copies(std::vector<int32_t>& rows, const Bytes& values, size_t row_bytes, int k) {
  const std::string_view bytes(values.as<const char>().data(), values.size);
  std::unordered_map<std::string_view, int> copies;
  const auto count = [&](int32_t row) { return ++copies[bytes.substr(row * row_bytes, row_bytes)]; };
  size_t sampled = 0;
  for (size_t i = 0; i < rows.size(); i += rows.size() / 1024 + 1, ++sampled) count(rows[i]);
  if (64 * copies.size() >= 63 * sampled) return;
  copies.clear();
  size_t kept = 0;
  for (const int32_t row : rows) {
    if (count(row) <= k) rows[kept++] = row;
  }
  rows.resize(kept);
}

// Converts `count` rows to `scalar` and pads each with zeros to `stride` cells. `row_of(i)` returns row i.
template <class RowOf>
Bytes padded(Scalar scalar, int64_t count, int64_t dimensions, int64_t stride, const RowOf& row_of) {
  Bytes result = allocate_bytes(count * stride * size_of(scalar));
  const auto fill = [&]<class T>(std::span<T> cells) {
    for (int64_t i = 0; i < count; ++i) {
      const auto* from = row_of(i);
      T* end = std::transform(from, from + dimensions, cells.data() + i * stride,
                              [](auto value) { return static_cast<T>(value); });
      std::fill_n(end, stride - dimensions, T{});
    }
  };
  if (scalar == Scalar::u8) fill(result.as<uint8_t>());
  if (scalar == Scalar::f32) fill(result.as<float>());
  if (scalar == Scalar::f64) fill(result.as<double>());
  return result;
}

}  // namespace

Scalar narrowest_scalar(Scalar scalar, const Bytes& values) {
  if (scalar == Scalar::u8) return scalar;
  return with_scalar(scalar, [&]<class T>(T) { return narrowest_of(values.as<const T>()); });
}

bool is_past_coordinate_limit(double value) {
  return std::abs(value) > kMostCoordinate && std::isfinite(value);
}

void check_coordinates(Scalar scalar, const Bytes& values, int64_t dimensions, int64_t first_row) {
  if (scalar != Scalar::f64) return;
  const auto cells = values.as<const double>();
  const auto found = std::ranges::find_if(cells, is_past_coordinate_limit);
  if (found == cells.end()) return;
  throw Error(
      "row {} (counted from 0) has the coordinate {}, and past the limit of {} squared distances overflow; "
      "if it stands for no value, write NaN, or name it with `missing` in an input that is a table",
      first_row + (found - cells.begin()) / dimensions, *found, kMostCoordinate);
}

NeighbourIndex::NeighbourIndex(Scalar scalar, const Bytes& values, int64_t dimensions, int k, int64_t checks,
                               int threads)
    : dimensions_(static_cast<int>(dimensions)), k_(k) {
  const int64_t rows = static_cast<int64_t>(values.size / size_of(scalar)) / std::max<int64_t>(dimensions, 1);
  check_limits(rows, dimensions, k);
  check_coordinates(scalar, values, dimensions);
  if (scalar == Scalar::f64) check_not_all_tiny(values.as<const double>());

  with_scalar(scalar, [&]<class T>(T) {
    for (int32_t row = 0; row < rows; ++row) {
      const auto cells = values.as<const T>().subspan(row * dimensions, dimensions);
      if (std::ranges::all_of(cells, [](T value) { return std::isfinite(value); }))
        dense_rows_.push_back(row);
    }
  });
  count_ = std::ssize(dense_rows_);

  if (checks > 0 && checks < count_) {
    while ((int64_t{most_leaf_size(checks)} << bins_.depth) < count_) ++bins_.depth;
    const int64_t leaves = int64_t{1} << bins_.depth;
    const int64_t least_size = count_ / leaves;
    const int64_t wanted =
        std::max((checks * leaves + count_ - 1) / count_, (k + least_size - 1) / least_size);
    if (wanted < leaves) leaves_to_check_ = static_cast<int>(wanted);
  }
  if (leaves_to_check_ > 0 || !tree_is_faster(dimensions_, count_)) {
    search_ = leaves_to_check_ > 0 ? Search::bins : Search::scan;
    make_dense(scalar, values, threads);
    return;
  }
  dense_rows_ = std::vector<int32_t>();
  const Bytes wide = scalar == Scalar::f64 ? values : with_scalar(scalar, [&]<class T>(T) {
    return padded(Scalar::f64, 1, rows * dimensions, rows * dimensions,
                  [&](int64_t) { return values.as<const T>().data(); });
  });
  tree_ = std::make_unique<KdTree>(wide.as<const double>(), dimensions_, threads);
}

void NeighbourIndex::make_dense(Scalar scalar, const Bytes& values, int threads) {
  if (search_ == Search::scan) drop_spare_copies(dense_rows_, values, dimensions_ * size_of(scalar), k_);
  shuffle(dense_rows_);
  const ChosenRows chosen{scalar, values.data, dimensions_, dense_rows_};
  if (count_ > 0) bins_.find_centre_and_scale(chosen);
  if (search_ == Search::bins) {
    cpu::Threads sharing(threads);
    bins_.find_axes(chosen);
    bins_.cut(chosen, sharing);
  }
  // A row of up to 16 floats is shorter than a padded row of bytes.
  const bool suits_bytes = dimensions_ > kByteStride / 8 && dimensions_ <= kByteStride;
  narrowest_ = std::max(narrowest_scalar(scalar, values), suits_bytes ? Scalar::u8 : Scalar::f32);
  dense_[slot_of(narrowest_)] = with_scalar(scalar, [&]<class T>(T) {
    return padded(narrowest_, std::ssize(dense_rows_), dimensions_, stride(narrowest_), [&](int64_t i) {
      return values.as<const T>().data() + int64_t{dense_rows_[i]} * dimensions_;
    });
  });
}

Scalar NeighbourIndex::scalar_for(Scalar narrowest) const {
  const Scalar floating = narrowest == Scalar::f64 || narrowest == Scalar::i32 ? Scalar::f64 : Scalar::f32;
  if (search_ == Search::tree) return floating;
  return std::max(narrowest_, narrowest == Scalar::u8 ? Scalar::u8 : floating);
}

Bytes NeighbourIndex::dense(Scalar scalar) const {
  const std::scoped_lock lock(mutex_);
  Bytes& rows = dense_[slot_of(scalar)];
  if (rows.size > 0) return rows;
  const auto widen = [&]<class T>(std::span<const T> from) {
    rows = padded(scalar, std::ssize(dense_rows_), dimensions_, stride(scalar),
                  [&](int64_t i) { return &from[i * stride(narrowest_)]; });
  };
  if (narrowest_ == Scalar::u8) widen(dense_[0].as<const uint8_t>());
  if (narrowest_ == Scalar::f32) widen(dense_[1].as<const float>());
  return rows;
}

}  // namespace sig
