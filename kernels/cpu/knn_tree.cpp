// The exact search in few dimensions. Queries are sorted by leaf, so the nodes that each needs are cached. A
// query starts at its leaf, and climbs until a box contains the sphere out to its K-th neighbour.

#include <hwy/cache_control.h>

#include <numeric>

#include "kernels/cpu/knn.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/knn_tree.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/lane_nearest-inl.h"
#include "kernels/cpu/squares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {
namespace {

constexpr Quad kDoubles;
using Doubles = hn::Vec<Quad>;
constexpr int64_t kLanes = hn::MaxLanes(kDoubles);
constexpr int64_t kLeafSize = TreeView::kLeafSize;
constexpr int64_t kMostQueries = 1 << 24;  // Queries that are sorted together.

struct Start {
  uint32_t query;
  uint32_t leaf;
};

// Searches for one query. If kDimensions is 0, the dimensions are read from the tree.
template <int kDimensions, class Nearest>
class Climb {
 public:
  HWY_INLINE Climb(const TreeView& tree, const double* query, Nearest& nearest)
      : tree_(tree), query_(query), nearest_(nearest) {}

  HWY_INLINE void run(uint32_t leaf) {
    uint32_t node = (1U << tree_.depth) + leaf;
    scan<std::is_same_v<Nearest, LaneNearest<1>>>(leaf);
    for (; node > 1 && !holds_reach(node); node /= 2) search({square_to(node ^ 1), node ^ 1});
  }

 private:
  struct Box {
    double square;
    uint32_t node;
  };

  [[nodiscard]] HWY_INLINE int64_t dimensions() const {
    return kDimensions > 0 ? kDimensions : tree_.dimensions;
  }
  [[nodiscard]] HWY_INLINE const double* box_of(uint32_t node) const {
    return tree_.boxes + node * 2 * dimensions();
  }

  // The squared distance to the node's box. Rounding is monotonic, so no row in the box comes out nearer.
  [[nodiscard]] HWY_INLINE double square_to(uint32_t node) const {
    constexpr hn::CappedTag<double, 1> one;
    const double* box = box_of(node);
    double square = 0;
    for (int64_t axis = 0; axis < dimensions(); ++axis) {
      const auto at = hn::LoadU(one, query_ + axis);
      const auto inside =
          hn::Min(hn::Max(at, hn::LoadU(one, box + 2 * axis)), hn::LoadU(one, box + 2 * axis + 1));
      square = add_square(square, hn::GetLane(hn::Sub(inside, at)));
    }
    return square;
  }

  // Whether the box contains the search sphere. Rows of other nodes lie on or outside the box's faces.
  [[nodiscard]] HWY_INLINE bool holds_reach(uint32_t node) const {
    const double* box = box_of(node);
    double margin = INFINITY;
    for (int64_t axis = 0; axis < dimensions(); ++axis)
      margin = std::min(margin, std::min(query_[axis] - box[2 * axis], box[2 * axis + 1] - query_[axis]));
    return margin * std::abs(margin) > nearest_.worst().square;
  }

  // Whether the box may hold a better row. Row numbers break ties, so duplicates are not all visited.
  [[nodiscard]] HWY_INLINE bool may_hold(const Box& box) const {
    const Neighbour worst = nearest_.worst();
    if (HWY_UNLIKELY(box.square == worst.square)) return tree_.least_rows[box.node] < worst.row;
    return box.square < worst.square;
  }

  HWY_INLINE void search(Box box) {
    const uint32_t first_leaf = 1U << tree_.depth;
    Box waiting[TreeView::kMostDepth + 1];
    int size = 0;
    while (true) {
      if (may_hold(box)) {
        if (box.node < first_leaf) {
          const uint32_t child = 2 * box.node;
          const double first = square_to(child);
          const double second = square_to(child + 1);
          uint32_t near = child + (second < first ? 1 : 0);
          if (HWY_UNLIKELY(first == second))
            near += tree_.least_rows[child + 1] < tree_.least_rows[child] ? 1 : 0;
          box = {std::min(first, second), near};
          waiting[size] = {std::max(first, second), near ^ 1};
          size += waiting[size].square <= nearest_.worst().square ? 1 : 0;
          continue;
        }
        scan<false>(box.node - first_leaf);
      }
      if (size == 0) return;
      box = waiting[--size];
    }
  }

  // kBoundsItself requires K ≤ kLanes. The largest of the lanes' minima then bounds the K-th distance.
  template <bool kBoundsItself>
  HWY_INLINE void scan(int64_t leaf) {
    constexpr int64_t kVectors = kLeafSize / kLanes;
    const double* cells = tree_.cells + leaf * kLeafSize * dimensions();
    Doubles sums[kVectors];
    for (Doubles& sum : sums) sum = hn::Zero(kDoubles);
    for (int64_t axis = 0; axis < dimensions(); ++axis) {
      const Doubles at = hn::Set(kDoubles, query_[axis]);
      for (int64_t v = 0; v < kVectors; ++v, cells += kLanes)
        sums[v] = add_squares(kDoubles, sums[v], hn::Sub(hn::LoadU(kDoubles, cells), at));
    }
    const int32_t* rows = tree_.rows + leaf * kLeafSize;
    Doubles bound = hn::Set(kDoubles, nearest_.worst().square);
    if (kBoundsItself && rows[kLeafSize - 1] != kNoNeighbour) {
      for (const Doubles& sum : sums) bound = hn::Min(bound, sum);
      bound = hn::MaxOfLanes(kDoubles, bound);
    }
    double squares[kLeafSize];
    uint64_t near = 0;
    for (int64_t v = 0; v < kVectors; ++v) {
      hn::StoreU(sums[v], kDoubles, squares + v * kLanes);
      near |= bits_of(kDoubles, hn::Le(sums[v], bound)) << (v * kLanes);
    }
    for (; near != 0; near &= near - 1)
      nearest_.offer({squares[std::countr_zero(near)], rows[std::countr_zero(near)]});
  }

