// The reference for sinc is the tone itself: what is in the pass band comes out as it is, and nothing else
// does.

#include <numbers>

#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::Each;
using testing::HasSubstr;

ResampleCase sinc_case(SampleType type, int64_t columns, const Rational& from, const Rational& to,
                       std::vector<Real> values) {
  ResampleCase c = regular(type, columns, from, to, std::move(values));
  c.options.method = Method::sinc;
  return c;
}

Real tone(Real frequency, Real seconds) {
  return std::cos(2 * std::numbers::pi_v<Real> * frequency * seconds + 1);
}

std::vector<Real> tones(const std::vector<Real>& frequencies, int64_t rows, Real rate) {
  std::vector<Real> values;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Real frequency : frequencies) values.push_back(tone(frequency, row / rate));
  }
  return values;
}

TEST_P(Resample, SincPassesItsBandAndStopsTheRest) {
  struct Promise {
    Quality quality;
    Scalar scalar;
    Real band;
    Real floor;
  };
  for (const Promise& promise : {Promise{Quality::fast, Scalar::f32, 0.80, -80},
                                 {Quality::high, Scalar::f32, 0.91, -120},
                                 {Quality::best, Scalar::f32, 0.95, -140},
                                 {Quality::best, Scalar::f64, 0.95, -170}}) {
    for (const auto& [from, to] :
         {std::pair{441, 480}, {480, 441}, {12, 1}, {1, 7}, {37, 2}, {100'003, 49'999}}) {
      const Real nyquist = std::min(from, to) / 2.0L;
      std::vector<Real> frequencies = {0.013 * nyquist, 0.6 * nyquist, promise.band * nyquist};
      for (int i = 0; to < from && i < 6; ++i)
        frequencies.push_back(nyquist + (from / 2.0L - nyquist) * i * i / 25.1);
      const int64_t rows = int64_t{900} * std::max(from, to) / to;
      ResampleCase c =
          sinc_case({promise.scalar}, std::ssize(frequencies), from, to, tones(frequencies, rows, from));
      c.options.quality = promise.quality;
      const auto result = run(c);
      const std::vector<Real> values = reals_of(*result);
      const int64_t count = result->row_count();
      ASSERT_EQ(count, (rows * to + from - 1) / from);
      for (size_t column = 0; column < frequencies.size(); ++column) {
        Real squares = 0;
        for (int64_t row = count / 3; row < 2 * count / 3; ++row) {
          const Real wanted = column < 3 ? tone(frequencies[column], static_cast<Real>(row) / to) : 0;
          squares += std::pow(values[row * frequencies.size() + column] - wanted, 2);
        }
        EXPECT_LT(10 * std::log10(6 * squares / count), promise.floor)
            << from << " to " << to << ", tone " << column;
      }
    }
  }
}

TEST_P(Resample, SincTreatsEveryColumnAlikeWhateverTheirNumber) {
  for (const Scalar scalar : {Scalar::f32, Scalar::f64}) {
    for (const auto& [from, to] : {std::pair{5, 7}, {9, 2}}) {
      const std::vector<Real> column = Dice(1).values(700, scalar);
      const std::vector<Real> alone = reals_of(*run(sinc_case({scalar}, 1, from, to, column)));
      for (const int64_t columns : {2, 7, 8, 17, 33, 70, 131}) {
        std::vector<Real> values;
        std::vector<Real> wanted;
        for (const auto& [source, all] : {std::pair{&column, &values}, {&alone, &wanted}}) {
          for (int64_t i = 0; i < std::ssize(*source) * columns; ++i)
            all->push_back((*source)[i / columns] / (1 << (i % columns % 3)));
        }
        EXPECT_TRUE(is_accurate(reals_of(*run(sinc_case({scalar}, columns, from, to, values))), wanted,
                                values, scalar))
            << columns;
      }
    }
  }
}

