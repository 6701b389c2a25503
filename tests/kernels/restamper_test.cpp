#include "kernels/order/restamper.h"

#include <cmath>
#include <numeric>

#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Seconds = std::vector<double>;
using Ticks = std::vector<int64_t>;

constexpr int64_t kEpoch = 1'760'000'000'123'456'789;

struct Outcome {
  Ticks times;
  std::vector<int64_t> rows;    // Their numbers in the input.
  std::vector<int64_t> starts;  // Of the rows that start anew.
  int64_t most_held = 0;
  Notes notes;
  Stats stats;
};

Outcome run_cut(const Ticks& stamps, const Restamper::Options& options, int64_t most_rows) {
  const Schema schema = schema_of({Scalar::f64}, 1, Timing::stamped);
  std::vector<double> numbers(stamps.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  Rows all;
  all.count = std::ssize(stamps);
  all.values = bytes_of(numbers);
  all.times = bytes_of(stamps);

  Restamper restamper(schema, options);
  Outcome got;
  const auto keep = [&](const std::vector<Restamper::Stretch>& stretches) {
    for (const auto& [rows, starts_anew] : stretches) {
      EXPECT_GT(rows.count, 0);
      if (starts_anew) got.starts.push_back(std::llround(rows.values.as<const double>()[0]));
      for (const double number : rows.values.as<const double>()) got.rows.push_back(std::llround(number));
      std::ranges::copy(rows.times.as<const int64_t>(), std::back_inserter(got.times));
    }
  };
  Dice dice(1);
  for (int64_t first = 0; first < all.count;) {
    const int64_t count = std::min(dice.from(1, most_rows), all.count - first);
    keep(restamper.feed(slice(schema, all, first, count)));
    first += count;
    if (first > all.count / 10) got.most_held = std::max(got.most_held, first - std::ssize(got.rows));
  }
  keep(restamper.flush());
  restamper.report(got.notes, true);
  restamper.count(got.stats);
  return got;
}

// Row by row, having checked that other cuts give the same.
Outcome run(const Ticks& stamps, const Restamper::Options& options) {
  Outcome got = run_cut(stamps, options, stamps.size() > 100'000 ? 300 : 1);
  for (const int64_t most_rows : {17, 1'000'000}) {
    const Outcome other = run_cut(stamps, options, most_rows);
    EXPECT_TRUE(other.times == got.times && other.rows == got.rows && other.starts == got.starts);
    EXPECT_EQ(other.notes.warnings + other.notes.summary, got.notes.warnings + got.notes.summary);
  }
  return got;
}

Seconds even(int64_t count, double rate) {
  Seconds times(count);
  for (int64_t row = 0; row < count; ++row) times[row] = static_cast<double>(row) / rate;
  return times;
}

Seconds without(Seconds times, int64_t first, int64_t count) {
  times.erase(times.begin() + first, times.begin() + first + count);
  return times;
}

// Rows keep their order, so one that is held up holds up those behind it.
Seconds delayed(Seconds times, double most) {
  Dice dice(2);
  double latest = times[0];
  for (double& time : times) time = latest = std::max(latest, time + dice.between(0, most));
  return times;
}

Seconds polled(Seconds times, double period) {
  for (double& time : times) time = std::ceil(time / period) * period;
  return times;
}

Ticks ticks_of(const Seconds& times) {
  Ticks ticks;
  for (const double time : times) ticks.push_back(kEpoch + std::llround(time * 1e9));
  return ticks;
}

// From the least error to the greatest, in seconds: a constant delay cannot be known.
double error_range(const Outcome& got, const Seconds& truth, size_t first_row = 0) {
  Seconds errors;
  for (size_t row = first_row; row < truth.size(); ++row) {
    errors.push_back(static_cast<double>(got.times.at(row) - kEpoch) / 1e9 - truth[row]);
  }
  return std::ranges::max(errors) - std::ranges::min(errors);
}

class Dejitter : public testing::TestWithParam<bool> {
 protected:
  static bool is_live() { return GetParam(); }

  static Outcome dejitter(const Ticks& stamps) {
    Outcome got = run(stamps, {.dejitters = true, .is_live = is_live()});
    EXPECT_EQ(got.rows.size(), stamps.size());
    EXPECT_TRUE(std::ranges::is_sorted(got.rows));
    std::vector<int64_t> steps_back;
    for (size_t row = 1; row < got.times.size(); ++row) {
      if (got.times[row] <= got.times[row - 1]) steps_back.push_back(got.rows[row]);
    }
    EXPECT_EQ(steps_back, got.starts);
    return got;
  }
  static Outcome dejitter(const Seconds& stamps) { return dejitter(ticks_of(stamps)); }
};

INSTANTIATE_TEST_SUITE_P(As, Dejitter, testing::Bool(),
                         [](const auto& live) { return live.param ? "live" : "file"; });

TEST_P(Dejitter, EvenStampsKeepEveryDigit) {
  Ticks stamps(5000);
  for (int64_t row = 0; row < 5000; ++row) stamps[row] = kEpoch + row * 3'999'997;
  const Outcome got = dejitter(stamps);
  EXPECT_TRUE(got.times == stamps);
  EXPECT_EQ(got.notes.warnings, "");
  EXPECT_THAT(got.notes.summary, HasSubstr("250.0002 Hz, removing 0 s"));
}

TEST_P(Dejitter, RemovesBurstsAndCoarseStamps) {
  struct Case {
    double rate, period, seconds, most_error;
  };
  for (const Case& each : {Case{199.7, 0.02, 60, 1e-3}, Case{30'003, 0.01, 15, 1e-5},
                           Case{1000.2, 0.001, 30, 3e-4}, Case{100.02, 1, 200, 0.03}}) {
    const Seconds truth = even(std::llround(each.rate * each.seconds), each.rate);
    const Outcome got = dejitter(polled(truth, each.period));
    EXPECT_LT(error_range(got, truth, truth.size() / 3), each.most_error) << each.rate;
    EXPECT_EQ(got.notes.warnings, "") << each.rate;
  }
}

TEST_P(Dejitter, RemovesJitterAtAnyRate) {
  for (const double rate : {1.0002, 49.99, 2000.3}) {
    const Seconds truth = even(10'000, rate);
    const Outcome got = dejitter(delayed(truth, 0.8 / rate));
    EXPECT_LT(error_range(got, truth, is_live() ? 2000 : 0) * rate, 0.2) << rate;
    EXPECT_EQ(got.notes.warnings, "") << rate;
  }
}

TEST_P(Dejitter, FollowsAChangeOfDrift) {
  Seconds truth = even(30'000, 100);
  for (double& time : truth) time += 0.002 * std::max(time - 100, 0.0);
  const Outcome got = dejitter(delayed(truth, 0.004));
  EXPECT_LT(error_range(got, truth), 0.012);
  EXPECT_LT(error_range(got, truth, 20'000), 0.0005);
}

TEST_P(Dejitter, ADelayThatCatchesUpIsNoDropout) {
  const Seconds truth = even(10'000, 100.01);
  Seconds stamps = truth;
  stamps[0] += 2;  // A backlog.
  stamps[4000] += 3;
  for (int row = 7000; row < 7200; ++row) stamps[row] += 0.005 * (7200 - row);  // At twice the pace.
  const Outcome got = dejitter(delayed(stamps, 0.002));
  EXPECT_LT(error_range(got, truth, 1000), 0.0005);
  EXPECT_EQ(got.notes.warnings, "");
  EXPECT_THAT(got.notes.summary, HasSubstr("delays of up to 2.99"));
}

TEST_P(Dejitter, CountsLostRows) {
  const Seconds truth = without(without(without(even(10'000, 100.01), 7000, 900), 5000, 2), 3000, 1);
  const Outcome got = dejitter(delayed(truth, 0.003));
  EXPECT_LT(error_range(got, truth, 1000), 0.001);
  EXPECT_EQ(got.notes.warnings,
            "row 3001: --dejitter started anew after a dropout or a shift of the clock (3 times)\n");
}

TEST_P(Dejitter, CountsRowsThatAreLostOften) {
  Dice dice(3);
  Seconds truth = even(10'000, 250);
  std::erase_if(truth, [&](double) { return dice.chance(0.01); });
  EXPECT_LT(error_range(dejitter(delayed(truth, 0.001)), truth, 2500), 0.001);
}

TEST_P(Dejitter, KeepsTheRateAcrossADropoutAmongBursts) {
  const Seconds truth = without(even(20'000, 199.7), 10'000, 777);
  const Outcome got = dejitter(polled(truth, 0.02));
  EXPECT_LT(error_range(got, truth, 3000), 0.005);
  EXPECT_LT(error_range(got, truth, 12'000), 0.001);
  EXPECT_THAT(got.notes.warnings, HasSubstr("(1 time)"));
}

TEST_P(Dejitter, AClockThatIsSetBackStartsAnew) {
  for (const double back : {0.3, 50.0, 1.7e9}) {
    Seconds truth = even(8000, 100);
    Seconds stamps = delayed(truth, 0.002);
    for (int row = 5000; row < 8000; ++row) truth[row] -= back, stamps[row] -= back;
    const Outcome got = dejitter(stamps);
    EXPECT_THAT(got.starts, ElementsAre(5000));
    EXPECT_LT(error_range(got, truth, 1000), 0.001);
    EXPECT_THAT(got.notes.warnings, HasSubstr("row 5001: the clock was set back"));
  }
}

TEST_P(Dejitter, OnlyALiveJumpPastTheLimitStartsAnew) {
  const Outcome got = run(ticks_of(without(even(9000, 100), 1000, 7000)),
                          {.dejitters = true, .is_live = is_live(), .longest_jump = 60 * kSecond});
  EXPECT_EQ(got.starts, is_live() ? std::vector<int64_t>{1000} : std::vector<int64_t>{});
}

TEST_P(Dejitter, ReplacesGarbledStamps) {
  const Seconds truth = even(6000, 100);
  Ticks stamps = ticks_of(delayed(truth, 0.002));
  stamps[0] = 7;
  stamps[2000] = INT64_MAX;
  stamps[3000] = INT64_MIN;
  stamps[4000] -= kSecond;
  const Outcome got = dejitter(stamps);
  EXPECT_LT(error_range(got, truth), 0.002);
  EXPECT_THAT(got.notes.warnings, HasSubstr("row 1: 3 stamps were garbled"));
  EXPECT_THAT(got.notes.warnings, HasSubstr("row 4001: 1 row was stamped too early"));
}

TEST_P(Dejitter, LearnsANewRate) {
  for (const double factor : {0.4, 1.3}) {
    Seconds truth = even(8000, 100);
    for (double& time : truth) time = time < 40 ? time : 40 + (time - 40) * factor;
    const Outcome got = dejitter(delayed(truth, 0.001));
    EXPECT_LT(error_range(got, truth, 5000), 0.0005) << factor;
    EXPECT_THAT(got.notes.warnings, HasSubstr("started anew"));
  }
}

TEST_P(Dejitter, WarnsOfRowsThatAreNotEven) {
  Dice dice(4);
  Seconds stamps(5000);
  for (size_t row = 1; row < stamps.size(); ++row)
    stamps[row] = stamps[row - 1] - 0.01 * std::log(dice.between(1e-9, 1));
  EXPECT_THAT(dejitter(stamps).notes.warnings, HasSubstr("do not look evenly sampled"));
}

TEST_P(Dejitter, LeavesStampsThatGiveNoLine) {
  const Ticks stamps(50, kEpoch);
  const Outcome got = run(stamps, {.dejitters = true, .is_live = is_live()});
  EXPECT_EQ(got.times, stamps);
  EXPECT_THAT(got.notes.warnings, HasSubstr("no rising line through 50 stamps"));
}

TEST_P(Dejitter, AnyStampsGiveEveryRowOnce) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    Ticks stamps(dice.from(1, dice.pick({5, 1000})));
    const double wildness = dice.pick({0.003, 0.05, 0.9});
    const int64_t step = dice.pick<int64_t>({1, 1000, kSecond / 50, 100 * kSecond});
    int64_t time = 0;
    for (int64_t& stamp : stamps) {
      time += dice.chance(wildness) ? dice.from(-50 * step, 50 * step) : step;
      stamp = dice.chance(wildness / 4) ? dice.from(INT64_MIN, INT64_MAX) : time;
    }
    const Outcome got =
        run(stamps, {.dejitters = true, .is_live = is_live(), .longest_jump = 1000 * kSecond});
    EXPECT_EQ(got.rows.size(), stamps.size()) << seed;
  }
}

TEST(LiveDejitter, HoldsNoRowInOrdinaryRunning) {
  const Seconds truth = even(20'000, 199.7);
  for (const Seconds& stamps : {delayed(truth, 0.004), polled(truth, 0.02)}) {
    EXPECT_EQ(run(ticks_of(stamps), {.dejitters = true, .is_live = true}).most_held, 0);
  }
}

TEST(FileDejitter, ASteadyDelayThatEndsIsNoDropout) {
  const Seconds truth = even(6000, 100);
  Seconds stamps = truth;
  for (int row = 3000; row < 3150; ++row) stamps[row] += 0.05;
  const Outcome got = run(ticks_of(delayed(stamps, 0.002)), {.dejitters = true});
  EXPECT_LT(error_range(got, truth), 0.0005);
  EXPECT_EQ(got.notes.warnings, "");
}

constexpr Restamper::Options kLive{.is_live = true, .longest_jump = 100'000 * kSecond};

TEST(Jumps, OrdinaryRowsPassWithoutACopy) {
  const Schema schema = schema_of({Scalar::f64}, 1, Timing::stamped);
  const Rows rows = rows_of(schema, std::vector<Real>(200, 0), ticks_of(even(200, 100)));
  for (const bool is_live : {false, true}) {
    Restamper restamper(schema, {.is_live = is_live});
    for (const Rows& half : {slice(schema, rows, 0, 100), slice(schema, rows, 100, 100)}) {
      const auto stretches = restamper.feed(half);
      ASSERT_EQ(stretches.size(), 1);
      EXPECT_EQ(stretches[0].rows.values.data, half.values.data);
      EXPECT_EQ(stretches[0].rows.times.data, half.times.data);
    }
  }
}

TEST(Jumps, AFileIsLeftAlone) {
  const Ticks stamps{INT64_MAX, 1, 2, 3, INT64_MIN, 0};
  EXPECT_EQ(run(stamps, {}).times, stamps);
}

TEST(Jumps, GarbledStampsAreSkippedWhereverTheyAre) {
  for (const int64_t garbled : {INT64_MIN, int64_t{17}, kEpoch + 5000 * kSecond, INT64_MAX}) {
    for (const int64_t row : {0, 1, 2, 30, 150, 198, 199}) {
      Ticks stamps = ticks_of(even(200, 100));
      stamps[row] = garbled;
      const Outcome got = run(stamps, kLive);
      stamps.erase(stamps.begin() + row);
      EXPECT_EQ(got.times, stamps) << garbled << " at " << row;
      EXPECT_THAT(got.starts, IsEmpty());
      EXPECT_EQ(got.stats.garbled, 1);
      EXPECT_THAT(got.notes.warnings, HasSubstr("row " + std::to_string(row + 1) + ": 1 stamp was garbled"));
    }
  }
}

TEST(Jumps, SeveralGarbledStampsInARowAreSkipped) {
  Ticks stamps = ticks_of(even(200, 100));
  for (int row = 100; row < 105; ++row) stamps[row] = kEpoch + (row - 99) * 1'000'000 * kSecond;
  const Outcome got = run(stamps, kLive);
  stamps.erase(stamps.begin() + 100, stamps.begin() + 105);
  EXPECT_EQ(got.times, stamps);
  EXPECT_THAT(got.starts, IsEmpty());
}

TEST(Jumps, AConfirmedJumpIsAGapOrANewStart) {
  for (const auto& [jump, starts_anew] : {std::pair{-500, true}, {500, false}, {500'000, true}}) {
    Ticks stamps = ticks_of(even(200, 100));
    for (int row = 100; row < 200; ++row) stamps[row] += jump * kSecond;
    const Outcome got = run(stamps, kLive);
    EXPECT_EQ(got.times, stamps);
    EXPECT_EQ(got.most_held, 1);
    EXPECT_EQ(got.starts, starts_anew ? std::vector<int64_t>{100} : std::vector<int64_t>{});
    EXPECT_EQ(got.notes.warnings.starts_with("row 101: the clock was set"), starts_anew);
  }
}

TEST(Jumps, LateRowsSlowRowsAndLoneRowsPass) {
  Ticks late = ticks_of(even(200, 100));
  std::swap(late[100], late[150]);
  Seconds slowing = even(200, 100);
  for (int row = 100; row < 200; ++row) slowing[row] = 30.0 * row;

  for (const Ticks& stamps : {late, ticks_of(even(20, 1.0 / 3600)), ticks_of(even(2, 1.0 / 3600)),
                              ticks_of(slowing), Ticks{kEpoch}}) {
    const Outcome got = run(stamps, kLive);
    EXPECT_EQ(got.times, stamps);
    EXPECT_EQ(got.notes.warnings, "");
  }
}

}  // namespace
}  // namespace sig::test
