#include "kernels/plan/fft_plan.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

namespace sig {
namespace {

using Complex = std::complex<double>;

Bytes in_scalar(const std::vector<double>& values, Scalar scalar) {
  const Bytes bytes = allocate_bytes(values.size() * size_of(scalar));
  scalar == Scalar::f32 ? static_cast<void>(std::ranges::copy(values, bytes.as<float>().begin()))
                        : static_cast<void>(std::ranges::copy(values, bytes.as<double>().begin()));
  return bytes;
}

// One pass in plain form. A factor x^n − c, with c = w^radix, splits into the factors x^(n / radix) − w·r for
// the radix-th roots r of 1. Returns each factor's w, and replaces `turns`, the angles of the c.
std::vector<Complex> split_factors(std::vector<Complex>& values, int size, std::vector<double>& turns,
                                   int radix) {
  std::vector<Complex> twiddles;
  std::vector<double> next;
  for (const double turn : turns) {
    twiddles.push_back(std::polar(1.0, 2 * std::numbers::pi * turn / radix));
    for (int k = 0; k < radix; ++k) next.push_back((turn + k) / radix);
  }
  const size_t length = size / next.size();
  const std::vector<Complex> before = values;
  for (size_t factor = 0; factor < values.size() / length; ++factor) {
    const Complex root = std::polar(1.0, 2 * std::numbers::pi * next[factor % next.size()]);
    const Complex* parts = &before[factor / radix * radix * length];
    for (size_t i = 0; i < length; ++i) {
      Complex sum = 0;
      for (int j = radix - 1; j >= 0; --j) sum = sum * root + parts[j * length + i];
      values[factor * length + i] = sum;
    }
  }
  turns = std::move(next);
  return twiddles;
}

// `lanes` is 1 outside tiles, and `factors` is how many each lane has.
std::vector<double> lay_out_twiddles(const std::vector<Complex>& twiddles, int radix, size_t lanes,
                                     size_t factors) {
  std::vector<double> table(twiddles.size() * 2 * (radix - 1));
  for (size_t i = 0; i < twiddles.size(); ++i) {
    const size_t group = i / (factors * lanes) * factors + i % factors;
    double* to = &table[group * 2 * (radix - 1) * lanes + i / factors % lanes];
    Complex power = 1;
    for (int j = 1; j < radix; ++j, to += 2 * lanes) {
      power *= twiddles[i];
      to[0] = power.real();
      to[lanes] = power.imag();
    }
  }
  return table;
}

}  // namespace

FftShape::FftShape(const FilterDesign& design)
    : up(static_cast<int>(design.step.den())), down(static_cast<int>(design.step.num())) {
  // Transforms that are four to eight times as long as a phase of the filter take the least time for each
  // row.
  const int taps = (2 * design.half() + down - 1) / down + 1;
  size = static_cast<int>(std::bit_ceil(std::max(4U * taps, 512U)));
  hop = (size - taps + 1) / kFirBlock * kFirBlock;
}

FftPlan::FftPlan(const FftShape& sizes, const FirShape& first_block, const Bytes& weights, Scalar scalar,
                 int lanes)
    : shape(sizes), positions(first_block.positions) {
  const int size = shape.size;
  std::vector<Complex> filters(static_cast<size_t>(shape.up * shape.down * size));
  for (int u = 0; u < shape.up; ++u) {
    for (int row = 0; row < first_block.span; ++row) {
      const size_t i = row * kFirBlock + u;
      filters[(u * shape.down + row % shape.down) * size + row / shape.down] =
          scalar == Scalar::f32 ? weights.as<const float>()[i] : weights.as<const double>()[i];
    }
  }
  std::vector<double> turns = {0};
  for (int length = size; length > 1;) {
    const bool is_in_tile = length <= lanes;
    const int radix = radix_for(is_in_tile ? length : length / lanes);
    const std::vector<double> table =
        lay_out_twiddles(split_factors(filters, size, turns, radix), radix, is_in_tile ? lanes : 1,
                         is_in_tile ? lanes / length : 1);
    twiddles.push_back(in_scalar(table, scalar));
    length /= radix;
  }
  // A filter correlates, so its spectrum is conjugated.
  std::vector<double> table(2 * filters.size());
  for (int i = 0; i < std::ssize(filters); ++i) {
    const int in_tile = i % (lanes * lanes);
    const int place = i + i / size * size - in_tile + in_tile % lanes * lanes + in_tile / lanes;
    table[place] = filters[i].real() / size;
    table[place + size] = -filters[i].imag() / size;
  }
  spectra = in_scalar(table, scalar);
}

}  // namespace sig
