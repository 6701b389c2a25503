#include "tests/kernels/harness.h"

#include <hwy/targets.h>

#include <bit>

namespace sig::test {

std::vector<std::string> OnEveryBackend::names() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets())
    names.emplace_back(hwy::TargetName(target));
  names.emplace_back("cuda");
  return names;
}

void OnEveryBackend::SetUp() {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    if (GetParam() == hwy::TargetName(target)) hwy::SetSupportedTargetsForTest(target);
  }
  try {
    static_cast<void>(backend());
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
}

void OnEveryBackend::TearDown() { hwy::SetSupportedTargetsForTest(0); }

std::unique_ptr<Backend> OnEveryBackend::backend(int threads) {
  return GetParam() == "cuda" ? make_cuda_backend(0, threads) : make_cpu_backend(threads);
}

void Collector::land(size_t left) {
  while (jobs_.size() > left) {
    const auto [work, finish] = std::move(jobs_.front());
    jobs_.pop_front();
    for (Rows& rows : finish(work ? work->wait() : JobStats{})) results.push_back(std::move(rows));
  }
}

void Collector::run(Stream& stream, const Schema& input, const Rows& rows, int64_t most_rows, unsigned seed) {
  Dice dice(seed);
  for (int64_t first = 0; first < rows.count;) {
    const int64_t count = std::min(most_rows > 0 ? dice.from(1, most_rows) : rows.count, rows.count - first);
    stream.feed(slice(input, rows, first, count));
    first += count;
  }
  stream.finish();
  land();
  stream.report();
}

int64_t Collector::row_count() const {
  int64_t count = 0;
  for (const Rows& rows : results) count += rows.count;
  return count;
}

void Collector::set_schema(const Schema& next) {
  land();
  schema = next;
}

// A cell that no kernel writes then shows as a huge number.
Bytes Collector::allocate(size_t size) {
  Bytes bytes = backend_->allocator()(size);
  std::memset(bytes.data, 0x7e, size);
  return bytes;
}

void Collector::submit(Job job, Finish finish) {
  land(2);
  jobs_.emplace_back(backend_->start(std::move(job)), std::move(finish));
}

void Collector::send(Finish finish) { jobs_.emplace_back(nullptr, std::move(finish)); }

std::vector<int64_t> Dice::mesh(int64_t count) {
  const int64_t kind = from(0, 3);
  std::vector<int64_t> knots = {from(-5000, 5000)};
  for (int64_t i = 1; i < count; ++i) {
    int64_t step = 1000;
    if (kind == 1) step = from(500, 1500);
    if (kind == 2) step = chance(0.1) ? from(3000, 5000) : from(60, 100);
    if (kind == 3) step = int64_t{1} << std::abs(i % 24 - 12);
    knots.push_back(knots.back() + step);
  }
  return knots;
}

std::vector<Real> Dice::values(int64_t count, Scalar scalar, double missing) {
  const double bias = is_float(scalar) ? pick({0.0, 0.0, 1000.0}) : 50;
  const double peak = is_float(scalar) ? 1 : 50;
  std::vector<Real> values(count);
  for (Real& value : values) {
    const double drawn = bias + between(-peak, peak);
    value =
        chance(missing) ? NAN : with_scalar(scalar, [&]<class T>(T) { return Real(static_cast<T>(drawn)); });
  }
  return values;
}

std::vector<Method> local_methods() {
  std::vector<Method> methods;
  for (const MethodTraits& traits : kMethods) {
    if (is_in<Family::pick, Family::hermite>(traits.method)) methods.push_back(traits.method);
  }
  return methods;
}

Schema schema_of(SampleType type, int64_t columns, Timing timing, const Rational& rate) {
  Schema schema;
  schema.type = type;
  schema.columns = columns;
  schema.time.timing = timing;
  schema.time.rate = rate;
  return schema;
}

Rows rows_of(const Schema& schema, const std::vector<Real>& values, const std::vector<int64_t>& times) {
  Rows rows;
  rows.count = std::ssize(values) / (schema.columns * schema.type.parts);
  rows.values = with_scalar(
      schema.type.scalar, [&]<class T>(T) { return bytes_of(std::vector<T>(values.begin(), values.end())); });
  if (!times.empty()) rows.times = bytes_of(times);
  return rows;
}

std::vector<Real> reals_of(const Collector& collector) {
  return with_scalar(collector.schema.type.scalar, [&]<class T>(T) {
    const std::vector<T> values = values_of<T>(collector.results);
    return std::vector<Real>(values.begin(), values.end());
  });
}

std::vector<uint64_t> bits_of(const Collector& collector) {
  std::vector<uint64_t> bits;
  for (const Real value : reals_of(collector)) {
    bits.push_back(std::isnan(value) ? UINT64_MAX : std::bit_cast<uint64_t>(static_cast<double>(value)));
  }
  return bits;
}

std::vector<Real> signal_of(const std::vector<Real>& values, int parts, int64_t first, int64_t stride,
                            int64_t count, int part) {
  std::vector<Real> signal;
  for (int64_t i = 0; i < count; ++i) {
    const Real* cell = &values[(first + i * stride) * parts];
    signal.push_back(std::isnan(cell[0]) || std::isnan(cell[parts - 1]) ? NAN : cell[part]);
  }
  return signal;
}

testing::AssertionResult is_accurate(const std::vector<Real>& got, const std::vector<Real>& wanted,
                                     const std::vector<Real>& input, Scalar scalar) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << got.size() << " values, not " << wanted.size();
  Real peak = 0;
  for (const auto* values : {&input, &wanted}) {
    for (const Real value : *values) peak = std::fmax(peak, std::abs(value));
  }
  const Real bound = peak * (scalar == Scalar::f32 ? 2e-6 : 1e-12);
  for (size_t i = 0; i < got.size(); ++i) {
    if (std::isnan(wanted[i]) ? std::isnan(got[i]) : std::abs(got[i] - wanted[i]) <= bound) continue;
    return testing::AssertionFailure()
           << "value " << i << " of " << got.size() << " is " << got[i] << ", not " << wanted[i]
           << ": off by " << (got[i] - wanted[i]) / peak << " of the peak";
  }
  return testing::AssertionSuccess();
}

}  // namespace sig::test
