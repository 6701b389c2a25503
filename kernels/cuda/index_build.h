#pragma once

#include "kernels/cuda/points.h"

// Builds the layouts of exact searches on the device. Each function waits for its kernels, and puts the
// arrays that it returns into `arrays`.
namespace sig::cuda {

// Points on the device, row after row.
struct DevicePoints {
  Scalar scalar;  // u8, f32 or f64.
  const void* cells;
  int64_t rows;
  int dimensions;
  // If not null, survey() sets a word for each row: 1 if the row is not finite, and else 0.
  uint32_t* is_left_out = nullptr;

  [[nodiscard]] SIG_PORTABLE double cell(int64_t index) const {
    if (scalar == Scalar::u8) return static_cast<const uint8_t*>(cells)[index];
    return scalar == Scalar::f32 ? static_cast<const float*>(cells)[index]
                                 : static_cast<const double*>(cells)[index];
  }
  [[nodiscard]] SIG_PORTABLE double at(int64_t row, int axis) const { return cell(row * dimensions + axis); }
};

struct PointSurvey {
  Scalar narrowest = Scalar::u8;
  double largest = 0;       // The greatest finite magnitude.
  int64_t finite_rows = 0;  // Counted only with DevicePoints::is_left_out.
};

// Also does check_coordinates().
PointSurvey survey(const CudaStream& queue, const DevicePoints& points, int64_t first_row);

// The functions below need DevicePoints::is_left_out.

TreeView build_tree(const CudaStream& queue, const DevicePoints& points, const PointSurvey& found,
                    DeviceArrays& arrays);

// Lists the finite rows in random order, without any row that has K identical rows before it. The result has
// no cells yet.
DenseView choose_dense_rows(const CudaStream& queue, const DevicePoints& points, const PointSurvey& found,
                            int k, DeviceArrays& arrays);
// Sets the `cells` and `stride` of those rows, and for u8 their `half_squares`.
void add_cells(const CudaStream& queue, const DevicePoints& points, Scalar scalar, DenseView& dense,
               DeviceArrays& arrays);
void add_half_squares(const CudaStream& queue, DenseView& dense, DeviceArrays& arrays);

}  // namespace sig::cuda
