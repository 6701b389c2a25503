#pragma once

#include <functional>

#include "kernels/base/sample_type.h"
#include "kernels/plan/fir_view.h"
#include "kernels/plan/strided_rows.h"

// Work on a signal whose rows stay on the current GPU, queued on a cudaStream_t. Every pointer is to that
// GPU's memory, and numbers are f32 or f64.
namespace sig {

// Returns memory of at least this size for one use, which must last until the work is done.
enum class ScratchUse : uint8_t { levels, weights };
using DeviceScratch = std::function<void*(ScratchUse, size_t)>;

struct DeviceFirJob {
  FirShape shape;
  FilterForm form;
  Scalar scalar;
  StridedRows input;
  const void* weights;
  StridedRows output;
};

// If false, a filter's input and output must be dense and aligned to 16 bytes, and the input must store every
// row that the filter reads.
bool fir_takes_any_strides(FilterForm form, Scalar scalar, int span);
// Makes `flag` nonzero if a result may be NaN or infinite.
void queue_fir(void* cuda_stream, const DeviceFirJob& job, const DeviceScratch& scratch, int64_t* flag);
// As recompute_at_gaps() of run/mend.h. Adds its count to `spoiled`.
void queue_mending(void* cuda_stream, const DeviceFirJob& job, bool marks_gaps, int64_t* spoiled);

// Dense rows of real or complex cells. A cell is missing if any of its parts is NaN, and else a sample.
struct DeviceCells {
  const void* data;
  Scalar scalar;
  int parts;
  int64_t rows;
  int64_t columns;
};

// Makes `flag` nonzero if a cell is missing.
void queue_search_for_missing(void* cuda_stream, const DeviceCells& cells, int64_t* flag);
// For each of `count` listed columns, writes the rows of its first `most` samples, and −1 for each it lacks.
void queue_listing_of_samples(void* cuda_stream, const DeviceCells& cells, const int32_t* columns,
                              int64_t count, int most, int32_t* rows);

// Asks how far before the last row of some cells an interpolation reaches, as Reach::farthest() does.
struct DeviceReach {
  int samples;
  int rows_if_missing;  // A column with a missing cell among the last `samples` rows reaches at least so far.
  int64_t longest_step;
  const int64_t* longest_steps;  // If not null, each column's own.
};

// Raises `distance` to the most rows that any column reaches back.
void queue_reach(void* cuda_stream, const DeviceCells& cells, const DeviceReach& reach, int64_t* distance);

}  // namespace sig
