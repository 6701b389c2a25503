#include "kernels/plan/polynomial_weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/plan/fir_view.h"

namespace sig {
namespace {

// Interpolates each piece at its Chebyshev nodes, by Lagrange's formula.
template <class T>
Bytes fit_pieces(const FilterDesign& design, const Polynomials& layout) {
  const int terms = layout.terms;
  const auto node = [&](int n) { return std::cos(std::numbers::pi * (n + 0.5) / terms) / 2; };
  std::vector<double> table(static_cast<size_t>(layout.pieces * terms * layout.stride()));
  for (int n = 0; n < terms; ++n) {
    std::array<double, kDirectTerms> basis = {1};  // 1 at this node, and 0 at the others.
    for (int other = 0; other < terms; ++other) {
      for (int power = terms - 1; other != n && power >= 0; --power)
        basis.at(power) =
            ((power > 0 ? basis.at(power - 1) : 0) - node(other) * basis.at(power)) / (node(n) - node(other));
    }
    for (int piece = 0; piece < layout.pieces; ++piece) {
      const std::vector<double> weights = design.weights((piece + 0.5 + node(n)) / layout.pieces);
      for (int power = 0; power < terms; ++power) {
        double* row = &table[(piece * terms + power) * layout.stride() + layout.margin];
        for (int tap = 0; tap < layout.taps; ++tap) row[tap] += basis.at(power) * weights[tap];
      }
    }
  }
  const Bytes bytes = allocate_bytes(table.size() * sizeof(T));
  std::ranges::copy(table, bytes.as<T>().begin());
  return bytes;
}

}  // namespace

// With n pieces for each zero crossing, a cubic has an error of about 0.03 / n^4.
Polynomials polynomials_for(const FilterDesign& design, Scalar scalar) {
  const int taps = 2 * design.half();
  if (design.form == FilterForm::polynomial)
    return {kPolynomialPieces, scalar == Scalar::f32 ? kPolynomialTerms<float> : kPolynomialTerms<double>,
            taps};
  const double pieces = std::ceil((design.decibels > 150 ? 128 : 32) * 2 * design.stop_edge);
  // A block's outputs start this many rows apart, and the CPU reads whole vectors.
  const auto margin = static_cast<int>((design.step * (kFirBlock - 1)).ceil()) + kFirBlock;
  return {static_cast<int>(pieces), kDirectTerms, taps, margin};
}

Bytes make_polynomial_weights(const FilterDesign& design, Scalar scalar) {
  const Polynomials layout = polynomials_for(design, scalar);
  return scalar == Scalar::f32 ? fit_pieces<float>(design, layout) : fit_pieces<double>(design, layout);
}

}  // namespace sig
