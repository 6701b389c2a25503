// A camera and two drifting sensors, through the CommonClock and the Aligner in simulated time.

#include <malloc.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>

#include "kernels/align/aligner.h"
#include "kernels/align/common_clock.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

// All times are true seconds since the start, unless they are integers.
class World {
 public:
  static constexpr int64_t kEpoch = 1'760'000'000 * kSecond;
  static constexpr double kCycle = 4 * 3600;  // Each cycle ends with a pause.
  static constexpr double kPause = 60;
  static constexpr double kClockSetAt = 5000.01;

  static int64_t arrival_stamp(double time) { return kEpoch + std::llround(time * 1e9); }
  static bool is_paused(double time) { return std::fmod(time, kCycle) >= kCycle - kPause; }
  // How far a clock has got that is off by `ppm`, and by 20 ppm more or less with the warmth of the day.
  static double drifted(double time, double ppm) {
    constexpr double kTurn = 2 * std::numbers::pi / 86'400;
    return time * (1 + ppm * 1e-6) + 20e-6 / kTurn * std::sin(kTurn * time);
  }
  // The pipeline's clock drifts too, and is once set forward by an hour.
  static int64_t running_time(double time) {
    const double played = time - std::floor(time / kCycle) * kPause;
    return std::llround((drifted(played, 80) + (time >= kClockSetAt ? 3600 : 0)) * 1e9);
  }
  static std::optional<PipelineClock::Reading> read(double now, Dice& dice) {
    if (is_paused(now)) return std::nullopt;
    return {{running_time(now), arrival_stamp(now + dice.between(-1e-4, 1e-4)),
             running_time(std::floor(now / kCycle) * kCycle)}};
  }
};

// Sends buffers of `size` samples on a clock of its own. A sensor's column holds the true time of each
// sample.
class Device {
 public:
  static constexpr double kMostDelay = 0.01;

  Device(Medium medium, int64_t rate, int64_t size, double ppm, double outage, unsigned seed)
      : medium_(medium), rate_(rate), size_(size), ppm_(ppm), outage_(outage), dice_(seed) {
    plan();
  }

  [[nodiscard]] InputDescription description() const {
    const bool is_audio = medium_ == Medium::audio;
    InputDescription input{
        schema_of({Scalar::f64}, 1, is_audio ? Timing::regular : Timing::stamped, is_audio ? rate_ : 0), "",
        "", 0, true};
    input.medium = medium_;
    input.schema.time.is_arrival = medium_ == Medium::rows;
    if (medium_ == Medium::rows) input.time_offset = Rational(-1, 200);  // Its mean delay.
    return input;
  }
  [[nodiscard]] double arrival() const { return arrival_; }
  [[nodiscard]] double time() const { return time_of_sample(sample_); }
  [[nodiscard]] bool follows_dropout() const { return follows_dropout_; }
  [[nodiscard]] int dropouts() const { return dropouts_; }

  Rows take() {
    Rows rows;
    rows.count = size_;
    rows.offset = std::exchange(taken_, taken_ + size_);
    rows.values = allocate_bytes(size_ * sizeof(double));
    for (int64_t i = 0; i < size_; ++i) {
      rows.values.as<double>()[i] =
          medium_ == Medium::video ? static_cast<double>(rows.offset) : time_of_sample(sample_ + i);
    }
    const double jitter = medium_ == Medium::audio ? dice_.between(-0.002, 0.002) : 0;
    rows.pts = World::running_time(time()) + std::llround(jitter * 1e9);
    if (medium_ != Medium::audio)
      rows.times =
          bytes_of(std::vector{medium_ == Medium::video ? *rows.pts : World::arrival_stamp(arrival_)});
    sample_ += size_;
    plan();
    return rows;
  }

 private:
  [[nodiscard]] double time_of_sample(int64_t sample) const {
    return World::drifted(static_cast<double>(sample) / static_cast<double>(rate_), ppm_) + 0.01;
  }
  // Each device is out for two minutes in every cycle. Only a source of the pipeline stops in a pause.
  [[nodiscard]] bool is_silent() const {
    const double since = std::fmod(time(), World::kCycle) - outage_;
    return (since >= 0 && since < 120) ||
           (medium_ != Medium::rows && (World::is_paused(time()) || World::is_paused(time() + 1)));
  }
  void plan() {
    const int64_t next = sample_;
    if (dice_.chance(2e-4)) sample_ += size_ * dice_.pick({1, 2, 5, 40});
    while (is_silent()) sample_ += size_;
    follows_dropout_ = sample_ > next;
    dropouts_ += follows_dropout_ ? 1 : 0;
    const double latency = medium_ == Medium::video ? 0.03 : 0;
    arrival_ =
        std::max(arrival_, time_of_sample(sample_ + size_ - 1) + latency + dice_.between(0, kMostDelay));
  }

  Medium medium_;
  int64_t rate_;
  int64_t size_;
  double ppm_;
  double outage_;
  Dice dice_;
  int64_t sample_ = 0;
  int64_t taken_ = 0;
  int dropouts_ = 0;
  bool follows_dropout_ = false;
  double arrival_ = 0;
};

