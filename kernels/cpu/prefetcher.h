#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace sig::cpu {

// Prefetches the next band of rows, in memory order, while a kernel works on the current band. The hardware
// prefetcher does not follow many rows that are read side by side.
template <class T>
class Prefetcher {
 public:
  // A `band_size` of 0 turns prefetching off.
  Prefetcher(std::span<const T> all, ptrdiff_t band_size) : all_(all), band_size_(band_size) {}

  void move_to(int64_t band) {
    next_ = start_of(band + 1);
    end_ = start_of(band + 2);
  }

  // Prefetches the next kCount values, but at least one cache line.
  template <ptrdiff_t kCount>
  [[gnu::always_inline]] void advance() {
    constexpr ptrdiff_t kLine = 64 / sizeof(T);
    constexpr ptrdiff_t kStep = std::max(kCount, kLine);
    if (end_ - next_ < kStep) return;
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < kStep; i += kLine) __builtin_prefetch(next_ + i, 0, 2);
    next_ += kStep;
  }

 private:
  [[nodiscard]] const T* start_of(int64_t band) const {
    return all_.data() + std::min(band * band_size_, std::ssize(all_));
  }

  std::span<const T> all_;
  ptrdiff_t band_size_;
  const T* next_ = nullptr;
  const T* end_ = nullptr;
};

}  // namespace sig::cpu
