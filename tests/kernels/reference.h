#pragma once

// The methods as the textbooks give them, in long double, with no thought for speed.
// Every backend is tested against this, and this against values from SciPy.

#include <cmath>
#include <vector>

#include "kernels/methods/method.h"

namespace sig::test {

using Real = long double;

// One signal. Cells that are NaN are no knots.
class Reference {
 public:
  Reference(const std::vector<Real>& knots, const std::vector<Real>& values, Method method,
            Ends ends = Ends::natural);

  [[nodiscard]] Real at(Real query, Outside outside = Outside::missing) const;
  // The mean from `low` to `high`, with each value constant over its cell.
  [[nodiscard]] Real area(Real low, Real high, Outside outside) const;

 private:
  [[nodiscard]] Real step(size_t k) const { return x_[k + 1] - x_[k]; }
  [[nodiscard]] Real secant(size_t k) const { return (y_[k + 1] - y_[k]) / step(k); }
  [[nodiscard]] std::vector<Real> spline_slopes(Ends ends) const;
  [[nodiscard]] std::vector<Real> pchip_slopes() const;
  [[nodiscard]] std::vector<Real> makima_slopes() const;

  Method method_;
  std::vector<Real> x_;
  std::vector<Real> y_;
  std::vector<Real> slopes_;
};

// The mean, sum, minimum or maximum of the values that are not NaN.
Real bin_figure(std::vector<Real> values, Method method);

}  // namespace sig::test
