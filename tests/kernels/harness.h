#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <string>
#include <vector>

#include "kernels/base/error.h"
#include "kernels/run/stream.h"
#include "tests/kernels/reference.h"
#include "tests/support.h"

namespace sig::test {

constexpr int64_t kSecond = 1'000'000'000;  // In nanoseconds.

// Runs a test on each instruction set of this processor, and on the GPU.
class OnEveryBackend : public testing::TestWithParam<std::string> {
 public:
  static std::vector<std::string> names();

 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static std::unique_ptr<Backend> backend(int threads = 0);
};

#define SIG_ON_EVERY_BACKEND(suite)                                               \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::ValuesIn(OnEveryBackend::names()), \
                           [](const auto& named) { return named.param; })

// Runs a stream's jobs, three at a time, and keeps its results.
class Collector : public Output {
 public:
  explicit Collector(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  StreamContext context(bool is_live = false) {
    return {*this, notes, is_live, backend_->is_asynchronous(), backend_->threads()};
  }
  // Waits for all jobs but the newest `left`.
  void land(size_t left = 0);
  // Feeds `rows` in pieces whose sizes are drawn up to `most_rows`, then ends the stream.
  void run(Stream& stream, const Schema& input, const Rows& rows, int64_t most_rows = 0, unsigned seed = 0);
  [[nodiscard]] int64_t row_count() const;

  void set_schema(const Schema& next) override;
  Bytes allocate(size_t size) override;
  void submit(Job job, Finish finish) override;
  [[nodiscard]] bool runs_on_cpu() const override { return !backend_->is_asynchronous(); }
  JobStats run(Job job) override { return backend_->start(std::move(job))->wait(); }
  void send(Finish finish) override;

  Notes notes;
  Schema schema;
  std::vector<Rows> results;

 private:
  std::unique_ptr<Backend> backend_;
  std::deque<std::pair<std::unique_ptr<Work>, Finish>> jobs_;
};

// Seeded random choices.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int64_t from(int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(engine_);
  }
  double between(double low, double high) {
    return std::uniform_real_distribution<double>(low, high)(engine_);
  }
  bool chance(double share) { return between(0, 1) < share; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[from(0, std::ssize(choices) - 1)];
  }

  // Rising knots: uniform, jittered, in bursts, or with steps that double and halve.
  std::vector<int64_t> mesh(int64_t count);
  // Values that `scalar` holds exactly, with a share of them missing.
  std::vector<Real> values(int64_t count, Scalar scalar, double missing = 0);

 private:
  std::mt19937_64 engine_;
};

// The methods that interpolate with no fixed weights, from the table of methods.
std::vector<Method> local_methods();

Schema schema_of(SampleType type, int64_t columns, Timing timing = Timing::none, const Rational& rate = 0);
Rows rows_of(const Schema& schema, const std::vector<Real>& values, const std::vector<int64_t>& times = {});
std::vector<Real> reals_of(const Collector& collector);
// Every NaN is given the same bits.
std::vector<uint64_t> bits_of(const Collector& collector);

// One part of `count` cells, `stride` cells apart. A cell with any part missing is missing.
std::vector<Real> signal_of(const std::vector<Real>& values, int parts, int64_t first, int64_t stride,
                            int64_t count, int part);

// The promised accuracy, relative to the largest magnitude in `input` or `wanted`; missing in the same
// places.
testing::AssertionResult is_accurate(const std::vector<Real>& got, const std::vector<Real>& wanted,
                                     const std::vector<Real>& input, Scalar scalar);

inline auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace sig::test
