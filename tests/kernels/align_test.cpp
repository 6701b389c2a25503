#include <fmt/core.h>

#include <map>

#include "kernels/stream/aligner.h"
#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMs = 1'000'000;

struct Recording {
  AlignInput input;
  Rows rows;
};

// One column whose value is its time in milliseconds.
Recording ramp(const std::string& name, const std::vector<int64_t>& ms) {
  Recording recording{{format_of({}, 1, Timing::stamped), name + ".csv", name, 0}, {}};
  std::vector<int64_t> times;
  times.reserve(ms.size());
  for (const int64_t time : ms) times.push_back(time * kMs);
  recording.rows = rows_of(recording.input.format, {ms.begin(), ms.end()}, times);
  return recording;
}

// Plays files as the element does: each input that is wanted gets its next rows, drawn up to `most_rows`.
void play(Collector& collector, const std::vector<Recording>& recordings, const AlignOptions& options,
          int64_t most_rows = INT32_MAX, unsigned seed = 0) {
  std::vector<AlignInput> inputs;
  inputs.reserve(recordings.size());
  for (const Recording& recording : recordings) inputs.push_back(recording.input);
  Aligner aligner(collector.context(), inputs, options, 0);
  Dice dice(seed);
  std::vector<int64_t> fed(inputs.size());
  for (;;) {
    std::vector<size_t> wanted;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (aligner.wants(i)) wanted.push_back(i);
    }
    if (wanted.empty()) break;
    const size_t i = wanted[dice.from(0, std::ssize(wanted) - 1)];
    const auto& [input, rows] = recordings[i];
    const int64_t count = std::min(dice.from(1, most_rows), rows.count - fed[i]);
    count > 0 ? aligner.feed(i, slice(input.format, rows, fed[i], count), 0) : aligner.end(i);
    fed[i] += count;
  }
  ASSERT_TRUE(aligner.is_over()) << "it wants nothing, and has not finished";
  collector.land();
  aligner.report();
}

// "time:cell,cell" for each row, in milliseconds; a missing cell is empty.
std::string text_of(Collector& collector) {
  collector.land();
  std::string text;
  const std::vector<Real> values = reals_of(collector);
  size_t cell = 0;
  for (const Rational& time : times_of(collector)) {
    text += (text.empty() ? "" : " ") + (time / kMs).to_string();
    for (int64_t column = 0; column < collector.format.columns; ++column, ++cell) {
      text += column == 0 ? ':' : ',';
      if (!std::isnan(values[cell])) text += fmt::format("{:.6g}", static_cast<double>(values[cell]));
    }
  }
  return text;
}

std::string aligned(const std::vector<Recording>& recordings, const AlignOptions& options) {
  Collector collector(make_cpu_backend(1));
  play(collector, recordings, options, 2);
  return text_of(collector);
}

AlignOptions every(int64_t ms, bool spans_all = false) {
  AlignOptions options;
  if (ms > 0) options.resample.target.rate = Rational(1000, ms);
  options.spans_all = spans_all;
  return options;
}

TEST(Align, GivesTheCommonTimeOrAllOfIt) {
  const std::vector inputs = {ramp("a", {0, 11, 22, 33}), ramp("b", {15, 45})};
  EXPECT_EQ(aligned(inputs, every(10)), "20:20,20 30:30,30");
  EXPECT_EQ(aligned(inputs, every(10, true)), "0:0, 10:10, 20:20,20 30:30,30 40:,40");
  EXPECT_EQ(aligned(inputs, every(0)), "22:22,22 33:33,33");
  EXPECT_EQ(aligned(inputs, every(0, true)), "0:0, 11:11, 22:22,22 33:33,33");
}

TEST(Align, CountsStepsFromTheFirstInputsFirstRow) {
  AlignOptions options = every(10);
  options.resample.target.counts_from_first = true;
  EXPECT_EQ(aligned({ramp("a", {13, 40}), ramp("b", {0, 35})}, options), "13:13,13 23:23,23 33:33,33");
}

