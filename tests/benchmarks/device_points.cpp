// Neighbour search and deformation on data that is already on the GPU.

#include <algorithm>
#include <cstring>
#include <random>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/cuda/deform.h"
#include "kernels/cuda/knn.h"
#include "tests/benchmarks/descriptors.h"
#include "tests/benchmarks/device.h"

namespace sig::benchmark {
namespace {

template <class T>
Bytes view_of(const std::vector<T>& values) {
  return {nullptr, reinterpret_cast<std::byte*>(const_cast<T*>(values.data())), values.size() * sizeof(T)};
}

std::vector<float> points_in_a_cube(int64_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<float> points(3 * count);
  std::ranges::generate(points, [&] { return std::uniform_real_distribution<float>()(engine); });
  return points;
}

struct Searched {
  double seconds;
  std::vector<double> results;
};

template <class T>
Searched search(const std::vector<T>& reference, const std::vector<T>& queries, Scalar scalar, int dimensions,
                int k, int checks) {
  cuda::DeviceIndex index(
      std::make_shared<NeighbourIndex>(scalar, view_of(reference), dimensions, k, checks));
  if (index.index()->scalar_for(scalar) != scalar) throw Error("the index wants another type");
  const cuda::CudaStream queue;
  cuda::DeviceMemory input;
  cuda::DeviceMemory output;
  input.assign(queries, queue);
  const int64_t count = std::ssize(queries) / dimensions;
  std::vector<double> results(count * 2 * k);
  const cuda::DeviceQueries job{scalar, input.get<T>(), count, output.reserve<double>(results.size())};
  cuda::DeviceKnn knn;
  const double seconds = device_seconds(queue, [&] { knn.run(queue, index, job); });
  queue.copy(results.data(), job.results, results.size() * sizeof(double));
  queue.wait();
  return {seconds, std::move(results)};
}

// Compares about 40 of the results with brute force.
template <class T>
void check_exact(const std::vector<T>& reference, const std::vector<T>& queries, int64_t dimensions, int k,
                 const std::vector<double>& results) {
  const int64_t count = std::ssize(queries) / dimensions;
  std::vector<Neighbour> all(reference.size() / dimensions);
  for (int64_t query = count - 1; query >= 0; query -= count / 40 + 1) {
    for (int32_t row = 0; row < std::ssize(all); ++row) {
      all[row] = {0, row};
      for (int64_t c = 0; c < dimensions; ++c) {
        const double difference =
            static_cast<double>(reference[row * dimensions + c]) - queries[query * dimensions + c];
        all[row].square += difference * difference;
      }
    }
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    const double* result = &results[query * 2 * k];
    for (int place = 0; place < k; ++place) {
      if (result[place] != all[place].row ||
          !(std::abs(result[k + place] - std::sqrt(all[place].square)) < 1e-11))
        throw Error("neighbour {} of query {} is wrong", place + 1, query);
    }
  }
}

// The median seconds of a Python statement on the GPU.
double peer_seconds(const std::string& set_up, const std::string& statement, const char* needs) {
  return python_number(fmt::format("import timeit\n{}\n"
                                   "print(sorted(timeit.repeat(lambda: ({}), number=1, repeat=7))[3])",
                                   set_up, statement),
                       needs);
}

void points(const Report& report) {
  make_cuda_backend(0, 1);
  const auto reference = points_in_a_cube(1'000'000, 1);
  const auto queries = points_in_a_cube(1'000'000, 2);
  const Searched ours = search(reference, queries, Scalar::f32, 3, 4, 0);
  check_exact(reference, queries, 3, 4, ours.results);
  const double theirs = peer_seconds(
      "import cupy, cupyx.scipy.spatial\n"
      "p, q = cupy.random.random((2, 1000000, 3), dtype=cupy.float32)\n"
      "tree = cupyx.scipy.spatial.KDTree(p)",
      "tree.query(q, 4), cupy.cuda.runtime.deviceSynchronize()", "CuPy");
  report({"knn exact, 1M × 1M points in 3-D, K = 4", 1 / ours.seconds, "CuPy KDTree", 1 / theirs, "Mquery/s",
          3, 10});
}

void descriptors(const Report& report) {
  make_cuda_backend(0, 1);
  constexpr int64_t kQueries = 10'000;
  const auto speed = [](double seconds) { return kQueries / seconds / 1e6; };
  const double torch = peer_seconds(
      "import torch\nr = torch.rand(100000, 128, device='cuda')\nq = torch.rand(10000, 128, device='cuda')",
      "torch.cdist(q, r).topk(2, largest=False), torch.cuda.synchronize()", "PyTorch");

  auto reference = sift_like(100'000, 1);
  auto queries = sift_like_queries(kQueries, 100'000, 1);
  const Searched bytes = search(reference, queries, Scalar::u8, 128, 2, 0);
  check_exact(reference, queries, 128, 2, bytes.results);
  report({"knn exact, 10,000 × 100,000 descriptors of u8, K = 2", speed(bytes.seconds),
          "PyTorch cdist and topk", speed(torch), "Mquery/s", 8, 15});

  const auto scaled = [](const std::vector<uint8_t>& cells) {
    std::vector<float> values(cells.size());
    std::ranges::transform(cells, values.begin(),
                           [](uint8_t cell) { return static_cast<float>(cell) / 512; });
    return values;
  };
  const Searched floats = search(scaled(reference), scaled(queries), Scalar::f32, 128, 2, 0);
  check_exact(scaled(reference), scaled(queries), 128, 2, floats.results);
  report(
      {"The same in f32", speed(floats.seconds), "PyTorch cdist and topk", speed(torch), "Mquery/s", {}, {}});

  reference = sift_like(1'000'000, 1);
  queries = sift_like_queries(kQueries, 1'000'000, 1);
  const Searched exact = search(reference, queries, Scalar::u8, 128, 2, 0);
  const Searched checked = search(reference, queries, Scalar::u8, 128, 2, 200);
  int64_t found = 0;
  for (int64_t query = 0; query < kQueries; ++query) {
    if (!(checked.results[4 * query + 2] >= exact.results[4 * query + 2]))
      throw Error("query {} has a neighbour that is missing, or nearer than the nearest", query);
    found += checked.results[4 * query] == exact.results[4 * query] ? 1 : 0;
  }
  report({fmt::format("knn `--checks 200`, 1M descriptors, recall {:.3f}",
                      static_cast<double>(found) / kQueries),
          speed(checked.seconds),
          "our exact search",
          speed(exact.seconds),
          "Mquery/s",
          1,
          {}});
}

// Small turns about z, and shifts.
std::vector<NodeMotion> random_motions(int count) {
  const auto places = points_in_a_cube(count, 3);
  const auto noise = points_in_a_cube(count, 4);
  std::vector<NodeMotion> motions;
  motions.reserve(count);
  for (size_t i = 0; i < places.size(); i += 3) {
    const double cosine = std::cos(0.3 * noise[i]);
    const double sine = std::sin(0.3 * noise[i]);
    motions.push_back({{places[i], places[i + 1], places[i + 2]},
                       {cosine, -sine, 0, sine, cosine, 0, 0, 0, 1},
                       {0.05 * noise[i + 1], 0, 0.05 * noise[i + 2]}});
  }
  return motions;
}

void deformation(const Report& report) {
  make_cuda_backend(0, 1);
  constexpr int64_t kCount = 10'000'000;
  const auto points = points_in_a_cube(kCount, 5);
  const cuda::DeviceGraph graph(make_graph(random_motions(200), 3));
  const cuda::CudaStream queue;
  cuda::DeviceMemory input;
  cuda::DeviceMemory output;
  cuda::DeviceMemory lists;
  input.assign(points, queue);
  auto* rows = output.reserve<float>(points.size());
  // The kernel works in place, so the time includes a copy.
  const double seconds = device_seconds(queue, [&] {
    queue.copy(rows, input.get<float>(), points.size() * sizeof(float));
    cuda::deform(queue, graph.view(), {}, rows, kCount, lists);
  });

  std::vector<float> ours(points.size());
  queue.copy(ours.data(), rows, ours.size() * sizeof(float));
  queue.wait();
  std::vector<float> wanted(points.size());
  make_cpu_backend(0)
      ->start({DeformTask{graph.graph(), std::make_shared<PointColumns>(), kCount},
               Scalar::f32,
               {Bytes{}, view_of(points)},
               Scalar::f32,
               view_of(wanted)})
      ->wait();
  if (!std::ranges::equal(ours, wanted, [](float a, float b) { return std::abs(a - b) <= 2e-6F; }))
    throw Error("the points differ from the CPU's");
  report({"deform, 10M points of f32, 200 nodes", kCount / seconds / 1e9, "", 1, "Gpoint/s", 2, 20});
}

}  // namespace

std::vector<Workload> device_point_workloads() {
  return {{"G6", points}, {"G7", descriptors}, {"G8", deformation}};
}

}  // namespace sig::benchmark
