#include "kernels/resample/stamped_regularizer.h"

#include <cmath>
#include <utility>

#include "kernels/order/rows_builder.h"

namespace sig {

Rational StampedRegularizer::start() const {
  return (output_times_.first_knot() - origin_) / output_times_.step() * factor_;
}

void StampedRegularizer::regularize(const Rows& rows) {
  if (!is_splining_ && steps_.is_settled()) start_spline();
  if (is_splining_) {
    feed_spline(rows);
  } else {
    early_.push_back(copy_of(schema(), rows, 0, rows.count));
  }
}

void StampedRegularizer::start_spline() {
  // A little under 2, so that the noise in the usual step does not double the work at whole ratios.
  constexpr double kLeastOversampling = 1.8;
  Rational factor = 1;
  while ((output_times_.step() / factor).to_double() > steps_.usual().value_or(INFINITY) / kLeastOversampling)
    factor = factor * 2;
  if (spline() == nullptr || factor != factor_) {
    Target target;
    target.rate = factor / (output_times_.step() * schema().time.tick());
    target.zero = output_times_.zero();
    make_spline(std::move(target));
  }
  factor_ = factor;
  is_splining_ = true;
  for (const Rows& rows : std::exchange(early_, {})) feed_spline(rows);
}

void StampedRegularizer::take(Rows rows) {
  // At a factor of 1 these are the output rows, which the outer core limits.
  if (factor_ > 1) count_fill(rows.count);
  emit_(rows, false);
}

void StampedRegularizer::finish() {
  if (!early_.empty()) start_spline();
  Regularizer::finish();
}

void StampedRegularizer::clear() {
  Regularizer::clear();
  early_.clear();
}

}  // namespace sig
