#include "tests/kernels/resample_case.h"

#include <fmt/format.h>

namespace sig::test {

ResampleCase ResampleCase::stamped(const std::vector<int64_t>& seconds, std::vector<Real> values,
                                   const Rational& rate) {
  ResampleCase c;
  c.schema = schema_of({}, std::ssize(values) / std::ssize(seconds), Timing::stamped);
  c.options.target.rate = rate;
  c.values = std::move(values);
  for (const int64_t second : seconds) c.times.push_back(second * 1'000'000'000);
  return c;
}

ResampleCase ResampleCase::random(unsigned seed, double missing) {
  Dice dice(seed);
  ResampleCase c;
  const int64_t rows = dice.chance(0.3) ? dice.from(1, 8) : dice.from(9, 1500);
  c.schema = schema_of({dice.pick({Scalar::f32, Scalar::f64}), dice.pick({1, 1, 2})},
                       dice.pick({1, 1, 2, 3, 4, 6, 9, 17}),
                       dice.pick({Timing::regular, Timing::stamped, Timing::stamped}), 1'000'000);
  c.options.method = dice.pick({Method::linear, Method::spline, Method::spline});
  c.options.ends = dice.pick({Ends::natural, Ends::not_a_knot, Ends::clamped});
  c.options.target.rate =
      Rational(dice.pick({1'000'000, 2'000'000, 1'100'003, 333'333, 9'001}), dice.pick({1, 1, 7}));
  c.options.target.counts_from_first = dice.chance(0.2);
  const auto origin = dice.pick<int64_t>({0, 1'760'000'000'123'456'789, -700'000});
  if (c.schema.time.timing == Timing::stamped) {
    c.times = dice.mesh(rows);
    for (int64_t& time : c.times) time += origin;
  } else {
    c.schema.time.origin = origin;
  }
  c.values = dice.values(rows * c.schema.columns * c.schema.type.parts, c.schema.type.scalar, missing);
  return c;
}

std::string ResampleCase::describe() const {
  return fmt::format("{} of {} rows of {} {}, {}, to {} Hz, ends {}", name_of(options.method), rows(),
                     schema.columns, schema.type.name(), times.empty() ? "regular" : "stamped",
                     options.target.rate.value_or(0).to_string(), static_cast<int>(options.ends));
}

std::vector<Rational> ResampleCase::wanted_times() const {
  const Rational step = 1 / (options.target.rate.value_or(1) * schema.time.tick());
  const Rational first = times.empty() ? schema.time.origin : times.front();
  const Rational zero = options.target.counts_from_first ? first : 0;
  std::vector<Rational> wanted;
  for (Rational time = zero + (((first - zero) / step).floor() - 1) * step;; time = time + step) {
    if (times.empty() ? time >= first + rows() * schema.time.step() : time.round() > times.back())
      return wanted;
    if ((times.empty() ? time : time.round()) >= first) wanted.push_back(time);
  }
}

std::vector<Real> ResampleCase::wanted_values() const {
  std::vector<Real> knots;
  knots.reserve(rows());
  for (int64_t i = 0; i < rows(); ++i)
    knots.push_back(static_cast<Real>(times.empty() ? i : times[i] - times.front()));
  const int parts = schema.type.parts;
  std::vector<Reference> curves;
  curves.reserve(schema.columns * parts);
  for (int64_t channel = 0; channel < schema.columns * parts; ++channel) {
    curves.emplace_back(
        knots,
        signal_of(values, parts, channel / parts, schema.columns, rows(), static_cast<int>(channel % parts)),
        options.method, options.ends);
  }
  std::vector<Real> wanted;
  for (const Rational& time : wanted_times()) {
    const Rational exact =
        times.empty() ? (time - schema.time.origin) / schema.time.step() : time.round() - times.front();
    const Real query =
        std::min(static_cast<Real>(exact.num()) / static_cast<Real>(exact.den()), knots.back());
    for (const Reference& curve : curves) wanted.push_back(curve.at(query));
  }
  return wanted;
}

std::vector<Rational> times_of(const Collector& collector) {
  std::vector<Rational> times;
  for (const Rows& rows : collector.results) {
    for (int64_t row = 0; row < rows.count; ++row) times.push_back(time_of(collector.schema, rows, row));
  }
  return times;
}

std::unique_ptr<Collector> Resample::run(const ResampleCase& c, int64_t most_rows, int threads) {
  auto collector = std::make_unique<Collector>(backend(threads));
  Resampler stream(collector->context(), c.schema, c.options);
  collector->run(stream, c.schema, rows_of(c.schema, c.values, c.times), most_rows);
  return collector;
}

void Resample::expect_reference(const ResampleCase& c) {
  const auto result = run(c);
  EXPECT_TRUE(times_of(*result) == c.wanted_times()) << c.describe();
  EXPECT_TRUE(is_accurate(reals_of(*result), c.wanted_values(), c.values, c.schema.type.scalar))
      << c.describe();
}

SIG_ON_EVERY_BACKEND(Resample);

ResampleCase regular(SampleType type, int64_t columns, const Rational& from, const Rational& to,
                     std::vector<Real> values) {
  ResampleCase c{schema_of(type, columns, Timing::regular, from), ResampleOptions(), std::move(values), {}};
  c.options.target.rate = to;
  return c;
}

}  // namespace sig::test
