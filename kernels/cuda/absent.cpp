// Stands in for the CUDA backend in a build without the CUDA Toolkit.

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/device_bytes.h"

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

std::vector<std::string> describe_gpus() { return {fmt::format("cuda: no usable GPU: {}", kReason)}; }

}  // namespace sig
