// Neighbour search on one thread of the CPU beside nanoflann and FLANN, and recall against time on both
// backends.

#include <ctime>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/points/neighbour_index.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/benchmarks/descriptors.h"
#include "tests/benchmarks/neighbour_peers.h"

namespace sig::benchmark {
namespace {

using Index = std::shared_ptr<const NeighbourIndex>;

// The median of the thread's CPU time, which other programs disturb less than they do the clock.
double thread_seconds(const std::function<void()>& body, int repeats) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  std::vector<double> seconds(repeats);
  for (double& each : seconds) {
    const double start = now();
    body();
    each = now() - start;
  }
  std::ranges::sort(seconds);
  return seconds[repeats / 2];
}

template <class T>
Bytes copy_of(std::span<const T> values, const Allocate& allocate = allocate_bytes) {
  Bytes bytes = allocate(values.size_bytes());
  std::ranges::copy(values, bytes.as<T>().begin());
  return bytes;
}

// In jobs of `most` queries.
void search(Backend& backend, const Index& index, Scalar scalar, const Bytes& queries, const Bytes& output,
            size_t most = SIZE_MAX) {
  const size_t query_bytes = index->dimensions() * size_of(scalar);
  const size_t result_bytes = sizeof(double) * 2 * index->k();
  const size_t count = queries.size / query_bytes;
  for (size_t first = 0, rows = 0; first < count; first += rows) {
    rows = std::min(most, count - first);
    const Job job{KnnTask{index, static_cast<int64_t>(rows)},
                  scalar,
                  {Bytes{}, queries.slice(first * query_bytes, rows * query_bytes)},
                  Scalar::f64,
                  output.slice(first * result_bytes, rows * result_bytes)};
    backend.start(job)->wait();
  }
}

// The points of a unit cube, cell by cell of a grid, as a scanner might give them.
std::vector<float> in_order_of_place(std::span<const float> points) {
  std::vector<std::pair<int, size_t>> cells;
  for (size_t i = 0; i < points.size(); i += 3) {
    const auto along = [&](int axis) { return static_cast<int>(points[i + axis] * 64); };
    cells.emplace_back((along(0) * 64 + along(1)) * 64 + along(2), i);
  }
  std::ranges::sort(cells);
  std::vector<float> ordered;
  for (const auto& [cell, i] : cells) std::copy_n(&points[i], 3, std::back_inserter(ordered));
  return ordered;
}

void beside_nanoflann(const Report& report) {
  constexpr size_t kCount = 1'000'000;
  constexpr int kNeighbours = 4;
  std::vector<float> points(6 * kCount);
  std::mt19937 engine(1);
  std::ranges::generate(points, [&] { return static_cast<float>(engine() >> 8) * 0x1p-24F; });
  const auto reference = std::span<const float>(points).first(3 * kCount);
  const auto queries = std::span<const float>(points).last(3 * kCount);
  const std::vector<float> ordered = in_order_of_place(queries);

  PeerSearch peer;
  PeerResult wanted;
  const double peer_build = thread_seconds([&] { peer = nanoflann_in_3d(reference); }, 3);
  const double peer_search = thread_seconds([&] { peer(queries, kNeighbours, 0, wanted); }, 3);

  Index index;
  const Bytes rows = copy_of(reference);
  const double build = thread_seconds(
      [&] { index = std::make_shared<NeighbourIndex>(Scalar::f32, rows, 3, kNeighbours, 0); }, 3);
  report({"knn exact, building the tree of 1M points",
          1 / build,
          "nanoflann",
          1 / peer_build,
          "Mpoint/s",
          {},
          {}});

  Bytes input = copy_of(queries);
  const Bytes output = allocate_bytes(kCount * 2 * kNeighbours * sizeof(double));
  const auto backend = make_cpu_backend(1);
  const auto speed = [&](size_t most) {
    std::ranges::fill(output.as<double>(), 0.0);
    const double seconds =
        thread_seconds([&] { search(*backend, index, Scalar::f32, input, output, most); }, 5);
    for (size_t i = 0; i < wanted.squares.size(); ++i) {
      const double distance = output.as<double>()[i + (i / kNeighbours + 1) * kNeighbours];
      if (!(std::abs(distance - std::sqrt(wanted.squares[i])) <= 1e-6 * distance))
        throw Error("query {} differs from nanoflann", i / kNeighbours);
    }
    return 1 / seconds;
  };
  on_each_instruction_set([&](const std::string& name) {
    report({"knn exact, 1M × 1M in 3-D, K = 4, " + name, speed(kCount), "nanoflann", 1 / peer_search,
            "Mquery/s", 1.5, 4});
    report({"the same in buffers of 1 MiB, " + name, speed((1 << 20) / 12), "nanoflann", 1 / peer_search,
            "Mquery/s", 1.5, 4});
  });
  input = copy_of<float>(ordered);
  const double peer_ordered = thread_seconds([&] { peer(ordered, kNeighbours, 0, wanted); }, 3);
  on_each_instruction_set([&](const std::string& name) {
    report({"the same with queries in order of place, " + name,
            speed((1 << 20) / 12),
            "nanoflann",
            1 / peer_ordered,
            "Mquery/s",
            {},
            {}});
  });
}

struct Trial {
  double recall;  // The share of queries whose nearest row was found.
  double speed;   // Thousands of queries a second.
};

class Descriptors {
 public:
  static constexpr int64_t kRows = 100'000;
  static constexpr int64_t kQueries = 2000;
  static constexpr int64_t kGpuQueries = 20'000;  // Recall is that of the first kQueries.

