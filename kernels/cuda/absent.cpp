// Stands in for the CUDA backend in a build without the CUDA Toolkit.

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/device_bytes.h"
#include "kernels/device_reference.h"
#include "kernels/device_rows.h"
#include "kernels/device_work.h"
#include "kernels/gpu_figures.h"

namespace sig {
namespace {

constexpr const char* kReason =
    "this build has no CUDA support; build it again with the CUDA Toolkit installed";

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(int /*device*/, int /*threads*/) {
  throw UsageError("`backend=cuda` has no usable GPU: {}", kReason);
}

Bytes allocate_on_device(int /*device*/, size_t /*size*/) { throw UsageError("{}", kReason); }

Bytes on_host(const Bytes& bytes) { return bytes; }

uint64_t count_missing_on_device(Scalar /*scalar*/, const Bytes& /*values*/) { return 0; }

void keeping_cuda_context(const std::function<void()>& body) { body(); }

void use_device(int device) { throw Error("the array is on GPU {}, but {}", device, kReason); }

// These need use_device() to have succeeded.
void check_on_device(const void* /*address*/, int /*device*/) {}
Bytes allocate_for_others(int /*device*/, size_t /*size*/) { return {}; }
void queue_copy(void* /*cuda_stream*/, void* /*to*/, const void* /*from*/, size_t /*size*/) {}
void queue_copy(void* /*cuda_stream*/, const StridedCopy& /*copy*/, Losses* /*losses*/) {}
void wait_for_stream(void* /*cuda_stream*/) {}
std::function<void()> mark_stream(void* /*cuda_stream*/) { return {}; }
void let_stream_finish(void* /*cuda_stream*/) noexcept {}
bool fir_takes_any_strides(FilterForm /*form*/, Scalar /*scalar*/, int /*span*/) { return false; }
void queue_fir(void* /*cuda_stream*/, const DeviceFirJob& /*job*/, const DeviceScratch& /*scratch*/,
               int64_t* /*flag*/) {}
void queue_mending(void* /*cuda_stream*/, const DeviceFirJob& /*job*/, bool /*marks_gaps*/,
                   int64_t* /*spoiled*/) {}
void queue_search_for_missing(void* /*cuda_stream*/, const DeviceCells& /*cells*/, int64_t* /*flag*/) {}
void queue_listing_of_samples(void* /*cuda_stream*/, const DeviceCells& /*cells*/, const int32_t* /*columns*/,
                              int64_t /*count*/, int /*most*/, int32_t* /*rows*/) {}
void queue_reach(void* /*cuda_stream*/, const DeviceCells& /*cells*/, const DeviceReach& /*reach*/,
                 int64_t* /*distance*/) {}

std::unique_ptr<DeviceReference> make_device_reference(void* /*cuda_stream*/, Scalar /*scalar*/,
                                                       const Bytes& /*values*/, int64_t /*dimensions*/) {
  return nullptr;
}
Scalar survey_queries(void* /*cuda_stream*/, Scalar scalar, const Bytes& /*values*/, int /*dimensions*/,
                      int64_t /*first_row*/) {
  return scalar;
}
void queue_ratio_test(void* /*cuda_stream*/, double /*ratio*/, int /*k*/, const Bytes& /*results*/) {}
size_t device_bytes_per_query(const SearchPlan& /*plan*/) { return 0; }

std::optional<GpuFigures> figures_of_gpu(int /*device*/) { return std::nullopt; }

size_t free_memory_of_gpu(int /*device*/) { return 0; }

std::vector<std::string> describe_gpus() { return {fmt::format("cuda: no usable GPU: {}", kReason)}; }

}  // namespace sig
