#pragma once

#include <map>

#include "kernels/arrays/array_call.h"
#include "kernels/arrays/kept_backend.h"
#include "kernels/device_reference.h"
#include "kernels/knn/match_options.h"
#include "kernels/points/neighbour_index.h"

namespace sig {

// Finds neighbours among a copy of an array of points. A search runs on the GPU that holds the reference or
// the queries, if one does. Exact searches there build their layouts there, and bins are made only on the
// host, so a reference on a GPU is always searched exactly.
class ArrayIndex {
 public:
  // `reference` is (m, d), or (m,) for one dimension.
  ArrayIndex(ArrayCall& call, const Array& reference);

  // Builds the layout for such a search of `rows` queries, unless it exists. `settings` choose the backend.
  void prepare(ArrayCall& call, const MatchOptions& options, const Settings& settings,
               std::optional<int64_t> rows);

  // `queries` is (..., d). Makes two results of (..., k): the distances, and the indices. The distances have
  // the type `asked`, or else the queries' float type, or else f64.
  void query(ArrayCall& call, Array queries, const MatchOptions& options, const Settings& settings,
             std::optional<ElementType> asked);

 private:
  [[nodiscard]] int needed_device(const ArrayCall& call) const;
  DeviceReference& reference_on(ArrayCall& call, int device);
  [[nodiscard]] Array with_coordinates_last(Array queries) const;
  [[nodiscard]] Scalar scalar_for(Scalar narrowest) const;
  // Checks a batch of queries, and returns it dense and in the type that the search takes.
  Array ready_queries(ArrayCall& call, const Array& queries, int64_t first_row) const;
  // Returns the rows of a KnnTask's output, on the call's device.
  Array search(ArrayCall& call, const Array& queries) const;

  int64_t dimensions_ = 0;
  std::optional<HostReference> on_host_;  // Unset if the reference came from a GPU.
  std::map<int, std::unique_ptr<DeviceReference>> on_gpus_;
  KeptBackend backend_;

  // From prepare(). The search reads `built_on_gpu_` if that is set, and else `built_on_host_`.
  std::optional<SearchPlan> plan_;
  DeviceReference* built_on_gpu_ = nullptr;
  std::shared_ptr<const NeighbourIndex> built_on_host_;
};

}  // namespace sig
