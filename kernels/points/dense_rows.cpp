#include "kernels/points/dense_rows.h"

#include <algorithm>
#include <random>
#include <string_view>
#include <unordered_map>

#include "kernels/base/threads.h"

namespace sig {
namespace {

// In the order u8, f32, f64, which is also that of Scalar.
size_t slot_of(Scalar scalar) { return scalar == Scalar::u8 ? 0 : (scalar == Scalar::f32 ? 1 : 2); }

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

DenseRows::DenseRows(Scalar scalar, const Bytes& values, std::vector<int32_t> finite, const SearchPlan& plan,
                     int threads)
    : plan_(plan),
      narrowest_(plan.scalar_for(narrowest_scalar(scalar, values), Scalar::u8)),
      rows_(std::move(finite)) {
  const int dimensions = plan.dimensions;
  if (plan.search == Search::scan) drop_spare_copies(rows_, values, dimensions * size_of(scalar), plan.k);
  shuffle(rows_);
  const ChosenRows chosen{scalar, values.data, dimensions, rows_};
  if (!rows_.empty()) bins_.find_centre_and_scale(chosen);
  if (plan.search == Search::bins) {
    cpu::Threads sharing(threads);
    bins_.depth = plan.depth;
    bins_.find_axes(chosen);
    bins_.cut(chosen, sharing);
  }
  cells_[slot_of(narrowest_)] = with_scalar(scalar, [&]<class T>(T) {
    return padded(narrowest_, std::ssize(rows_), dimensions, dense_stride(narrowest_, dimensions),
                  [&](int64_t i) { return values.as<const T>().data() + int64_t{rows_[i]} * dimensions; });
  });
}

bool DenseRows::serves(const SearchPlan& plan) const {
  const bool has_enough_copies = std::ssize(rows_) == plan.count || plan.k <= plan_.k;
  return plan.search == plan_.search && plan.depth == plan_.depth && has_enough_copies;
}

Bytes DenseRows::cells(Scalar scalar) const {
  const std::scoped_lock lock(mutex_);
  Bytes& wanted = cells_[slot_of(scalar)];
  if (wanted.size > 0) return wanted;
  const int dimensions = plan_.dimensions;
  const auto widen = [&]<class T>(std::span<const T> from) {
    wanted = padded(scalar, std::ssize(rows_), dimensions, dense_stride(scalar, dimensions),
                    [&](int64_t i) { return &from[i * dense_stride(narrowest_, dimensions)]; });
  };
  if (narrowest_ == Scalar::u8) widen(cells_[0].as<const uint8_t>());
  if (narrowest_ == Scalar::f32) widen(cells_[1].as<const float>());
  return wanted;
}

}  // namespace sig
