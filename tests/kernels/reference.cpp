#include "tests/kernels/reference.h"

#include <algorithm>
#include <numeric>

namespace sig::test {

Reference::Reference(const std::vector<Real>& knots, const std::vector<Real>& values, Method method,
                     Ends ends)
    : method_(method) {
  for (size_t i = 0; i < knots.size(); ++i) {
    if (std::isnan(knots[i]) || std::isnan(values[i])) continue;
    x_.push_back(knots[i]);
    y_.push_back(values[i]);
  }
  if (x_.size() < 2) return;
  if (x_[0] > x_[1]) {
    std::ranges::reverse(x_);
    std::ranges::reverse(y_);
  }
  if (method == Method::spline) slopes_ = spline_slopes(ends);
  if (method == Method::pchip) slopes_ = pchip_slopes();
  if (method == Method::makima) slopes_ = makima_slopes();
}

// The slopes s at the knots solve a[i]·s[i−1] + b[i]·s[i] + c[i]·s[i+1] = d[i].
std::vector<Real> Reference::spline_slopes(Ends ends) const {
  const size_t n = x_.size();
  std::vector<Real> a(n);
  std::vector<Real> b(n);
  std::vector<Real> c(n);
  std::vector<Real> d(n);
  for (size_t i = 1; i + 1 < n; ++i) {
    a[i] = step(i);
    b[i] = 2 * (step(i - 1) + step(i));
    c[i] = step(i - 1);
    d[i] = 3 * (step(i) * secant(i - 1) + step(i - 1) * secant(i));
  }
  // `outer` is the interval at the end, and `inner` the next one.
  const auto end_row = [&](size_t i, Real& neighbour, size_t outer, size_t inner) {
    if (ends == Ends::clamped) {
      b[i] = 1;
    } else if (ends == Ends::natural || n == 2) {
      b[i] = 2;
      neighbour = 1;
      d[i] = 3 * secant(outer);
    } else if (n == 3) {
      b[i] = neighbour = 1;
      d[i] = 2 * secant(outer);
    } else {
      const Real both = step(outer) + step(inner);
      b[i] = step(inner);
      neighbour = both;
      d[i] = ((step(outer) + 2 * both) * step(inner) * secant(outer) +
              step(outer) * step(outer) * secant(inner)) /
             both;
    }
  };
  end_row(0, c[0], 0, 1);
  end_row(n - 1, a[n - 1], n - 2, n - 3);

  for (size_t i = 1; i < n; ++i) {
    b[i] -= a[i] / b[i - 1] * c[i - 1];
    d[i] -= a[i] / b[i - 1] * d[i - 1];
  }
  d[n - 1] /= b[n - 1];
  for (size_t i = n - 1; i-- > 0;) d[i] = (d[i] - c[i] * d[i + 1]) / b[i];
  return d;
}

std::vector<Real> Reference::pchip_slopes() const {
  const size_t n = x_.size();
  std::vector<Real> slopes(n, secant(0));
  if (n == 2) return slopes;
  for (size_t i = 1; i + 1 < n; ++i) {
    const Real w1 = 2 * step(i) + step(i - 1);
    const Real w2 = step(i) + 2 * step(i - 1);
    slopes[i] = secant(i - 1) * secant(i) > 0 ? (w1 + w2) / (w1 / secant(i - 1) + w2 / secant(i)) : 0;
  }
  const auto end_slope = [&](size_t outer, size_t inner) {
    const Real slope = ((2 * step(outer) + step(inner)) * secant(outer) - step(outer) * secant(inner)) /
                       (step(outer) + step(inner));
    return std::clamp(slope, std::min<Real>(0, 3 * secant(outer)), std::max<Real>(0, 3 * secant(outer)));
  };
  slopes[0] = end_slope(0, 1);
  slopes[n - 1] = end_slope(n - 2, n - 3);
  return slopes;
}

std::vector<Real> Reference::makima_slopes() const {
  const size_t n = x_.size();
  std::vector<Real> slopes(n, secant(0));
  if (n == 2) return slopes;
  std::vector<Real> m(n + 3);  // The secants, and two more at each end.
  for (size_t k = 0; k + 1 < n; ++k) m[k + 2] = secant(k);
  for (const size_t k : {1, 0}) m[k] = 2 * m[k + 1] - m[k + 2];
  for (const size_t k : {n + 1, n + 2}) m[k] = 2 * m[k - 1] - m[k - 2];
  const auto weight = [&](size_t k) { return std::abs(m[k + 1] - m[k]) + std::abs(m[k + 1] + m[k]) / 2; };
  for (size_t i = 0; i < n; ++i) {
    const Real sum = weight(i) + weight(i + 2);
    slopes[i] = sum > 0 ? (weight(i + 2) * m[i + 1] + weight(i) * m[i + 2]) / sum : 0;
  }
  return slopes;
}

Real Reference::area(Real low, Real high, Outside outside) const {
  if (x_.empty()) return NAN;
  const size_t n = x_.size();
  std::vector<Real> edges = {n > 1 ? x_[0] - step(0) / 2 : x_[0]};
  for (size_t i = 0; i < n; ++i) edges.push_back(n > 1 ? x_[i] + step(std::min(i, n - 2)) / 2 : x_[0]);
  if (outside == Outside::missing && (low < edges[0] || high > edges[n])) return NAN;
  if (outside != Outside::zero) {
    edges[0] = -INFINITY;
    edges[n] = INFINITY;
  }
  Real integral = 0;
  for (size_t i = 0; i < n; ++i)
    integral += y_[i] * std::max<Real>(std::min(high, edges[i + 1]) - std::max(low, edges[i]), 0);
  return integral / (high - low);
}

Real bin_figure(std::vector<Real> values, Method method) {
  std::erase_if(values, [](Real value) { return std::isnan(value); });
  if (values.empty()) return NAN;
  if (method == Method::min) return std::ranges::min(values);
  if (method == Method::max) return std::ranges::max(values);
  return std::accumulate(values.begin(), values.end(), Real{0}) / (method == Method::sum ? 1 : values.size());
}

Real Reference::at(Real query, Outside outside) const {
  if (x_.empty()) return NAN;
  if (query < x_.front() || query > x_.back()) {
    if (outside == Outside::missing) return NAN;
    if (outside == Outside::zero) return 0;
    if (outside == Outside::hold) query = std::clamp(query, x_.front(), x_.back());
  }
  if (x_.size() == 1) return y_[0];
  const size_t k = std::clamp<size_t>(std::ranges::upper_bound(x_, query) - x_.begin(), 1, x_.size() - 1) - 1;
  const Real u = query - x_[k];
  if (method_ == Method::linear) return y_[k] + u * secant(k);
  const Real h = step(k);
  if (method_ == Method::previous) return y_[u < h ? k : k + 1];
  if (method_ == Method::nearest) return y_[u <= h / 2 ? k : k + 1];
  const Real square = (3 * secant(k) - 2 * slopes_[k] - slopes_[k + 1]) / h;
  const Real cube = (slopes_[k] + slopes_[k + 1] - 2 * secant(k)) / (h * h);
  return y_[k] + u * (slopes_[k] + u * (square + u * cube));
}

}  // namespace sig::test
