#pragma once

#include "kernels/order/restamper.h"
#include "kernels/order/sorter.h"
#include "kernels/resample/resample_core.h"
#include "kernels/resample/watermark_buffer.h"

namespace sig {

// Gives the columns at a new rate. Stamped rows have their stamps mended, are sorted, and those with equal
// times merged, on their way to the ResampleCore.
class Resampler : public Stream {
 public:
  Resampler(const StreamContext& context, Format input, ResampleOptions options);

  void feed(const Rows& rows) override;
  [[nodiscard]] bool takes_device_rows() const override;
  void flush() override { end_input(false); }
  void finish() override { end_input(true); }
  void reset() override;
  void report() override;
  void warn_so_far() override;
  void count(Stats& stats) const override;
  [[nodiscard]] std::optional<double> patience() const override { return stages_->core.patience(); }
  void give_up() override { stages_->core.give_up(); }
  [[nodiscard]] double look_ahead() const override;
  [[nodiscard]] std::optional<Rational> ratio() const override;

  // The rest is for an Aligner.

  // The output rows that the input has covered so far. Those before `end` have been given, or lie in a gap.
  struct Coverage {
    int64_t first;
    int64_t end;
    bool has_begun;    // Else `first` may yet move on.
    bool is_complete;  // No later row is wanted.
  };
  [[nodiscard]] std::optional<Coverage> coverage() const;
  // Whether it holds rows until the list of times has grown.
  [[nodiscard]] bool is_held_back() const { return watermark_ && watermark_->holds(); }
  [[nodiscard]] bool holds_rows() const { return is_held_back() || stages_->core.holds_rows(); }
  [[nodiscard]] bool is_past_horizon() const;
  // Goes on after the output has room again, or that list has grown.
  void resume();
  // Ends the signal, though the clock of the rows runs on.
  void interrupt() { end_signal(false); }
  [[nodiscard]] std::optional<double> usual_seconds() const { return stages_->core.usual_seconds(); }

 private:
  // All that depends on the columns' methods, which the first row may change.
  struct Stages {
    Stages(Resampler& owner, const Rows* first_rows);

    ColumnMethods methods;
    Merger merger;
    ResampleCore core;
  };

  [[nodiscard]] bool orders_rows() const {
    return input_.timing == Timing::stamped && options_.role != Role::inner;
  }
  void announce();
  void sort(const std::vector<Restamper::Stretch>& stretches);
  void merge_up_to_repeat(const Rows& rows);
  void merge(const std::vector<Rows>& sorted, bool is_last);
  void admit(const Rows& rows, bool more_follows);
  void sample(const Rows& rows, bool more_follows);
  void end_signal(bool is_last);
  void end_input(bool is_last);
  void warn_of_rows(bool is_end);

  StreamContext context_;
  Format input_;
  Format output_;
  ResampleOptions options_;
  int64_t reorder_;
  Duplicates duplicates_;
  OutputTimes output_times_;
  OutputStage output_stage_;
  Restamper restamper_;
  Sorter sorter_;
  std::optional<Stages> stages_;
  std::optional<WatermarkBuffer> watermark_;
  // Counting them takes a pass over the cells, which would be most of the work on a regular file or beside a
  // GPU.
  std::optional<uint64_t> missing_;
  bool has_rows_ = false;
  bool has_format_ = false;
  bool has_told_doubt_ = false;
};

}  // namespace sig
