#pragma once

#include <cmath>

#include "kernels/times/progression.h"

namespace sig {

// The layout of a filter's weights as piecewise polynomials in the output's phase (a Farrow structure):
// [piece][power][tap]. Such a table serves every phase, so it does not grow with the ratio's denominator.
struct Polynomials {
  // Where an output's weights are: the index of its first, and the argument from −0.5 to 0.5.
  struct Place {
    int first;
    double argument;
  };

  int pieces = 0;
  int terms = 0;
  int taps = 0;
  int margin = 0;  // Zeros on either side of the taps.

  [[nodiscard]] SIG_PORTABLE int stride() const { return taps + 2 * margin; }

  // For an output that lies `fraction` of a row after tap taps / 2 − 1.
  [[nodiscard]] SIG_PORTABLE Place place(double fraction) const {
    const auto reached = static_cast<int>(fraction * pieces);
    const int piece = reached < pieces ? reached : pieces - 1;  // A fraction can be rounded to 1.
    return {piece * terms * stride() + margin, fraction * pieces - piece - 0.5};
  }

  template <class T>
  SIG_PORTABLE T weight(const T* table, const Place& at, int tap) const {
    T sum = 0;
    for (int n = terms - 1; n >= 0; --n)
      sum = std::fma(sum, static_cast<T>(at.argument), table[at.first + n * stride() + tap]);
    return sum;
  }
};

// The terms of a FilterForm::direct. Its signal is not oversampled, so it needs cubics.
constexpr int kDirectTerms = 4;

// The table of a FilterForm::polynomial has no margin. On a signal that is oversampled twice, its error is
// below −140 dB for f32 and −190 dB for f64.
constexpr int kPolynomialPieces = 64;
template <class T>
constexpr int kPolynomialTerms = sizeof(T) == 4 ? 3 : 4;

}  // namespace sig
