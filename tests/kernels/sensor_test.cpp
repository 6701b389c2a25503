// Rows as sensors really stamp them: equal, late and far apart, with missing cells and columns of many kinds.

#include <map>
#include <numbers>

#include "kernels/defaults/column_names.h"
#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Stamps in nanoseconds with repeats, swaps and gaps; a method for each column; any rule for each.
ResampleCase messy_case(unsigned seed) {
  Dice dice(seed);
  ResampleCase c;
  c.schema = schema_of({}, dice.from(1, 5), Timing::stamped);
  int64_t time = dice.pick<int64_t>({0, -5000, 1'760'000'000 * kSecond});
  for (int64_t rows = dice.from(1, 500); rows > 0; --rows) {
    c.times.push_back(time +=
                      dice.chance(0.1) ? 0 : (dice.chance(0.02) ? dice.from(400, 3000) : dice.from(60, 140)));
  }
  for (size_t i = 0; i + 5 < c.times.size(); i += dice.from(6, 60))
    std::swap(c.times[i], c.times[i + dice.from(1, 5)]);
  c.values = dice.values(std::ssize(c.times) * c.schema.columns, Scalar::f64, dice.pick({0.0, 0.02, 0.5}));

  ResampleOptions& options = c.options;
  const auto method = [&] {
    return dice.chance(0.3) ? dice.pick({Method::mean, Method::sum, Method::min, Method::max})
                            : dice.pick({Method::linear, Method::spline, Method::pchip, Method::previous,
                                         Method::nearest});
  };
  options.method = method();
  for (int64_t column = 0; column < c.schema.columns; ++column) {
    if (seed % 2 == 0 && dice.chance(0.5)) options.column_methods.push_back({{column}, method()});
  }
  options.ends = dice.pick({Ends::natural, Ends::not_a_knot, Ends::clamped});
  options.target.rate = Rational(kSecond * 3, dice.pick({100, 150, 301, 2000}));
  options.labels_end = dice.chance(0.5);
  options.reorder = dice.pick({5, 256});
  options.duplicates = dice.pick({Duplicates::mean, Duplicates::first, Duplicates::last});
  if (dice.chance(0.6)) options.max_gap = Rational(dice.pick({130, 390}), kSecond);
  options.drops_missing = dice.chance(0.3);
  return c;
}

// One column's samples: a value for each time, counted from `zero`, that has any.
std::map<Real, Real> samples_of(const ResampleCase& c, int64_t column, int64_t zero) {
  std::map<Real, std::vector<Real>> groups;
  for (size_t row = 0; row < c.times.size(); ++row) {
    const Real value = c.values[row * c.schema.columns + column];
    if (!std::isnan(value)) groups[static_cast<Real>(c.times[row] - zero)].push_back(value);
  }
  std::map<Real, Real> samples;
  for (const auto& [time, values] : groups) {
    samples[time] = c.options.duplicates == Duplicates::mean
                        ? bin_figure(values, Method::mean)
                        : (c.options.duplicates == Duplicates::first ? values.front() : values.back());
  }
  return samples;
}

// `edges` are the output times, with one more at either end.
std::vector<Real> column_result(const ResampleCase& c, Method method, const std::map<Real, Real>& samples,
                                const std::vector<Real>& edges) {
  std::vector<Real> result(edges.size() - 2, NAN);
  for (size_t j = 0; is_bin(method) && j < result.size(); ++j) {
    std::vector<Real> values;
    for (const auto& [time, value] : samples) {
      if (c.options.labels_end ? time > edges[j] && time <= edges[j + 1]
                               : time >= edges[j + 1] && time < edges[j + 2])
        values.push_back(value);
    }
    result[j] = bin_figure(values, method);
  }
  const Real max_gap = c.options.max_gap ? (*c.options.max_gap * kSecond).to_double() : INFINITY;
  for (auto next = samples.begin(); !is_bin(method) && next != samples.end();) {
    std::vector<Real> knots;
    std::vector<Real> values;
    for (; next != samples.end() && (knots.empty() || next->first - knots.back() <= max_gap); ++next) {
      knots.push_back(next->first);
      values.push_back(next->second);
    }
    const Reference side(knots, values, method, c.options.ends);
    for (size_t j = 0; j < result.size(); ++j) result[j] = std::fmax(result[j], side.at(edges[j + 1]));
  }
  return result;
}

struct Table {
  std::vector<Int128> times;
  std::vector<Real> values;
};

Table messy_result(const ResampleCase& c) {
  std::vector<Method> methods(c.schema.columns, c.options.method);
  for (const ColumnChoice& choice : c.options.column_methods) methods[choice.columns[0]] = choice.method;
  const auto [first, last] = std::ranges::minmax(c.times);
  const Rational step = kSecond / c.options.target.rate.value_or(1);
  std::vector<Real> edges;
  for (Int128 n = (first / step).floor() - 3; n <= (last / step).ceil() + 3; ++n)
    edges.push_back(static_cast<Real>((n * step).round() - first));
  std::vector<std::vector<Real>> columns(methods.size());
  for (size_t column = 0; column < methods.size(); ++column)
    columns[column] = column_result(c, methods[column], samples_of(c, column, first), edges);

  Table table;
  const auto span = static_cast<Real>(last - first);
  for (size_t j = 0; j + 2 < edges.size(); ++j) {
    const Real time = edges[j + 1];
    const bool is_bin_inside =
        c.options.labels_end ? time >= 0 && edges[j] < span : edges[j + 2] > 0 && time <= span;
    const bool is_inside = std::ranges::any_of(methods, is_bin) ? is_bin_inside : time >= 0 && time <= span;
    const bool is_empty =
        std::ranges::all_of(columns, [&](const auto& column) { return std::isnan(column[j]); });
    if (!is_inside || (is_empty && c.options.drops_missing)) continue;
    table.times.push_back(first + static_cast<Int128>(time));
    for (const auto& column : columns) table.values.push_back(column[j]);
  }
  return table;
}

std::vector<Int128> rounded_times(const Collector& collector) {
  std::vector<Int128> times;
  for (const Rational& time : times_of(collector)) times.push_back(time.round());
  return times;
}

TEST_P(Resample, MessyRowsAgreeWithTheReferenceForAnyCut) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    const ResampleCase c = messy_case(seed);
    SCOPED_TRACE(std::to_string(seed) + ": " + c.describe());
    const Table wanted = messy_result(c);
    const auto whole = run(c);
    EXPECT_TRUE(rounded_times(*whole) == wanted.times);
    EXPECT_TRUE(is_accurate(reals_of(*whole), wanted.values, c.values, Scalar::f64));
    const auto cut = run(c, Dice(seed).pick({1, 9, 80}), 1);
    EXPECT_TRUE(bits_of(*cut) == bits_of(*whole));
    EXPECT_EQ(cut->notes.warnings, whole->notes.warnings);
  }
}

