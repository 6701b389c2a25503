#pragma once

#include "kernels/run/backend_choice.h"

namespace sig {

// The backend of successive calls on arrays. It stays the same, with all that it holds, while the choice
// does.
class KeptBackend {
 public:
  // Chooses for arrays on `device`. On the host, the settings of backend_properties() decide, as they do for
  // a stream of `rows` rows. A GPU that is chosen becomes current.
  void choose(const Settings& settings, int device, const RowCost& cost, std::optional<int64_t> rows);

  [[nodiscard]] Backend& get() const { return *backend_; }
  // kHost, or the GPU that it computes on.
  [[nodiscard]] int device() const { return device_; }

  // How many rows make a batch that is short enough for Ctrl-C, if each needs `row_bytes` of working memory.
  [[nodiscard]] int64_t batch_rows(const RowCost& cost, size_t row_bytes) const;

 private:
  std::unique_ptr<Backend> backend_;
  int device_ = kHost;
  int threads_ = 0;
};

}  // namespace sig
