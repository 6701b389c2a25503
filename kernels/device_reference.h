#pragma once

#include "kernels/points/search_plan.h"

// Neighbour searches whose points never leave a GPU. That GPU must be current.
namespace sig {

// Reference rows on a GPU, and the layouts that exact searches have needed so far, which are built there.
// Each function queues its work on `cuda_stream` and waits for it. Not thread-safe.
class DeviceReference {
 public:
  virtual ~DeviceReference() = default;

  // Builds the layout for K neighbours unless it exists, and returns the plan of their search.
  virtual SearchPlan prepare(void* cuda_stream, int k) = 0;
  // The narrowest type that holds the rows exactly, for SearchPlan::scalar_for().
  [[nodiscard]] virtual Scalar narrowest() const = 0;
  // Does what a KnnTask does, for the plan that prepare() returned last.
  virtual void search(void* cuda_stream, const SearchPlan& plan, Scalar scalar, const Bytes& queries,
                      const Bytes& results) = 0;
};

// `values` is row-major, of u8, f32 or f64, and is kept. Its size must have passed check_reference_size().
// Throws Error if a coordinate is past its limit.
std::unique_ptr<DeviceReference> make_device_reference(void* cuda_stream, Scalar scalar, const Bytes& values,
                                                       int64_t dimensions);

// Does check_coordinates() and returns narrowest_scalar(), for queries of u8, f32 or f64.
Scalar survey_queries(void* cuda_stream, Scalar scalar, const Bytes& values, int dimensions,
                      int64_t first_row);

// Calls apply_ratio_test() on each row of a search's results.
void queue_ratio_test(void* cuda_stream, double ratio, int k, const Bytes& results);

// The scratch memory that a search takes for each query.
size_t device_bytes_per_query(const SearchPlan& plan);

}  // namespace sig
