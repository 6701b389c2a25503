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

// Converts the values to the output's scalar type, and does nothing else.
struct ConvertTask {};

struct RegridTask {
  // Knots or a grid that the plan lacks, as RowPoints takes them. Integer knots need a job in f64.
  struct Table {
    Bytes bytes;
    PointType type = PointType::f64;
    bool is_shared = false;  // It holds one vector for all rows, and not one for each.
  };
  // The extents are those of the grid in the table before, from find_extents().
  enum : uint8_t { knot_table, grid_table, extent_table, table_count };

  std::shared_ptr<const RegridPlan> plan;
  int64_t rows;
  std::array<Table, table_count> tables = {};

  [[nodiscard]] bool has_integer_knots() const { return !is_float(tables[knot_table].type); }

  // Completes a view from the plan. `copy_of(table)` returns that table's address in the backend's memory.
  template <class View, class CopyOf>
  [[nodiscard]] View with_tables(View view, const CopyOf& copy_of) const {
    const auto points = [&](size_t table, int64_t count) {
      return RowPoints{copy_of(table), tables[table].type, tables[table].is_shared ? 0 : count};
    };
    if (tables[knot_table].bytes.size > 0) {
      view.is_inline = false;
      view.row_knots = points(knot_table, view.knots);
    }
    if (tables[grid_table].bytes.size > 0) {
      view.has_own_grid = true;
      view.row_grid = points(grid_table, view.queries);
      const void* extents = copy_of(extent_table);
      view.grid = static_cast<const double*>(extents);
    }
    return view;
  }
};

// Computes output rows from a window that holds every input row that they depend on.
struct ResampleTask {
  // The arrays that the job reads besides the values. Each may be empty.
  enum Table : uint8_t {
    knot_table,   // The rows' timestamps, as int64. If empty, knots count up from `first_knot`.
    query_table,  // The output times, as Position<int64_t>. If empty, `progression` gives them.
    track_table,  // The array for `rules.tracks.list`.
    limit_table,  // The array for `rules.longest_steps`.
    table_count,
  };

  ColumnRules rules;
  int64_t rows;
  int64_t first_knot;
  int64_t queries;  // The number of output rows. No query lies before the first knot.
  Progression progression;
  std::array<Bytes, table_count> tables;

  // Whether the general path has work even if no cell is missing.
  [[nodiscard]] bool needs_curves() const {
    return tables[track_table].size > 0 || !has_fixed_weights(rules.tracks.method);
  }

  // `copy_of(table)` returns the address of that table in the backend's memory.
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
    result.rules.longest_steps = static_cast<const int64_t*>(at(limit_table));
    return result;
  }
};

class NeighbourIndex;
struct Graph;
struct PointColumns;

// Finds nearest neighbours. The input is one piece of query rows, already in the type from
// NeighbourIndex::scalar_for(). The output is f64. A query that is not finite gets no neighbours.
struct KnnTask {
  std::shared_ptr<const NeighbourIndex> index;
  int64_t rows;
};

// Outputs the input rows with their points moved and their normals rotated.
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
  std::array<Bytes, 2> input;  // Consecutive pieces: rows kept from earlier buffers, then new rows.
  Scalar output_scalar;
  Bytes output;
  bool is_wide = false;  // Computes in f64 whatever the scalars.
  // If set, the cudaStream_t that a GPU runs the job on, in place of a stream of the backend.
  std::optional<void*> cuda_stream = {};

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
  // Whether a job keeps running after start() returns. If so, memory from allocator() is fastest.
  [[nodiscard]] virtual bool is_asynchronous() const = 0;
  // The returned function, and the memory that it allocates, may outlive the backend.
  [[nodiscard]] virtual Allocate allocator() const = 0;
  // The backend's CPU thread pool, which a stream may borrow between jobs. Null if there is none.
  [[nodiscard]] virtual cpu::Threads* threads() { return nullptr; }

  // The backend must outlive the work.
  virtual std::unique_ptr<Work> start(Job job) = 0;
};

// With `threads` 0, a backend uses every core.
std::unique_ptr<Backend> make_cpu_backend(int threads);
// Throws UsageError with the reason if the GPU cannot be used.
std::unique_ptr<Backend> make_cuda_backend(int device, int threads);

// A line for each GPU, or one that says why there is none.
std::vector<std::string> describe_gpus();
// A line for the CPU, followed by the lines of describe_gpus().
std::vector<std::string> describe_backends();

}  // namespace sig
