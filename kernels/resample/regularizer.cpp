#include "kernels/resample/regularizer.h"

#include "kernels/base/error.h"
#include "kernels/resample/resample_core.h"

namespace sig {

Regularizer::Regularizer(const StreamContext& context, Schema input, const ResampleOptions& options,
                         SampleType type)
    : InlineOutput(context.output),
      context_{*this, context.reporter, context.is_live, false, context.threads},
      schema_(std::move(input)),
      options_(options),
      type_(type),
      reach_(reach_of(Method::spline, compute_scalar(schema_.type.scalar, type.scalar))) {
  schema_.side.clear();
  schema_.residual_of.clear();
  spline_options_.method = Method::spline;
  spline_options_.ends = options.ends;
  spline_options_.output_type = type;
  spline_options_.wait = options.wait;
  spline_options_.max_gap = options.max_gap;
  spline_options_.max_fill = INT64_MAX;
  spline_options_.is_inner = true;
  spline_options_.limits_gaps = options.limits_gaps && !options.max_gap;
}

Regularizer::~Regularizer() = default;

void Regularizer::make_spline(Target target) {
  if (spline_) spline_->warn(true);
  spline_options_.target = std::move(target);
  spline_ = std::make_unique<ResampleCore>(context_, schema_, spline_options_);
  spline_->set_limits(limits_);
}

void Regularizer::set_limits(std::vector<int64_t> limits) {
  limits_ = std::move(limits);
  if (spline_) spline_->set_limits(limits_);
}

void Regularizer::feed(Rows rows) {
  rows_in_ += rows.count;
  rows.carried.reset();
  regularize(rows);
}

void Regularizer::feed_spline(const Rows& rows) {
  if (rows.count > 0) spline_->feed(rows, false);
}

void Regularizer::count_fill(int64_t rows) {
  // A stream without gaps makes at most four spline rows for each input row.
  constexpr int64_t kMostPerRow = 1000;
  rows_filled_ += rows;
  if (rows_filled_ - kMostPerRow * rows_in_ > options_.max_fill) {
    throw Error(
        "sinc works at twice the usual rate of the rows, and their gaps would take more than {} rows of "
        "that; leave the gaps out with `max-gap`, use `method=mean`, or raise `max-fill`",
        options_.max_fill);
  }
}

void Regularizer::finish() {
  if (is_splining_) spline_->end_signal(false);
  clear();
}

void Regularizer::clear() {
  if (spline_) spline_->clear();
  is_splining_ = false;
}

}  // namespace sig
