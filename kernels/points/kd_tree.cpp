#include "kernels/points/kd_tree.h"

#include "kernels/points/halving.h"

namespace sig {
namespace {

constexpr int64_t kLeafSize = TreeView::kLeafSize;
constexpr size_t kSampleRows = 32;

class Builder {
 public:
  using Key = RowKey<double>;

  Builder(KdTree& tree, std::span<const double> points, int dimensions)
      : tree_(tree), points_(points.data()), dimensions_(dimensions) {
    const int64_t rows = std::ssize(points) / dimensions;
    keys_.reserve(rows);
    for (int32_t row = 0; row < rows; ++row) {
      if (std::all_of(point(row), point(row + 1), [](double value) { return std::isfinite(value); }))
        keys_.push_back({0, row});
    }
  }

  void build(int threads) {
    TreeView& shape = tree_.shape;
    shape.dimensions = static_cast<int>(dimensions_);
    while ((kLeafSize << shape.depth) < std::ssize(keys_)) ++shape.depth;
    // One of the rows, as a stray one would draw the middle of their box away from all the others.
    if (!keys_.empty()) std::copy_n(point(keys_[keys_.size() / 2].row), dimensions_, shape.centre);

    const int64_t leaves = int64_t{1} << shape.depth;
    const int64_t used = std::max<int64_t>((std::ssize(keys_) + kLeafSize - 1) / kLeafSize, 1);
    tree_.boxes.resize(2 * leaves * 2 * dimensions_);
    tree_.least_rows.assign(2 * leaves, kNoNeighbour);
    tree_.cuts.assign(leaves, {INFINITY, 0});
    tree_.cells.assign(used * kLeafSize * dimensions_, NAN);
    tree_.rows.assign(used * kLeafSize, kNoNeighbour);
    cpu::Threads sharing(threads);
    visit_nodes(sharing, shape.depth, keys_.size() * (sizeof(Key) + dimensions_ * sizeof(double)),
                [&](int64_t node, int level) { make(node, level); });
    for (int64_t node = leaves - 1; node > 0; --node) enclose_children(node);
  }

 private:
  [[nodiscard]] const double* point(int64_t row) const { return points_ + row * dimensions_; }

  void make(int64_t node, int level) {
    const int64_t room = kLeafSize << (tree_.shape.depth - level);
    const int64_t first = std::min((node - (int64_t{1} << level)) * room, std::ssize(keys_));
    const std::span<Key> keys(keys_.data() + first, std::min(room, std::ssize(keys_) - first));
    if (level == tree_.shape.depth) {
      enclose(node, keys, 1);
      fill_leaf(node, first, keys);
    } else if (std::ssize(keys) > room / 2) {
      // A sample serves to pick the axis. The step is odd, as the sides of grids seldom are.
      enclose(node, keys, keys.size() / kSampleRows | 1);
      const int widest = widest_axis(node);
      for (Key& key : keys) key.value = point(key.row)[widest];
      part_at(keys, room / 2);
      tree_.cuts[node] = {static_cast<float>(keys[room / 2].value - tree_.shape.centre[widest]), widest};
    }
  }

  [[nodiscard]] double* box_of(int64_t node) const { return tree_.boxes.data() + node * 2 * dimensions_; }

  void enclose(int64_t node, std::span<const Key> keys, size_t step) {
    double* box = box_of(node);
    // Three axes at a time, whose bounds stay in registers.
    for (int64_t first = 0; first < dimensions_; first += 3) {
      const int64_t axes[3] = {first, std::min(first + 1, dimensions_ - 1),
                               std::min(first + 2, dimensions_ - 1)};
      double low[3] = {INFINITY, INFINITY, INFINITY};
      double high[3] = {-INFINITY, -INFINITY, -INFINITY};
      for (size_t place = 0; place < keys.size(); place += step) {
        const Key& key = keys[place];
        for (int i = 0; i < 3; ++i) {
          low[i] = std::min(low[i], point(key.row)[axes[i]]);
          high[i] = std::max(high[i], point(key.row)[axes[i]]);
        }
      }
      for (int i = 0; i < 3; ++i) {
        box[2 * axes[i]] = low[i];
        box[2 * axes[i] + 1] = high[i];
      }
    }
  }

  void enclose_children(int64_t node) {
    const double* first = box_of(2 * node);
    const double* second = box_of(2 * node + 1);
    for (int64_t i = 0; i < 2 * dimensions_; i += 2) {
      box_of(node)[i] = std::min(first[i], second[i]);
      box_of(node)[i + 1] = std::max(first[i + 1], second[i + 1]);
    }
    tree_.least_rows[node] = std::min(tree_.least_rows[2 * node], tree_.least_rows[2 * node + 1]);
  }

  [[nodiscard]] int widest_axis(int64_t node) const {
    const double* box = box_of(node);
    const auto width = [&](int64_t axis) { return box[2 * axis + 1] - box[2 * axis]; };
    int widest = 0;
    for (int axis = 1; axis < dimensions_; ++axis) {
      if (width(axis) > width(widest)) widest = axis;
    }
    return widest;
  }

  void fill_leaf(int64_t node, int64_t first, std::span<const Key> keys) {
    for (int64_t i = 0; i < std::ssize(keys); ++i) {
      tree_.rows[first + i] = keys[i].row;
      tree_.least_rows[node] = std::min(tree_.least_rows[node], keys[i].row);
      for (int64_t axis = 0; axis < dimensions_; ++axis)
        tree_.cells[first * dimensions_ + axis * kLeafSize + i] = point(keys[i].row)[axis];
    }
  }

  KdTree& tree_;
  const double* points_;
  int64_t dimensions_;
  std::vector<Key> keys_;
};

}  // namespace

KdTree::KdTree(std::span<const double> points, int dimensions, int threads) {
  Builder(*this, points, dimensions).build(threads);
}

}  // namespace sig
