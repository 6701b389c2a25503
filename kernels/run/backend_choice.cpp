#include "kernels/run/backend_choice.h"

#include "kernels/base/error.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

int threads_of(const Settings& settings) { return static_cast<int>(settings.integer("threads")); }

std::unique_ptr<Backend> make_gpu(const Settings& settings) {
  return make_cuda_backend(static_cast<int>(settings.integer("device")), threads_of(settings));
}

// Throws Error with the reason if it does not.
std::unique_ptr<Backend> make_gpu_if_it_wins(const Settings& settings, const RowCost& cost,
                                             std::optional<int64_t> rows) {
  const auto device = static_cast<int>(settings.integer("device"));
  if (const auto gpu = figures_of_gpu(device)) {
    log_debug(
        "GPU {} has {:.3g} flop/s in f32 and {:.3g} in f64, and moves {:.3g} B/s in memory and {:.3g} on its "
        "bus",
        device, gpu->f32_flops, gpu->f64_flops, gpu->memory_bytes_per_second, gpu->bus_bytes_per_second);
    if (!gpu_is_faster(cost, rows, threads_of(settings), *gpu)) throw Error("this GPU would be slower");
  }
  auto backend = make_gpu(settings);
  if (static_cast<double>(free_memory_of_gpu(device)) < gpu_bytes_needed(cost))
    throw Error("the GPU has no memory to spare");
  return backend;
}

}  // namespace

std::vector<Property> backend_properties() {
  return {
      Property::choice("backend",
                       "Where to compute; auto takes the GPU for streams long enough to repay its start",
                       {{"auto", "The GPU where it is quicker, else the CPU"},
                        {"cpu", "The CPU"},
                        {"cuda", "An NVIDIA GPU"}}),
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
  // The driver takes a while to load, so it is asked only about work that a fast GPU would win.
  if (name == "auto" && gpu_is_faster(cost, rows, threads_of(settings))) {
    try {
      return make_gpu_if_it_wins(settings, cost, rows);
    } catch (const Error& error) {
      log_debug("staying on the CPU: {}", error.what());
    }
  }
  return make_cpu_backend(threads_of(settings));
}

}  // namespace sig