TEST(Align, MovesAnInputAndTakesTheFinestTick) {
  Recording fine = ramp("b", {0, 20'000});
  fine.input.format.tick_exp = -12;
  fine.input.time_offset = Rational(-1, 200);
  Collector collector(make_cpu_backend(1));
  play(collector, {ramp("a", {0, 10, 20}), fine}, every(10));
  EXPECT_EQ(collector.format.tick_exp, -12);
  EXPECT_EQ(text_of(collector), "0:0,5000 10000:10,15000");
}

TEST(Align, NoOverlapGivesEachSpan) {
  for (const int64_t step : {0, 10}) {
    EXPECT_THAT(
        [&] {
          aligned({ramp("a", {0, 10, 20}), ramp("b", {500, 600, 1500})}, every(step));
        },
        fails_with("a.csv runs from 0 s to 0.02 s; b.csv runs from 0.5 s to 1.5 s"));
  }
}

TEST(Align, RowsBetweenFarInputsCountTowardsMaxFill) {
  const std::vector inputs = {ramp("a", {0, 1}), ramp("b", {1'700'000'000'000, 1'700'000'000'001})};
  AlignOptions options = every(1, true);
  EXPECT_THAT([&] { aligned(inputs, options); }, fails_with("--max-fill"));
  options.resample.drops_missing = true;
  EXPECT_EQ(aligned(inputs, options), "0:0, 1:1, 1700000000000:,1.7e+12 1700000000001:,1.7e+12");
}

TEST(Align, AnErrorNamesItsInput) {
  AlignOptions options = every(10);
  options.resample.duplicates = Duplicates::error;
  EXPECT_THAT(
      [&] {
        aligned({ramp("a", {0, 20}), ramp("b", {0, 5, 5, 20})}, options);
      },
      fails_with("b.csv: row 3"));
}

TEST(Align, ClashingNamesGetTheirLabels) {
  std::vector<AlignInput> inputs(3, {format_of({}, 2, Timing::stamped), "", "imu", 0});
  inputs[0].format.names = {"x", "gps.x"};
  inputs[0].format.side = {{"t", SideColumn::Kind::time, 0}};
  inputs[1].format.names = {"x", "t"};
  inputs[1].format.side = {{"stamp", SideColumn::Kind::time, 0}, {"note", SideColumn::Kind::text, 1}};
  inputs[1].label = "gps";
  const Format joined = joined_format(inputs);
  EXPECT_THAT(joined.names, ElementsAre("imu-1.x", "imu-1.gps.x", "gps.x", "gps.t", "imu-3.1", "imu-3.2"));
  EXPECT_THAT(joined.side, ElementsAre(SideColumn{"t", SideColumn::Kind::time, 0},
                                       SideColumn{"note", SideColumn::Kind::text, 3}));
}

// Random inputs with missing cells, and options to go with them.
std::pair<std::vector<Recording>, AlignOptions> random_job(unsigned seed) {
  Dice dice(seed);
  AlignOptions options;
  options.spans_all = dice.chance(0.5);
  options.chooses_method = false;
  ResampleOptions& resample = options.resample;
  const bool has_rate = dice.chance(0.5);
  if (has_rate) resample.target.rate = Rational(dice.pick({1'000'000, 1'100'003, 200'000}));
  resample.method = has_rate ? dice.pick({Method::linear, Method::spline, Method::mean, Method::sinc})
                             : dice.pick({Method::linear, Method::spline, Method::pchip, Method::previous});
  if (dice.chance(0.4)) resample.max_gap = Rational(1, 400'000);
  if (dice.chance(0.3)) resample.target.start = dice.from(20'000, 40'000);
  if (dice.chance(0.3)) resample.target.end = dice.from(60'000, 200'000);
  std::vector<Recording> recordings;
  for (int64_t i = dice.from(2, 3); i > 0; --i) {
    const bool is_regular = !recordings.empty() && dice.chance(0.3);
    const Format format =
        format_of({}, dice.from(1, 3), is_regular ? Timing::regular : Timing::stamped, 700'000);
    const int64_t rows = dice.from(150, 400);
    std::vector<int64_t> times = is_regular ? std::vector<int64_t>() : dice.mesh(rows);
    const int64_t delay = dice.from(0, 15'000);
    for (int64_t& time : times) time += delay;
    recordings.push_back(
        {{format, "input", "in", 0},
         rows_of(format, dice.values(rows * format.columns, Scalar::f64, dice.pick({0.0, 0.05})), times)});
  }
  return {recordings, options};
}

// What each input gives alone, by time.
std::map<Rational, std::vector<Real>> resampled(const Recording& recording, ResampleOptions options,
                                                const Recording& first, std::unique_ptr<Backend> backend) {
  if (!options.target.rate) options.target.times = std::make_shared<TimeList>(first.rows.times);
  Collector collector(std::move(backend));
  const Format& format = recording.input.format;
  Resampler stream(collector.context(), format, options);
  collector.run(stream, format, recording.rows);
  std::map<Rational, std::vector<Real>> rows;
  const std::vector<Real> values = reals_of(collector);
  auto cell = values.begin();
  const Rational last = time_of(format, recording.rows, recording.rows.count - 1);
  for (const Rational& time : times_of(collector)) {
    // A list gives its times outside the rows too.
    const bool is_inside = time >= time_of(format, recording.rows, 0) &&
                           (format.timing == Timing::regular ? time < last + format.step() : time <= last);
    if (options.target.rate || is_inside) rows[time].assign(cell, cell + format.columns);
    cell += format.columns;
  }
  return rows;
}

TEST_P(Resample, AligningEqualsResamplingEachInputForAnyCutAndOrder) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto [recordings, options] = random_job(seed);
    std::vector<std::map<Rational, std::vector<Real>>> alone;
    std::map<Rational, size_t> inputs_at;
    for (const Recording& recording : recordings) {
      alone.push_back(resampled(recording, options.resample, recordings[0], backend()));
      for (const auto& [time, row] : alone.back()) ++inputs_at[time];
    }
    std::vector<Rational> times;
    std::vector<Real> wanted;
    for (const auto& [time, count] : inputs_at) {
      if (!options.spans_all && count < recordings.size()) continue;
      times.push_back(time);
      for (size_t i = 0; i < alone.size(); ++i) {
        std::vector<Real> row = alone[i][time];
        row.resize(recordings[i].input.format.columns, NAN);
        wanted.insert(wanted.end(), row.begin(), row.end());
      }
    }
    for (const int64_t most_rows : {5, 1000}) {
      Collector collector(backend());
      play(collector, recordings, options, most_rows, seed);
      EXPECT_TRUE(times_of(collector) == times) << "seed " << seed;
      const auto is_same = [](Real a, Real b) { return a == b || (std::isnan(a) && std::isnan(b)); };
      EXPECT_TRUE(std::ranges::equal(reals_of(collector), wanted, is_same)) << "seed " << seed;
    }
  }
}

// Counts the rows, and the most memory that was out at once.
class Scales : public Collector {
 public:
  Scales() : Collector(make_cpu_backend(1)) {}

  Bytes allocate(size_t size) override {
    Bytes bytes = allocate_bytes(size);
    most = std::max(most, *held_ += size);
    bytes.owner = {bytes.data, [owner = bytes.owner, held = held_, size](const void*) { *held -= size; }};
    return bytes;
  }
  void send(Finish finish) override {
    for (const Rows& done : finish({})) rows += done.count;
  }

  size_t most = 0;
  int64_t rows = 0;

 private:
  std::shared_ptr<size_t> held_ = std::make_shared<size_t>();
};

TEST(Align, ALongFillIsNotHeldInMemory) {
  Scales scales;
  play(scales, {ramp("a", {0, 9'000'000}), ramp("b", {0, 9'000'000})}, every(1));
  EXPECT_EQ(scales.rows, 9'000'001);
  EXPECT_LT(scales.most, 24 << 20);
}

// Two live ramps, whose rows arrive at their own time.
class LiveAlign : public testing::Test {
 protected:
  void start(const AlignOptions& options) {
    std::vector inputs = {ramp("a", {0}).input, ramp("b", {0}).input};
    for (AlignInput& input : inputs) input.is_live = true;
    aligner_.emplace(collector_.context(), inputs, options, 0);
  }
  void wait_until(int64_t ms) {
    const double now = static_cast<double>(ms) / 1000 + 1e-6;
    while (aligner_->deadline().value_or(INFINITY) <= now) aligner_->expire(now);
  }
  // Each of `inputs` sends a row every 10 ms.
  void run(int64_t first, int64_t last, std::initializer_list<size_t> inputs) {
    for (int64_t ms = first; ms <= last; ms += 10) {
      wait_until(ms);
      for (const size_t input : inputs) {
        ASSERT_TRUE(aligner_->wants(input));
        aligner_->feed(input, ramp("", {ms}).rows, static_cast<double>(ms) / 1000);
      }
    }
  }
  // The rows that have gone out since the last call.
  std::string out() {
    std::string text = text_of(collector_);
    collector_.results.clear();
    return text;
  }

  Collector collector_{make_cpu_backend(1)};
  std::optional<Aligner> aligner_;
};

TEST_F(LiveAlign, AStalledInputHoldsRowsForThreeStepsAndJoinsAgain) {
  for (const int64_t step : {10, 0}) {
    start(every(step));
    run(0, 20, {0, 1});
    EXPECT_EQ(out(), "0:0,0 10:10,10 20:20,20");
    run(30, 50, {0});
    EXPECT_EQ(out(), "");
    run(60, 70, {0});
    EXPECT_EQ(out(), "30:30, 40:40,");
    EXPECT_THAT(collector_.notes.warnings, AllOf(HasSubstr("b.csv: it was late"), HasSubstr("--wait")));
    run(80, 90, {0, 1});
    EXPECT_EQ(out(), "50:50, 60:60, 70:70, 80:80,80 90:90,90");
    EXPECT_EQ(aligner_->stats().stalls, 1);
    EXPECT_EQ(aligner_->stats(0).stalls, 0);
    EXPECT_NEAR(aligner_->latency(), 0.04, 1e-9);
  }
}

TEST_F(LiveAlign, RowsGoOutAfterWaitThoughNothingMoreComes) {
  AlignOptions options = every(10);
  options.resample.wait = Rational(1, 10);
  start(options);
  run(0, 10, {0, 1});
  run(20, 30, {1});
  out();
  wait_until(119);
  EXPECT_EQ(out(), "");
  wait_until(130);
  EXPECT_EQ(out(), "20:,20 30:,30");
}

TEST_F(LiveAlign, AStallOfTheInputThatGivesTheTimesIsReportedOnce) {
  start(every(0));
  run(0, 20, {0, 1});
  wait_until(10'000);
  EXPECT_EQ(collector_.notes.warnings, "");
  wait_until(60'000);
  EXPECT_THAT(collector_.notes.warnings, AllOf(HasSubstr("a.csv: it has sent nothing"), HasSubstr("--rate")));
  EXPECT_EQ(aligner_->stats(0).stalls, 1);
  out();
  run(60'000, 60'010, {0, 1});
  EXPECT_THAT(out(), testing::EndsWith("60010:60010,60010"));
}

TEST_F(LiveAlign, AStallGivesUpTheSplinesLookAhead) {
  AlignOptions options = every(10);
  options.chooses_method = false;
  options.resample.method = Method::spline;
  start(options);
  run(0, 2000, {0, 1});
  run(2010, 4000, {0});
  EXPECT_THAT(out(), HasSubstr("1990:1990,1990 2000:2000,2000 2010:2010, "));
}

TEST_F(LiveAlign, AnInputThatEndsOrStallsMakesNoOtherLate) {
  for (const Method method : {Method::sum, Method::spline}) {
    for (const bool ends : {true, false}) {
      AlignOptions options = every(1000);
      options.chooses_method = false;
      options.spans_all = true;
      options.resample.method = method;
      start(options);
      run(0, 2020, {0, 1});
      if (ends) aligner_->end(1);
      run(2030, 5000, {0});
      EXPECT_EQ(aligner_->stats(0).stalls, 0) << ends;
      EXPECT_THAT(out(), HasSubstr(method == Method::sum ? "2000:249500,6030 " : "2000:2000,2000 ")) << ends;
    }
  }
}

TEST_F(LiveAlign, RowsThatComeAfterTheirTimeHasGoneOutAreCounted) {
  start(every(10));
  run(0, 10, {0, 1});
  run(20, 60, {0});
  out();
  aligner_->feed(1, ramp("", {20, 30, 40, 50, 60}).rows, 0.061);
  EXPECT_EQ(out(), "40:40,40 50:50,50 60:60,60");
  EXPECT_EQ(aligner_->stats(1).late, 2);
}

TEST_F(LiveAlign, AnInputThatIsReplayedGetsTimeToCatchUp) {
  start(every(10));
  aligner_->feed(0, ramp("", {0, 10, 20, 30, 40}).rows, 0);
  aligner_->feed(1, ramp("", {0, 10, 20}).rows, 0);
  EXPECT_EQ(aligner_->deadline(), kLeastPause);
}

TEST_F(LiveAlign, JitterIsNoReplay) {
  start(every(10));
  run(0, 1000, {0, 1});
  aligner_->feed(1, ramp("", {1010}).rows, 1.001);
  run(1010, 1020, {0});
  EXPECT_NEAR(aligner_->deadline().value_or(0), 1.05, 1e-9);
}

TEST_F(LiveAlign, TheLatencyIsNoGuess) {
  start(every(10));
  run(0, 0, {0, 1});
  EXPECT_EQ(aligner_->latency(), 0);
}

TEST_F(LiveAlign, TheOnlyRowOfAStalledInputCountsUnlessItIsGarbled) {
  for (const int64_t only : {0, 9'000'000}) {
    AlignOptions options = every(10);
    options.resample.wait = Rational(1, 100);
    start(options);
    aligner_->feed(1, ramp("", {only}).rows, 0);
    run(0, 30, {0});
    EXPECT_EQ(out(), only == 0 ? "0:0,0 10:10, 20:20," : "0:0, 10:10, 20:20,");
    run(40, 50, {0, 1});
    EXPECT_THAT(out(), HasSubstr("50:50,50"));
  }
}

TEST_F(LiveAlign, AnInputIsNotLateWhileDejitterCollectsItsFirstStamps) {
  AlignOptions options = every(10);
  options.resample.dejitters = true;
  options.resample.wait = Rational(1, 4);
  start(options);
  for (int64_t ms = 0; ms < 3000; ms += 200) {
    run(ms, ms, {0, 1});
    run(ms + 10, ms + 190, {0});
  }
  EXPECT_THAT(out(), testing::StartsWith("0:0,0 10:10,10 "));
  EXPECT_EQ(aligner_->stats().stalls, 0);
}

TEST_F(LiveAlign, ARemovedInputIsMissingUntilItIsRenewed) {
  start(every(10));
  run(0, 10, {0, 1});
  aligner_->remove(1);
  run(20, 20, {0});
  EXPECT_EQ(out(), "0:0,0 10:10,10 20:20,");
  AlignInput again = ramp("b", {0}).input;
  again.is_live = true;
  EXPECT_EQ(aligner_->renew(1, again, 0.025), 1);
  run(30, 40, {0, 1});
  EXPECT_EQ(out(), "30:30,30 40:40,40");
  EXPECT_EQ(aligner_->renew(std::nullopt, again, 0.045), 2);
  run(50, 60, {0, 1, 2});
  EXPECT_EQ(out(), "50:50,50,50 60:60,60,60");
}

}  // namespace
}  // namespace sig::test