TEST_P(Resample, PiecesJoinToTheSameBits) {
  for (unsigned seed = 200; seed < 240; ++seed) {
    const ResampleCase c = messy_case(seed);
    ResampleCase before = c;
    ResampleCase after = c;
    before.options.target.end = after.options.target.start = c.times[c.times.size() / 2] + Rational(1, 3);
    std::vector<uint64_t> joined = bits_of(*run(before));
    std::ranges::copy(bits_of(*run(after, 50)), std::back_inserter(joined));
    EXPECT_TRUE(joined == bits_of(*run(c))) << seed;
    for (const Int128 time : rounded_times(*run(after)))
      EXPECT_TRUE(time >= after.options.target.start) << seed;
  }
}

TEST_P(Resample, LateRowsAreSortedRefusedOrDropped) {
  ResampleCase c = ResampleCase::stamped({0, 2, 3, 1, 4}, {0, 2, 3, 10, 4}, 1);
  c.options.reorder = 2;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(0, 10, 2, 3, 4));
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("row 4: 1 row was out of order"));
  c.options.reorder = 1;
  EXPECT_THAT([&] { run(c, 1); }, fails_with("row 4: the time steps back by 2 s, further than --reorder 1"));

  c.options.reorder.reset();
  Collector live(backend());
  Resampler stream(live.context(true), c.schema, c.options);
  stream.feed(rows_of(c.schema, {0, 2, 7, 3, 10, 4},
                      {0, 2 * kSecond, 2 * kSecond, 3 * kSecond, kSecond, 4 * kSecond}));
  live.land();
  EXPECT_THAT(reals_of(live), ElementsAre(0, 1, 2, 3, 4));
  stream.report();
  EXPECT_THAT(live.notes.warnings,
              AllOf(HasSubstr("1 row was late, and dropped"), HasSubstr("takes the first")));
}

