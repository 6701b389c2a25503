#include "kernels/plan/rounding.h"
#include "kernels/run/converter.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Convert : public OnEveryBackend {
 protected:
  static std::unique_ptr<Collector> run(SampleType from, SampleType to, const std::vector<Real>& values) {
    auto collector = std::make_unique<Collector>(backend());
    const Schema schema = schema_of(from, 1);
    Converter stream(collector->context(), schema, to);
    collector->run(stream, schema, rows_of(schema, values));
    return collector;
  }
};

TEST_P(Convert, EveryTypeKeepsWhatBothHold) {
  const auto all = {Scalar::u8, Scalar::i8, Scalar::u16, Scalar::i16, Scalar::i32, Scalar::f32, Scalar::f64};
  const std::vector<Real> values = Dice(1).values(1001, Scalar::i8);
  for (const Scalar from : all) {
    for (const Scalar to : all) EXPECT_EQ(reals_of(*run({from}, {to}, values)), values);
  }
}

TEST_P(Convert, IntegersRoundHalvesToEvenAndSaturate) {
  const auto result = run({Scalar::f32}, {Scalar::i32}, {0.5, 1.5, -2.5, 3e9, -INFINITY, -2147483648.0});
  EXPECT_THAT(reals_of(*result), ElementsAre(0, 2, -2, 2147483647, -2147483648.0, -2147483648.0));
  EXPECT_THAT(result->notes.warnings, HasSubstr("2 samples are beyond the range of i32"));
}

TEST_P(Convert, SmallIntegersComeOutAsOneByOne) {
  for (const Scalar to : {Scalar::u8, Scalar::i8, Scalar::u16, Scalar::i16}) {
    Dice dice(1);
    std::vector<Real> values(1003);
    std::vector<Real> wanted;
    int clipped = 0;
    for (Real& value : values) {
      value =
          static_cast<float>(static_cast<double>(dice.from(-600, 600)) * dice.pick({0.25, 0.25, 128.5, 1e9}));
      bool is_clipped = false;
      wanted.push_back(with_scalar(
          to, [&]<class T>(T) -> Real { return narrow<T>(static_cast<float>(value), is_clipped); }));
      clipped += is_clipped ? 1 : 0;
    }
    const auto result = run({Scalar::f32}, {to}, values);
    EXPECT_EQ(reals_of(*result), wanted);
    EXPECT_THAT(result->notes.warnings, HasSubstr(std::to_string(clipped) + " samples are beyond"));
    values[500] = NAN;
    EXPECT_THAT([&] { run({Scalar::f32}, {to}, values); }, fails_with("row 501: column 1"));
  }
}

TEST_P(Convert, AFloatThatOverflowsIsReported) {
  const auto result = run({Scalar::f64}, {Scalar::f32}, {1e300, INFINITY});
  EXPECT_THAT(reals_of(*result), ElementsAre(INFINITY, INFINITY));
  EXPECT_THAT(result->notes.warnings, HasSubstr("1 sample is beyond the range of f32"));
}

TEST_P(Convert, TheFirstMissingIntegerIsNamed) {
  std::vector<Real> values(100'000, 1);
  values[70'000] = values[90'000] = NAN;
  EXPECT_THAT([&] { run({Scalar::f64}, {Scalar::i16}, values); }, fails_with("row 70001: column 1"));
}

TEST_P(Convert, RealBecomesComplexButNotTheOtherWay) {
  EXPECT_THAT(reals_of(*run({Scalar::i16}, {Scalar::f32, 2}, {1, 2})), ElementsAre(1, 0, 2, 0));
  EXPECT_THAT([] { run({Scalar::f32, 2}, {Scalar::f32}, {1, 2}); }, fails_with("imaginary"));
}

SIG_ON_EVERY_BACKEND(Convert);

}  // namespace
}  // namespace sig::test
