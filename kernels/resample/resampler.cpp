#include "kernels/resample/resampler.h"

#include "kernels/device_bytes.h"

namespace sig {

Resampler::Resampler(const StreamContext& context, Schema input, ResampleOptions options)
    : context_(context), input_(working_schema(std::move(input), options)), options_(std::move(options)) {
  build(nullptr);
}

void Resampler::build(const Rows* first_rows) {
  core_ = std::make_unique<ResampleCore>(context_, input_, options_, first_rows);
  orderer_ = std::make_unique<RowOrderer>(context_, input_, core_->order_options(), *core_);
}

void Resampler::feed(const Rows& rows) {
  if (rows.count == 0) return;
  // The first row may show a quaternion, which changes the columns' methods.
  if (!has_rows_ && is_on_device(rows.values)) return feed(on_host(rows));
  if (!std::exchange(has_rows_, true)) build(&rows);
  orderer_->feed(rows);
}

void Resampler::reset() {
  orderer_->clear();
  core_->clear();
}

double Resampler::look_ahead() const { return core_->look_ahead(orderer_->look_ahead(), true); }

void Resampler::count(Stats& stats) const {
  orderer_->count(stats);
  core_->count(stats);
}

void Resampler::warn_so_far() {
  core_->warn_of_methods();
  orderer_->report(false);
  core_->warn(false);
}

void Resampler::report() {
  core_->warn_of_methods();
  orderer_->report(true);
  core_->warn(true);
  core_->summarize(orderer_->fitted_step());
}

}  // namespace sig
