#pragma once

#include <cstdint>

#include "kernels/cpu/threads.h"
#include "kernels/plan/columns_view.h"

namespace sig::cpu {

// A window whose first `kept` rows are at view.input, and the rest at `fresh`.
template <class T>
struct SplitWindow {
  ColumnsView<T> view;
  int64_t kept;
  const T* fresh;

  [[nodiscard]] const T* row(int64_t i) const {
    return i < kept ? view.input + i * view.lanes() : fresh + (i - kept) * view.lanes();
  }
};

// The fast path of resample. Sets flags[lane] where a lane gave a NaN or an infinity.
void resample(Threads& threads, const SplitWindow<float>& window, uint8_t* flags);
void resample(Threads& threads, const SplitWindow<double>& window, uint8_t* flags);

}  // namespace sig::cpu
