// Splines over many columns, and over few missing cells, for which the GPU has kernels of their own.

#include <numeric>

#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

ResampleCase spline_case(unsigned seed, int64_t columns, double missing) {
  ResampleCase c = ResampleCase::random(seed);
  const int64_t rows = c.rows();
  c.format.columns = columns;
  c.options.method = Method::spline;
  c.values = Dice(seed).values(rows * columns * c.format.type.parts, c.format.type.scalar, missing);
  return c;
}

TEST_P(Resample, ManyColumnsAgreeWithTheReferenceUnderAnyCut) {
  for (unsigned seed = 3000; seed < 3024; ++seed) {
    SCOPED_TRACE(seed);
    ResampleCase c = spline_case(seed, Dice(seed).pick({96, 97, 200}), seed % 3 == 0 ? 0.01 : 0);
    if (seed % 8 == 1 && c.rows() < 9) c.options.target.rate = 150'000'000;
    expect_reference(c);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, Dice(seed + 1).pick({7, 100, 700}), 1))) << c.describe();
  }
}

TEST_P(Resample, FewMissingCellsAgreeWithTheReferenceUnderAnyCut) {
  for (unsigned seed = 4000; seed < 4060; ++seed) {
    SCOPED_TRACE(seed);
    const ResampleCase c =
        spline_case(seed, Dice(seed).pick({1, 3, 17}), Dice(seed + 1).pick({0.01, 0.05, 0.2}));
    expect_reference(c);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, Dice(seed + 2).pick({1, 7, 100}), 1))) << c.describe();
  }
}

TEST_P(Resample, OneMissingCellCanMakeAGap) {
  std::vector<int64_t> seconds(200);
  std::iota(seconds.begin(), seconds.end(), 0);
  std::vector<Real> values(seconds.begin(), seconds.end());
  values[100] = NAN;
  ResampleCase c = ResampleCase::stamped(seconds, values, 1);
  c.options.method = Method::spline;
  EXPECT_NEAR(reals_of(*run(c))[100], 100, 1e-10);
  c.options.max_gap = Rational(3, 2);
  EXPECT_TRUE(is_accurate(reals_of(*run(c)), values, values, Scalar::f64));
}

}  // namespace
}  // namespace sig::test
