#pragma once

#include <string>
#include <vector>

#include "kernels/times/steps.h"
#include "pipelines/command/plot/envelope.h"

namespace sig::command {

constexpr int64_t kMostPanels = 16;

// The traces of one input: its first columns over time or row number. If the column names are numbers (knots,
// such as wavelengths), the traces are instead its first rows over those numbers.
class TraceSet {
 public:
  enum class Axis : uint8_t { time, row, knot };

  struct Trace {
    std::string name;    // Empty if the input has no names.
    std::string number;  // "column 3"
    int64_t channel = 0;
    Envelope envelope = {};
  };

  void add(const Schema& schema, const Rows& rows);

  [[nodiscard]] Axis axis() const { return axis_; }
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<Trace>& traces() const { return traces_; }
  // The number of traces that there would be without the limit kMostPanels.
  [[nodiscard]] int64_t all_traces() const;
  // Where a knot lies on the axis. Times are in seconds.
  [[nodiscard]] long double place(int64_t knot) const {
    return axis_ == Axis::knot ? knots_[knot].second : origin_ + unit_ * knot;
  }
  [[nodiscard]] bool is_gap(double step) const { return steps_.is_gap(step); }

  std::string name;
  long double time_offset = 0;
  bool wants_knots = false;  // Use the knot axis even if the header has only a few knots.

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
};

}  // namespace sig::command
