#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/base/bytes.h"
#include "kernels/base/sample_type.h"
#include "kernels/plan/columns_view.h"
#include "kernels/plan/fir_plan.h"
#include "kernels/plan/job_stats.h"
#include "kernels/plan/regrid_plan.h"

namespace sig {

namespace cpu {
class Threads;
}

// Only changes the scalar.
struct ConvertTask {};

struct RegridTask {
  std::shared_ptr<const RegridPlan> plan;
  int64_t rows;
};

// Some output rows from a window of input rows that holds all that they need.
struct ResampleTask {
  // The arrays that the job reads besides the values. Each may be empty.
  enum Table : uint8_t {
    knot_table,   // The knots, as int64; else they count up from `first_knot`.
    query_table,  // The queries, as Position<int64_t>; else they are `progression`.
    track_table,  // The list of the rules' tracks.
    table_count,
  };

  ColumnRules rules;
  int64_t rows;
  int64_t first_knot;
  int64_t queries;  // None lies before the first knot.
  Progression progression;
  std::array<Bytes, table_count> tables;

  // Whether the general path has work even if no cell is missing.
  [[nodiscard]] bool needs_curves() const {
    return tables[track_table].size > 0 || !has_fixed_weights(rules.tracks.method);
  }

  // `copy_of(table)` is where the backend has that table.
  template <class T, class CopyOf>
  ColumnsView<T> view(const T* input, T* output, const CopyOf& copy_of) const {
    const auto at = [&](Table table) -> const void* {
      return tables[table].size > 0 ? copy_of(table) : nullptr;
    };
    ColumnsView<T> result{input,
                          output,
                          rules.tracks.count,
                          rows,
                          queries,
                          {static_cast<const int64_t*>(at(knot_table)), first_knot},
                          {progression, static_cast<const Position<int64_t>*>(at(query_table))},
                          rules};
    result.rules.tracks.list = static_cast<const Track*>(at(track_table));
    return result;
  }
};

class NeighbourIndex;
struct Graph;
struct PointColumns;

// The input is one piece of queries, in the scalar that the index asks for, and is not converted. The output
// is f64. A query with a value that is not finite gets no neighbours.
struct KnnTask {
  std::shared_ptr<const NeighbourIndex> index;
  int64_t rows;
};

// Gives the same rows, with their points and normals moved.
struct DeformTask {
  std::shared_ptr<const Graph> graph;
  std::shared_ptr<const PointColumns> columns;
  int64_t rows;
};

// The scalar that values are computed in.
constexpr Scalar compute_scalar(Scalar input, Scalar output) {
  const auto is_wide = [](Scalar s) { return s == Scalar::f64 || s == Scalar::i32; };
  return is_wide(input) || is_wide(output) ? Scalar::f64 : Scalar::f32;
}

// Work that depends on no other job, so that several can be in flight.
struct Job {
  std::variant<ConvertTask, RegridTask, ResampleTask, FirTask, KnnTask, DeformTask> task;
  Scalar input_scalar;
  std::array<Bytes, 2> input;  // One after the other: rows kept from before, and new ones.
  Scalar output_scalar;
  Bytes output;
  bool is_wide = false;  // Computes in f64 whatever the scalars.

  [[nodiscard]] Scalar scalar() const {
    return is_wide ? Scalar::f64 : compute_scalar(input_scalar, output_scalar);
  }
  [[nodiscard]] size_t input_count() const { return (input[0].size + input[1].size) / size_of(input_scalar); }
  [[nodiscard]] size_t output_count() const { return output.size / size_of(output_scalar); }
};

// A job that has been started. Destroying it waits until its memory is no longer in use.
class Work {
 public:
  virtual ~Work() = default;
  // Returns when the output is complete. Called once, from any thread.
  virtual JobStats wait() = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // For the summary: "cpu (AVX2, 4 threads)".
  [[nodiscard]] virtual std::string describe() const = 0;
  // Whether work goes on after start() has returned. Such a backend is fastest on memory from its allocator.
  [[nodiscard]] virtual bool is_asynchronous() const = 0;
  // The function and its memory may outlive the backend.
  [[nodiscard]] virtual Allocate allocator() const = 0;
  // Its threads on the host, which a stream may borrow between jobs. Null if it has none.
  [[nodiscard]] virtual cpu::Threads* threads() { return nullptr; }

  // The backend must outlive the work.
  virtual std::unique_ptr<Work> start(Job job) = 0;
};

// With `threads` 0, a backend uses every core.
std::unique_ptr<Backend> make_cpu_backend(int threads);
// Throws UsageError that says why, if the GPU cannot be used.
std::unique_ptr<Backend> make_cuda_backend(int device, int threads);

// A line for each GPU, or one that says why there is none.
std::vector<std::string> describe_gpus();
// A line for the CPU, then those.
std::vector<std::string> describe_backends();

}  // namespace sig
