// The exact search in many dimensions. A matrix product in floats rules nearly all rows out, by
// |x − y|² = |x|² + |y|² − 2 x·y around the rows' centre. A row that it cannot rule out is measured exactly
// against a whole panel of queries, so even copies and tight clusters cost only about seven times more.

#include "kernels/cpu/knn.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/knn_scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/squares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sig::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<double> kDoubles;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
constexpr int64_t kWideLanes = hn::MaxLanes(kDoubles);
// Twelve sums, two vectors of queries and a row's cell fit the 16 registers of AVX2.
constexpr int64_t kPanel = 2 * kLanes;
constexpr int64_t kTileRows = 6;
constexpr int64_t kBlockCells = 32 << 10;  // Cells in a block of reference rows, which stays in the L2 cache.
constexpr int64_t kMostQueries = 512;      // Queries that share the cost of making a block.
// With more, panels take too much memory, and the bound on rounding rules little out.
constexpr int64_t kMostDimensions = 1 << 14;

// kPanel queries, transposed so that each lane holds one query.
struct Panel {
  Bytes exact;
  Bytes rough;  // −2y
  float norms[kPanel] = {};
  float limits[kPanel];  // A row is ruled out if its |x|² − 2 x·y is above.
  double worst[kPanel];  // −1 in a lane with no query.
};

template <class T>
class Scan {
 public:
  Scan(const KnnJob& job, const T* dense)
      : job_(job),
        frame_(job.index.bins()),
        dense_(dense),
        dimensions_(job.index.dimensions()),
        stride_(job.index.stride(job.scalar)),
        block_rows_((kBlockCells / dimensions_ / kTileRows + 1) * kTileRows),
        block_(block_rows_ * dimensions_),
        norms_(block_rows_) {}

  void run(int64_t first, int64_t end) {
    const int k = job_.index.k();
    std::vector<Neighbour> memory((end - first) * k);
    for (int64_t i = 0; i < end - first; ++i) nearest_.emplace_back(k, &memory[i * k]);
    const int64_t dense_count = std::ssize(job_.index.dense_rows());
    for (int64_t row = first; row < end && dense_count > 0; row += kPanel)
      add_panel(row, std::min(kPanel, end - row));
    for (int64_t start = 0; start < dense_count; start += block_rows_) {
      const int64_t count = std::min(block_rows_, dense_count - start);
      for (int64_t i = 0; i < count; ++i)
        norms_[i] = make_rough(dense_ + (start + i) * stride_, &block_[i * dimensions_]);
      for (int64_t panel = 0; panel < std::ssize(panels_); ++panel) {
        for (int64_t i = 0; i < count; i += kTileRows) {
          for (uint32_t left = rows_left(panels_[panel], i); left != 0; left &= left - 1) {
            const int64_t row = i + std::countr_zero(left);
            if (row < count) measure(panel, start + row);
          }
        }
      }
    }
    for (int64_t row = first; row < end; ++row) job_.write(row, nearest_[row - first]);
  }

 private:
  // Writes the centred row as floats. Returns |x|² minus a margin for all rounding, which is under (3
  // dimensions + 16) × 2^-24 of |x|² + |y|². A row too large for floats gets −∞, so is never ruled out.
  HWY_INLINE float make_rough(const T* row, float* rough) const {
    frame_.centre_row(row, rough);
    auto sums = hn::Zero(kFloats);
    int64_t c = 0;
    for (; c + kLanes <= dimensions_; c += kLanes) {
      const auto cells = hn::LoadU(kFloats, rough + c);
      sums = hn::MulAdd(cells, cells, sums);
    }
    float norm = hn::GetLane(hn::SumOfLanes(kFloats, sums));
    for (; c < dimensions_; ++c) norm += rough[c] * rough[c];
    if (norm < 1e30F) return norm * (1 - static_cast<float>(dimensions_ + 16) * 0x1p-22F);
    std::fill_n(rough, dimensions_, 0.0F);
    return -INFINITY;
  }

  void add_panel(int64_t first, int64_t count) {
    Panel& panel = panels_.emplace_back();
    panel.exact = allocate_bytes(kPanel * dimensions_ * sizeof(double));
    panel.rough = allocate_bytes(kPanel * dimensions_ * sizeof(float));
    std::ranges::fill(panel.exact.as<double>(), 0.0);
    std::ranges::fill(panel.rough.as<float>(), 0.0F);
    for (int64_t lane = 0; lane < kPanel; ++lane) {
      const bool is_used = lane < count && job_.is_finite<T>(first + lane);
      panel.limits[lane] = is_used ? INFINITY : -INFINITY;
      panel.worst[lane] = is_used ? INFINITY : -1;
      if (!is_used) continue;
      const T* query = job_.query<T>(first + lane);
      panel.norms[lane] = make_rough(query, block_.data());
      for (int64_t c = 0; c < dimensions_; ++c) {
        panel.exact.as<double>()[c * kPanel + lane] = query[c];
        panel.rough.as<float>()[c * kPanel + lane] = -2 * block_[c];
      }
    }
  }

