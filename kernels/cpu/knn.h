#pragma once

#include <algorithm>
#include <bit>

#include "kernels/base/threads.h"
#include "kernels/points/neighbour_index.h"

namespace sig::cpu {

struct KnnJob {
  const NeighbourIndex& index;
  Scalar scalar;  // Of the queries: u8, f32 or f64.
  const void* queries;
  int64_t rows;
  double* output;

  template <class T>
  [[nodiscard]] const T* query(int64_t row) const {
    return static_cast<const T*>(queries) + row * index.dimensions();
  }
  template <class T>
  [[nodiscard]] bool is_finite(int64_t row) const {
    return std::all_of(query<T>(row), query<T>(row + 1), [](T value) { return std::isfinite(value); });
  }
  [[nodiscard]] double* result(int64_t row) const { return output + row * 2 * index.k(); }

  template <class Nearest>
  void write(int64_t row, Nearest& nearest) const {
    nearest.sort();
    nearest.each(
        [&](int place, const Neighbour& found) { write_neighbour(found, place, index.k(), result(row)); });
  }
};

void search_tree(Threads& threads, const KnnJob& job);
void scan_rows(Threads& threads, const KnnJob& job);
void search_bins(Threads& threads, const KnnJob& job);

inline void knn(Threads& threads, const KnnJob& job) {
  switch (job.index.search()) {
    case Search::tree:
      return search_tree(threads, job);
    case Search::scan:
      return scan_rows(threads, job);
    case Search::bins:
      return search_bins(threads, job);
  }
}

}  // namespace sig::cpu