TEST_P(Resample, EqualTimesCanBeAnErrorOrCountInBins) {
  ResampleCase c = ResampleCase::stamped({0, 1, 1, 2}, {1, 2, 4, 8}, Rational(1, 2));
  c.options.duplicates = Duplicates::error;
  EXPECT_THAT([&] { run(c); }, fails_with("row 3: another row has the same time"));
  c.options.duplicates = Duplicates::keep;
  EXPECT_THAT([&] { run(c); }, fails_with("--duplicates keep"));
  c.options.method = Method::sum;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(7, 8));
}

TEST_P(Resample, WhatIsBridgedOrAliasedBringsAWarning) {
  ResampleCase c = ResampleCase::stamped({0, 1, 2, 3, 4, 5, 300, 301, 302}, std::vector<Real>(9, 1), 1);
  EXPECT_THAT(run(c)->notes.warnings, AllOf(HasSubstr("row 7: a gap of 4.91667 min"), HasSubstr("--max-gap"),
                                            Not(HasSubstr("pchip"))));
  c.options.method = Method::spline;
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("pchip"));
  c.options.max_gap = 10;
  EXPECT_EQ(run(c)->notes.warnings, "");
  c.options.target.rate = Rational(1, 2);
  EXPECT_THAT(run(c)->notes.warnings, AllOf(HasSubstr("sinc"), HasSubstr("smooth")));

  c = {schema_of({}, 2, Timing::regular, 1), ResampleOptions(), std::vector<Real>(60, 1), {}};
  c.options.target.rate = 1;
  for (size_t row = 5; row < 20; ++row) c.values[2 * row + 1] = NAN;
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("column 2 has no value for 16 s"));
}

TEST_P(Resample, ADroppedGapCostsNothing) {
  ResampleCase c = ResampleCase::stamped({0, 1, 1'760'000'000, 1'760'000'001}, {0, 2, 10, 12}, 2);
  c.schema.type = {Scalar::i16};
  c.options.max_gap = 5;
  c.options.drops_missing = true;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(0, 1, 2, 10, 11, 12));
  c.options.method = Method::max;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(0, 2, 10, 12));
}

TEST_P(Resample, ListedTimesOutsideTheRowsAreMissing) {
  for (const Timing timing : {Timing::stamped, Timing::regular}) {
    ResampleCase c = ResampleCase::stamped({0, 1, 2}, {0, 10, 30}, 1);
    c.schema = schema_of({}, 1, timing, 1);
    if (timing == Timing::regular) c.times.clear();
    c.options.target.rate.reset();
    c.options.target.times = std::make_shared<TimeList>(
        bytes_of<int64_t>({-kSecond, kSecond / 4, kSecond / 4, 3 * kSecond / 2, 9 * kSecond}));
    const auto result = run(c, 1);
    EXPECT_TRUE(is_accurate(reals_of(*result), {NAN, 2.5, 2.5, 20, NAN}, c.values, Scalar::f64));
    EXPECT_TRUE(times_of(*result).at(3) == 3 * kSecond / 2);
    EXPECT_THAT(result->notes.warnings, HasSubstr("2 times of --like"));
  }
}

TEST_P(Resample, AnglesGoTheShortWayRound) {
  ResampleCase c = ResampleCase::stamped({0, 2, 2, 4, 6, 8}, {340, 350, 30, 200, -100, 170}, 1);
  c.options.column_methods = {{{0}, Method::degrees}};
  for (const int64_t most_rows : {0, 1}) {
    EXPECT_THAT(reals_of(*run(c, most_rows)), ElementsAre(340, 355, 10, 285, 200, -130, -100, -145, 170));
  }
  c = ResampleCase::stamped({0, 2}, {6, 1}, 1);
  c.options.column_methods = {{{0}, Method::radians}};
  EXPECT_NEAR(reals_of(*run(c)).at(1), 3.5 - std::numbers::pi, 1e-15);
}