TEST_P(Resample, SincGivesTheSameBitsForAnyCutAndForPieces) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    ResampleCase c = ResampleCase::random(seed, Dice(seed + 1).pick({0.0, 0.0, 0.01, 0.4}));
    c.options.method = Method::sinc;
    c.options.quality = Quality::fast;
    if (seed % 4 == 1) c.options.max_gap = Rational(25, 10'000'000);
    if (seed % 5 == 1) c.options.column_methods = {{{0}, Method::nearest}};
    SCOPED_TRACE(std::to_string(seed) + ": " + c.describe());
    const auto whole = run(c);
    const std::vector<Rational> times = times_of(*whole);
    EXPECT_TRUE(times == c.wanted_times());
    EXPECT_TRUE(bits_of(*whole) == bits_of(*run(c, Dice(seed).pick({1, 30, 400}), 1)));
    if (times.empty()) continue;
    ResampleCase after = c;
    c.options.target.end = after.options.target.start = times[times.size() / 2];
    std::vector<uint64_t> joined = bits_of(*run(c));
    std::ranges::copy(bits_of(*run(after)), std::back_inserter(joined));
    EXPECT_TRUE(joined == bits_of(*whole));
  }
}

// In one buffer the rows are scanned; in many, the first filter finds the cell.
TEST_P(Resample, SincFindsALateMissingCellWhereverTheCutIs) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    Dice dice(seed);
    const int64_t columns = dice.pick({1, 3, 17, 50});
    ResampleCase c = sinc_case({Scalar::f32}, columns, dice.pick({12, 40, 100}), 1,
                               dice.values(8000 * columns, Scalar::f32));
    c.options.quality = Quality::fast;
    if (seed % 3 == 0) c.values[dice.from(1000, 2000) * columns] = INFINITY;
    c.values[dice.from(3000 * columns, 7990 * columns)] = NAN;
    const auto whole = run(c);
    EXPECT_TRUE(bits_of(*whole) == bits_of(*run(c, dice.pick({20, 300, 3000}), seed % 2))) << seed;
    EXPECT_TRUE(seed % 3 == 0 || std::ranges::none_of(reals_of(*whole), [](Real v) { return std::isnan(v); }))
        << seed;
  }
}

// The spline that fills it starts from earlier rows: the filter's own, or a copy if the filter is too short.
TEST_P(Resample, SincFillsACellFromTheRowsOfEarlierBuffers) {
  for (unsigned seed = 0; seed < 48; ++seed) {
    Dice dice(seed);
    const Scalar scalar = dice.pick({Scalar::f32, Scalar::f64});
    ResampleCase c = sinc_case({scalar}, 2, dice.pick({1, 3, 24}), 2, dice.values(2 * 1500, scalar));
    c.options.quality = dice.pick({Quality::fast, Quality::high});
    c.values[2 * dice.pick({1, 9, 60, 1100})] = NAN;
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, dice.pick({1, 7, 30}), 1))) << seed;
  }
}

