#pragma once

#include "kernels/base/bytes.h"
#include "kernels/plan/sinc.h"

// The weights of a short filter as piecewise polynomials in the output's phase (a Farrow structure). The
// table is the same for every ratio: [piece][power][tap].
namespace sig {

constexpr int kPolynomialPieces = 64;

// On a signal that is oversampled twice, the error is below −140 dB for f32 and −190 dB for f64.
template <class T>
constexpr int kPolynomialTerms = sizeof(T) == 4 ? 3 : 4;

Bytes make_polynomial_weights(const FilterDesign& design, Scalar scalar);

// Where an output's weights are: a piece, and the polynomials' argument from −0.5 to 0.5.
struct PolynomialPlace {
  // `pieces` is the output's fraction of a row, times kPolynomialPieces.
  explicit PolynomialPlace(double pieces) : piece(static_cast<int>(pieces)), argument(pieces - piece - 0.5) {}

  int piece;  // Rounding may make it kPolynomialPieces, which the table has too.
  double argument;
};

template <class T>
T polynomial_weight(const T* table, int taps, PolynomialPlace place, int tap) {
  const T* terms = table + place.piece * kPolynomialTerms<T> * taps + tap;
  double weight = 0;
  for (int n = kPolynomialTerms<T> - 1; n >= 0; --n) weight = weight * place.argument + terms[n * taps];
  return static_cast<T>(weight);
}

}  // namespace sig
