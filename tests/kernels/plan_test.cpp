#include "kernels/base/quantity.h"
#include "kernels/plan/grid.h"
#include "kernels/times/clock.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::Throws;

TEST(Rational, RatesAndDurationsAreExact) {
  EXPECT_EQ(parse_rate("0.1", "rate"), Rational(1, 10));
  EXPECT_EQ(parse_rate("44.1 kHz", "rate"), 44100);
  EXPECT_EQ(parse_rate("2.5G", "rate"), 2'500'000'000);
  EXPECT_EQ(parse_rate("30000/1001", "rate"), Rational(30000, 1001));
  EXPECT_EQ(parse_rate("1e-3", "rate"), Rational(1, 1000));
  EXPECT_EQ(parse_duration("15min", "every"), 900);
  EXPECT_EQ(parse_duration("10ms", "every"), Rational(1, 100));
  EXPECT_EQ(parse_duration("1/3s", "every"), Rational(1, 3));
}

TEST(Rational, ADurationNeedsItsUnitUnlessItIsZero) {
  EXPECT_THAT([] { parse_duration("50", "max-gap"); }, fails_with("with its unit"));
  EXPECT_EQ(parse_signed_duration("0", "wait"), 0);
}

TEST(Rational, WhatIsNoRateIsRefused) {
  for (const char* text :
       {"", "0", "-5", "fast", "1/0", ".", "1e", "1.2.3", "5m", "1e30", "1e999", "nan", "1,5"}) {
    EXPECT_THAT([&] { parse_rate(text, "rate"); }, Throws<UsageError>()) << text;
  }
}

TEST(Rational, OverflowIsAnErrorAndRoundingGoesUp) {
  EXPECT_THAT([] { return Rational::power_of_ten(30) * Rational::power_of_ten(30); },
              fails_with("too large"));
  EXPECT_TRUE(Rational(-5, 2).round() == -2 && Rational(-5, 2).floor() == -3 && Rational(5, 2).ceil() == 3);
}

TEST(Clock, NothingDrifts) {
  const Rational start(-7, 3);
  const Rational step(1'000'000'000'000'000'003, 999'999'999'999'999'989);
  const Clock clock(start, step, false);
  Progression stepped = clock.from(0);
  for (int i = 0; i < 1000; ++i) stepped.advance();
  EXPECT_EQ(stepped.remainder, clock.from(1000).remainder);
  for (const int64_t row : {int64_t{1000}, int64_t{1} << 50}) {
    const Progression at = clock.from(0).after(row);
    EXPECT_EQ(at.whole + Rational(at.remainder, at.denominator), start + row * step);
    EXPECT_EQ(clock.first_from(at.whole), row);
  }
}

TEST(Grid, ARangeIncludesItsStopAndHasNoDrift) {
  EXPECT_THAT(parse_points("0:0.3:0.1", "grid"), ElementsAre(0, 0.1, 0.2, 0.3));
  EXPECT_THAT(parse_points("2:-1:-2", "grid"), ElementsAre(2, 0));
  EXPECT_EQ(parse_points("0:6.283185307179586:0.06283185307179587", "grid").back(), 6.283185307179586);
  EXPECT_THAT(parse_points("+1, 2.5,-7e1", "grid"), ElementsAre(1, 2.5, -70));
  EXPECT_THAT(multiples_within(Rational(1, 10), 0.3, 0.6), ElementsAre(0.3, 0.4, 0.5, 0.6));
  EXPECT_THAT(spread(3, 1, 0), ElementsAre(1, 0.5, 0));
}

TEST(Grid, WhatIsNoGridIsRefusedAtOnce) {
  for (const char* text :
       {"1:2", "1:2:0", "2:1:1", "1,,2", "a", "1,nan", "0:1e12:1", "1:2:3:4", "0:1e30:1e-30"}) {
    EXPECT_THAT([&] { parse_points(text, "grid"); }, Throws<UsageError>()) << text;
  }
  EXPECT_THAT([] { multiples_within(Rational(1, 1000), 0, 1e9); }, fails_with("16,777,216"));
}

TEST(FreeList, KnowsItsBlocksAndKeepsNoMoreThanItMay) {
  static int live = 0;
  FreeList list([](size_t size) { return ++live, ::operator new(size); },
                [](void* block) { --live, ::operator delete(block); }, 0);
  {
    const Bytes bytes = list.allocate(1000);
    EXPECT_TRUE(list.holds(bytes.data + 999));
    EXPECT_FALSE(list.holds(&list));
  }
  EXPECT_EQ(live, 0);
}

TEST(FreeList, BytesOfNearlyOneSizeShareABlock) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "no block is used again under AddressSanitizer";
#endif
  const std::byte* first = allocate_bytes(100'000).data;
  EXPECT_EQ(allocate_bytes(100'001).data, first);
}

}  // namespace
}  // namespace sig::test
