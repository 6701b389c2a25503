#include "kernels/align/timekeeper.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/cpu/scan.h"

namespace sig {

Bytes Timekeeper::Candidate::take(int64_t last) {
  Bytes& oldest = offers.front().times;
  const auto times = oldest.as<const int64_t>();
  const int64_t count = std::ranges::upper_bound(times, last) - times.begin();
  Bytes taken = oldest.slice(0, count * sizeof(int64_t));
  oldest = oldest.slice(taken.size, oldest.size - taken.size);
  if (oldest.size == 0) offers.pop_front();
  backlog -= count;
  return taken;
}

Timekeeper::Timekeeper(const Target& target, bool keeps_lead_in)
    : start_(target.start ? target.start->ceil() : INT64_MIN),
      end_(target.end ? target.end->ceil() : INT64_MAX),
      keeps_lead_in_(keeps_lead_in) {}

void Timekeeper::admit(size_t input, size_t rank) {
  if (input >= candidates_.size()) candidates_.resize(input + 1);
  candidates_[input].rank = rank;
  candidates_[input].is_finished = false;
  std::erase(order_, input);
  const auto rank_of = [&](size_t other) { return candidates_[other].rank; };
  order_.insert(std::ranges::upper_bound(order_, rank, {}, rank_of), input);
  if (!keeps_lead_in_ && !keeper_) keeper_ = input;
}

void Timekeeper::offer(size_t input, Bytes times, double arrival) {
  Candidate& candidate = candidates_.at(input);
  candidate.backlog += std::ssize(times.as<const int64_t>());
  candidate.offers.push_back({std::move(times), arrival});
  advance();
}

void Timekeeper::finish(size_t input) {
  if (!std::exchange(candidates_.at(input).is_finished, true)) advance();
}

bool Timekeeper::is_finished() const {
  return std::ranges::all_of(order_, [&](size_t input) { return candidates_[input].is_finished; });
}

// Of the inputs that rank before the keeper, the one that offers the earliest time.
std::optional<size_t> Timekeeper::next_keeper() const {
  std::optional<size_t> earliest;
  for (const size_t input : order_) {
    if (!keeper_ || input == keeper_) break;
    if (backlog(input) > 0 &&
        (!earliest || candidates_[input].next_time() < candidates_[*earliest].next_time()))
      earliest = input;
  }
  return earliest;
}

// The input whose offer is to be listed next.
std::optional<size_t> Timekeeper::next_input() const {
  if (const auto next = next_keeper()) return next;
  const auto first = std::ranges::find_if(order_, [&](size_t input) { return backlog(input) > 0; });
  return first != order_.end() ? std::optional(*first) : std::nullopt;
}

// Returns `next`, or the earliest other input whose offer starts more than a step before that of `next`.
size_t Timekeeper::earliest_beside(size_t next) const {
  const auto& offers = candidates_[next].offers;
  const auto times = offers.front().times.as<const int64_t>();
  int64_t second = times.size() > 1 ? times[1] : times[0];
  if (times.size() == 1 && offers.size() > 1) second = offers[1].times.as<const int64_t>().front();
  Int128 earliest = 2 * Int128{times[0]} - second;
  size_t keeper = next;
  for (const size_t input : order_) {
    if (backlog(input) == 0 || candidates_[input].next_time() >= earliest) continue;
    earliest = candidates_[input].next_time();
    keeper = input;
  }
  return keeper;
}

std::optional<Timekeeper::Holdup> Timekeeper::holdup() const {
  const auto next = next_input();
  if (!next) return std::nullopt;
  Holdup holdup{{}, candidates_[*next].offers.front().arrival};
  for (const size_t input : order_) {
    // The keeper waits for those that rank before it. Before the keeper changes, any input may have earlier
    // times.
    if (input == next && input == keeper_) break;
    const Candidate& candidate = candidates_[input];
    if (candidate.backlog == 0 && !candidate.is_finished) holdup.inputs.push_back(input);
    if (candidate.backlog > 0 && std::isinf(holdup.since)) holdup.since = candidate.offers.front().arrival;
  }
  return holdup;
}

int64_t Timekeeper::pass_over() {
  step();
  const int64_t end = list_->end();
  advance();
  return end;
}

// Lists one offer of the keeper, or changes the keeper.
void Timekeeper::step() {
  const auto next = next_input();
  if (!next) return;
  if (next == keeper_) {
    list_from(*next, INT64_MAX);
  } else {
    keeper_ = earliest_beside(*next);
  }
}

void Timekeeper::advance() {
  for (;;) {
    for (const size_t input : order_) {
      Candidate& candidate = candidates_[input];
      while (candidate.backlog > 0 && candidate.next_time() <= list_->horizon())
        candidate.take(list_->horizon());
    }
    const auto next = next_keeper();
    if (next && keeper_ && backlog(*keeper_) > 0 &&
        candidates_[*keeper_].next_time() < candidates_[*next].next_time()) {
      list_from(*keeper_, candidates_[*next].next_time() - 1);
    } else if (const auto held = holdup(); held && held->inputs.empty()) {
      step();
    } else {
      return;
    }
  }
}

// Lists the times of the input's oldest offer up to `last`.
void Timekeeper::list_from(size_t input, int64_t last) {
  const Bytes taken = candidates_[input].take(last);
  const int64_t before = list_->end();
  add_to_list(taken.as<const int64_t>());
  if (list_->end() > before) candidates_[input].has_given_times = true;
}

void Timekeeper::add_to_list(std::span<const int64_t> times) {
  if (times.front() >= start_ && times.back() < end_ && step_range(times).least > 0) return list_->add(times);
  for (const int64_t time : times) {
    if (time <= list_->horizon()) continue;
    if (time >= end_) return list_->close();
    time < start_ ? list_->move_horizon(time) : list_->add({&time, 1});
  }
}

}  // namespace sig
