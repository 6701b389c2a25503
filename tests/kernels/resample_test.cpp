#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_P(Resample, AgreesWithTheReference) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    expect_reference(ResampleCase::random(seed));
  }
}

TEST_P(Resample, AMissingCellIsNoKnot) {
  for (unsigned seed = 1000; seed < 1080; ++seed) {
    SCOPED_TRACE(seed);
    expect_reference(ResampleCase::random(seed, Dice(seed).pick({0.002, 0.1, 0.9})));
  }
}

TEST_P(Resample, AnyCutAndAnyThreadsGiveTheSameBits) {
  for (unsigned seed = 2000; seed < 2090; ++seed) {
    const ResampleCase c = ResampleCase::random(seed, seed % 3 == 0 ? Dice(seed).pick({0.005, 0.3, 0.9}) : 0);
    const int64_t most_rows = Dice(seed + 1).pick({1, 7, 100, 700});
    EXPECT_TRUE(bits_of(*run(c)) == bits_of(*run(c, most_rows, 1))) << seed << ": " << c.describe();
  }
}

TEST_P(Resample, WideRowsAndSeveralJobsFromOneBuffer) {
  for (const Method method : {Method::linear, Method::spline}) {
    ResampleCase c =
        regular({Scalar::f64}, 1100, 10, 23, Dice(1).values(int64_t{1100} * 500, Scalar::f64, 1e-5));
    c.options.method = method;
    expect_reference(c);
    const auto whole = run(c);
    EXPECT_GT(whole->results.size(), 1);
    EXPECT_TRUE(bits_of(*whole) == bits_of(*run(c, 30, 1)));
  }
}

TEST_P(Resample, AConstantIsExactToTheEnds) {
  ResampleCase c = regular({Scalar::f32}, 1, 44100, 48000, std::vector<Real>(441, 0.1F));
  c.options.method = Method::spline;
  const std::vector<Real> values = reals_of(*run(c, 50));
  EXPECT_EQ(values.size(), 480);
  EXPECT_THAT(values, Each(0.1F));
}

TEST_P(Resample, ARowLeavesAsSoonAsItsLookAheadIsIn) {
  for (const auto& [method, look_ahead] : {std::pair{Method::linear, 0}, {Method::spline, 35}}) {
    ResampleCase c = regular({Scalar::f32}, 1, 1, 1, std::vector<Real>(100, 1));
    c.options.method = method;
    Collector collector(backend());
    Resampler stream(collector.context(true), c.schema, c.options);
    stream.feed(rows_of(c.schema, c.values));
    collector.land();
    EXPECT_EQ(collector.row_count(), 100 - look_ahead);
  }
}

TEST_P(Resample, DroppedRegularRowsAreBridged) {
  const ResampleCase c = regular({Scalar::i32}, 1, 1, 1, {0, 10});
  Collector collector(backend());
  Resampler stream(collector.context(), c.schema, c.options);
  stream.feed(rows_of(c.schema, c.values));
  Rows later = rows_of(c.schema, {50, 51});
  later.offset = 5;
  collector.run(stream, c.schema, later);
  EXPECT_THAT(reals_of(collector), ElementsAre(0, 10, 20, 30, 40, 50, 51));
}

TEST_P(Resample, ARatioNeedsNoTimes) {
  ResampleCase c{schema_of({}, 1), ResampleOptions(), {0, 3, 6, 9}, {}};
  c.options.target.ratio = Rational(3, 2);
  const auto result = run(c);
  EXPECT_EQ(result->schema.time.timing, Timing::none);
  EXPECT_TRUE(is_accurate(reals_of(*result), {0, 2, 4, 6, 8, 9}, c.values, Scalar::f64));

  c.options.target.ratio.reset();
  c.options.target.rate = 5;
  EXPECT_THAT([&] { run(c); }, fails_with("--input-rate"));
}

TEST_P(Resample, StepsBelowATickAreNotRounded) {
  ResampleCase c = ResampleCase::stamped({0, 1}, {0, 8}, 4'000'000'000);
  c.times = {1'760'000'000'000'000'000, 1'760'000'000'000'000'002};
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_P(Resample, DaysStartAtTheFirstRowsMidnight) {
  ResampleCase c = ResampleCase::stamped({0, 200'000}, {0, 200'000}, Rational(1, 86400));
  c.schema.time.utc_offset = 7200;
  EXPECT_TRUE(is_accurate(reals_of(*run(c)), {79'200, 165'600}, c.values, Scalar::f64));
}

TEST_P(Resample, TextTakesThePreviousRow) {
  ResampleCase c = ResampleCase::stamped({0, 2, 3}, {0, 2, 3}, 1);
  c.schema.side = {{"state", ColumnType::text, 0}};
  Rows rows = rows_of(c.schema, c.values, c.times);
  auto cells = std::make_shared<TextCells>();
  for (const char* text : {"idle", "run", "stop"}) cells->add(text);
  rows.carried = cells;
  Collector collector(backend());
  Resampler stream(collector.context(), c.schema, c.options);
  collector.run(stream, c.schema, rows, 1);
  std::vector<std::string_view> texts;
  for (const Rows& result : collector.results) {
    for (size_t i = 0; i < result.carried->size(); ++i) texts.push_back((*result.carried)[i]);
  }
  EXPECT_THAT(texts, ElementsAre("idle", "idle", "run", "stop"));
}

TEST_P(Resample, OneCorruptStampDoesNotFillADisk) {
  ResampleCase c = ResampleCase::stamped({0, 1, 12}, {0, 0, 0}, 1);
  c.options.max_fill = 10;
  EXPECT_EQ(run(c)->row_count(), 13);
  c.options.max_fill = 9;
  EXPECT_THAT([&] { run(c); }, fails_with("row 3: the time jumps by 11 s, which takes 10 output rows"));
  c.times = {INT64_MIN + 1, 0, INT64_MAX};
  c.options.target.counts_from_first = true;
  EXPECT_THAT([&] { run(c); }, fails_with("--max-fill"));
}

TEST_P(Resample, NoOutputTimeBringsAWarning) {
  const auto result = run(ResampleCase::stamped({1, 2}, {0, 0}, Rational(1, 60)));
  EXPECT_EQ(result->row_count(), 0);
  EXPECT_THAT(result->notes.warnings, HasSubstr("--origin first"));
}

}  // namespace
}  // namespace sig::test
