#include "kernels/stream/converter.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Convert : public OnEveryBackend {
 protected:
  static std::unique_ptr<Collector> run(SampleType from, SampleType to, const std::vector<Real>& values) {
    auto collector = std::make_unique<Collector>(backend());
    const Format format = format_of(from, 1);
    Converter stream(collector->context(), format, to);
    collector->run(stream, format, rows_of(format, values));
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
