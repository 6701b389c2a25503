#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace sig::cpu {

// A thread pool of bounded size. No thread starts until there is enough work for two.
class Threads {
 public:
  // If `most` is 0, uses one thread for each core.
  explicit Threads(int most);
  ~Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  [[nodiscard]] int count() const { return count_; }

  // Calls body(first, end) on ranges that together cover 0 to `items`. One item touches about `item_bytes`.
  void share(int64_t items, size_t item_bytes, const std::function<void(int64_t, int64_t)>& body);

  void copy(std::byte* to, const std::byte* from, size_t size);

 private:
  struct Arena;

  int count_;
  std::unique_ptr<Arena> arena_;
};

// As Threads::share() and Threads::copy(), but run on the calling thread if `threads` is null.
void share(Threads* threads, int64_t items, size_t item_bytes,
           const std::function<void(int64_t, int64_t)>& body);
void copy(Threads* threads, std::byte* to, const std::byte* from, size_t size);

}  // namespace sig::cpu