  Descriptors()
      : reference_(copy_of<uint8_t>(sift_like(kRows, 1))),
        queries_(sift_like_queries(kGpuQueries, kRows, 1)) {
    const Bytes output = allocate_bytes(kQueries * 4 * sizeof(double));
    search(*make_cpu_backend(0), index(0), Scalar::u8, copy_of(first_queries(kQueries)), output);
    for (int64_t i = 0; i < kQueries; ++i)
      least_squares_.push_back(square(i, static_cast<int64_t>(output.as<double>()[4 * i])));
  }

  [[nodiscard]] Index index(int checks) const {
    return std::make_shared<NeighbourIndex>(Scalar::u8, reference_, kDescriptorBytes, 2, checks, 0);
  }

  [[nodiscard]] Trial ours(Backend& backend, const Index& index) const {
    const int64_t count = backend.is_asynchronous() ? kGpuQueries : kQueries;
    const Bytes input = copy_of(first_queries(count), backend.allocator());
    const Bytes output = backend.allocator()(count * 4 * sizeof(double));
    const auto body = [&] { search(backend, index, Scalar::u8, input, output); };
    const double seconds = backend.is_asynchronous()
                               ? median_seconds(body)
                               : thread_seconds(body, index->leaves_to_check() > 0 ? 5 : 1);
    const auto row_of = [&](int64_t i) { return static_cast<int64_t>(output.as<double>()[4 * i]); };
    for (int64_t i = 0; i < kQueries; ++i) {
      if (output.as<double>()[4 * i + 2] != std::sqrt(square(i, row_of(i))))
        throw Error("query {} has a wrong distance", i);
    }
    return {recall(row_of), static_cast<double>(count) / seconds / 1e3};
  }

  // With more and more checks, until it has `most_recall` or is slower than `least_speed`.
  [[nodiscard]] std::vector<Trial> flann(int trees, double most_recall, double least_speed) const {
    const std::vector<float> rows(reference_.as<uint8_t>().begin(), reference_.as<uint8_t>().end());
    const std::vector<float> queries(queries_.begin(), queries_.begin() + kQueries * kDescriptorBytes);
    const PeerSearch peer = flann_forest(rows, kDescriptorBytes, trees);
    PeerResult result;
    std::vector<Trial> curve;
    for (int checks = 2;
         curve.empty() || (curve.back().recall < most_recall && curve.back().speed >= least_speed);
         checks *= 2) {
      const double seconds = thread_seconds([&] { peer(queries, 2, checks, result); }, checks <= 128 ? 3 : 1);
      curve.push_back({recall([&](int64_t i) { return static_cast<int64_t>(result.rows[2 * i]); }),
                       kQueries / seconds / 1e3});
    }
    return curve;
  }

 private:
  [[nodiscard]] std::span<const uint8_t> first_queries(int64_t count) const {
    return std::span(queries_).first(count * kDescriptorBytes);
  }