TEST_P(Resample, AQuaternionTurnsEvenlyWhateverItsSign) {
  // A third of a turn about z, with the second sample's sign flipped and the middle row cut off.
  const Real half = std::numbers::pi_v<Real> / 3;
  ResampleCase c = ResampleCase::stamped(
      {0, 1, 4}, {0, 0, 0, 1, 0, 0, 0, NAN, 5, 1, 0, 0, -std::sin(half), -std::cos(half), 4}, 1);
  c.schema.names = {"qx", "qy", "qz", "qw", "v"};
  const auto result = run(c, 1);
  const std::vector<Real> values = reals_of(*result);
  for (int row = 0; row < 4; ++row) {
    EXPECT_NEAR(values.at(5 * row + 2), std::sin(half * row / 4), 1e-15);
    EXPECT_NEAR(values.at(5 * row + 3), std::cos(half * row / 4), 1e-15);
    EXPECT_NEAR(values.at(5 * row + 4), row, 1e-15);
  }
  EXPECT_THAT(result->notes.summary, HasSubstr("slerp for column 'qx'"));
  c.values[3] = NAN;
  EXPECT_THAT(run(c)->notes.summary, HasSubstr("slerp"));
  for (size_t cell = 3; cell < c.values.size(); cell += 5) c.values[cell] = NAN;
  EXPECT_THAT(run(c)->notes.warnings, HasSubstr("--column-method 'qx,qy,qz,qw=slerp'"));
  c.values[3] = 2;
  EXPECT_THAT(run(c)->notes.summary, Not(HasSubstr("slerp")));
  c.options.column_methods = {{{0, 1, 2}, Method::slerp}};
  EXPECT_THAT([&] { run(c); }, fails_with("a quaternion has 4"));
}

TEST(Quaternion, IsKnownByItsNames) {
  using Names = std::vector<std::string>;
  for (const Names& names : {Names{"w", "x", "y", "z"},
                             {"q0", "q1", "q2", "q3"},
                             {"q_RS_w []", "q_RS_x []", "q_RS_y []", "q_RS_z []"},
                             {"orientation.x", "orientation.y", "orientation.z", "orientation.w"},
                             {"X (quat)", "Y (quat)", "Z (quat)", "W (quat)"}}) {
    EXPECT_TRUE(names_quaternion(names, 0)) << names[0];
  }
  for (const Names& names : {Names{"ch1", "ch2", "ch3", "ch4"}, {"tz", "qx", "qy", "qz"}, {"", "", "", ""}}) {
    EXPECT_FALSE(names_quaternion(names, 0)) << names[0];
  }
}

TEST_P(Resample, AnOverflowIsWorkedOutInDouble) {
  ResampleCase c{schema_of({Scalar::f32}, 1), ResampleOptions(), {3e38F, -3e38F}, {}};
  c.options.target.ratio = 2;
  EXPECT_THAT(reals_of(*run(c)), ElementsAre(3e38F, 0, -3e38F, -3e38F));
}

TEST_P(Resample, AColumnThatStaysMissingDoesNotHoldEverythingBack) {
  constexpr int64_t kColumns = 1024;
  ResampleCase c{schema_of({}, kColumns, Timing::regular, 1),
                 ResampleOptions(),
                 std::vector<Real>(kColumns * 512, 1),
                 {}};
  c.options.target.rate = Rational(1, 100);
  Collector collector(backend());
  Resampler stream(collector.context(), c.schema, c.options);
  stream.feed(rows_of(c.schema, c.values));
  for (int64_t row = 0; row < 512; ++row) c.values[row * kColumns + 2] = NAN;
  Rows rows = rows_of(c.schema, c.values);
  for (rows.offset = 512; rows.offset < 34'000; rows.offset += 512) stream.feed(rows);
  collector.land();
  const std::vector<Real> values = reals_of(collector);
  ASSERT_GT(collector.row_count(), 280);
  EXPECT_TRUE(std::isnan(values[200 * kColumns + 2]));
  EXPECT_EQ(values[200 * kColumns + 3], 1);
  stream.report();
  EXPECT_THAT(collector.notes.warnings, HasSubstr("column 3 stays missing for more than the 256 MiB"));
}

}  // namespace
}  // namespace sig::test
