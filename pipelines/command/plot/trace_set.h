#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elements/plot/panel.h"
#include "kernels/times/steps.h"
#include "pipelines/command/plot/spectrum.h"

namespace sig::command {

// The traces of one input: its first columns over time or row number. If the column names are numbers (knots,
// such as wavelengths), the traces are instead its first rows over those numbers.
class TraceSet {
 public:
  enum class Axis : uint8_t { time, row, knot, frequency, log_frequency };

  struct Trace {
    std::string name;    // Empty if the input has no names.
    std::string number;  // "column 3"
    int64_t channel = 0;
    Envelope envelope = {};
  };

  void add(const Schema& schema, const Rows& rows);
  // After the last rows, with `wants_spectra`: finds the spectra, and returns the spacing of their
  // frequencies.
  double finish_spectra();
  // Then replaces the traces by their power spectral densities in dB.
  void show_spectra(bool is_logarithmic);

  [[nodiscard]] Axis axis() const { return axis_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<Trace>& traces() const { return traces_; }
  // The number of traces that there would be without the limit kMostPanels.
  [[nodiscard]] int64_t all_traces() const;
  // Where a knot lies on the axis. Times are in seconds, and frequencies in Hz or its logarithm.
  [[nodiscard]] long double place(int64_t knot) const {
    return axis_ == Axis::knot ? knots_[knot].second : origin_ + unit_ * knot;
  }
  // The longest step between knots that is no gap.
  [[nodiscard]] double longest_step() const {
    return spectra_ ? INFINITY : 10 * steps_.usual().value_or(INFINITY);
  }
  // Of a spectrum.
  [[nodiscard]] double rate() const { return spectra_->rate(); }

  std::string name;
  long double time_offset = 0;
  bool wants_knots = false;  // Use the knot axis even if the header has only a few knots.
  bool wants_spectra = false;
  std::optional<double> resolution;  // As in Spectra.

 private:
  void start(const Schema& schema, const Rows& rows);
  [[nodiscard]] std::vector<int64_t> choose_channels(const Rows& rows) const;
  template <class T>
  void add_values(const Rows& rows);

  Schema schema_;
  Axis axis_ = Axis::row;
  std::vector<std::pair<int64_t, double>> knots_;  // Each with its column.
  long double origin_ = 1;                         // Rows are counted from 1.
  long double unit_ = 1;
  std::vector<Trace> traces_;
  Steps steps_{false};
  int64_t latest_ = 0;
  int64_t rows_ = 0;
  std::unique_ptr<Spectra> spectra_;
};

}  // namespace sig::command
