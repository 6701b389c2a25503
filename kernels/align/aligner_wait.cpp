// When the rows of a live Aligner stop waiting for an input.

#include <algorithm>
#include <cmath>

#include "kernels/align/aligner.h"

namespace sig {
namespace {

// The wait for an input whose delay is not known yet: enough for one that is a second behind.
constexpr double kFirstWait = 1 + kLeastPause;
constexpr double kWaitedSteps = 3;
// A delay or a burst may be this many times the longest recent one.
constexpr double kDelayMargin = 1.5;

}  // namespace

double Aligner::slowest_step(double unknown) const {
  double slowest = 0;
  for (const Source& source : sources_) {
    if (source.aligned.input().is_live && !source.aligned.is_done())
      slowest = std::max(slowest, source.aligned.step_seconds().value_or(unknown));
  }
  return slowest;
}

// How long to wait for `source`, for a row that another input had ready at time `since`.
double Aligner::default_wait(const Source& source, double since) const {
  const double pause = source.delay.is_settled(since) ? kLeastPause : kFirstWait;
  // After one row, a slow sensor cannot be told from a dead one.
  const double second_row =
      source.aligned.arrivals().rows() > 0 && !source.aligned.step_seconds() ? kSilentSeconds + pause : 0;
  return kDelayMargin * source.delay.delay() + std::max({kWaitedSteps * slowest_step(1), pause, second_row});
}

// The longest pause between two times of one input before another input's times may be listed between them.
// Neither a short `wait` nor a slow start shortens it.
double Aligner::longest_pause(const Source& source, double since) const {
  return std::max(source.aligned.step_seconds() ? default_wait(source, since) : kSilentSeconds,
                  options_.resample.wait.value_or(0).to_double());
}

double Aligner::latency() const {
  double look_ahead = 0;
  double delay = 0;
  for (const Source& source : sources_) {
    if (source.aligned.input().is_live || !is_live_)
      look_ahead = std::max(look_ahead, source.aligned.look_ahead());
    if (!source.aligned.is_done()) delay = std::max(delay, source.delay.delay());
  }
  if (!is_live_) return look_ahead;
  if (options_.resample.wait) return look_ahead + options_.resample.wait->to_double();
  // Before any output, an unknown step counts as 0: a guess would make a syncing sink delay the first rows.
  return look_ahead + delay + kWaitedSteps * slowest_step(has_begun_ ? 1 : 0);
}

// When the input becomes late for a row that was ready at time `since`. A file is never late.
double Aligner::late_at(const Source& source, double since) const {
  const AlignedInput& aligned = source.aligned;
  if (!aligned.input().is_live || aligned.is_done() || !aligned.wants_input()) return INFINITY;
  since = std::max(since, aligned.ready_at());
  return since + (options_.resample.wait ? options_.resample.wait->to_double() : default_wait(source, since));
}

// Of the live inputs' next results from `row` on, finds the one that was ready first. Returns its end, and
// when an input with `look_ahead` should have the same rows.
std::optional<Aligner::Due> Aligner::first_ready(int64_t row, double look_ahead) const {
  std::optional<Due> first;
  for (const Source& source : sources_) {
    const AlignedInput& aligned = source.aligned;
    const auto results = aligned.results().after(std::max(row, next_));
    if (!aligned.input().is_live || results.empty()) continue;
    const ResultQueue::Result& result = results.front();
    const double waited = result.is_early ? 0 : aligned.look_ahead();
    const double ready = result.arrival + std::max(look_ahead - waited, 0.0);
    if (!first || ready < first->time) first = {ready, result.end()};
  }
  return first;
}

std::optional<Aligner::Due> Aligner::due(const Source& source) const {
  if (!source.aligned.input().is_live || source.aligned.is_held_back()) return std::nullopt;
  auto due = first_ready(source.aligned.passed(), source.aligned.look_ahead());
  if (due) due->time = late_at(source, due->time);
  return due;
}

std::optional<Aligner::Due> Aligner::absent_due() const {
  auto due = absent_passed_ ? first_ready(*absent_passed_, 0) : std::nullopt;
  if (due) due->time += options_.resample.wait ? options_.resample.wait->to_double() : kFirstWait;
  return due;
}

// When an input's times get listed without waiting longer for the inputs that rank before it. The waits for
// those add up, so that inputs take over in order of rank.
double Aligner::times_deadline() const {
  const auto holdup = timekeeper_ ? timekeeper_->holdup() : std::nullopt;
  if (!holdup) return INFINITY;
  double time = holdup->since;
  for (const size_t input : holdup->inputs) {
    const Source& source = current(input);
    time = std::max(late_at(source, time + source.aligned.look_ahead()),
                    input == 0 ? time + longest_pause(source, time) : time);
  }
  return time;
}

// With `origin=first`, the other inputs wait for the first input's first row, but only until this time.
double Aligner::zero_deadline() const {
  const AlignedInput& aligned = current(0).aligned;
  return zero_ ? INFINITY
               : std::max(late_at(current(0), aligned.arrivals().last()),
                          aligned.arrivals().last() + kSilentSeconds);
}

std::optional<double> Aligner::deadline() const {
  double first = std::min(times_deadline(), zero_deadline());
  if (const auto absent = absent_due()) first = std::min(first, absent->time);
  for (const Source& source : sources_) {
    if (const auto own = due(source)) first = std::min(first, own->time);
    if (const auto own = source.aligned.column_deadline()) first = std::min(first, *own);
  }
  return std::isinf(first) ? std::nullopt : std::optional(first);
}

// Whether the times of `aligned` lie within another input's span, which shows that they are not garbled.
bool Aligner::vouches_for(const AlignedInput& aligned) const {
  const auto& own = aligned.arrivals().span();
  return own && std::ranges::any_of(sources_, [&](const Source& source) {
           const auto& other = source.aligned.arrivals().span();
           return &source.aligned != &aligned && other && other->first <= own->first &&
                  own->second <= other->second;
         });
}

void Aligner::give_up_times() {
  const auto holdup = timekeeper_ ? timekeeper_->holdup() : std::nullopt;
  if (!holdup || !timekeeper_) return;
  // A stall may release the times that were waited for.
  for (const size_t input : holdup->inputs) {
    if (AlignedInput& aligned = current(input).aligned; aligned.stall(vouches_for(aligned))) return;
  }
  const int64_t end = timekeeper_->pass_over();
  for (const size_t input : holdup->inputs) current(input).aligned.give_up(next_, end, false);
}

void Aligner::give_up_zero() {
  current(0).aligned.flush();
  if (zero_) return;
  zero_ = 0;
  start_input(current(0));
}

// Takes only one step, since that may make room for input that the caller is holding.
void Aligner::expire(double now) {
  if (zero_deadline() <= now) give_up_zero();
  if (times_deadline() <= now) give_up_times();
  if (const auto absent = absent_due(); absent && absent->time <= now) absent_passed_ = absent->end;
  for (Source& source : sources_) {
    if (const auto own = source.aligned.column_deadline(); own && *own <= now)
      source.aligned.give_up_columns();
    if (const auto own = due(source); own && own->time <= now)
      source.aligned.give_up(next_, own->end, vouches_for(source.aligned));
  }
  advance();
}

}  // namespace sig