class Month : public testing::Test {
 protected:
  // Of one sensor's column, in seconds.
  struct Errors {
    double worst = 0;
    double squares = 0;
    int64_t filled = 0;
  };

  Month() {
    std::vector<InputDescription> inputs;
    inputs.reserve(devices_.size());
    for (const Device& device : devices_) inputs.push_back(device.description());
    clock_ = std::make_unique<CommonClock>(inputs, [this](bool) { return World::read(now_, dice_); });
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = clock_->admit(i, inputs[i]);
    AlignOptions options;
    options.resample.dejitters = options.resample.limits_gaps = options.may_change = true;
    aligner_ = std::make_unique<Aligner>(output_.context(true), inputs, options, 0);
  }

  // Goes on to the next arrival or deadline.
  void advance() {
    const auto next = [&](size_t input) {
      return aligner_->wants(input) ? devices_[input].arrival() : INFINITY;
    };
    const size_t input = std::ranges::min({size_t{0}, size_t{1}, size_t{2}}, {}, next);
    const double deadline = aligner_->deadline().value_or(INFINITY);
    now_ = std::max(now_, std::min(deadline, next(input)));
    deadline < next(input) ? aligner_->expire(now_) : feed(input);
    look_at_output();
  }

  void feed(size_t input) {
    Device& device = devices_[input];
    const double arrival = device.arrival();
    if (input == 0) frames_.push_back(device.time());
    if (input == 2 && device.follows_dropout()) clock_->flush(input);
    const CommonClock::Retimed retimed = clock_->retime(input, device.take());
    if (retimed.follows_break) aligner_->flush(input);
    aligner_->feed(input, retimed.rows, arrival);
  }

  void look_at_output() {
    output_.land();
    for (const Rows& rows : output_.results) {
      for (auto cells = rows.values.as<const double>(); !cells.empty(); cells = cells.subspan(3)) {
        wrong_rows_ += cells[0] == static_cast<double>(rows_++) ? 0 : 1;
        for (size_t i = 0; i < errors_.size(); ++i) {
          const double error = std::abs(cells[i + 1] - frames_.at(0));
          if (!std::isnan(error))
            errors_[i] = {std::max(errors_[i].worst, error), errors_[i].squares + error * error,
                          errors_[i].filled + 1};
        }
        frames_.pop_front();
      }
    }
    output_.results.clear();
    output_.notes = {};
  }

  std::array<Device, 3> devices_ = {Device(Medium::video, 5, 1, 30, 1000, 1),
                                    Device(Medium::rows, 10, 1, 200, 2000, 2),
                                    Device(Medium::audio, 100, 50, -300, 3000, 3)};
  Dice dice_{4};
  double now_ = 0;
  Collector output_{make_cpu_backend(1)};
  std::unique_ptr<CommonClock> clock_;
  std::unique_ptr<Aligner> aligner_;
  std::deque<double> frames_;  // The true times of those that have no row yet.
  int64_t rows_ = 0;
  int64_t wrong_rows_ = 0;
  std::array<Errors, 2> errors_;
};

// SIG_DAYS=30 runs the whole month.
TEST_F(Month, EveryFrameGetsItsRowInFlatMemory) {
  const char* days = std::getenv("SIG_DAYS");  // NOLINT(concurrency-mt-unsafe): no thread sets variables
  const double seconds = days != nullptr ? std::strtod(days, nullptr) * 86'400 : 2 * World::kCycle;
  std::vector<size_t> heap;
  heap.reserve(static_cast<size_t>(seconds / 3600) + 1);
  while (now_ < seconds + 10) {
    advance();
    if (now_ < 3600 * static_cast<double>(heap.size()) + 600) continue;
    const auto info = mallinfo2();
    heap.push_back(info.uordblks + info.hblkhd);
  }
  const size_t growth = std::ranges::max(heap) - heap[0];
  RecordProperty("rows", std::to_string(rows_));
  RecordProperty("dropouts", devices_[0].dropouts() + devices_[1].dropouts() + devices_[2].dropouts());
  RecordProperty("heap_growth_bytes", std::to_string(growth));
  for (size_t i = 0; i < errors_.size(); ++i) {
    const std::string name = i == 0 ? "serial_" : "sound_card_";
    const auto filled = static_cast<double>(errors_[i].filled);
    RecordProperty(name + "worst_ms", std::to_string(1000 * errors_[i].worst));
    RecordProperty(name + "rms_ms", std::to_string(1000 * std::sqrt(errors_[i].squares / filled)));
    RecordProperty(name + "share_filled", std::to_string(filled / static_cast<double>(rows_)));
    EXPECT_LT(errors_[i].worst, 0.01) << name;
    EXPECT_GT(filled, 0.98 * static_cast<double>(rows_)) << name;
  }
  EXPECT_GT(static_cast<double>(rows_), 0.98 * 5 * seconds);
  EXPECT_EQ(wrong_rows_, 0);
  EXPECT_LT(frames_.size(), 10U);
  EXPECT_LT(growth, 256U << 10);
}

}  // namespace
}  // namespace sig::test
