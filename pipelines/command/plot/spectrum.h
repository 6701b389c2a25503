#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "kernels/base/rows.h"
#include "pipelines/command/plot/welch.h"

namespace sig::command {

// The power spectral densities of some columns of a stream. Stamped rows are first put on even steps at their
// usual rate, by a spline.
class Spectra {
 public:
  // `resolution` is the spacing of the frequencies in Hz. Without it, the length of the stream decides.
  Spectra(const Schema& schema, std::vector<int64_t> columns, std::optional<double> resolution);
  ~Spectra();

  void add(const Rows& rows);
  // Throws Error if the rows are too few.
  void finish();

  // After finish(). There is an estimate for each column. Rows without times have the rate 1.
  [[nodiscard]] const std::vector<Welch>& estimates() const { return estimates_; }
  [[nodiscard]] double rate() const { return rate_; }

 private:
  class EvenSteps;

  void choose_rate();
  void take_even(const Rows& rows);

  Schema input_;
  std::vector<int64_t> columns_;
  std::optional<double> resolution_;
  double rate_ = 1;
  double knots_in_step_ = 1;
  std::vector<Rows> held_;  // Stamped rows, until their rate is known.
  int64_t held_count_ = 0;
  std::unique_ptr<EvenSteps> even_steps_;
  std::optional<int64_t> last_knot_;
  std::vector<Welch> estimates_;
};

}  // namespace sig::command
