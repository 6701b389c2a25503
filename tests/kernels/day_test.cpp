// Two live sensors on drifting clocks, through the Aligner in simulated time.

#include <malloc.h>

#include <array>
#include <cmath>

#include "kernels/align/aligner.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

constexpr int64_t kDayStart = 1'760'000'000'000'000'000;
constexpr double kStallSeconds = 120;

// Its one column holds the time at which it really sampled. It is stamped on arrival.
class Sensor {
 public:
  Sensor(double rate, double most_delay, double stall, unsigned seed)
      : rate_(rate), most_delay_(most_delay), stall_(stall), dice_(seed) {}

  [[nodiscard]] double arrival() const { return arrival_; }
  [[nodiscard]] int dropouts() const { return dropouts_; }

  Rows take() {
    Rows rows;
    rows.count = 1;
    rows.offset = taken_++;
    rows.values = bytes_of(std::vector{time()});
    rows.times = bytes_of(std::vector<int64_t>{kDayStart + std::llround(arrival_ * 1e9)});
    ++sample_;
    if (dice_.chance(1e-4)) {
      sample_ += dice_.pick({1, 2, 5, 40});
      ++dropouts_;
    }
    while (time() >= stall_ && time() < stall_ + kStallSeconds) ++sample_;
    const double hiccup = dice_.chance(1e-4) ? 20 / rate_ : 0;  // A burst follows, and no row is lost.
    arrival_ = std::max(arrival_, time() + dice_.between(0, most_delay_) + hiccup);
    return rows;
  }

 private:
  [[nodiscard]] double time() const { return static_cast<double>(sample_) / rate_; }

  double rate_;
  double most_delay_;
  double stall_;
  Dice dice_;
  int64_t sample_ = 0;
  int64_t taken_ = 0;
  int dropouts_ = 0;
  double arrival_ = 0;
};

struct Scene {
  const char* name;
  int64_t rate;  // Of the first sensor and the output. The second has 0.8 of it.
  double seconds;

  [[nodiscard]] double step() const { return 1.0 / static_cast<double>(rate); }
  [[nodiscard]] double most_delay() const { return 0.3 * step(); }
  [[nodiscard]] double stall() const { return seconds / 2; }
};

std::ostream& operator<<(std::ostream& out, const Scene& scene) { return out << scene.name; }

// What the output shows. Errors are in output steps.
struct Findings {
  int64_t rows = 0;
  double worst = 0;  // Once settled.
  double settled_at = 0;
  double settled_again_after = 0;
  double longest_hold = 0;  // In the stall, in seconds.
  int64_t filled_in_stall = 0;
  int64_t rows_in_stall = 0;
  int64_t complete_after_stall = 0;
  int64_t rows_after_stall = 0;

  // Both sensors have the same mean delay, so their columns should be equal.
  void add(const Scene& scene, double time, double first, double second, double now) {
    ++rows;
    const double since_stall = time - scene.stall() - kStallSeconds;
    if (time > scene.stall() + 1 && since_stall < 0) {
      ++rows_in_stall;
      filled_in_stall += std::isnan(second) ? 0 : 1;
      longest_hold = std::max(longest_hold, now - time);
    }
    const double error = std::abs(first - second) / scene.step();
    if (since_stall > 0) {
      ++rows_after_stall;
      complete_after_stall += std::isnan(error) ? 0 : 1;
    }
    const double settling = 100 * scene.step();
    const bool is_starting = time < settling;
    const bool is_returning = since_stall > 0 && since_stall < settling;
    if (error > 0.1 && is_starting) settled_at = time;
    if (error > 0.1 && is_returning) settled_again_after = since_stall;
    if (error > worst && !is_starting && !is_returning) worst = error;
  }
};

size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

class Day : public testing::TestWithParam<Scene> {
 protected:
  Aligner make_aligner() {
    const Schema schema = schema_of({Scalar::f64}, 1, Timing::stamped);
    AlignOptions options;
    options.resample.target.rate = GetParam().rate;
    options.resample.dejitters = true;
    return {output_.context(true), {{schema, "a", "a", 0, true}, {schema, "b", "b", 0, true}}, options, 0};
  }

