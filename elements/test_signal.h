#pragma once

#include <complex>
#include <vector>

#include "kernels/base/rows.h"
#include "kernels/base/settings.h"

namespace sig {

// Generates the rows of sigtestsrc. Slot i is due at i / rate; its row may be late or lost. Random values
// depend only on the seed and the slot, so the rows do not depend on the buffer size.
class TestSignal {
 public:
  static std::vector<Property> properties();
  // Throws UsageError.
  explicit TestSignal(const Settings& settings);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Rational& rate() const { return rate_; }
  [[nodiscard]] bool loses_rows() const { return dropouts_ > 0; }
  // When `slot` is due, in nanoseconds from the origin.
  [[nodiscard]] int64_t due(int64_t slot) const;

  // The rows of `count` slots, with their times and no values. Their offset is `first`.
  [[nodiscard]] Rows times(int64_t first, int64_t count) const;
  // Writes the values for rows that times() returned.
  void fill(const Rows& rows, const Bytes& values) const;

 private:
  // In the order of the property's choices.
  enum class Waveform : uint8_t { sine, square, ramp, noise, constant };

  [[nodiscard]] double random(uint64_t first_key, uint64_t second_key) const;
  void compute_row(int64_t key, double seconds, std::span<double> row) const;

  Schema schema_;
  Rational rate_;
  Rational step_;  // In nanoseconds.
  Waveform waveform_;
  double frequency_;
  double amplitude_;
  double bias_;
  double jitter_;
  double dropouts_;
  int64_t dropout_rows_;
  uint64_t seed_;
  std::vector<std::complex<double>> phases_;  // Of each column.
};

}  // namespace sig
