#include "kernels/plan/polynomial_weights.h"

#include <cmath>
#include <numbers>

namespace sig {
namespace {

// Interpolates each piece at its Chebyshev nodes, by Lagrange's formula.
template <class T>
Bytes fit_pieces(const FilterDesign& design) {
  constexpr int kTerms = kPolynomialTerms<T>;
  const int taps = 2 * design.half();
  const auto node = [](int n) { return std::cos(std::numbers::pi * (n + 0.5) / kTerms) / 2; };
  std::vector<double> table(static_cast<size_t>((kPolynomialPieces + 1) * kTerms * taps));
  for (int n = 0; n < kTerms; ++n) {
    std::array<double, kTerms> basis = {1};  // 1 at this node, and 0 at the others.
    for (int other = 0; other < kTerms; ++other) {
      for (int power = kTerms - 1; other != n && power >= 0; --power)
        basis.at(power) =
            ((power > 0 ? basis.at(power - 1) : 0) - node(other) * basis.at(power)) / (node(n) - node(other));
    }
    for (int piece = 0; piece <= kPolynomialPieces; ++piece) {
      const std::vector<double> weights = design.weights((piece + 0.5 + node(n)) / kPolynomialPieces);
      for (int i = 0; i < kTerms * taps; ++i)
        table[piece * kTerms * taps + i] += basis.at(i / taps) * weights[i % taps];
    }
  }
  const Bytes bytes = allocate_bytes(table.size() * sizeof(T));
  std::ranges::copy(table, bytes.as<T>().begin());
  return bytes;
}

}  // namespace

Bytes make_polynomial_weights(const FilterDesign& design, Scalar scalar) {
  return scalar == Scalar::f32 ? fit_pieces<float>(design) : fit_pieces<double>(design);
}

}  // namespace sig
