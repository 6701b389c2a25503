// Live streams with a column that is late, and the figures of a stream.

#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Rows at whole seconds of a ramp and a copy of it, of which the test says which cells are there.
class Waiting : public testing::Test {
 protected:
  void start(Method method = Method::linear) {
    options_.target.rate = 1;
    options_.method = method;
    stream_.emplace(collector_.context(true), schema_, options_);
  }
  // 'x' is a row with both cells, '.' one without the second.
  void feed(std::string_view pattern) {
    for (const char c : pattern) {
      const auto time = static_cast<Real>(fed_);
      stream_->feed(rows_of(schema_, {time, c == 'x' ? time : NAN}, {fed_++ * 1'000'000'000}));
    }
    collector_.land();
  }
  // The same for the rows that are out.
  std::string out() {
    collector_.land();
    std::string pattern;
    const std::vector<Real> values = reals_of(collector_);
    for (size_t row = 0; 2 * row < values.size(); ++row) {
      EXPECT_NEAR(values[2 * row], row, 1e-9);
      pattern +=
          std::isnan(values[2 * row + 1]) ? '.' : (std::abs(values[2 * row + 1] - row) < 1e-9 ? 'x' : '?');
    }
    return pattern;
  }

  Schema schema_ = schema_of({}, 2, Timing::stamped);
  ResampleOptions options_;
  Collector collector_{make_cpu_backend(1)};
  std::optional<Resampler> stream_;
  int64_t fed_ = 0;
};

TEST_F(Waiting, AColumnMayMissThreeRows) {
  start();
  feed("xxx...");
  EXPECT_EQ(out(), "xxx");
  feed("x");
  EXPECT_EQ(out(), "xxxxxxx");
  stream_->warn_so_far();
  EXPECT_THAT(collector_.notes.warnings, IsEmpty());
}

TEST_F(Waiting, ThenRowsGoOutWithoutItUntilItReturns) {
  start();
  feed("xxx....");
  EXPECT_EQ(out(), "xxx....");
  feed(".");
  EXPECT_EQ(out(), "xxx.....");
  feed("xx");
  EXPECT_EQ(out(), "xxx.....xx");
  stream_->warn_so_far();
  EXPECT_THAT(collector_.notes.warnings, HasSubstr("column 2 was late"));
  Stats stats;
  stream_->count(stats);
  EXPECT_EQ(stats.stalls, 1);
  EXPECT_EQ(stats.missing, 5);
}

TEST_F(Waiting, WaitSetsHowLong) {
  options_.wait = 6;
  start();
  feed("xxx......");
  EXPECT_EQ(out(), "xxx");
  EXPECT_EQ(stream_->look_ahead(), 7);
  feed(".");
  EXPECT_EQ(out(), "xxx.......");
}

TEST_F(Waiting, ASlowColumnIsWaitedForOnceItsStepIsKnown) {
  start();
  feed("x.........x.........x.........x");
  EXPECT_EQ(out(), "x.........xxxxxxxxxxxxxxxxxxxxx");
}

TEST_F(Waiting, HeldRowsGoOutWhenTheStreamPauses) {
  options_.wait = Rational(1, 5);
  start();
  feed("xxx");
  EXPECT_EQ(stream_->stall_timeout(), std::nullopt);
  feed(".");
  EXPECT_EQ(stream_->stall_timeout(), 0.2);
  stream_->give_up();
  EXPECT_EQ(out(), "xxx.");
  EXPECT_EQ(stream_->stall_timeout(), std::nullopt);
}

TEST_F(Waiting, ADeadColumnHoldsUpNoMethod) {
  for (const Method method : {Method::previous, Method::pchip, Method::spline, Method::sinc, Method::mean}) {
    collector_.results.clear();
    fed_ = 0;
    start(method);
    feed(std::string(100, 'x') + std::string(900, '.'));
    EXPECT_GE(static_cast<double>(collector_.row_count()), 1000 - stream_->look_ahead() - 1)
        << name_of(method);
    EXPECT_LT(stream_->look_ahead(), 300) << name_of(method);
  }
}

TEST_F(Waiting, FiguresCountWhatTheRowsHad) {
  start();
  for (const int64_t ms : {0, 100, 200, 200, 300, 250, 400, 500, 9000, 9100})
    stream_->feed(rows_of(schema_, {1, ms == 400 ? NAN : 2}, {ms * 1'000'000}));
  Stats stats;
  stream_->count(stats);
  EXPECT_EQ(stats.duplicate, 1);
  EXPECT_EQ(stats.late, 1);
  EXPECT_EQ(stats.missing, 1);
  EXPECT_EQ(stats.gaps, 1);
  EXPECT_NEAR(stats.rate, 10, 1e-9);
}

TEST_F(Waiting, WarningsComeAtTheFirstAndEachTenfoldCount) {
  start();
  feed("xx");
  for (int late = 0; late < 25; ++late) {
    stream_->feed(rows_of(schema_, {0, 0}, {0}));
    stream_->warn_so_far();
  }
  stream_->report();
  const std::string& warnings = collector_.notes.warnings;
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 3) << warnings;
  EXPECT_THAT(warnings, testing::ContainsRegex("1 row was late.*10 rows were late.*25 rows were late"));
}

TEST_P(Resample, LiveStallsGiveTheSameBitsForAnyCut) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    ResampleCase c = ResampleCase::random(seed, 0.02);
    Dice dice(seed);
    if (!c.schema.type.is_complex() && dice.chance(0.3)) c.options.method = Method::pchip;
    if (dice.chance(0.5)) c.options.wait = Rational(dice.from(0, 20), 1'000'000);
    const int64_t channels = c.schema.columns * c.schema.type.parts;
    for (int stall = 0; stall < 6; ++stall) {
      const int64_t channel = dice.from(0, channels - 1);
      const int64_t first = dice.from(0, c.rows() - 1);
      const int64_t end = std::min(first + dice.from(1, 200), c.rows());
      for (int64_t row = first; row < end; ++row) c.values[row * channels + channel] = NAN;
    }
    const auto bits = [&](int64_t most_rows) {
      Collector collector(backend());
      Resampler stream(collector.context(true), c.schema, c.options);
      collector.run(stream, c.schema, rows_of(c.schema, c.values, c.times), most_rows, seed);
      return bits_of(collector);
    };
    const auto whole = bits(0);
    EXPECT_TRUE(bits(3) == whole) << seed << ": " << c.describe();
    EXPECT_TRUE(bits(90) == whole) << seed << ": " << c.describe();
  }
}

}  // namespace
}  // namespace sig::test