  const TreeView& tree_;
  const double* query_;
  Nearest& nearest_;
};

template <int kDimensions, class Nearest>
void search_each(const KnnJob& job, std::span<const Start> starts) {
  constexpr size_t kAhead = 8;
  const TreeView tree = job.index.tree().view(kOnHost);
  const int64_t dimensions = kDimensions > 0 ? kDimensions : tree.dimensions;
  const int64_t query_bytes = dimensions * static_cast<int64_t>(size_of(job.scalar));
  std::vector<Neighbour> memory(job.index.k());
  for (size_t i = 0; i < starts.size(); ++i) {
    const int64_t later = starts[std::min(i + kAhead, starts.size() - 1)].query;
    hwy::Prefetch(static_cast<const std::byte*>(job.queries) + later * query_bytes);
    hwy::Prefetch(job.result(later));
    const int64_t row = starts[i].query;
    double query[TreeView::kMostDimensions];
    double zero = 0;
    for (int64_t axis = 0; axis < dimensions; ++axis) {
      query[axis] = job.scalar == Scalar::f32 ? job.query<float>(row)[axis] : job.query<double>(row)[axis];
      zero += query[axis] * 0;
    }
    Nearest nearest(job.index.k(), memory.data());
    if (zero == 0) Climb<kDimensions, Nearest>(tree, query, nearest).run(starts[i].leaf);
    if constexpr (std::is_same_v<Nearest, ManyNearest>) {
      job.write(row, nearest);
    } else {
      nearest.write(job.result(row));
    }
  }
}

template <int kDimensions>
void search_in(const KnnJob& job, std::span<const Start> starts) {
  if constexpr (kLanes == 4) {
    if (job.index.k() <= 4) return search_each<kDimensions, LaneNearest<1>>(job, starts);
    if (job.index.k() <= 8) return search_each<kDimensions, LaneNearest<2>>(job, starts);
    if (job.index.k() <= 16) return search_each<kDimensions, LaneNearest<4>>(job, starts);
  }
  search_each<kDimensions, ManyNearest>(job, starts);
}

// Finds each query's leaf. A group of queries descends one level at a time, so that their loads overlap.
template <class T>
void find_leaves(const KnnJob& job, int64_t first, int64_t end, uint32_t* leaves) {
  constexpr int64_t kGroup = 64;
  const TreeView tree = job.index.tree().view(kOnHost);
  for (; first < end; first += kGroup) {
    const int64_t last = std::min(first + kGroup, end);
    std::fill(leaves + first, leaves + last, 1);
    for (int level = 0; level < tree.depth; ++level) {
      const T* query = job.query<T>(first);
      for (int64_t i = first; i < last; ++i, query += tree.dimensions) {
        const Cut cut = tree.cuts[leaves[i]];
        leaves[i] = 2 * leaves[i] + (query[cut.axis] - tree.centre[cut.axis] > cut.value ? 1 : 0);
      }
    }
    for (int64_t i = first; i < last; ++i) leaves[i] -= 1U << tree.depth;
  }
}

// Sorts the queries by leaf with a counting sort, on only the top levels if the queries are few.
std::vector<Start> sorted_starts(Threads& threads, const KnnJob& job) {
  std::vector<uint32_t> leaves(job.rows);
  threads.share(job.rows, 64, [&](int64_t first, int64_t end) {
    (job.scalar == Scalar::f32 ? find_leaves<float> : find_leaves<double>)(job, first, end, leaves.data());
  });
  const int depth = job.index.tree().shape.depth;
  const int levels = std::min({depth, 16, static_cast<int>(std::bit_width(leaves.size()))});
  std::vector<uint32_t> places((size_t{1} << levels) + 1);
  for (const uint32_t leaf : leaves) ++places[(leaf >> (depth - levels)) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Start> starts(job.rows);
  for (uint32_t i = 0; i < job.rows; ++i) starts[places[leaves[i] >> (depth - levels)]++] = {i, leaves[i]};
  return starts;
}

}  // namespace

void search_any_tree(Threads& threads, const KnnJob& whole) {
  const int dimensions = whole.index.dimensions();
  const auto search = dimensions == 3 ? search_in<3> : (dimensions == 2 ? search_in<2> : search_in<0>);
  for (int64_t row = 0; row < whole.rows; row += kMostQueries) {
    const KnnJob job{whole.index, whole.scalar,
                     whole.query<std::byte>(row * static_cast<int64_t>(size_of(whole.scalar))),
                     std::min(kMostQueries, whole.rows - row), whole.result(row)};
    const std::vector<Start> starts = sorted_starts(threads, job);
    threads.share(job.rows, size_t{64} * dimensions * job.index.k(), [&](int64_t first, int64_t end) {
      search(job, std::span(starts).subspan(first, end - first));
    });
  }
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(search_any_tree);

void search_tree(Threads& threads, const KnnJob& job) { HWY_DYNAMIC_DISPATCH(search_any_tree)(threads, job); }

}  // namespace sig::cpu
#endif