  // A bit for each row of the block's tile at `first` that is not ruled out for every query.
  HWY_INLINE uint32_t rows_left(const Panel& panel, int64_t first) const {
    hn::Vec<decltype(kFloats)> sums[kTileRows][2];
    for (int64_t r = 0; r < kTileRows; ++r) sums[r][0] = sums[r][1] = hn::Set(kFloats, norms_[first + r]);
    const float* rows = &block_[first * dimensions_];
    const float* queries = panel.rough.as<float>().data();
    for (int64_t c = 0; c < dimensions_; ++c, queries += kPanel) {
      const auto low = hn::Load(kFloats, queries);
      const auto high = hn::Load(kFloats, queries + kLanes);
      for (int64_t r = 0; r < kTileRows; ++r) {
        const auto cell = hn::Set(kFloats, rows[r * dimensions_ + c]);
        sums[r][0] = hn::MulAdd(cell, low, sums[r][0]);
        sums[r][1] = hn::MulAdd(cell, high, sums[r][1]);
      }
    }
    const auto low = hn::LoadU(kFloats, panel.limits);
    const auto high = hn::LoadU(kFloats, panel.limits + kLanes);
    uint32_t left = 0;
    for (int64_t r = 0; r < kTileRows; ++r) {
      const bool is_out = hn::AllFalse(kFloats, hn::Or(hn::Le(sums[r][0], low), hn::Le(sums[r][1], high)));
      left |= (is_out ? 0U : 1U) << r;
    }
    return left;
  }

  // Measures one row exactly against a panel. FMA latency is the limit, so this costs as much as one query.
  HWY_NOINLINE void measure(int64_t number, int64_t dense_row) {
    constexpr int64_t kVectors = kPanel / kWideLanes;
    Panel& panel = panels_[number];
    hn::Vec<decltype(kDoubles)> sums[kVectors];
    for (auto& sum : sums) sum = hn::Zero(kDoubles);
    const T* row = dense_ + dense_row * stride_;
    const double* queries = panel.exact.as<double>().data();
    for (int64_t c = 0; c < dimensions_; ++c, queries += kPanel) {
      const auto cell = hn::Set(kDoubles, row[c]);
      for (int64_t v = 0; v < kVectors; ++v)
        sums[v] = add_squares(kDoubles, sums[v], hn::Sub(cell, hn::Load(kDoubles, queries + v * kWideLanes)));
    }
    double squares[kPanel];
    uint64_t near = 0;
    for (int64_t v = 0; v < kVectors; ++v) {
      hn::StoreU(sums[v], kDoubles, squares + v * kWideLanes);
      near |= bits_of(kDoubles, hn::Le(sums[v], hn::LoadU(kDoubles, panel.worst + v * kWideLanes)))
              << (v * kWideLanes);
    }
    for (; near != 0; near &= near - 1) {
      const int lane = std::countr_zero(near);
      ManyNearest& nearest = nearest_[number * kPanel + lane];
      nearest.offer({squares[lane], job_.index.dense_rows()[dense_row]});
      panel.worst[lane] = nearest.worst().square;
      // The small terms cover underflow, of the exact squares and of the floats.
      const double reach = (panel.worst[lane] + 1e-300) * frame_.scale * frame_.scale;
      panel.limits[lane] = static_cast<float>(reach * (1 + 0x1p-20) + 1e-30 - panel.norms[lane]);
    }
  }

  const KnnJob& job_;
  const BinTree& frame_;
  const T* dense_;
  int64_t dimensions_;
  int64_t stride_;
  int64_t block_rows_;
  std::vector<float> block_;
  std::vector<float> norms_;
  std::vector<Panel> panels_;
  std::vector<ManyNearest> nearest_;
};

template <class T>
void measure_every_row(const KnnJob& job, const T* dense, int64_t query) {
  const NeighbourIndex& index = job.index;
  std::vector<Neighbour> memory(index.k());
  ManyNearest nearest(index.k(), memory.data());
  const int64_t count = job.is_finite<T>(query) ? std::ssize(index.dense_rows()) : 0;
  for (int64_t i = 0; i < count; ++i) {
    nearest.offer(
        {exact_square(dense + i * index.stride(job.scalar), job.query<T>(query), index.dimensions()),
         index.dense_rows()[i]});
  }
  job.write(query, nearest);
}

template <class T>
void scan_as(Threads& threads, const KnnJob& job) {
  const Bytes dense = job.index.dense(job.scalar);
  const int64_t dimensions = job.index.dimensions();
  if (dimensions > kMostDimensions) {
    threads.share(job.rows, dense.size, [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row) measure_every_row(job, dense.as<const T>().data(), row);
    });
    return;
  }
  const int64_t wanted = std::min({kMostQueries, job.rows / threads.count(), 8 * kBlockCells / dimensions});
  const int64_t size = std::max((wanted + kPanel - 1) / kPanel, int64_t{1}) * kPanel;
  threads.share((job.rows + size - 1) / size, dense.size * size / kPanel, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i)
      Scan<T>(job, dense.as<const T>().data()).run(i * size, std::min((i + 1) * size, job.rows));
  });
}

}  // namespace

void scan_any(Threads& threads, const KnnJob& job) {
  if (job.scalar == Scalar::u8) scan_as<uint8_t>(threads, job);
  if (job.scalar == Scalar::f32) scan_as<float>(threads, job);
  if (job.scalar == Scalar::f64) scan_as<double>(threads, job);
}

}  // namespace sig::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(scan_any);

void scan_rows(Threads& threads, const KnnJob& job) { HWY_DYNAMIC_DISPATCH(scan_any)(threads, job); }

}  // namespace sig::cpu
#endif
