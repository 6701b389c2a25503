// When the rows of a live Aligner stop waiting for an input.

#include <fmt/core.h>

#include <algorithm>

#include "kernels/stream/aligner.h"

namespace sig {

bool Aligner::is_live() const { return std::ranges::any_of(inputs_, &AlignInput::is_live); }

double Aligner::wait(double unknown_step) const {
  if (options_.resample.wait) return options_.resample.wait->to_double();
  double slowest = 0;
  for (const Source& source : sources_) {
    if (source.lane.input().is_live && !source.lane.is_done())
      slowest = std::max(slowest, source.lane.step_seconds().value_or(unknown_step));
  }
  return 3 * slowest;
}

double Aligner::latency() const {
  double look_ahead = 0;
  for (const Source& source : sources_) {
    if (source.lane.input().is_live || !is_live())
      look_ahead = std::max(look_ahead, source.lane.look_ahead());
  }
  if (!is_live()) return look_ahead;
  // A sink that syncs would hold the first rows for a guess, though the steps are known by then.
  return look_ahead + (has_begun_ ? wait() : wait(0));
}

// A row's clock starts when another live input has given it. A file is never late, and never early.
std::optional<Aligner::Due> Aligner::due(const Lane& lane) const {
  if (!lane.input().is_live || lane.is_done() || !lane.wants_input()) return std::nullopt;
  std::optional<Due> due;
  const double look_ahead = lane.look_ahead();
  for (const Source& source : sources_) {
    const Lane& other = source.lane;
    const auto result = other.result_after(std::max(lane.passed(), next_));
    if (!other.input().is_live || result == other.results().end()) continue;
    const double waited = result->is_early ? 0 : other.look_ahead();
    const double ready = result->arrival + std::max(look_ahead - waited, 0.0);
    if (!due || ready < due->time) due = {ready, result->end()};
  }
  if (due) {
    due->time = std::max(due->time, lane.ready_at()) + wait();
    if (const auto rushed = lane.rushed())
      due->time =
          std::max(due->time, *rushed + (options_.resample.wait ? wait() : std::max(wait(), kLeastPause)));
  }
  return due;
}

// No row can go out without the input whose times are the output's.
std::optional<double> Aligner::silence_deadline() const {
  const Lane& lane = current(0).lane;
  const bool is_awaited = list_ && lane.input().is_live && !lane.is_done() && lane.wants_input();
  if (!is_awaited || told_silence_ == lane.last_arrival()) return std::nullopt;
  return lane.last_arrival() + std::max(lane.look_ahead() + wait(), kSilentSeconds);
}

std::optional<double> Aligner::deadline() const {
  std::optional<double> first = silence_deadline();
  const auto note = [&](double time) { first = std::min(first.value_or(time), time); };
  for (const Source& source : sources_) {
    if (const auto own = due(source.lane)) note(own->time);
    if (const auto own = source.lane.column_deadline()) note(*own);
  }
  return first;
}

// Whether its times lie among those of another input, and so are not garbled.
bool Aligner::vouches_for(const Lane& lane) const {
  const auto& own = lane.span();
  return own && std::ranges::any_of(sources_, [&](const Source& source) {
           const auto& other = source.lane.span();
           return &source.lane != &lane && other && other->first <= own->first &&
                  own->second <= other->second;
         });
}

// One step only: it may make room for input that the caller has.
void Aligner::expire(double now) {
  if (const auto silence = silence_deadline(); silence && *silence <= now) {
    const Lane& lane = current(0).lane;
    told_silence_ = lane.last_arrival();
    ++slots_[0].earlier.stalls;
    context_.reporter.warn(
        fmt::format("{}: it has sent nothing for {:.0f} s, and no row goes out without its times; with "
                    "--rate the others go on",
                    lane.input().name, now - lane.last_arrival()));
  }
  for (Source& source : sources_) {
    if (const auto own = source.lane.column_deadline(); own && *own <= now) source.lane.give_up_columns();
    if (const auto own = due(source.lane); own && own->time <= now)
      source.lane.give_up(next_, own->end, vouches_for(source.lane));
  }
  advance();
}

}  // namespace sig