  void look_at_output(double now) {
    output_.land();
    for (const Rows& rows : output_.results) {
      const double origin = static_cast<double>(output_.schema.time.origin - kDayStart) / 1e9;
      const auto values = rows.values.as<const double>();
      for (int64_t row = 0; row < rows.count; ++row) {
        const double time = origin + static_cast<double>(rows.offset + row) * GetParam().step();
        found_.add(GetParam(), time, values[2 * row], values[2 * row + 1], now);
      }
    }
    output_.results.clear();
  }

  // Goes on to the next arrival or deadline, and returns its time.
  double advance(Aligner& aligner, std::array<Sensor, 2>& sensors, double now) {
    const auto next = [&](size_t input) {
      return aligner.wants(input) ? sensors[input].arrival() : INFINITY;
    };
    const size_t input = next(0) <= next(1) ? 0 : 1;
    const double deadline = aligner.deadline().value_or(INFINITY);
    now = std::max(now, std::min(deadline, next(input)));
    if (deadline < next(input)) {
      aligner.expire(now);
    } else {
      aligner.feed(input, sensors[input].take(), now);
    }
    look_at_output(now);
    return now;
  }

  Collector output_{make_cpu_backend(1)};
  Findings found_;
};

INSTANTIATE_TEST_SUITE_P(Of, Day,
                         testing::Values(Scene{"10HzForADay", 10, 86'400},
                                         Scene{"500HzFor10Minutes", 500, 600}),
                         [](const auto& scene) { return scene.param.name; });

TEST_P(Day, SensorsStayAlignedInFlatMemory) {
  const Scene& scene = GetParam();
  const auto rate = static_cast<double>(scene.rate);
  std::array sensors{Sensor(rate * (1 + 200e-6), scene.most_delay(), INFINITY, 1),
                     Sensor(0.8 * rate * (1 - 200e-6), scene.most_delay(), scene.stall(), 2)};
  Aligner aligner = make_aligner();
  std::array<size_t, 24> heap{};
  double now = 0;
  for (size_t part = 0; part < heap.size(); ++part) {
    while (now < scene.seconds * static_cast<double>(part + 1) / heap.size())
      now = advance(aligner, sensors, now);
    heap[part] = heap_bytes();
  }
  const size_t growth = std::ranges::max(heap) - heap[0];
  RecordProperty("worst_error_in_steps", std::to_string(found_.worst));
  RecordProperty("settled_at_seconds", std::to_string(found_.settled_at));
  RecordProperty("settled_again_after_seconds", std::to_string(found_.settled_again_after));
  RecordProperty("longest_hold_seconds", std::to_string(found_.longest_hold));
  RecordProperty("dropouts", sensors[0].dropouts() + sensors[1].dropouts());
  RecordProperty("heap_bytes", std::to_string(heap[0]));
  RecordProperty("heap_growth_bytes", std::to_string(growth));

  EXPECT_GT(std::min(sensors[0].dropouts(), sensors[1].dropouts()), 10);
  EXPECT_NEAR(static_cast<double>(found_.rows), scene.seconds * rate, 50);
  EXPECT_LT(found_.worst, 0.1);
  EXPECT_GT(static_cast<double>(found_.rows_in_stall), (kStallSeconds - 2) * rate);
  EXPECT_EQ(found_.filled_in_stall, 0);
  EXPECT_LT(found_.longest_hold, 50 * scene.step() + kLeastPause);
  EXPECT_GT(found_.complete_after_stall, found_.rows_after_stall * 99 / 100);
  EXPECT_GT(aligner.stats_of_inputs()[1].stalls, 0);
  EXPECT_LT(growth, 128 << 10);  // The rows that wait in the stall.
}

}  // namespace
}  // namespace sig::test
