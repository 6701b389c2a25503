// Best-bin-first search. The choice of leaves does not depend on their contents, so a query chooses all its
// leaves first and prefetches their rows meanwhile.

#include <hwy/cache_control.h>

#include <limits>
#include <utility>

#include "kernels/cpu/knn.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/knn_bins.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/squares-inl.h"
#include "kernels/points/project-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {

namespace {

constexpr int64_t kRowsAhead = 16;

// A float key's bits above a node number. Keys are never negative, so these integers sort in key order.
using Waiting = uint64_t;

// A min-heap that picks the smaller child without a branch.
class Queue {
 public:
  void clear() { heap_.assign(2, kLast); }

  void push(float key, uint32_t node) {
    const Waiting next = Waiting{std::bit_cast<uint32_t>(key)} << 32 | node;
    heap_.push_back(kLast);
    raise(heap_.size() - 2, next);
  }

  Waiting pop() {
    const Waiting least = heap_[1];
    heap_.pop_back();
    const size_t end = heap_.size() - 1;
    const Waiting last = std::exchange(heap_[end], kLast);
    size_t place = 1;
    while (2 * place < end) {
      const size_t child = 2 * place + (heap_[2 * place + 1] < heap_[2 * place] ? 1 : 0);
      heap_[place] = heap_[child];
      place = child;
    }
    if (end > 1) raise(place, last);
    return least;
  }

 private:
  static constexpr Waiting kLast = UINT64_MAX;

  void raise(size_t place, Waiting next) {
    for (; place > 1 && next < heap_[place / 2]; place /= 2) heap_[place] = heap_[place / 2];
    heap_[place] = next;
  }

