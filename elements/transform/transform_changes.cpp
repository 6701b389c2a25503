// How a Transform follows new properties, and new caps downstream, while it plays.

#include <algorithm>
#include <utility>

#include "elements/transform/transform.h"
#include "kernels/device_bytes.h"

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
  if (follow_refusal()) return;
  const bool has_news = has_new_settings_.exchange(false);
  const bool is_reconfigured = was_reconfigured_.exchange(false);
  if (!has_news && !is_reconfigured) return;
  if (is_reconfigured) choose_what_to_remember();
  const Settings now = has_news ? settings() : in_use_.value();
  const bool has_changed = !changes_between(now, in_use_.value()).empty();
  const bool is_stale = is_reconfigured && output_.has_stale_caps();
  // A resampler may have to take back a change of rate that is under way.
  if (!has_changed && !is_stale && (!is_reconfigured || !resamples() || passes_through_)) return;

  if (is_stale && !resamples() && !output_.takes_same_media(input_.schema().time.timing))
    return restart_stream();
  if (!resamples()) passes_through_ = false;
  runner_->drain();
  Owned<GstCaps> allowed_before = output_.ask_again();
  output_.await_caps(is_stale && resamples());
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
  output_.await_caps(false);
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
    const bool is_done = operation().change(now, schema, runner_->stream(), *this) || !is_needed;
    if (is_done && !passes_through_) {
      in_use_ = now;
      return std::nullopt;
    }
  } catch (const Error& error) {
    return error;
  }
  if (resamples()) {
    passes_through_ ? resume(now) : restart_stream();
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

// Rows may come in large buffers, so they are held only where a filter could refuse their results.
void Transform::choose_what_to_remember() {
  remembers_input_ = resamples() && input_.schema().time.timing != Timing::none &&
                     (input_.audio_caps() != nullptr || output_.has_filter());
}

void Transform::remember(Rows rows) {
  if (!remembers_input_) return recent_input_.skip();
  if (!recent_input_.add(std::move(rows))) return;
  const std::optional<Reached> now = reached();
  recent_input_.trim(input_.schema(), now ? std::optional(now->last) : std::nullopt);
}

// In the times of the input. Those of a stream that follows the PTS drift away from them.
std::optional<Reached> Transform::reached() {
  if (input_.reverser() != nullptr) return std::nullopt;
  const std::optional<Reached> own_times = output_.reached();
  const std::optional<int64_t> position = output_.pad().position();
  if (!own_times || !position || !runner_->stream().follows_pts() || recent_input_.rows().empty())
    return own_times;
  const Rows& first = recent_input_.rows().front();
  if (!first.pts) return own_times;
  const Schema& schema = input_.schema();
  const Rational next =
      time_of(schema, first, 0) + Rational(*position - *first.pts, GST_SECOND) / schema.time.tick();
  return Reached{next - 1, next};
}

bool Transform::follow_refusal() {
  if (!output_.is_refused()) return false;
  jobs_.queue().drain();
  output_.end_refusal();
  has_new_settings_ = false;
  output_.ask_again();
  resume(settings());
  return true;
}

// Replaces the stream with one that goes on from the output's present position, for when the old one cannot
// run on to a seam.
void Transform::resume(const Settings& now) {
  const Schema& schema = input_.schema();
  const std::optional<Reached> from = reached();
  const bool has_passed = std::exchange(passes_through_, false);
  if (!recent_input_.covers(schema, from ? std::optional(from->last) : std::nullopt))
    warn(Code::left_out, "downstream needs other caps at once, so the rows held for look-ahead are lost");
  // Buffers that passed through have kept their own PTS.
  if (has_passed && !recent_input_.rows().empty()) {
    if (const Rows& last = recent_input_.rows().back(); last.pts)
      output_.pad().timeline().anchor(time_of(schema, last, 0) * schema.time.tick(), *last.pts);
  }
  runner_->reset();
  if (from) operation().resume_at(*from);
  in_use_ = now;
  retire(*std::exchange(runner_, make_runner(now, runner_->shared_backend(), runner_->options())));
  output_.await_caps(true);
  if (output_.gives_audio()) announce_audio(now);
  if (from || !recent_input_.rows().empty()) passes_through_ = false;
  for (Rows rows : recent_input_.rows()) {
    if (!takes_device_rows()) rows.values = on_host(rows.values);
    runner_->feed(rows);
  }
  runner_->drain();
  publish_stats();
}

}  // namespace sig
