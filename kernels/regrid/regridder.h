#pragma once

#include "kernels/regrid/regrid_setup.h"
#include "kernels/regrid/signal_columns.h"
#include "kernels/run/bad_rows.h"
#include "kernels/run/output_stage.h"

namespace sig {

// Interpolates each row from its knots onto a new grid, such as a spectrum onto new wavelengths.
class Regridder : public Stream {
 public:
  Regridder(const StreamContext& context, const Schema& input, RegridOptions options);

  void feed(const Rows& rows) override;
  [[nodiscard]] bool takes_device_rows() const override { return signal_.is_whole_row() && !bad_rows_; }
  void report() override;
  void warn_so_far() override {
    if (bad_rows_) bad_rows_->warn(reporter_, false);
  }

  [[nodiscard]] const std::vector<double>& grid() const { return plan_->grid(); }
  // Whether the names of the columns give knots.
  [[nodiscard]] static bool has_header_knots(const Schema& input);

 private:
  // The knots of the rows, and the columns that hold their values.
  struct Layout {
    std::vector<double> knots;  // None if each row has its own.
    std::vector<int64_t> columns;
    std::string origin;     // For the summary.
    std::string unit = {};  // What follows each number in the header.
    int64_t inline_knots = 0;
  };

  Regridder(const StreamContext& context, const Schema& input, RegridOptions& options, Layout layout);
  static Layout find_layout(const Schema& input, RegridOptions& options);
  Bytes regrid_residuals(const Rows& rows);

  Output& output_;
  Reporter& reporter_;
  Schema input_;
  SignalColumns signal_;
  OutputStage output_stage_;
  RegridSetup setup_;
  std::shared_ptr<const RegridPlan> plan_;
  std::optional<BadRows> bad_rows_;  // For live rows with their own knots.
  int64_t rows_per_job_ = 1;
  int64_t rows_ = 0;
  bool has_value_ = false;       // Whether an input cell has had one.
  bool picks_integers_ = false;  // Whether the output keeps Rows::residuals, as with `nearest`.
};

}  // namespace sig
