#include "kernels/arrays/kept_backend.h"

#include "kernels/base/error.h"
#include "kernels/base/threads.h"
#include "kernels/device_work.h"

namespace sig {

void KeptBackend::choose(const Settings& settings, int device, const RowCost& cost,
                         std::optional<int64_t> rows) {
  std::unique_ptr<Backend> chosen;
  if (device == kHost) {
    chosen = choose_backend(settings, cost, rows);
    if (chosen->is_asynchronous()) device = static_cast<int>(settings.integer("device"));
  } else if (settings.text("backend") == "cpu") {
    throw UsageError("an array is on a GPU and is computed there, which `backend=cpu` forbids");
  }
  if (device != kHost) use_device(device);
  const auto threads = static_cast<int>(settings.integer("threads"));
  if (backend_ && device == device_ && threads == threads_) return;
  backend_ = chosen ? std::move(chosen) : make_cuda_backend(device, threads);
  device_ = device;
  threads_ = threads;
}

int64_t KeptBackend::batch_rows(const RowCost& cost, size_t row_bytes) const {
  constexpr double kSeconds = 0.4;
  constexpr double kLeastForEachCore = 16;  // Fewer would leave lanes of its vectors idle.
  const double cores = device_ == kHost ? backend_->threads()->count() : kCoresInGpu;
  // Within what the pools of memory keep, so that later calls allocate nothing.
  const size_t most_bytes = device_ == kHost ? 32 << 20 : 192 << 20;
  const double by_time = cores * std::max(kSeconds / cost.core_seconds, kLeastForEachCore);
  return std::clamp<int64_t>(static_cast<int64_t>(most_bytes / row_bytes), 1, static_cast<int64_t>(by_time));
}

}  // namespace sig
