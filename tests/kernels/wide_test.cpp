// Many columns, and few missing cells, which have kernels and job sizes of their own.

#include <numeric>

#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

ResampleCase spline_case(unsigned seed, int64_t columns, double missing) {
  ResampleCase c = ResampleCase::random(seed);
  const int64_t rows = c.rows();
  c.schema.columns = columns;
  c.options.method = Method::spline;
  c.values = Dice(seed).values(rows * columns * c.schema.type.parts, c.schema.type.scalar, missing);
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

TEST_P(Resample, MissingCellsOfManyColumnsAreBridgedUnderAnyCut) {
  for (unsigned seed = 5000; seed < 5012; ++seed) {
    SCOPED_TRACE(seed);
    ResampleCase c = spline_case(seed, Dice(seed).pick({256, 300}), Dice(seed + 1).pick({0.01, 0.9}));
    c.options.method = Dice(seed + 2).pick({Method::linear, Method::previous, Method::nearest});
    expect_reference(c);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, 7, 1))) << c.describe();
  }
}

TEST_P(Resample, BinsThatThreadsShareAreThoseOfEachColumnAlone) {
  for (const int64_t columns : {3, 257, 264, 515}) {
    const int64_t rows = 150'000 / columns;
    const std::vector<Real> values = Dice(1).values(rows * columns, Scalar::f32, 0.01);
    for (const int64_t length : {3, 70, 1000}) {
      ResampleCase c = regular({Scalar::f32}, columns, length, 1, values);
      c.options.method = Method::mean;
      const std::vector<uint64_t> all = bits_of(*run(c));
      EXPECT_TRUE(all == bits_of(*run(c, 50, 1))) << c.describe();
      c.schema.columns = 1;
      c.values = signal_of(values, 1, columns - 1, columns, rows, 0);
      const std::vector<uint64_t> last = bits_of(*run(c));
      ASSERT_EQ(last.size() * columns, all.size());
      for (size_t row = 0; row < last.size(); ++row) ASSERT_EQ(last[row], all[(row + 1) * columns - 1]);
    }
  }
}

// The sorter holds their buffers, and the filter gathers them.
TEST_P(Resample, WideRowsHaveTheSameBitsUnderAnyCut) {
  constexpr int64_t kColumns = 7000;
  constexpr int64_t kRows = 500;
  ResampleCase c = regular({Scalar::f32}, kColumns, 10, 11, Dice(1).values(kRows * kColumns, Scalar::f32));
  c.options.method = Method::sinc;
  EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, 20)));
  c.schema = schema_of({Scalar::f32}, kColumns, Timing::stamped);
  for (int64_t row = 0; row < kRows; ++row) c.times.push_back((row == 300 ? 100 : row) * 100'000'000);
  c.options.method = Method::spline;
  EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, 20)));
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