TEST_P(Resample, SincGivesTheSameBitsOnManyThreads) {
  for (const int64_t columns : {2, 385}) {
    for (const auto& [from, to] : {std::pair{12, 1}, {100'003, 99'991}}) {
      const int64_t rows = (to == 1 ? 1'200'000 : 100'000) / columns;
      const ResampleCase c =
          sinc_case({Scalar::f32}, columns, from, to, Dice(1).values(rows * columns, Scalar::f32));
      EXPECT_TRUE(bits_of(*run(c, rows / 2)) == bits_of(*run(c, rows / 9, 1))) << columns << ", " << from;
    }
  }
}

TEST_P(Resample, SincKeepsConstantsExactAtAnyPhaseAndWidth) {
  for (const Scalar scalar : {Scalar::f32, Scalar::f64}) {
    for (const int64_t columns : {3, 67}) {
      const std::vector<Real> row = Dice(2).values(columns, scalar);
      std::vector<Real> values(1500 * columns);
      for (size_t i = 0; i < values.size(); ++i) values[i] = row[i % columns];
      for (const int to : {99'991, 40'009, 8009}) {
        const std::vector<Real> result =
            reals_of(*run(sinc_case({scalar}, columns, 100'003, to, values), 400));
        ASSERT_GT(result.size(), 0);
        EXPECT_TRUE(std::equal(result.begin(), result.end(), values.begin())) << columns << ", " << to;
      }
    }
  }
}

TEST_P(Resample, SincKeepsAConstantExactToTheEnds) {
  for (const Scalar scalar : {Scalar::i16, Scalar::f32, Scalar::f64}) {
    for (const int64_t rows : {1, 2, 50, 3000}) {
      for (const int to : {1, 50, 249, 1001}) {
        const std::vector<Real> values =
            reals_of(*run(sinc_case({scalar}, 1, 250, to, std::vector<Real>(rows, 12345)), 700));
        EXPECT_EQ(std::ssize(values), (rows * to + 249) / 250);
        EXPECT_THAT(values, Each(12345));
      }
    }
  }
}

// These signals are long enough for an FFT. A table of the same rows is summed directly.
TEST_P(Resample, SincOfALongSignalEqualsThatOfATableForAnyCut) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    Dice dice(seed);
    const auto [from, to] =
        std::to_array<std::pair<int, int>>({{3, 1}, {1, 4}, {3, 2}, {441, 480}, {47'999, 16'000}})
            .at(seed % 5);
    const Scalar scalar = dice.pick({Scalar::f32, Scalar::f64});
    const int64_t columns = dice.pick({1, 2, 3, 9});
    ResampleCase c = sinc_case({scalar}, columns, from, to, dice.values(12'000 * columns, scalar));
    c.options.quality = dice.pick({Quality::high, Quality::best});
    if (seed >= 5) c.values[dice.from(2000, 11'000) * columns] = NAN;
    const auto whole = run(c);
    EXPECT_TRUE(bits_of(*whole) == bits_of(*run(c, dice.pick({50, 1500}), 1))) << seed;
    c.schema.is_text = true;
    EXPECT_TRUE(is_accurate(reals_of(*whole), reals_of(*run(c)), c.values, Scalar::f32)) << seed;
  }
}

TEST_P(Resample, SincCopiesRowsAtEqualRateAndPhase) {
  const ResampleCase c = sinc_case({Scalar::f64}, 2, 10, 10, Dice(1).values(200, Scalar::f64));
  EXPECT_EQ(reals_of(*run(c, 7)), c.values);
}

TEST_P(Resample, SincLowersTheRateAMillionTimes) {
  ResampleCase c = sinc_case({Scalar::f32}, 1, 1'000'000, 1, {});
  c.options.quality = Quality::fast;
  for (int i = 0; i < 100'000; ++i) c.values.push_back(3 + std::cos(2 * std::numbers::pi * i / 1000));
  Collector collector(backend());
  Resampler stream(collector.context(), c.schema, c.options);
  Rows rows = rows_of(c.schema, c.values);
  for (; rows.offset < 4'000'000; rows.offset += rows.count) stream.feed(rows);
  stream.finish();
  collector.land();
  EXPECT_TRUE(is_accurate(reals_of(collector), {3, 3, 3, 3}, {500}, Scalar::f32));
}

TEST_P(Resample, SincFillsMissingCellsAndDoesNotFilterAcrossAGap) {
  // Column 0 is whole. Column 1 is 5, then missing for long, then −5, with a cell missing on each side.
  std::vector<Real> values = Dice(1).values(2400, Scalar::f64);
  for (int row = 0; row < 1200; ++row)
    values[2 * row + 1] = (row > 480 && row < 720) || row % 400 == 99 ? NAN : (row < 600 ? 5 : -5);
  for (const int to : {1, 9, 30}) {
    ResampleCase c = sinc_case({Scalar::f64}, 2, 12, to, values);
    c.options.max_gap = 1;
    const std::vector<Real> both = reals_of(*run(c, 100));
    const int64_t rows = std::ssize(both) / 2;
    c.schema.columns = 1;
    c.values = signal_of(values, 1, 0, 2, 1200, 0);
    const std::vector<Real> first = reals_of(*run(c));
    EXPECT_TRUE(is_accurate(signal_of(both, 1, 0, 2, rows, 0), first, values, Scalar::f64));
    std::vector<Real> wanted(rows, NAN);
    std::fill_n(wanted.begin(), 40 * to + 1, 5);
    std::fill(wanted.begin() + 60 * to, wanted.end(), -5);
    EXPECT_TRUE(is_accurate(signal_of(both, 1, 1, 2, rows, 0), wanted, {}, Scalar::f64)) << to;
  }
}

TEST_P(Resample, SincSeesAColumnsGapThatIsShorterThanAnOutputStep) {
  // At 1 kHz: missing, then 0, a gap from 10 s, then 100, and missing again at the end.
  for (const int64_t gap : {3, 100}) {
    std::vector<Real> values(20'000, NAN);
    std::fill(values.begin() + 90, values.begin() + 10'000, 0);
    std::fill(values.begin() + 10'000 + gap, values.end() - 40, 100);
    for (const int64_t step : {97, 100, 997, 1000, 1001}) {
      ResampleCase c = sinc_case({Scalar::f64}, 1, 1000, Rational(1000, step), values);
      c.options.max_gap = Rational(2, 1000);
      std::vector<Real> wanted;
      for (size_t row = 0; row < values.size(); row += step) wanted.push_back(values[row]);
      // This output lies within one row of an inner filter after the gap, which marks the gap there.
      if (gap == 3 && step == 1001) wanted[10] = reals_of(*run(c))[10] == 100 ? 100 : NAN;
      EXPECT_TRUE(is_accurate(reals_of(*run(c, 3000)), wanted, values, Scalar::f64)) << gap << ", " << step;
    }
  }
}

TEST_P(Resample, SincRefusesBurstsThatWouldTakeForEver) {
  ResampleCase c{schema_of({}, 1, Timing::stamped), ResampleOptions(), std::vector<Real>(300, 1), {}};
  for (int64_t row = 0; row < 300; ++row) c.times.push_back(row / 3 * 1'000'000'000 + row % 3 * 1000);
  c.options.method = Method::sinc;
  c.options.target.rate = Rational(1, 10);
  c.options.max_fill = 1000;
  EXPECT_THAT([&] { run(c); }, fails_with("--max-gap"));
}

TEST_P(Resample, SincOnStampedRowsDoesNotAliasAndSharesRowsWithOtherMethods) {
  Dice dice(1);
  ResampleCase c{schema_of({}, 3, Timing::stamped), ResampleOptions(), {}, {}};
  for (int64_t row = 0; row < 6000; ++row) {
    c.times.push_back(row * 5'000'000 + dice.from(0, 400'000) + (row < 5000 ? 0 : 10'000'000'000));
    const Real seconds = c.times.back() / 1e9L;
    c.values.insert(c.values.end(), {row < 5000 ? tone(1, seconds) + tone(17, seconds) : 7, seconds, 1});
  }
  c.options.method = Method::sinc;
  c.options.column_methods = {{{1}, Method::linear}, {{2}, Method::sum}};
  c.options.target.rate = 20;
  c.options.max_gap = 1;
  const auto result = run(c, 500);
  const std::vector<Real> values = reals_of(*result);
  ASSERT_EQ(result->row_count(), 800);
  for (int row = 100; row < 400; ++row) {
    EXPECT_NEAR(values[3 * row], tone(1, row / 20.0L), 2e-3);
    EXPECT_NEAR(values[3 * row + 1], row / 20.0, 1e-12);
    EXPECT_EQ(values[3 * row + 2], 10);
  }
  for (int row = 500; row < 700; ++row) EXPECT_TRUE(std::isnan(values[3 * row]));
  for (int row = 701; row < 800; ++row) EXPECT_EQ(values[3 * row], 7);
  EXPECT_EQ(result->notes.warnings, "");
  c.options.max_gap.reset();
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("--max-gap"));
}

TEST_P(Resample, SincHoldsRowsBackNoLongerThanItSays) {
  for (const int to : {5, 50, 130, 700}) {
    const ResampleCase c = sinc_case({Scalar::f32}, 1, 100, to, std::vector<Real>(10, 1));
    Collector collector(backend());
    Resampler stream(collector.context(true), c.schema, c.options);
    const double look_ahead = stream.look_ahead();
    double longest = 0;
    for (Rows rows = rows_of(c.schema, c.values); rows.offset < 4000; rows.offset += rows.count) {
      stream.feed(rows);
      collector.land();
      longest = std::max(longest, static_cast<double>(rows.offset + 9) / 100 -
                                      static_cast<double>(collector.row_count()) / to);
    }
    EXPECT_LE(longest, look_ahead) << to;
    EXPECT_GT(longest, 0.8 * look_ahead) << to;
  }
}

}  // namespace
}  // namespace sig::test
