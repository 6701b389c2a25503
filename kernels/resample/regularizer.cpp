#include "kernels/resample/regularizer.h"

#include "kernels/base/error.h"
#include "kernels/resample/resampler.h"

namespace sig {
namespace {

Format without_text(Format format) {
  format.side.clear();
  return format;
}

}  // namespace

Regularizer::Regularizer(const StreamContext& context, const Format& input, const ResampleOptions& options,
                         Scalar computed_in, const OutputTimes& output_times, const Steps& steps, Emit emit)
    : context_(context),
      input_(input),
      bare_(without_text(input)),
      options_(options),
      output_times_(output_times),
      steps_(steps),
      emit_(std::move(emit)),
      type_(input.timing == Timing::stamped ? SampleType{computed_in, input.type.parts} : input.type),
      reach_(reach_of(Method::spline, compute_scalar(input.type.scalar, type_.scalar))),
      history_(context, input.row_bytes(), allocate_bytes) {}

Rational Regularizer::step() const {
  return input_.timing == Timing::stamped ? factor_ : output_times_.step();
}

Rational Regularizer::start() const {
  if (input_.timing != Timing::stamped) return output_times_.first_knot();
  return (output_times_.first_knot() - origin_) / output_times_.step() * factor_;
}

void Regularizer::make_spline(Target target) {
  report();
  ResampleOptions options;
  options.target = std::move(target);
  options.method = Method::spline;
  options.role = Role::inner;
  options.ends = options_.ends;
  options.output_type = type_;
  options.wait = options_.wait;
  options.max_gap = options_.max_gap;
  options.max_fill = INT64_MAX;
  spline_ = std::make_unique<Resampler>(
      StreamContext{*this, *this, context_.is_live, false, context_.threads}, bare_, std::move(options));
}

void Regularizer::feed(const Rows& rows) {
  rows_in_ += rows.count;
  Rows bare = rows;
  bare.carried.reset();
  if (input_.timing != Timing::stamped) return feed_regular(bare);
  if (!is_splining_ && steps_.is_settled()) start_stamped();
  if (is_splining_) {
    spline_->feed(bare);
  } else {
    early_.push_back(copy_of(bare_, bare, 0, bare.count));
  }
}

void Regularizer::start_stamped() {
  Rational factor = 1;
  while ((output_times_.step() / factor).to_double() > steps_.usual().value_or(INFINITY) / 2)
    factor = factor * 2;
  if (!spline_ || factor != factor_) {
    Target target;
    target.rate = factor / (output_times_.step() * input_.tick());
    target.zero = output_times_.zero();
    make_spline(std::move(target));
  }
  factor_ = factor;
  is_splining_ = true;
  for (const Rows& rows : std::exchange(early_, {})) spline_->feed(rows);
}

void Regularizer::feed_regular(const Rows& rows) {
  if (!is_splining_ && remembered_ == 0) passed_end_ = rows.offset;
  if (!is_splining_ && rows.offset == passed_end_ && emit_(rows, true)) {
    passed_end_ += rows.count;
    remembered_ = std::min<int64_t>(remembered_ + rows.count, reach_);
    if (window_ != nullptr) return;
    history_.append(rows);
    history_.keep_from(passed_end_ - remembered_);
    return;
  }
  if (!std::exchange(is_splining_, true)) {
    if (!spline_) make_spline({{}, 1});
    first_splined_ = passed_end_ - remembered_;
    shift_.reset();
    Rows before;
    before.offset = first_splined_;
    const FirHistory& history = window_ != nullptr ? *window_ : history_;
    for (const Bytes& piece : history.values(first_splined_, passed_end_)) {
      before.offset += std::exchange(before.count, static_cast<int64_t>(piece.size / bare_.row_bytes()));
      before.values = piece;
      spline_->feed(before);
    }
    history_.clear();
  }
  spline_->feed(rows);
}

void Regularizer::take(std::vector<Rows> results) {
  for (Rows& rows : results) {
    // An even stream takes at most four of these for each of its own rows. At a factor of 1 they are the
    // output.
    constexpr int64_t kMostPerRow = 1000;
    rows_out_ += factor_ > 1 ? rows.count : 0;
    if (rows_out_ - kMostPerRow * rows_in_ > options_.max_fill) {
      throw Error(
          "sinc works at twice the usual rate of the rows, and their gaps would take more than {} rows of "
          "that; leave the gaps out with --max-gap, use --method mean, or raise --max-fill",
          options_.max_fill);
    }
    if (input_.timing == Timing::stamped) {
      emit_(rows, false);
      continue;
    }
    if (!shift_) shift_ = first_splined_ - rows.offset;
    rows.offset += *shift_;
    const int64_t passed = std::max<int64_t>(passed_end_ - rows.offset, 0);
    if (passed < rows.count) emit_(slice(bare_, rows, passed, rows.count - passed), false);
  }
}

void Regularizer::finish() {
  if (!early_.empty()) start_stamped();
  if (is_splining_) spline_->flush();
  clear();
}

void Regularizer::clear() {
  if (spline_) spline_->reset();
  is_splining_ = false;
  early_.clear();
  history_.clear();
  window_ = nullptr;
  remembered_ = 0;
}

void Regularizer::report() {
  if (spline_) spline_->report();
}

}  // namespace sig
