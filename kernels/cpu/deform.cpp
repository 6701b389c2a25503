#include "kernels/cpu/deform.h"

#include <algorithm>

#include "kernels/points/graph.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/deform.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The shared maths is inlined here for each instruction set, where a fused multiply-add is one instruction
// and not a call.
HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

void deform_rows(const GraphView& graph, const PointColumns& columns, bool is_double, void* rows,
                 int64_t count);

template <class Nearest, class T, class... Memory>
HWY_FLATTEN void deform_with(const GraphView& graph, const PointColumns& columns, T* rows, int64_t count,
                             Memory... memory) {
  for (int64_t row = 0; row < count; ++row) {
    Nearest nearest(graph.neighbours + 1, memory...);
    graph.deform(rows + row * columns.count, columns, nearest);
  }
}

template <class T>
void deform_typed(const GraphView& graph, const PointColumns& columns, T* rows, int64_t count) {
  if (graph.neighbours < 4) return deform_with<FewNearest<4>>(graph, columns, rows, count);
  if (graph.neighbours < 8) return deform_with<FewNearest<8>>(graph, columns, rows, count);
  std::vector<Neighbour> heap(graph.neighbours + 1);
  deform_with<ManyNearest>(graph, columns, rows, count, heap.data());
}

void deform_rows(const GraphView& graph, const PointColumns& columns, bool is_double, void* rows,
                 int64_t count) {
  if (is_double) return deform_typed(graph, columns, static_cast<double*>(rows), count);
  deform_typed(graph, columns, static_cast<float*>(rows), count);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(deform_rows);

template <class T>
void deform(Threads& threads, const DeformTask& task, const T* input, T* output) {
  // A point takes about as long as copying this many bytes.
  constexpr size_t kPointBytes = 512;
  const GraphView graph = task.graph->view(kOnHost);
  const PointColumns& columns = *task.columns;
  threads.share(task.rows, kPointBytes + columns.count * sizeof(T), [&](int64_t first, int64_t end) {
    T* rows = output + first * columns.count;
    std::copy(input + first * columns.count, input + end * columns.count, rows);
    HWY_DYNAMIC_DISPATCH(deform_rows)(graph, columns, std::is_same_v<T, double>, rows, end - first);
  });
}

template void deform(Threads&, const DeformTask&, const float*, float*);
template void deform(Threads&, const DeformTask&, const double*, double*);

}  // namespace sig::cpu
#endif
