#pragma once

#include <deque>

#include "kernels/stream/delivery.h"
#include "kernels/stream/fir_stage.h"
#include "kernels/stream/overlay.h"
#include "kernels/stream/regularizer.h"

namespace sig {

// The method sinc: a cascade of low-pass filters over regular rows.
class Filter {
 public:
  // If `is_alone`, its results are the whole output and go straight to `delivery`; else they wait in
  // overlay(). The references must outlive this.
  Filter(const StreamContext& context, const Format& input, const ResampleOptions& options,
         const Tracks& tracks, const Timetable& timetable, const Steps& steps, bool is_alone,
         Delivery& delivery);

  [[nodiscard]] bool is_alone() const { return is_alone_; }
  Overlay& overlay() { return overlay_; }

  // A signal starts, whose first output row is this.
  void start(int64_t row);
  void feed(const Rows& rows) { regularizer_.feed(rows); }
  // The signal ends: gives its output rows up to `end`.
  void finish(int64_t end);
  void clear();
  void report() { regularizer_.report(); }

  [[nodiscard]] Stream* spline() const { return regularizer_.spline(); }
  [[nodiscard]] bool has_delivered() const { return has_delivered_; }
  // In knot units, of which the input's usual step has `usual`.
  [[nodiscard]] double look_ahead(double usual) const;

 private:
  bool take_regular(const Rows& rows, bool may_miss_cells);
  void start_stages(int64_t row);
  void build(const Rational& start, const Rational& step);
  bool run_inner(size_t index, FirTask task, std::array<Bytes, 2> input, int64_t first);
  void give(decltype(Job::task) task, std::array<Bytes, 2> input, int64_t first, int64_t count);
  void mend(const Job& job, const Tally& tally);

  StreamContext context_;
  const Format& input_;
  Quality quality_;
  Split split_;
  const Timetable& timetable_;
  bool is_alone_;
  Delivery& delivery_;
  Scalar computed_in_;
  Regularizer regularizer_;
  Overlay overlay_;
  Rational start_;  // What the stages were built for.
  Rational step_;
  std::deque<FirStage> stages_;  // None where the outputs are the input's own rows.
  double stage_rows_ = 0;        // Their look-ahead, in output rows.
  Bytes unchecked_;              // Rows on their way into the first stage that may have missing cells.
  int64_t first_ = 0;
  bool has_rows_ = false;
  bool has_delivered_ = false;
};

}  // namespace sig
