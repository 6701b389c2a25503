#include "kernels/points/kd_tree.h"

#include "kernels/points/halving.h"

namespace sig {
namespace {

constexpr int64_t kLeafSize = TreeView::kLeafSize;
constexpr size_t kRowsForBox = 32;

class Builder {
 public:
  Builder(KdTree& tree, std::span<const double> points, int dimensions)
      : tree_(tree),
        points_(points.data()),
        dimensions_(dimensions),
        halves_(finite_rows_of(points, dimensions)),
        rows_(halves_.rows()) {}

  void build(int threads) {
    TreeView& shape = tree_.shape;
    shape.dimensions = static_cast<int>(dimensions_);
    shape.depth = TreeView::depth_for(std::ssize(rows_));
    // The centre is one of the rows, since an outlier would pull the box's middle away from all the others.
    if (!rows_.empty()) std::copy_n(point(rows_[rows_.size() / 2]), dimensions_, shape.centre);

    const int64_t leaves = int64_t{1} << shape.depth;
    const int64_t used = TreeView::used_leaves(std::ssize(rows_));
    tree_.boxes.resize(2 * leaves * 2 * dimensions_);
    tree_.least_rows.assign(2 * leaves, kNoNeighbour);
    tree_.cuts.assign(leaves, {INFINITY, 0});
    tree_.cells.assign(used * kLeafSize * dimensions_, NAN);
    tree_.rows.assign(used * kLeafSize, kNoNeighbour);
    cpu::Threads sharing(threads);
    visit_nodes(sharing, shape.depth, rows_.size() * (dimensions_ + 2) * sizeof(double),
                [&](int64_t node, int level) { make(node, level); });
    for (int64_t node = leaves - 1; node > 0; --node) enclose_children(node);
  }

 private:
  [[nodiscard]] const double* point(int64_t row) const { return points_ + row * dimensions_; }

  void make(int64_t node, int level) {
    const int64_t room = kLeafSize << (tree_.shape.depth - level);
    const int64_t first = std::min((node - (int64_t{1} << level)) * room, std::ssize(rows_));
    const auto rows = rows_.subspan(first, std::min(room, std::ssize(rows_) - first));
    if (level == tree_.shape.depth) {
      enclose(node, rows);
      fill_leaf(node, first, rows);
    } else if (std::ssize(rows) > room / 2) {
      // A sample serves to pick the axis.
      enclose(node, sample_of<kRowsForBox>(rows));
      const int widest = widest_axis(node);
      const double cut =
          halves_.part(first, rows.size(), room / 2, [&](int32_t row) { return point(row)[widest]; });
      tree_.cuts[node] = {static_cast<float>(cut - tree_.shape.centre[widest]), widest};
    }
  }

  [[nodiscard]] double* box_of(int64_t node) const { return tree_.boxes.data() + node * 2 * dimensions_; }

  void enclose(int64_t node, std::span<const int32_t> rows) {
    double* box = box_of(node);
    // Three axes at a time, whose bounds stay in registers.
    for (int64_t first = 0; first < dimensions_; first += 3) {
      const int64_t axes[3] = {first, std::min(first + 1, dimensions_ - 1),
                               std::min(first + 2, dimensions_ - 1)};
      double low[3] = {INFINITY, INFINITY, INFINITY};
      double high[3] = {-INFINITY, -INFINITY, -INFINITY};
      for (const int32_t row : rows) {
        for (int i = 0; i < 3; ++i) {
          low[i] = std::min(low[i], point(row)[axes[i]]);
          high[i] = std::max(high[i], point(row)[axes[i]]);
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

  void fill_leaf(int64_t node, int64_t first, std::span<const int32_t> rows) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      tree_.rows[first + i] = rows[i];
      tree_.least_rows[node] = std::min(tree_.least_rows[node], rows[i]);
      for (int64_t axis = 0; axis < dimensions_; ++axis)
        tree_.cells[first * dimensions_ + axis * kLeafSize + i] = point(rows[i])[axis];
    }
  }

  KdTree& tree_;
  const double* points_;
  int64_t dimensions_;
  Halves<double> halves_;
  std::span<const int32_t> rows_;
};

}  // namespace

KdTree::KdTree(std::span<const double> points, int dimensions, int threads) {
  Builder(*this, points, dimensions).build(threads);
}

}  // namespace sig
