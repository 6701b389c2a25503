// Builds a k-d tree, one level at a time. The rows are sorted once for each axis. In each of these lists the
// rows of a node then lie together and stay in order, so the ends of that range give the node's box, and a
// place in it gives the cut. Nothing is estimated, so the time and the balance do not depend on the values.

#include "kernels/cuda/index_build.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/sort.h"
#include "kernels/cuda/warp_list.cuh"

namespace sig::cuda {
namespace {

constexpr int64_t kLeafSize = TreeView::kLeafSize;
static_assert(2 * kLeafSize % kWarp == 0, "an inner node starts at the first lane of a warp");

// For each axis, the finite rows by node, and within a node by that coordinate and then by row number.
struct Lists {
  uint32_t* rows;
  int64_t count;
  int64_t stride;  // From one list to the next: whole warps.
  int dimensions;

  [[nodiscard]] __host__ __device__ uint32_t* of(int axis) const { return rows + axis * stride; }
};

// The arrays of a TreeView, while they are written.
struct TreeArrays {
  double* centre;
  double* boxes;
  int32_t* least_rows;
  Cut* cuts;
  double* cells;
  int32_t* rows;
};

// Each of the level's nodes has room for 2^shift rows.
struct Level {
  int64_t nodes;
  int shift;

  [[nodiscard]] __device__ int64_t room() const { return int64_t{1} << shift; }
};

// Which rows go to the second child. Each warp's part of each list has one word of either array.
struct Sides {
  uint8_t* by_row;
  uint32_t* masks;
  uint32_t* seconds;  // The bits set in all earlier masks.
};

// A key has 32 bits, so f64 coordinates are sorted twice: by their low word, and then by their high word.
enum class KeyPart : uint8_t { single, low, high };

// An unsigned integer that sorts as the float with these bits does.
template <class Bits>
__device__ Bits in_order(Bits bits) {
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

// Rows that are left out sort last.
__global__ void make_keys(DevicePoints points, int axis, KeyPart part, uint32_t* keys, uint32_t* rows) {
  const int64_t i = item_index();
  if (i >= points.rows) return;
  if (part != KeyPart::high) rows[i] = static_cast<uint32_t>(i);
  const double value = points.at(rows[i], axis) + 0.0;  // Turns −0 into 0.
  const uint32_t key = part == KeyPart::single
                           ? in_order(std::bit_cast<uint32_t>(static_cast<float>(value)))
                           : static_cast<uint32_t>(in_order(std::bit_cast<uint64_t>(value)) >>
                                                   (part == KeyPart::high ? 32 : 0));
  keys[i] = points.is_left_out[rows[i]] != 0 ? UINT32_MAX : key;
}

__global__ void find_centre(DevicePoints points, Lists lists, double* centre) {
  const auto axis = static_cast<int>(item_index());
  if (axis < points.dimensions)
    centre[axis] = lists.count > 0 ? points.at(lists.of(axis)[lists.count / 2], axis) : 0;
}

// Sets each node's box, and an inner node's cut.
__global__ void measure_nodes(DevicePoints points, Lists lists, Level level, TreeArrays tree) {
  if (item_index() >= level.nodes) return;
  const int64_t node = level.nodes + item_index();
  const int64_t first = item_index() * level.room();
  const int64_t size = std::clamp<int64_t>(lists.count - first, 0, level.room());
  const auto value = [&](int axis, int64_t place) { return points.at(lists.of(axis)[first + place], axis); };
  double* box = tree.boxes + node * 2 * points.dimensions;
  for (int axis = 0; axis < points.dimensions; ++axis) {
    box[2 * axis] = size > 0 ? value(axis, 0) : INFINITY;
    box[2 * axis + 1] = size > 0 ? value(axis, size - 1) : -INFINITY;
  }
  tree.least_rows[node] = kNoNeighbour;
  if (level.room() == kLeafSize) return;

  Cut cut{INFINITY, 0};
  if (size > level.room() / 2) {
    // The widest axis, apart from the outermost rows, so that a few outliers do not decide it.
    const int64_t outermost = size / 64;
    double widest_inner = 0;
    double widest_whole = 0;
    for (int axis = 0; axis < points.dimensions; ++axis) {
      const double inner = value(axis, size - 1 - outermost) - value(axis, outermost);
      const double whole = box[2 * axis + 1] - box[2 * axis];
      if (inner < widest_inner || (inner == widest_inner && whole <= widest_whole)) continue;
      widest_inner = inner;
      widest_whole = whole;
      cut.axis = axis;
    }
    cut.value = static_cast<float>(value(cut.axis, level.room() / 2) - tree.centre[cut.axis]);
  }
  tree.cuts[node] = cut;
}

__global__ void choose_sides(Lists lists, Level level, const Cut* cuts, Sides sides) {
  const int64_t i = item_index();
  if (i >= lists.count) return;
  sides.by_row[lists.of(cuts[level.nodes + (i >> level.shift)].axis)[i]] = i >> (level.shift - 1) & 1;
}

__global__ void count_sides(Lists lists, Sides sides) {
  const int64_t i = item_index();
  if (i >= lists.stride) return;
  for (int axis = 0; axis < lists.dimensions; ++axis) {
    const unsigned mask = __ballot_sync(kAllLanes, i < lists.count && sides.by_row[lists.of(axis)[i]] != 0);
    if (lane_index() != 0) continue;
    const int64_t warp = (axis * lists.stride + i) / kWarp;
    sides.masks[warp] = mask;
    sides.seconds[warp] = __popc(mask);
  }
}

// A stable partition of each node's range in each list.
__global__ void move_to_children(Lists from, Level level, Sides sides, Lists to) {
  const int64_t i = item_index();
  if (i >= from.count) return;
  const int64_t first = i >> level.shift << level.shift;
  const unsigned own = 1U << lane_index();
  for (int axis = 0; axis < from.dimensions; ++axis) {
    const int64_t warp = (axis * from.stride + i) / kWarp;
    const unsigned mask = sides.masks[warp];
    const uint32_t seconds =
        sides.seconds[warp] - sides.seconds[(axis * from.stride + first) / kWarp] + __popc(mask & (own - 1));
    to.of(axis)[(mask & own) != 0 ? first + level.room() / 2 + seconds : i - seconds] = from.of(axis)[i];
  }
}

__global__ void fill_leaves(DevicePoints points, Lists lists, int depth, int64_t places, TreeArrays tree) {
  const int64_t i = item_index();
  if (i >= places) return;
  const int32_t row = tree.rows[i] = i < lists.count ? static_cast<int32_t>(lists.rows[i]) : kNoNeighbour;
  double* cells = tree.cells + i / kLeafSize * kLeafSize * points.dimensions + i % kLeafSize;
  for (int axis = 0; axis < points.dimensions; ++axis)
    cells[axis * kLeafSize] = i < lists.count ? points.at(row, axis) : NAN;
  // A row climbs until it meets a lower one, whose own thread climbs on.
  int64_t node = (int64_t{1} << depth) + i / kLeafSize;
  while (node > 0 && atomicMin(tree.least_rows + node, row) > row) node /= 2;
}

void sort_lists(const CudaStream& queue, const DevicePoints& points, Scalar narrowest, const Lists& lists) {
  PairSorter sorter;
  const WaitAtEnd wait(queue);
  sorter.reserve(static_cast<int>(points.rows));
  for (int axis = 0; axis < points.dimensions; ++axis) {
    const auto sort_by = [&](KeyPart part) {
      launch_items(make_keys, points.rows, queue, points, axis, part, sorter.keys(), sorter.items());
      sorter.sort(queue);
    };
    if (narrowest == Scalar::f64) sort_by(KeyPart::low);
    sort_by(narrowest == Scalar::f64 ? KeyPart::high : KeyPart::single);
    queue.copy(lists.of(axis), sorter.items(), lists.count * sizeof(uint32_t));
  }
}

}  // namespace

TreeView build_tree(const CudaStream& queue, const DevicePoints& points, const PointSurvey& found,
                    DeviceArrays& arrays) {
  DeviceArrays scratch;
  PooledMemory sum_scratch;
  const WaitAtEnd wait(queue);
  const int dimensions = points.dimensions;
  const int64_t count = found.finite_rows;
  const int64_t stride = divide_up(count, kWarp) * kWarp;
  const auto make_lists = [&] {
    return Lists{scratch.make<uint32_t>(dimensions * stride), count, stride, dimensions};
  };
  Lists lists = make_lists();
  if (count > 0) sort_lists(queue, points, found.narrowest, lists);

  const int depth = TreeView::depth_for(count);
  const int64_t leaves = int64_t{1} << depth;
  const int64_t places = TreeView::used_leaves(count) * kLeafSize;
  const TreeArrays tree{
      scratch.make<double>(dimensions),         arrays.make<double>(2 * leaves * 2 * dimensions),
      arrays.make<int32_t>(2 * leaves),         arrays.make<Cut>(leaves),
      arrays.make<double>(places * dimensions), arrays.make<int32_t>(places)};
  const auto warps = static_cast<int>(dimensions * stride / kWarp);
  const Sides sides{scratch.make<uint8_t>(points.rows), scratch.make<uint32_t>(warps),
                    scratch.make<uint32_t>(warps)};
  Lists next = make_lists();

  launch_items(find_centre, dimensions, queue, points, lists, tree.centre);
  for (Level level{1, std::countr_zero(uint64_t{kLeafSize}) + depth};;
       level = {2 * level.nodes, level.shift - 1}) {
    launch_items(measure_nodes, level.nodes, queue, points, lists, level, tree);
    if (level.nodes == leaves) break;
    launch_items(choose_sides, count, queue, lists, level, tree.cuts, sides);
    launch_items(count_sides, stride, queue, lists, sides);
    sum_preceding(queue, sides.seconds, warps, sum_scratch);
    launch_items(move_to_children, count, queue, lists, level, sides, next);
    std::swap(lists, next);
  }
  launch_items(fill_leaves, places, queue, points, lists, depth, places, tree);

  TreeView view{dimensions, depth, tree.boxes, tree.least_rows, tree.cuts, {}, tree.cells, tree.rows};
  queue.copy(view.centre, tree.centre, dimensions * sizeof(double));
  queue.wait();
  return view;
}

}  // namespace sig::cuda
