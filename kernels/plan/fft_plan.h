#pragma once

#include <vector>

#include "kernels/base/bytes.h"
#include "kernels/plan/fir_view.h"
#include "kernels/plan/sinc.h"

namespace sig {

// The sizes of a filter by overlap-save FFT, which gives `up` outputs for every `down` input rows. It splits
// the input into `down` phases and the output into `up`, so its transforms all have one size. The real and
// the imaginary part of a transform hold two consecutive runs of one channel, which together are a *frame*.
struct FftShape {
  explicit FftShape(const FilterDesign& design);

  int up;
  int down;
  int size;  // Of a transform.
  int hop;   // How many of its results are right.

  // A frame's outputs are whole blocks, and whole periods of their weights.
  [[nodiscard]] int outputs() const { return 2 * hop * up; }
  // The input rows from one frame to the next, and those that a frame reads.
  [[nodiscard]] int advance() const { return 2 * hop * down; }
  [[nodiscard]] int rows() const { return (hop + size) * down + 1; }
};

// The tables of such a filter, for vectors of one width.
//
// A transform reduces a polynomial modulo the factors of x^size − 1, in passes of radix 4 after at most one
// of radix 2. All butterflies of a factor share their twiddles, and the spectrum is never put in order. When
// the factors are one vector long, each `lanes` of them are transposed as a *tile*, and the passes go on with
// a factor in each lane.
struct FftPlan {
  // `weights` are those of the first block.
  FftPlan(const FftShape& sizes, const FirShape& first_block, const Bytes& weights, Scalar scalar, int lanes);

  FftShape shape;
  Progression positions;  // Of a frame's outputs among its rows.
  // For each pass: [factor][twiddle][real, imaginary], or within tiles [tile][factor][twiddle][part][lane].
  std::vector<Bytes> twiddles;
  Bytes spectra;  // [output phase][input phase][real, imaginary][size], divided by the size.
};

// The radix of the pass that splits factors of `length` vectors.
constexpr int radix_for(int length) { return (length & 0x55555555) != 0 ? 4 : 2; }

}  // namespace sig
