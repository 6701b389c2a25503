#include "kernels/run/backend_choice.h"

#include "kernels/base/error.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

int threads_of(const Settings& settings) { return static_cast<int>(settings.integer("threads")); }

std::unique_ptr<Backend> make_gpu(const Settings& settings) {
  return make_cuda_backend(static_cast<int>(settings.integer("device")), threads_of(settings));
}

}  // namespace

std::vector<Property> backend_properties() {
  return {
      Property::choice("backend",
                       "Where to compute; auto takes the GPU for streams long enough to repay its start",
                       {"auto", "cpu", "cuda"}),
      Property::integer("device", "The GPU to use, counted from 0", 0, 0, 1023),
      Property::integer("threads", "The most CPU threads to compute on; 0 is one for each core", 0, 0, 4096),
      Property::integer("in-flight", "Buffers on their way through the GPU at once", 3, 1, 64),
  };
}

void check_backend(const Settings& settings) {
  if (settings.text("backend") == "cuda") make_gpu(settings);
}

std::unique_ptr<Backend> choose_backend(const Settings& settings, const RowCost& cost,
                                        std::optional<int64_t> rows) {
  const std::string& name = settings.text("backend");
  if (name == "cuda") return make_gpu(settings);
  if (name == "auto" && gpu_is_faster(cost, rows, threads_of(settings))) {
    try {
      return make_gpu(settings);
    } catch (const UsageError& error) {
      log_debug("staying on the CPU: {}", error.what());
    }
  }
  return make_cpu_backend(threads_of(settings));
}

}  // namespace sig
