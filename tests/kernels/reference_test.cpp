#include "tests/kernels/reference.h"

#include <gtest/gtest.h>

namespace sig::test {
namespace {

const std::vector<Real> kKnots = {0, 1, 1.5, 4, 4.25, 7};
const std::vector<Real> kValues = {1, -2, 0.5, 3, 2, 8};
const std::vector<Real> kQueries = {-0.5, 0.3L, 2, 5.5, 7.5};

void expect_values(const Reference& reference, const std::vector<double>& wanted) {
  for (size_t j = 0; j < wanted.size(); ++j) {
    EXPECT_NEAR(reference.at(kQueries[j], Outside::extrapolate), wanted[j], 1e-13 * (1 + std::abs(wanted[j])))
        << "query " << j;
  }
}

// From scipy.interpolate.CubicSpline on the first few knots.
TEST(Reference, SplineEqualsSciPy) {
  struct Case {
    int knots;
    Ends ends;
    std::vector<double> values;
  };
  const std::vector<Case> cases = {
      {6,
       Ends::natural,
       {3.53844314007467, -0.655986605974361, 2.92030614915746, 1.65992065109209, 10.4982823964508}},
      {6,
       Ends::not_a_knot,
       {11.5980571847507, -1.87647360703812, 2.68365102639296, -2.66161107038123, 19.5682276392962}},
      {6,
       Ends::clamped,
       {-2.53134832728966, 0.262733481015337, 3.08576467766286, 3.3426462221506, 6.97189761385543}},
      {4, Ends::not_a_knot, {9, -1.44, 4, -48.5, -249}},
      {4,
       Ends::clamped,
       {-2.58064516129032, 0.254451612903226, 2.63354838709677, 7.65096774193549, 43.4329032258065}},
      {3, Ends::not_a_knot, {6.5, -1.02, 5.66666666666667, 116.5, 238.5}},
      {3, Ends::clamped, {-3.3125, 0.1315, -8.5, -2031.5, -6443.5}},
      {2, Ends::not_a_knot, {2.5, 0.1, -5, -15.5, -21.5}},
      {2, Ends::clamped, {-2, 0.352, 13, 727, 2026}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(std::to_string(c.knots) + " knots, " + ends_names()[static_cast<int>(c.ends)]);
    expect_values(Reference({kKnots.begin(), kKnots.begin() + c.knots}, kValues, Method::spline, c.ends),
                  c.values);
  }
}

TEST(Reference, PchipEqualsSciPy) {
  expect_values(Reference(kKnots, kValues, Method::pchip),
                {7.375, -0.873, 1.38608695652174, 2.56348610067618, 11.9038317054846});
}

TEST(Reference, MakimaEqualsSciPy) {
  expect_values(Reference(kKnots, kValues, Method::makima),
                {2.98579545454546, -0.574386363636364, 1.73548387096774, 2.7111551227306, 9.90516933113962});
}

TEST(Reference, LinearJoinsTheKnots) {
  expect_values(Reference(kKnots, kValues, Method::linear), {2.5, 0.1, 1, 2 + 6 * 1.25 / 2.75, 8 + 3 / 2.75});
}

}  // namespace
}  // namespace sig::test
