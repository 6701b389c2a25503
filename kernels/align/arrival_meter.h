#pragma once

#include <optional>
#include <utility>

#include "kernels/base/rows.h"

namespace sig {

// Records when an input's rows arrived, and what times they had. Arrivals are seconds on the caller's clock.
class ArrivalMeter {
 public:
  explicit ArrivalMeter(double now) : joined_(now), last_(now) {}

  void note(const Schema& schema, const Rows& rows, double arrival);

  [[nodiscard]] uint64_t rows() const { return rows_; }
  // When the input joined the Aligner.
  [[nodiscard]] double joined() const { return joined_; }
  // The last arrival, or joined() before any.
  [[nodiscard]] double last() const { return last_; }
  // The earliest and the latest time of the rows, in seconds.
  [[nodiscard]] const std::optional<std::pair<Rational, Rational>>& span() const { return span_; }
  // The mean interval between the rows' times, in seconds.
  [[nodiscard]] double mean_step() const;
  // Whether rows arrive faster than real time, as when an input is replayed or is catching up.
  [[nodiscard]] bool is_rushing() const;

 private:
  double joined_;
  double last_;
  double lead_ = 0;  // Seconds by which the rows' times have outrun their arrivals, up to 1.
  std::optional<std::pair<Rational, Rational>> span_;
  uint64_t rows_ = 0;
};

}  // namespace sig
