// How a Transform follows new properties, and new caps downstream, while it plays.

#include <algorithm>
#include <utility>

#include "elements/transform/transform.h"

namespace sig {

void Transform::check_change(Settings& changed, const std::string& name) {
  const std::vector<std::string> alternatives = operation().alternatives();
  const Settings unset(properties());
  if (std::ranges::count(alternatives, name) > 0 && changed.value(name) != unset.value(name)) {
    for (const std::string& other : alternatives) {
      if (other != name) changed.set(other, unset.value(other));
    }
  }
  operation().check(changed);
}

void Transform::check_output(SampleType type, const std::optional<Rational>& rate) const {
  output_.check_change(input_.schema(), type, rate);
}

void Transform::follow_changes() {
  const bool has_news = has_new_settings_.exchange(false);
  const bool is_reconfigured = was_reconfigured_.exchange(false);
  if (!has_news && !is_reconfigured) return;
  const Settings now = has_news ? settings() : in_use_.value();
  const bool has_changed = !changes_between(now, in_use_.value()).empty();
  const bool is_stale = is_reconfigured && output_.has_stale_caps();
  // A resampler may have to take back a change of rate that is under way.
  if (!has_changed && !is_stale && (!is_reconfigured || !resamples() || passes_through_)) return;

  if (is_stale && resamples() && output_.has_new_peer()) return start_for_new_peer();
  if (is_stale && !resamples() && !output_.takes_same_media(input_.schema().time.timing))
    return restart_stream();
  if (std::exchange(passes_through_, false) && resamples()) {
    // The stream needs a signal to hand on, so take_rows() comes back here after one row.
    leaves_pass_through_ = true;
    has_new_settings_ = true;
    if (is_stale) was_reconfigured_ = true;
    return;
  }
  runner_->drain();
  Owned<GstCaps> allowed_before = output_.ask_again();
  std::optional<Error> refusal;
  try {
    refusal = apply_change(now, has_changed || is_stale);
  } catch (const Stopped&) {
    output_.restore(std::move(allowed_before), !resamples());
    throw;
  }
  if (!refusal) {
    if (is_stale && resamples()) output_.follow_audio_format();
    return;
  }
  output_.restore(std::move(allowed_before), !resamples());
  if (has_changed) {
    undo_change(now, in_use_.value(), *refusal);
    // The caps can perhaps be followed with the old settings.
    if (is_stale) was_reconfigured_ = true;
  } else if (is_stale && resamples()) {
    // Other elements keep quiet, since a resampler upstream may yet bring the rate that the caps ask for.
    warn(Code::left_out, "the new caps downstream are not followed: {}", refusal->diagnostic().whole());
  }
}

std::optional<Error> Transform::apply_change(const Settings& now, bool is_needed) {
  const Schema& schema = input_.schema();
  try {
    if (operation().change(now, schema, runner_->stream(), *this) || !is_needed) {
      in_use_ = now;
      return std::nullopt;
    }
  } catch (const Error& error) {
    return error;
  }
  if (resamples()) {
    restart_stream();
    return std::nullopt;
  }
  runner_->flush();
  output_.end_signal();
  std::unique_ptr<Runner> next;
  try {
    row_cost_ = operation().prepare(now, schema, *this);
    next = make_runner(now, runner_->shared_backend(), runner_->options());
  } catch (const Error& error) {
    return error;
  }
  in_use_ = now;
  retire(*std::exchange(runner_, std::move(next)));
  return std::nullopt;
}

// What would be an error at the end of a stream may be the reason for the change.
void Transform::retire(Runner& runner) {
  runner.stream().count(earlier_);
  try {
    runner.stream().report();
  } catch (const Error& error) {
    warn(Code::left_missing, "before the change, {}", error.diagnostic().whole());
  }
}

// The new peer takes nothing in the old caps, so the old stream cannot run on to a seam.
void Transform::start_for_new_peer() {
  runner_->drain();
  runner_->reset();
  const bool had_signal = input_.end_signal();
  std::vector<Rows> rest = recent_audio_.take_from(input_.schema(), output_.pad().position());
  if (had_signal && input_.audio_caps() == nullptr)
    warn(Code::left_out,
         "the element that was linked needs other caps, so the rows held for look-ahead are lost");
  restart_stream();
  if (rest.empty()) return;
  passes_through_ = false;
  for (Rows& rows : rest) take_rows(std::move(rows));
}

}  // namespace sig
