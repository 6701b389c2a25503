#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/align/aligner.h"
#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMs = 1'000'000;

struct Recording {
  InputDescription input;
  Rows rows;
};

// One column whose value is its time in milliseconds.
Recording ramp(const std::string& name, const std::vector<int64_t>& ms) {
  Recording recording{{schema_of({}, 1, Timing::stamped), name + ".csv", name, 0}, {}};
  std::vector<int64_t> times;
  times.reserve(ms.size());
  for (const int64_t time : ms) times.push_back(time * kMs);
  recording.rows = rows_of(recording.input.schema, {ms.begin(), ms.end()}, times);
  return recording;
}

// Plays files as the element does: each input that is wanted gets its next rows, drawn up to `most_rows`.
void play(Collector& collector, const std::vector<Recording>& recordings, const AlignOptions& options,
          int64_t most_rows = INT32_MAX, unsigned seed = 0) {
  std::vector<InputDescription> inputs;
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
    count > 0 ? aligner.feed(i, slice(input.schema, rows, fed[i], count), 0) : aligner.end(i);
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
    for (int64_t column = 0; column < collector.schema.columns; ++column, ++cell) {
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
  if (spans_all) options.span = Span::all;
  return options;
}

TEST(Align, GivesTheCommonTimeOrAllOfIt) {
  const std::vector inputs = {ramp("a", {0, 11, 22, 33}), ramp("b", {15, 45})};
  EXPECT_EQ(aligned(inputs, every(10)), "20:20,20 30:30,30");
  EXPECT_EQ(aligned(inputs, every(10, true)), "0:0, 10:10, 20:20,20 30:30,30 40:,40");
  EXPECT_EQ(aligned(inputs, every(0)), "22:22,22 33:33,33");
  EXPECT_EQ(aligned(inputs, every(0, true)), "0:0, 11:11, 22:22,22 33:33,33");
}

TEST(Align, GoesOnAfterAFullQueueOfRowsBeforeTheSpan) {
  std::vector<int64_t> ms(3000);
  std::iota(ms.begin(), ms.end(), 0);
  const Recording early = ramp("a", ms);
  const Recording late = ramp("b", {2998, 2999});
  AlignOptions options;
  options.resample.target.rate = 500'000;
  options.resample.method = Method::linear;
  Collector collector(make_cpu_backend(1));
  Aligner aligner(collector.context(), {early.input, late.input}, options, 0);
  aligner.feed(1, late.rows, 0);
  aligner.end(1);
  aligner.feed(0, early.rows, 0);
  ASSERT_TRUE(aligner.wants(0));
  aligner.end(0);
  collector.land();
  EXPECT_EQ(times_of(collector).size(), 501U);
}

TEST(Align, CountsStepsFromTheFirstInputsFirstRow) {
  AlignOptions options = every(10);
  options.resample.target.counts_from_first = true;
  EXPECT_EQ(aligned({ramp("a", {13, 40}), ramp("b", {0, 35})}, options), "13:13,13 23:23,23 33:33,33");
}

TEST(Align, MovesAnInputAndTakesTheFinestTick) {
  Recording fine = ramp("b", {0, 20'000});
  fine.input.schema.time.tick_exp = -12;
  fine.input.time_offset = Rational(-1, 200);
  Collector collector(make_cpu_backend(1));
  play(collector, {ramp("a", {0, 10, 20}), fine}, every(10));
  EXPECT_EQ(collector.schema.time.tick_exp, -12);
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
  std::vector<InputDescription> inputs(3, {schema_of({}, 2, Timing::stamped), "", "imu", 0});
  inputs[0].schema.names = {"x", "gps.x"};
  inputs[0].schema.side = {{"t", ColumnType::time, 0}};
  inputs[1].schema.names = {"x", "t"};
  inputs[1].schema.side = {{"stamp", ColumnType::time, 0}, {"note", ColumnType::text, 1}};
  inputs[1].label = "gps";
  const Schema joined = joined_schema(inputs);
  EXPECT_THAT(joined.names, ElementsAre("imu-1.x", "imu-1.gps.x", "gps.x", "gps.t", "imu-3.1", "imu-3.2"));
  EXPECT_THAT(joined.side,
              ElementsAre(SideColumn{"t", ColumnType::time, 0}, SideColumn{"note", ColumnType::text, 3}));
}

// Random inputs with missing cells, and options to go with them.
std::pair<std::vector<Recording>, AlignOptions> random_job(unsigned seed) {
  Dice dice(seed);
  AlignOptions options;
  options.span = dice.chance(0.5) ? Span::all : Span::common;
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
    const Schema schema =
        schema_of({}, dice.from(1, 3), is_regular ? Timing::regular : Timing::stamped, 700'000);
    const int64_t rows = dice.from(150, 400);
    std::vector<int64_t> times = is_regular ? std::vector<int64_t>() : dice.mesh(rows);
    const int64_t delay = dice.from(0, 15'000);
    for (int64_t& time : times) time += delay;
    recordings.push_back(
        {{schema, "input", "in", 0},
         rows_of(schema, dice.values(rows * schema.columns, Scalar::f64, dice.pick({0.0, 0.05})), times)});
  }
  return {recordings, options};
}

// What each input gives alone, by time.
std::map<Rational, std::vector<Real>> resampled(const Recording& recording, ResampleOptions options,
                                                const Recording& first, std::unique_ptr<Backend> backend) {
  if (!options.target.rate) options.target.times = std::make_shared<TimeList>(first.rows.times);
  Collector collector(std::move(backend));
  const Schema& schema = recording.input.schema;
  Resampler stream(collector.context(), schema, options);
  collector.run(stream, schema, recording.rows);
  std::map<Rational, std::vector<Real>> rows;
  const std::vector<Real> values = reals_of(collector);
  auto cell = values.begin();
  const Rational last = time_of(schema, recording.rows, recording.rows.count - 1);
  for (const Rational& time : times_of(collector)) {
    // A list gives its times outside the rows too.
    const bool is_inside =
        time >= time_of(schema, recording.rows, 0) &&
        (schema.time.timing == Timing::regular ? time < last + schema.time.step() : time <= last);
    if (options.target.rate || is_inside) rows[time].assign(cell, cell + schema.columns);
    cell += schema.columns;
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
      if (options.span == Span::common && count < recordings.size()) continue;
      times.push_back(time);
      for (size_t i = 0; i < alone.size(); ++i) {
        std::vector<Real> row = alone[i][time];
        row.resize(recordings[i].input.schema.columns, NAN);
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
  // A capital letter is a file.
  void start(const AlignOptions& options, std::string_view names = "ab") {
    std::vector<InputDescription> inputs;
    for (const char name : names) {
      inputs.push_back(ramp({name}, {0}).input);
      inputs.back().is_live = name >= 'a';
    }
    collector_.results.clear();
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
  // A sensor that samples every 10 ms from `first` to `last`. It sends `burst` rows at a time, `delay` late.
  struct Sensor {
    size_t input;
    int64_t first;
    int64_t last;
    int64_t delay = 0;
    int64_t burst = 1;
    bool ends = false;
  };
  void run(const std::vector<Sensor>& sensors) {
    std::multimap<int64_t, std::pair<size_t, std::vector<int64_t>>> arrivals;
    for (const auto& [input, first, last, delay, burst, ends] : sensors) {
      std::vector<int64_t> times;
      for (int64_t ms = first; ms <= last; ms += 10) {
        times.push_back(ms);
        if (std::ssize(times) == burst || ms + 10 > last)
          arrivals.emplace(ms + delay, std::pair(input, std::exchange(times, {})));
      }
      if (ends) arrivals.emplace(last + delay, std::pair(input, times));
    }
    for (const auto& [ms, sent] : arrivals) {
      wait_until(ms);
      ASSERT_TRUE(aligner_->wants(sent.first));
      aligner_->feed(sent.first, ramp("", sent.second).rows, static_cast<double>(ms) / 1000);
      if (sent.second.empty()) aligner_->end(sent.first);
    }
  }
  void end(std::initializer_list<size_t> inputs) {
    for (const size_t input : inputs) aligner_->end(input);
  }
  // Whether the output has a value for each of the sensor's rows.
  bool covers(const Sensor& sensor) {
    collector_.land();
    const std::vector<Real> values = reals_of(collector_);
    int64_t count = 0;
    size_t cell = sensor.input;
    for (const Rational& time : times_of(collector_)) {
      if (time >= sensor.first * kMs && time <= sensor.last * kMs && !std::isnan(values[cell])) ++count;
      cell += collector_.schema.columns;
    }
    return count == (sensor.last - sensor.first) / 10 + 1;
  }
  // For each column, the stretches of time in which it has its right values: "0-50 80-90|0-90". The rows
  // must be at most 10 ms apart for that.
  std::string filled() {
    collector_.land();
    const std::vector<Real> values = reals_of(collector_);
    const std::vector<Rational> times = times_of(collector_);
    const int64_t columns = collector_.schema.columns;
    std::string text;
    for (int64_t column = 0; column < columns; ++column) {
      std::vector<std::pair<double, double>> runs;
      for (size_t row = 0; row < times.size(); ++row) {
        const double ms = (times[row] / kMs).to_double();
        const Real value = values[row * columns + column];
        if (std::isnan(value) || std::abs(value - ms) > 1e-6) continue;
        if (runs.empty() || ms > runs.back().second + 10) runs.emplace_back(ms, ms);
        runs.back().second = ms;
      }
      if (column > 0) text += '|';
      for (const auto& run : runs)
        text += fmt::format("{}{}-{}", &run == runs.data() ? "" : " ", run.first, run.second);
    }
    return text;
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

TEST_F(LiveAlign, AStalledInputHoldsRowsForHalfASecondAndJoinsAgain) {
  for (const int64_t step : {10, 0}) {
    start(every(step));
    run(0, 3000, {0, 1});
    EXPECT_EQ(filled(), "0-3000|0-3000");
    EXPECT_NEAR(aligner_->latency(), 0.04, 1e-9);
    run(3010, 3500, {0});
    EXPECT_EQ(filled(), "0-3000|0-3000");
    run(3510, 3520, {0});
    EXPECT_EQ(filled(), "0-3020|0-3000");
    EXPECT_THAT(collector_.notes.warnings, AllOf(HasSubstr("b.csv: it was late"), HasSubstr("--wait")));
    run(3530, 3540, {0, 1});
    EXPECT_EQ(filled(), "0-3540|0-3000 3530-3540");
    EXPECT_EQ(aligner_->stats().stalls, 1);
    EXPECT_EQ(aligner_->stats_of_inputs()[0].stalls, 0);
  }
}

TEST_F(LiveAlign, ASensorThatIsBehindOrComesInBurstsLosesNoCell) {
  for (const int64_t step : {10, 0}) {
    for (const size_t behind : {0, 1}) {
      for (const auto& [delay, burst] : {std::pair{50, 1}, {1000, 1}, {0, 25}, {0, 100}, {700, 60}}) {
        start(every(step));
        run({{behind, 0, 6000, delay, burst}, {1 - behind, 0, 6000}});
        EXPECT_EQ(filled(), "0-6000|0-6000") << step << " " << behind << " " << delay << " " << burst;
        EXPECT_NEAR(aligner_->latency(), 0.04 + delay / 1e3 + (burst - 1) / 1e2, 0.002);
      }
    }
  }
  EXPECT_EQ(collector_.notes.warnings, "");
}

TEST_F(LiveAlign, ASlowSensorLosesNoCellBeforeItsStepIsKnown) {
  for (const int64_t step : {5000, 10'000}) {
    start(every(10));
    for (int64_t ms = 0; ms <= 3 * step; ms += 10) ms % step == 0 ? run(ms, ms, {0, 1}) : run(ms, ms, {0});
    end({0, 1});
    EXPECT_EQ(filled(), fmt::format("0-{0}|0-{0}", 3 * step));
  }
}

TEST_F(LiveAlign, TheWaitGrowsWithADelayAndShrinksAfterIt) {
  start(every(10));
  run({{0, 0, 20'000}, {1, 0, 5000}, {1, 5010, 17'000, 3000}});
  EXPECT_EQ(filled(), "0-17000|0-5000 7520-17000");
  EXPECT_GT(aligner_->latency(), 3);
  run(20'010, 150'000, {0, 1});
  EXPECT_LT(aligner_->latency(), 0.06);
}

TEST_F(LiveAlign, AStallOfASensorThatIsBehindLetsRowsGoOut) {
  start(every(10));
  run({{0, 0, 9000}, {1, 0, 3000, 1000}});
  EXPECT_EQ(filled(), "0-7000|0-3000");
}

TEST_F(LiveAlign, NeitherALongStallNorAGarbledStampIsADelay) {
  start(every(10));
  run(0, 3000, {0, 1});
  aligner_->feed(0, ramp("", {9'000'000}).rows, 3.001);
  run(3010, 4000, {0, 1});
  aligner_->feed(1, ramp("", {5}).rows, 4.001);
  run({{0, 4010, 31'000}, {1, 4010, 30'000, 0, 9999}, {1, 30'010, 31'000}});
  EXPECT_NEAR(aligner_->latency(), 0.04, 0.011);
}

TEST_F(LiveAlign, AnInputThatStartsLateOrEndsEarlyCostsTheOtherNoRow) {
  for (const int64_t step : {10, 0}) {
    for (const size_t brief : {0, 1}) {
      start(every(step));
      run({{brief, 4000, 5000}, {1 - brief, 0, 5000}});
      end({brief});
      run(5010, 6000, {1 - brief});
      EXPECT_EQ(filled(), brief == 0 ? "4000-5000|0-6000" : "0-6000|4000-5000") << step;
      EXPECT_FALSE(aligner_->is_over());
      end({1 - brief});
      EXPECT_TRUE(aligner_->is_over());
    }
  }
}

TEST_F(LiveAlign, NoSensorLosesARowWhateverTheOthersDo) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    AlignOptions options = every(dice.pick({0, 10}));
    options.resample.method = dice.pick({Method::linear, Method::previous, Method::pchip, Method::spline});
    start(options, "abc");
    std::vector<Sensor> sensors;
    for (const size_t input : {0, 1, 2}) {
      const int64_t first = dice.pick({0, 0, 30, 900, 5000});
      const int64_t last = first + 10 * dice.from(100, 500);
      const int64_t delay = dice.pick({0, 0, 40, 450});
      const int64_t burst = dice.pick({1, 1, 7, 50});
      const bool returns = dice.chance(0.4);
      sensors.push_back({input, first, last, delay, burst, !returns});
      if (returns) sensors.push_back({input, last + 20'000, last + 22'000, delay, burst, true});
    }
    run(sensors);
    EXPECT_TRUE(aligner_->is_over()) << seed;
    for (const Sensor& sensor : sensors)
      EXPECT_TRUE(covers(sensor)) << "seed " << seed << ", input " << sensor.input << ": " << filled();
  }
}

TEST_F(LiveAlign, TheCommonSpanEndsWithAnyInput) {
  for (const int64_t step : {10, 0}) {
    for (const size_t brief : {0, 1}) {
      AlignOptions options = every(step);
      options.span = Span::common;
      start(options);
      run({{brief, 100, 200}, {1 - brief, 0, 300}});
      end({brief});
      EXPECT_TRUE(aligner_->is_over());
      EXPECT_EQ(filled(), "100-200|100-200");
    }
  }
}

TEST_F(LiveAlign, AnInputWithNoRowsCostsTheOtherNone) {
  for (const int64_t step : {10, 0}) {
    for (const size_t dead : {0, 1}) {
      AlignOptions options = every(step);
      options.resample.target.counts_from_first = true;
      start(options);
      wait_until(20'000);
      run(20'000, 40'000, {1 - dead});
      EXPECT_THAT(filled(), HasSubstr("20000-3")) << step << " " << dead;
      end({0, 1});
      EXPECT_EQ(filled(), dead == 0 ? "|20000-40000" : "20000-40000|");
    }
  }
}

TEST_F(LiveAlign, TheLiveInputsSetTheSpanBesideAFile) {
  for (const int64_t step : {10, 0}) {
    for (const size_t file : {0, 1}) {
      for (const auto& [first, last] : {std::pair{0, 2000}, {500, 600}}) {
        start(every(step), file == 0 ? "Fa" : "aF");
        std::vector<int64_t> times;
        for (int64_t ms = first; ms <= last; ms += 10) times.push_back(ms);
        aligner_->feed(file, ramp("", times).rows, 0);
        run(300, 400, {1 - file});
        for (int64_t ms = 410; ms <= 900; ms += 10) {
          if (aligner_->wants(file)) end({file});
          run(ms, ms, {1 - file});
        }
        end({1 - file});
        EXPECT_TRUE(aligner_->is_over());
        const std::string own = first == 0 ? "300-900" : "500-600";
        EXPECT_EQ(filled(), file == 0 ? own + "|300-900" : "300-900|" + own) << step;
      }
    }
  }
}

TEST_F(LiveAlign, RowsWaitForAnAbsentInputAndTheOutputDoesNotEndWithoutIt) {
  for (const int64_t step : {10, 0}) {
    AlignOptions options = every(step);
    options.has_absent_inputs = true;
    start(options, "a");
    run(0, 3000, {0});
    EXPECT_EQ(filled(), "0-1500");
    end({0});
    EXPECT_FALSE(aligner_->is_over());
    out();
    InputDescription late = ramp("b", {0}).input;
    late.is_live = true;
    aligner_->renew(std::nullopt, late, 3);
    aligner_->forget_absent_inputs();
    run({{1, 2000, 4000, 1000}});
    end({1});
    EXPECT_TRUE(aligner_->is_over());
    EXPECT_EQ(filled(), "1510-3000|2000-4000");
  }
}

TEST_F(LiveAlign, TheRowsBeforeAnErrorOfItsOwnStillGoOut) {
  AlignOptions options = every(10);
  options.resample.method = Method::spline;
  options.resample.duplicates = Duplicates::error;
  start(options);
  run({{0, 0, 100}, {1, 0, 50}});
  EXPECT_THAT([&] { aligner_->feed(1, ramp("", {60, 70, 70, 80}).rows, 0.1); }, fails_with("b.csv: row 3"));
  aligner_->wind_up();
  end({0});
  EXPECT_TRUE(aligner_->is_over());
  EXPECT_EQ(filled(), "0-100|0-70");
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

TEST_F(LiveAlign, TheNextInputGivesTheTimesWhileTheFirstIsStalled) {
  for (const int64_t delay : {0, 300}) {
    start(every(0), "abc");
    run({{0, 0, 3000}, {0, 6000, 7000, 300 - delay}, {1, 3, 7003, delay}, {2, 6, 7006}});
    collector_.land();
    std::string last_digits;
    for (const Rational& time : times_of(collector_)) {
      const char digit = (time / kMs).to_string().back();
      if (!last_digits.ends_with(digit)) last_digits += digit;
    }
    EXPECT_THAT(last_digits, testing::AnyOf("030", "0360"));  // The third has the last row of the stall.
    EXPECT_EQ(filled(), "0-3000 6000-7000|10-7000|10-7000");
    EXPECT_EQ(aligner_->stats().stalls, 1);
  }
}

TEST_F(LiveAlign, ASlowFirstInputKeepsItsTimesWhateverTheWait) {
  AlignOptions options = every(0);
  options.resample.wait = Rational(1, 50);
  start(options);
  run({{0, 0, 0}, {0, 5000, 5000}, {0, 10'000, 10'000}, {0, 20'000, 20'000}, {1, 0, 21'000}});
  EXPECT_EQ(out(), "0:0,0 5000:5000,5000 10000:10000,10000 20000:20000,20000");
}

TEST_F(LiveAlign, AStallGivesUpTheSplinesLookAhead) {
  AlignOptions options = every(10);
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
      options.resample.method = method;
      start(options);
      run(0, 2020, {0, 1});
      if (ends) aligner_->end(1);
      run(2030, 5000, {0});
      EXPECT_EQ(aligner_->stats_of_inputs()[0].stalls, 0) << ends;
      EXPECT_THAT(out(), HasSubstr(method == Method::sum ? "2000:249500,6030 " : "2000:2000,2000 ")) << ends;
    }
  }
}

TEST_F(LiveAlign, RowsThatComeAfterTheirTimeHasGoneOutAreCounted) {
  AlignOptions options = every(10);
  options.resample.wait = Rational(3, 100);
  start(options);
  run(0, 10, {0, 1});
  run(20, 60, {0});
  out();
  aligner_->feed(1, ramp("", {20, 30, 40, 50, 60}).rows, 0.061);
  EXPECT_EQ(out(), "40:40,40 50:50,50 60:60,60");
  EXPECT_EQ(aligner_->stats_of_inputs()[1].late, 2);
}

TEST_F(LiveAlign, AnInputThatIsReplayedIsNotLateWhileItsRowsCome) {
  AlignOptions options = every(10);
  options.resample.wait = Rational(1, 10);
  start(options);
  run({{0, 0, 1000, -1000, 999}, {1, 0, 500, -420, 999}});
  EXPECT_NEAR(aligner_->deadline().value_or(0), 0.18, 1e-9);
}

TEST_F(LiveAlign, JitterIsNoReplay) {
  start(every(10));
  run(0, 3000, {0, 1});
  run(3010, 3200, {0});
  aligner_->feed(1, ramp("", {3010}).rows, 3.2);
  EXPECT_NEAR(aligner_->deadline().value_or(0), 3.02 + 1.5 * 0.19 + kLeastPause, 1e-9);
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
  InputDescription again = ramp("b", {0}).input;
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
