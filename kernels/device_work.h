#pragma once

#include <functional>

#include "kernels/base/bytes.h"
#include "kernels/plan/strided_copy.h"

// Work on the GPU memory of another library, queued on its cudaStream_t.
namespace sig {

// Runs `body`, and then makes the CUDA context current again that was so before, or none.
void keeping_cuda_context(const std::function<void()>& body);
// Makes `device` current. Throws Error if it cannot run this build's kernels.
void use_device(int device);
// Throws Error unless `address` is memory of `device`, so that a wrong label cannot fault the GPU.
void check_on_device(const void* address, int device);

// Memory that is not pooled. Freeing it waits for the GPU, so another library may use it on any stream.
Bytes allocate_for_others(int device, size_t size);

// Either side may be on the host. A pageable `from` may be freed as soon as this returns.
void queue_copy(void* cuda_stream, void* to, const void* from, size_t size);
// Both sides and `losses`, which is added to, are on the current device.
void queue_copy(void* cuda_stream, const StridedCopy& copy, Losses* losses);
void wait_for_stream(void* cuda_stream);
// Returns a function that waits, on any thread, for the work that this stream of the current device has been
// given so far. It does not throw: a failure is left for the next call to report.
std::function<void()> mark_stream(void* cuda_stream);
// As wait_for_stream(), for destructors. A failure is left for the next call to report.
void let_stream_finish(void* cuda_stream) noexcept;

}  // namespace sig
