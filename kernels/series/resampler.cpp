#include "kernels/series/resampler.h"

namespace sig {

Resampler::Resampler(const StreamContext& context, Schema input, ResampleOptions options,
                     Decider::Kinds kinds)
    : context_(context), decider_(context, std::move(input), std::move(options), std::move(kinds)) {
  build();
}

ResampleCore& Resampler::build() {
  core_ = std::make_unique<ResampleCore>(context_, decider_.schema(), decider_.options());
  orderer_ = std::make_unique<RowOrderer>(context_, decider_.schema(), core_->order_options(), *core_);
  return *core_;
}

void Resampler::settle() {
  for (const Rows& rows : decider_.settle([this]() -> ResampleCore& { return build(); })) feed(rows);
}

void Resampler::feed(const Rows& rows) {
  if (rows.count == 0) return;
  if (decider_.is_settled()) {
    decider_.check(rows);
    orderer_->feed(rows);
  } else if (decider_.hold(rows)) {
    settle();
  }
}

void Resampler::end_signal(bool is_last) {
  if (decider_.holds_rows()) settle();
  orderer_->flush(is_last);
}

void Resampler::reset() {
  decider_.drop_held_rows();
  orderer_->clear();
  core_->clear();
}

double Resampler::look_ahead() const { return core_->look_ahead(orderer_->look_ahead(), true); }

void Resampler::count(Stats& stats) const {
  orderer_->count(stats);
  core_->count(stats);
}

void Resampler::warn_so_far() {
  decider_.warn();
  orderer_->report(false);
  core_->warn(false);
}

void Resampler::report() {
  decider_.warn();
  orderer_->report(true);
  core_->warn(true);
  core_->summarize(orderer_->fitted_step());
}

}  // namespace sig
