#include "kernels/times/drift_loop.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace sig::test {
namespace {

// The drift swings by 10 ppm each day, as a crystal's does with the temperature. Ten lags come each second.
TEST(DriftLoops, ThreeMonthsStayWithinTenMillisecondsAndTheTrimMovesSlowly) {
  constexpr int64_t kLags = int64_t{90} * 86'400 * 10;
  constexpr double kTurn = 2 * std::numbers::pi / 86'400;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> jitter(-2e-3, 2e-3);
  DriftLoop loop(1.0 / 48'000);
  loop.restart();
  loop.observe(0, 0);
  double stretch = 0;
  double swing = 0;
  double worst_error = 0;
  double fastest = 0;
  int64_t surprises = 0;
  for (int64_t i = 1; i < kLags; ++i) {
    const double time = static_cast<double>(i) / 10;
    if (i % 100 == 0) swing = 10e-6 / kTurn * (1 - std::cos(kTurn * time));
    const double lag = 1e-3 * time + swing;
    const double seen = lag + jitter(random);
    const double trim = loop.trim();
    stretch += trim / 10;
    surprises += loop.expects(time, seen) ? 0 : 1;
    loop.observe(time, seen);
    worst_error = std::max(worst_error, std::abs(lag - stretch));
    if (time > 60) fastest = std::max(fastest, 10 * std::abs(loop.trim() - trim));
  }
  EXPECT_EQ(surprises, 0);
  EXPECT_LT(worst_error, 0.01);
  EXPECT_LT(fastest, 40e-9);
  RecordProperty("worst_error", std::to_string(worst_error));
}

}  // namespace
}  // namespace sig::test