  std::vector<Waiting> heap_;  // Indexed from 1, with the sentinel kLast after the last entry.
};

// The squared distance, which is exact in integers.
HWY_INLINE int32_t rough_square(const uint8_t* row, const int16_t* query, int64_t /*stride*/) {
  constexpr hn::ScalableTag<int16_t> shorts;
  constexpr hn::ScalableTag<int32_t> ints;
  auto sum = hn::Zero(ints);
  auto other = hn::Zero(ints);
  for (size_t c = 0; c < kByteStride; c += hn::MaxLanes(shorts)) {
    const auto cells = hn::PromoteTo(shorts, hn::Load(hn::Rebind<uint8_t, decltype(shorts)>(), row + c));
    const auto difference = hn::Sub(cells, hn::LoadU(shorts, query + c));
    sum = hn::ReorderWidenMulAccumulate(ints, difference, difference, sum, other);
  }
  return hn::GetLane(hn::SumOfLanes(ints, hn::Add(sum, other)));
}

// The squared distance in T, off by less than (stride + 2) rounding errors.
template <class T>
HWY_INLINE T rough_square(const T* row, const T* query, int64_t stride) {
  constexpr hn::CappedTag<T, 8> d;
  auto sum = hn::Zero(d);
  for (int64_t c = 0; c < stride; c += hn::MaxLanes(d)) {
    const auto difference = hn::Sub(hn::LoadU(d, row + c), hn::LoadU(d, query + c));
    sum = hn::MulAdd(difference, difference, sum);
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

template <class T>
class BinSearch {
 public:
  BinSearch(const KnnJob& job, const T* dense)
      : job_(job),
        tree_(job.index.bins()),
        dense_(dense),
        stride_(job.index.stride(job.scalar)),
        query_(stride_),
        centred_(job.index.dimensions()),
        memory_(job.index.k()),
        rows_(int64_t{job.index.leaves_to_check()} * tree_.leaf_size + kRowsAhead),
        squares_(rows_.size()) {}

  void run(int64_t row) {
    count_ = 0;
    if (job_.is_finite<T>(row)) {
      std::copy_n(job_.query<T>(row), centred_.size(), query_.begin());
      tree_.centre_row(job_.query<T>(row), centred_.data());
      choose_rows();
    }
    for (int64_t i = 0; i < count_; ++i) {
      fetch(rows_[i + kRowsAhead]);
      squares_[i] = rough_square(dense_ + rows_[i] * stride_, query_.data(), stride_);
    }
    const double limit = kAreBytes ? INFINITY : rough_limit();
    ManyNearest nearest(job_.index.k(), memory_.data());
    for (int64_t i = 0; i < count_; ++i) {
      if (squares_[i] > (kAreBytes ? nearest.worst().square : limit)) continue;
      const double square =
          kAreBytes ? squares_[i]
                    : exact_square(dense_ + rows_[i] * stride_, job_.query<T>(row), std::ssize(centred_));
      nearest.offer({square, job_.index.dense_rows()[rows_[i]]});
    }
    job_.write(row, nearest);
  }

 private:
  static constexpr bool kAreBytes = std::is_same_v<T, uint8_t>;

  HWY_INLINE void fetch(int64_t row) const {
    const int64_t cells = kAreBytes ? kByteStride : std::min<int64_t>(stride_, 128);
    for (int64_t c = 0; c < cells; c += 64 / sizeof(T)) hwy::Prefetch(dense_ + row * stride_ + c);
  }

  void choose_rows() {
    float place[BinTree::kMostAxes];
    project_row(tree_, centred_.data(), place);
    const uint32_t first_leaf = 1U << tree_.depth;
    queue_.clear();
    queue_.push(0, 1);
    for (int left = job_.index.leaves_to_check(); left > 0; --left) {
      const Waiting least = queue_.pop();
      const auto key = std::bit_cast<float>(static_cast<uint32_t>(least >> 32));
      auto node = static_cast<uint32_t>(least);
      while (node < first_leaf) {
        const Cut cut = tree_.cuts[node];
        const float beyond = place[cut.axis] - cut.value;
        node = 2 * node + (beyond > 0 ? 1 : 0);
        queue_.push(key + beyond * beyond, node ^ 1);
      }
      const int32_t* starts = &tree_.leaf_starts[node - first_leaf];
      for (int32_t i = 0; i < tree_.leaf_size; ++i) rows_[count_ + i] = starts[0] + i;
      fetch(starts[0]);
      count_ += starts[1] - starts[0];
    }
    std::fill_n(&rows_[count_], kRowsAhead, 0);
  }

  // Returns a bound: no row whose rough square is above it can be among the K nearest.
  double rough_limit() {
    using Limits = std::numeric_limits<T>;
    ManyNearest nearest(job_.index.k(), memory_.data());
    for (int64_t i = 0; i < count_; ++i) nearest.offer({squares_[i], 0});
    const auto roundings = static_cast<double>(stride_ + 2);
    const double limit =
        (nearest.worst().square + roundings * Limits::min()) * std::exp(4 * roundings * Limits::epsilon());
    return limit < Limits::max() ? limit : INFINITY;
  }

  const KnnJob& job_;
  const BinTree& tree_;
  const T* dense_;
  int64_t stride_;
  std::vector<std::conditional_t<kAreBytes, int16_t, T>> query_;
  std::vector<float> centred_;
  std::vector<Neighbour> memory_;
  Queue queue_;
  std::vector<int32_t> rows_;  // The dense rows to check.
  std::vector<double> squares_;
  int64_t count_ = 0;
};

template <class T>
void search_as(Threads& threads, const KnnJob& job) {
  const Bytes dense = job.index.dense(job.scalar);
  const size_t leaf_bytes = dense.size >> job.index.bins().depth;
  threads.share(job.rows, leaf_bytes * job.index.leaves_to_check() / 4, [&](int64_t first, int64_t end) {
    BinSearch<T> search(job, dense.as<const T>().data());
    for (int64_t row = first; row < end; ++row) search.run(row);
  });
}

}  // namespace

void search_any_bins(Threads& threads, const KnnJob& job) {
  if (job.scalar == Scalar::u8) search_as<uint8_t>(threads, job);
  if (job.scalar == Scalar::f32) search_as<float>(threads, job);
  if (job.scalar == Scalar::f64) search_as<double>(threads, job);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(search_any_bins);

void search_bins(Threads& threads, const KnnJob& job) { HWY_DYNAMIC_DISPATCH(search_any_bins)(threads, job); }

}  // namespace sig::cpu
#endif
