// `smooth`, the bins without a SIMD kernel, and the default gap limits, against plain references.

#include <algorithm>
#include <numeric>

#include "tests/kernels/resample_case.h"

namespace sig::test {
namespace {

// One column's samples, in seconds.
struct Samples {
  Samples(const ResampleCase& c, int64_t column) {
    for (int64_t row = 0; row < c.rows(); ++row) {
      if (std::isnan(c.values[row * c.schema.columns + column])) continue;
      times.push_back(static_cast<Real>(c.times[row]) / kSecond);
      values.push_back(c.values[row * c.schema.columns + column]);
    }
  }

  [[nodiscard]] size_t last_at(Real time) const {
    return std::ranges::upper_bound(times, time) - times.begin() - 1;
  }
  [[nodiscard]] Real line(Real time) const {
    const size_t k = last_at(time);
    if (k + 1 == times.size()) return values[k];
    return values[k] + (values[k + 1] - values[k]) * (time - times[k]) / (times[k + 1] - times[k]);
  }

  std::vector<Real> times;
  std::vector<Real> values;
};

// All knots are whole seconds, so Simpson's rule on each second is exact.
Real smooth_reference(const Samples& samples, Real time, Real step) {
  if (time < samples.times.front() || time > samples.times.back()) return NAN;
  const Real reach = std::min({step, time - samples.times.front(), samples.times.back() - time});
  if (reach == 0) return samples.line(time);
  const auto weighted = [&](Real x) { return samples.line(time + x) * (1 - std::abs(x) / reach); };
  Real sum = 0;
  for (auto x = static_cast<int64_t>(-reach); x < static_cast<int64_t>(reach); ++x)
    sum += (weighted(x) + 4 * weighted(x + 0.5L) + weighted(x + 1)) / 6;
  return sum / reach;
}

Real increase_reference(const Samples& samples, Real from, Real to) {
  Real growth =
      std::ranges::any_of(samples.times, [&](Real time) { return time >= from && time < to; }) ? 0 : NAN;
  for (size_t k = 0; k + 1 < samples.times.size(); ++k) {
    const Real share = (std::min(to, samples.times[k + 1]) - std::max(from, samples.times[k])) /
                       (samples.times[k + 1] - samples.times[k]);
    const Real before = samples.values[k];
    const Real after = samples.values[k + 1];
    if (share > 0)
      growth = (std::isnan(growth) ? 0 : growth) + share * (after < before / 2 ? after : after - before);
  }
  return growth;
}

Real statistic_reference(Method method, std::vector<Real> values) {
  const auto count = static_cast<Real>(values.size());
  if (method == Method::count) return count;
  if (values.empty()) return NAN;
  if (method == Method::first || method == Method::last)
    return method == Method::first ? values.front() : values.back();
  std::ranges::sort(values);
  if (method == Method::median) return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  const Real mean = std::accumulate(values.begin(), values.end(), Real{0}) / count;
  Real squares = 0;
  for (const Real value : values) squares += (value - mean) * (value - mean);
  return values.size() > 1 ? std::sqrt(squares / (count - 1)) : NAN;
}

Real reference(Method method, const Samples& samples, Real time, Real step) {
  if (method == Method::smooth) return smooth_reference(samples, time, step);
  if (method == Method::increase) return increase_reference(samples, time, time + step);
  std::vector<Real> values;
  for (size_t k = 0; k < samples.times.size(); ++k) {
    if (samples.times[k] >= time && samples.times[k] < time + step) values.push_back(samples.values[k]);
  }
  return statistic_reference(method, values);
}

ResampleCase random_log(Dice& dice, int64_t step, int64_t longest, double missing) {
  std::vector<int64_t> seconds = {dice.from(-50, 50)};
  for (int64_t left = dice.from(20, 300); left > 0; --left)
    seconds.push_back(seconds.back() + (dice.chance(0.02) ? dice.from(1, longest) : dice.from(2, 3)));
  std::vector<Real> values = dice.values(3 * std::ssize(seconds), Scalar::f64, missing);
  for (Real& value : values) value = std::abs(value);
  ResampleCase c = ResampleCase::stamped(seconds, values, Rational(1, step));
  c.schema.columns = 3;
  return c;
}

class Reducers : public Resample {};

TEST_P(Reducers, EqualTheirDefinitions) {
  for (unsigned seed = 0; seed < 70; ++seed) {
    Dice dice(seed);
    const int64_t step = dice.from(1, 20);
    ResampleCase c = random_log(dice, step, 60, seed % 2 * 0.2);
    c.options.method = dice.pick({Method::smooth, Method::increase, Method::median, Method::deviation,
                                  Method::count, Method::first, Method::last});
    const auto result = run(c, 17);
    const std::vector<Samples> columns = {{c, 0}, {c, 1}, {c, 2}};
    std::vector<Real> wanted;
    for (const Rational& time : times_of(*result)) {
      for (const Samples& samples : columns)
        wanted.push_back(
            reference(c.options.method, samples, (time / kSecond).to_double(), static_cast<Real>(step)));
    }
    ASSERT_FALSE(wanted.empty());
    EXPECT_TRUE(is_accurate(reals_of(*result), wanted, c.values, Scalar::f64))
        << name_of(c.options.method) << ", seed " << seed;
  }
}

TEST_P(Reducers, AverageHoldsEachValueUntilTheNextAndTheLastForOneStep) {
  ResampleCase c = ResampleCase::stamped({1, 2, 3, 9, 10}, {4, 8, 0, 2, 6}, Rational(1, 4));
  c.options.method = Method::average;
  EXPECT_THAT(reals_of(*run(c)), testing::ElementsAre(4, 0, testing::Truly([](Real mean) {
                                                        return std::abs(mean - 8.0L / 3) < 1e-15;
                                                      })));
}

TEST_P(Reducers, DefaultsGiveTheSameBitsForAnyCut) {
  for (unsigned seed = 0; seed < 120; ++seed) {
    Dice dice(seed);
    ResampleCase c = random_log(dice, dice.pick({1, 7, 90}), 900, dice.pick({0.0, 0.05, 0.8}));
    c.options.is_method_auto = dice.chance(0.3);
    c.options.method = dice.pick({Method::linear, Method::spline, Method::pchip, Method::sinc, Method::smooth,
                                  Method::average, Method::increase, Method::mean});
    c.options.limits_gaps = true;
    c.options.labels_end = dice.chance(0.3);
    c.options.reorder = 0;
    c.schema.names = {"level", dice.pick({"speed", "gear", "trigger", "id"}),
                      dice.pick({"load", "heading [deg]", "yaw"})};
    c.schema.types = {ColumnType::number, ColumnType::whole, ColumnType::number};
    for (size_t cell = 0; cell < c.values.size(); cell += 3) {
      c.values[cell + 1] = std::round(9 * c.values[cell + 1]);
      c.values[cell + 2] =
          static_cast<double>(std::fmod(c.values[cell + 2] * static_cast<Real>(cell), Real{360}));
    }
    const auto whole = run(c);
    for (const int64_t most_rows : {1, 23}) {
      const auto cut = run(c, most_rows);
      ASSERT_EQ(times_of(*cut), times_of(*whole)) << "seed " << seed;
      ASSERT_EQ(bits_of(*cut), bits_of(*whole)) << "seed " << seed << ": " << whole->notes.summary;
    }
  }
}

TEST_P(Reducers, EachColumnHasGapsByItsOwnSteps) {
  for (const Method method : {Method::linear, Method::spline, Method::pchip, Method::smooth}) {
    std::vector<int64_t> seconds;
    std::vector<Real> values;
    for (int64_t second = 0; second <= 1000; ++second) {
      if (second > 500 && second < 520) continue;
      seconds.push_back(second);
      values.insert(values.end(), {second > 800 && second < 830 ? NAN : Real(second),
                                   second % 25 == 0 ? Real(second) : NAN});
    }
    ResampleCase c = ResampleCase::stamped(seconds, values, 1);
    c.schema.columns = 2;
    c.options.method = method;
    c.options.limits_gaps = true;
    std::vector<Real> wanted;
    for (int64_t second = 0; second <= 1000; ++second) {
      const bool is_in_gap = (second > 500 && second < 520) || (second > 800 && second < 830);
      wanted.insert(wanted.end(), {is_in_gap ? NAN : Real(second), Real(second)});
    }
    const auto result = run(c, 50);
    EXPECT_TRUE(is_accurate(reals_of(*result), wanted, values, Scalar::f64)) << name_of(method);
    EXPECT_THAT(result->notes.codes, testing::Contains(Code::left_missing));
  }
}

SIG_ON_EVERY_BACKEND(Reducers);

}  // namespace
}  // namespace sig::test