  [[nodiscard]] int square(int64_t query, int64_t row) const {
    if (row < 0 || row >= kRows) throw Error("query {} got row {}", query, row);
    int sum = 0;
    for (int64_t c = 0; c < kDescriptorBytes; ++c) {
      const int difference =
          queries_[query * kDescriptorBytes + c] - reference_.as<uint8_t>()[row * kDescriptorBytes + c];
      sum += difference * difference;
    }
    return sum;
  }

  [[nodiscard]] double recall(const std::function<int64_t(int64_t)>& row_of) const {
    double hits = 0;
    for (int64_t i = 0; i < kQueries; ++i) {
      if (square(i, row_of(i)) < least_squares_[i])
        throw Error("the exact search missed a row of query {}", i);
      hits += square(i, row_of(i)) == least_squares_[i] ? 1 : 0;
    }
    return hits / kQueries;
  }

  Bytes reference_;
  std::vector<uint8_t> queries_;
  std::vector<int> least_squares_;
};

// Between two trials, the logarithm of speed is taken as linear in recall.
double speed_at(const std::vector<Trial>& curve, double recall) {
  const auto above = std::ranges::find_if(curve, [&](const Trial& trial) { return trial.recall >= recall; });
  if (above == curve.end()) return 0;
  if (above == curve.begin()) return above->speed;
  const Trial& below = above[-1];
  return below.speed *
         std::pow(above->speed / below.speed, (recall - below.recall) / (above->recall - below.recall));
}

struct NamedTrial {
  std::string name;
  Trial trial;
};

void beside_flann(const Report& report, const Descriptors& descriptors, const std::vector<NamedTrial>& trials,
                  std::optional<double> must, std::optional<double> goal) {
  double most = 0;
  for (const NamedTrial& each : trials) most = std::max(most, each.trial.recall);
  const std::vector<Trial> four = descriptors.flann(4, most, 0);
  const std::vector<Trial> one = descriptors.flann(1, most, speed_at(four, most));
  for (const auto& [name, trial] : trials) {
    const double with_one = speed_at(one, trial.recall);
    const double with_four = speed_at(four, trial.recall);
    report({fmt::format("knn, {}: recall {:.1f}%", name, 100 * trial.recall), trial.speed,
            with_one > with_four ? "FLANN, 1 tree" : "FLANN, 4 trees", std::max(with_one, with_four),
            "kquery/s", must, goal});
  }
}

void at_equal_recall(const Report& report) {
  const Descriptors descriptors;
  std::vector<NamedTrial> trials;
  for (const int checks : {50, 200, 1000}) {
    const Index index = descriptors.index(checks);
    on_each_instruction_set([&](const std::string& name) {
      trials.push_back(
          {fmt::format("{} checks, {}", checks, name), descriptors.ours(*make_cpu_backend(1), index)});
    });
  }
  beside_flann(report, descriptors, trials, 1, 3);
}

void recall_against_time(const Report& report) {
  std::vector<std::pair<std::string, std::unique_ptr<Backend>>> backends;
  backends.emplace_back("CPU", make_cpu_backend(1));
  try {
    backends.emplace_back("GPU", make_cuda_backend(0, 0));
  } catch (const UsageError& error) {
    fmt::print("| recall | the GPU is skipped: {} | | | | | |\n", error.what());
  }
  const Descriptors descriptors;
  std::vector<NamedTrial> trials;
  for (const int checks : {16, 50, 100, 200, 500, 1000}) {
    const Index index = descriptors.index(checks);
    for (const auto& [name, backend] : backends)
      trials.push_back({fmt::format("{} checks, {}", checks, name), descriptors.ours(*backend, index)});
  }
  beside_flann(report, descriptors, trials, {}, {});
  for (const auto& [name, backend] : backends) {
    const Trial exact = descriptors.ours(*backend, descriptors.index(0));
    if (exact.recall < 1) throw Error("the exact search on the {} missed a row", name);
    report({"knn, exact, " + name, exact.speed, "", 1, "kquery/s", {}, {}});
  }
}

}  // namespace

std::vector<Workload> knn_workloads() {
  return {{"C5", beside_nanoflann}, {"C6", at_equal_recall}, {"recall", recall_against_time}};
}

}  // namespace sig::benchmark
