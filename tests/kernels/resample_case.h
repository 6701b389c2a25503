#pragma once

#include "kernels/series/resampler.h"
#include "tests/kernels/harness.h"

namespace sig::test {

// An input to the resampler and its options.
struct ResampleCase {
  Schema schema;
  ResampleOptions options;
  std::vector<Real> values;
  std::vector<int64_t> times;

  // Rows of f64, stamped in whole seconds, to `rate`.
  static ResampleCase stamped(const std::vector<int64_t>& seconds, std::vector<Real> values,
                              const Rational& rate);
  static ResampleCase random(unsigned seed, double missing = 0);

  [[nodiscard]] int64_t rows() const { return std::ssize(values) / (schema.columns * schema.type.parts); }
  [[nodiscard]] std::string describe() const;
  // What the interface promises, from its own words and the reference.
  [[nodiscard]] std::vector<Rational> wanted_times() const;
  [[nodiscard]] std::vector<Real> wanted_values() const;
};

// The exact times of the results, in ticks.
std::vector<Rational> times_of(const Collector& collector);

ResampleCase regular(SampleType type, int64_t columns, const Rational& from, const Rational& to,
                     std::vector<Real> values);

class Resample : public OnEveryBackend {
 protected:
  static std::unique_ptr<Collector> run(const ResampleCase& c, int64_t most_rows = 0, int threads = 0);
  static void expect_reference(const ResampleCase& c);
};

}  // namespace sig::test
