#include "kernels/stream/timekeeper.h"

#include <algorithm>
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

std::optional<size_t> Timekeeper::first_offering() const {
  const auto first = std::ranges::find_if(order_, [&](size_t input) { return backlog(input) > 0; });
  return first != order_.end() ? std::optional(*first) : std::nullopt;
}

std::optional<size_t> Timekeeper::heir() const {
  std::optional<size_t> heir;
  for (const size_t input : order_) {
    if (!keeper_ || input == keeper_) break;
    if (backlog(input) > 0 && (!heir || candidates_[input].next_time() < candidates_[*heir].next_time()))
      heir = input;
  }
  return heir;
}

size_t Timekeeper::first_keeper(size_t first) const {
  const auto& offers = candidates_[first].offers;
  const auto times = offers.front().times.as<const int64_t>();
  int64_t second = times.size() > 1 ? times[1] : times[0];
  if (times.size() == 1 && offers.size() > 1) second = offers[1].times.as<const int64_t>().front();
  Int128 earliest = 2 * Int128{times[0]} - second;
  size_t keeper = first;
  for (const size_t input : order_) {
    if (backlog(input) == 0 || candidates_[input].next_time() >= earliest) continue;
    earliest = candidates_[input].next_time();
    keeper = input;
  }
  return keeper;
}

std::optional<Timekeeper::Holdup> Timekeeper::holdup() const {
  const auto first = first_offering();
  if (!first) return std::nullopt;
  const auto heir = this->heir();
  Holdup holdup{{}, candidates_[heir.value_or(*first)].offers.front().arrival};
  bool ranks_before = true;
  for (const size_t input : order_) {
    const Candidate& candidate = candidates_[input];
    ranks_before = ranks_before && input != first;
    if (!keeper_ && candidate.backlog > 0)
      holdup.since = std::min(holdup.since, candidate.offers.front().arrival);
    // At the start any input may have the earliest time. An heir waits until the keeper has come up to it.
    const bool is_needed = !keeper_ || (heir ? input == keeper_ : ranks_before);
    if (is_needed && candidate.backlog == 0 && !candidate.is_finished) holdup.inputs.push_back(input);
  }
  return holdup;
}

void Timekeeper::pass_over() {
  step();
  advance();
}

// Chooses a keeper, or lists one offer.
void Timekeeper::step() {
  const auto first = first_offering();
  if (!first) return;
  if (!keeper_) {
    keeper_ = first_keeper(*first);
  } else if (const auto next = heir()) {
    keeper_ = next;
  } else {
    keeper_ = first;
    list_from(*first, INT64_MAX);
  }
}

void Timekeeper::advance() {
  for (;;) {
    for (const size_t input : order_) {
      Candidate& candidate = candidates_[input];
      while (candidate.backlog > 0 && candidate.next_time() <= list_->horizon())
        candidate.take(list_->horizon());
    }
    const auto next = heir();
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
