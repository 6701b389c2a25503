// The vector paths of resample, at every width of row, beside the plain ones.

#include "kernels/cpu/places.h"
#include "kernels/cpu/scan.h"
#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

TEST_P(Resample, LocalMethodsAgreeWithTheReferenceAtAnyWidthAndCut) {
  const std::vector<Method> methods = local_methods();
  for (unsigned seed = 3000; seed < 3000 + 25 * methods.size(); ++seed) {
    Dice dice(seed + 1);
    ResampleCase c = ResampleCase::random(seed, dice.pick({0.0, 0.0, 0.002, 0.2}));
    c.options.method = methods[seed % methods.size()];
    if (c.schema.type.is_complex() && !traits_of(c.options.method).has(MethodTraits::kComplex)) continue;
    if (seed % 5 == 0) {
      const int64_t rows = c.rows();
      c.schema.columns = dice.from(18, 40);
      c.values = dice.values(rows * c.schema.columns * c.schema.type.parts, c.schema.type.scalar, 0.001);
    }
    SCOPED_TRACE(seed);
    expect_reference(c);
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, dice.pick({7, 100}), 1))) << c.describe();
  }
}

TEST_P(Resample, BinsAgreeWithTheReferenceAtAnyWidthAndCut) {
  for (unsigned seed = 1; seed < 40; ++seed) {
    Dice dice(seed);
    const int parts = dice.pick({1, 1, 2});
    const Scalar scalar = dice.pick({Scalar::f32, Scalar::f64, Scalar::i16});
    const int64_t columns = seed % 20 + 1;
    const int64_t length = dice.pick({1, 7, 900});
    const int64_t bins = 1800 / length;
    ResampleCase c{schema_of({scalar, parts}, columns, Timing::regular, length),
                   ResampleOptions(),
                   dice.values(bins * length * columns * parts, scalar, is_float(scalar) ? 0.05 : 0),
                   {}};
    c.options.target.rate = 1;
    c.options.output_type = {Scalar::f64, parts};
    c.options.method =
        parts == 2 ? Method::mean : dice.pick({Method::mean, Method::sum, Method::min, Method::max});
    std::vector<Real> wanted;
    for (int64_t i = 0; i < bins * columns * parts; ++i) {
      const int64_t first = i / parts / columns * length * columns + i / parts % columns;
      wanted.push_back(bin_figure(
          signal_of(c.values, parts, first, columns, length, static_cast<int>(i % parts)), c.options.method));
    }
    const auto whole = run(c);
    EXPECT_TRUE(is_accurate(reals_of(*whole), wanted, c.values, Scalar::f64)) << seed;
    EXPECT_TRUE(bits_of(*whole) == bits_of(*run(c, 50))) << seed;
  }
}

TEST_P(Resample, QueriesArePlacedAsOneByOne) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Dice dice(seed);
    const std::vector<int64_t> times = dice.mesh(dice.from(1, 2000));
    const RowKnots knots{seed % 3 == 0 ? nullptr : times.data(), -5};
    const int64_t count = std::ssize(times);
    std::vector<int64_t> rows(dice.from(1, 700));
    const auto denominator = dice.pick<int64_t>({1, 11, INT64_MAX});
    const auto rest = [&] { return static_cast<uint64_t>(dice.from(0, denominator - 1)); };
    Queries at{{knots[0], rest(), (knots[count - 1] - knots[0]) / std::ssize(rows), rest(),
                static_cast<uint64_t>(denominator), dice.chance(0.5)}};
    std::vector<double> shares(rows.size());
    cpu::place_queries(knots, count, at, rows, shares.data());
    for (size_t j = 0; j < rows.size(); ++j, at.advance()) {
      const int64_t k = last_not_above(knots, count, at.position().whole);
      ASSERT_EQ(rows[j], k) << seed;
      ASSERT_EQ(shares[j], k + 1 == count
                               ? 0
                               : at.position().past(knots[k]) / static_cast<double>(knots[k + 1] - knots[k]))
          << seed;
    }
  }
}

TEST_P(Resample, AnOddStepIsFoundAtAnyPlace) {
  for (int64_t count = 2; count < 30; ++count) {
    for (int64_t place = 1; place < count; ++place) {
      std::vector<int64_t> times(count, INT64_MIN);
      std::fill(times.begin() + place, times.end(), INT64_MAX);
      EXPECT_EQ(step_range(times).most, INT64_MAX);
      EXPECT_EQ(step_range(times).least, count > 2 ? 0 : INT64_MAX);
      std::ranges::reverse(times);
      EXPECT_EQ(step_range(times).least, -1);
    }
  }
}

}  // namespace
}  // namespace sig::test
