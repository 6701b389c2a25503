#include "kernels/series/resampler.h"

namespace sig {

Resampler::Resampler(const StreamContext& context, Schema input, ResampleOptions options,
                     Decider::Kinds kinds)
    : context_(context), decider_(context, std::move(input), std::move(options), std::move(kinds)) {
  build();
}

ResampleCore& Resampler::build() {
  relay_ = std::make_unique<CoreRelay>(context_, decider_.schema(), decider_.options());
  orderer_ = std::make_unique<RowOrderer>(context_, decider_.schema(), core().order_options(), *relay_);
  return relay_->core();
}

bool Resampler::retarget(const Target& target, SampleType output_type) {
  auto [schema, options] = decider_.decide_for(target, output_type);
  // The orderer's rows have the residual columns of the first core.
  if (decider_.is_settled() && schema.residual_of != decider_.schema().residual_of) return false;
  orderer_->set_longest_jump(relay_->change(std::move(schema), std::move(options)));
  if (decider_.is_settled()) return true;
  decider_.ask_for(target, output_type);
  build();
  return true;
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
  relay_->clear();
}

double Resampler::look_ahead() const { return relay_->look_ahead(orderer_->look_ahead()); }

void Resampler::count(Stats& stats) const {
  orderer_->count(stats);
  relay_->count(stats);
}

void Resampler::warn_so_far() {
  decider_.warn();
  orderer_->report(false);
  relay_->core().warn(false);
}

void Resampler::report() {
  decider_.warn();
  orderer_->report(true);
  relay_->core().warn(true);
  core().summarize(orderer_->fitted_step());
}

}  // namespace sig
