#include "elements/align/inboxes.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <utility>

#include "elements/core/element.h"

namespace sig {
namespace {

// The limit of one queue: a few seconds of a sensor that sends one row per buffer, or a few file buffers.
constexpr size_t kMostBytes = 4 << 20;

// How long after a failure the rows of live inputs are still taken.
constexpr double kLastRowsSeconds = 0.5;

size_t bytes_of(const Arrival& arrival) { return arrival.rows.values.size + arrival.rows.times.size + 1024; }

}  // namespace

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Inboxes::Inbox::push(Arrival arrival) {
  bytes += bytes_of(arrival);
  arrivals.push_back(std::move(arrival));
}

void Inboxes::Inbox::cut_off() {
  if (is_open && !has_ended && !std::exchange(is_cut_off, true)) push({Arrival::Kind::end});
}

void Inboxes::wake_pads() {
  for (auto& [number, has_room] : has_room_) has_room.notify_all();
}

std::optional<unsigned> Inboxes::open(std::optional<unsigned> number) {
  const std::lock_guard lock(mutex_);
  const auto is_taken = [&](unsigned n) { return inboxes_.contains(n) && inboxes_[n].is_open; };
  unsigned chosen = number.value_or(0);
  while (!number && is_taken(chosen)) ++chosen;
  if (is_taken(chosen)) return std::nullopt;
  Inbox& inbox = inboxes_[chosen];
  inbox.is_open = true;
  inbox.is_shut = inbox.is_flushing = inbox.has_ended = inbox.is_cut_off = false;
  inbox.latest.reset();
  return chosen;
}

void Inboxes::shut(unsigned number) {
  const std::lock_guard lock(mutex_);
  inboxes_[number].is_shut = true;
  has_room_[number].notify_all();
}

void Inboxes::close(unsigned number) {
  const std::lock_guard lock(mutex_);
  Inbox& inbox = inboxes_[number];
  inbox.is_open = false;
  if (!inbox.taken) {
    inbox.arrivals.clear();
    inbox.bytes = 0;
  }
  if (inbox.taken || inbox.is_awaited) inbox.push({Arrival::Kind::removal});
  arrived_.notify_all();
  has_room_[number].notify_all();
}

size_t Inboxes::place_of(unsigned number) {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(inboxes_,
                               [&](const auto& pad) { return pad.first <= number && pad.second.is_open; });
}

bool Inboxes::is_described(unsigned number) {
  const std::lock_guard lock(mutex_);
  return inboxes_[number].latest != nullptr;
}

GstFlowReturn Inboxes::put(unsigned number, Arrival arrival, const std::function<bool()>& is_urgent) {
  std::unique_lock lock(mutex_);
  Inbox& inbox = inboxes_[number];
  const auto flow = [&] { return !inbox.is_shut && !inbox.is_flushing ? flow_ : GST_FLOW_FLUSHING; };
  const auto may_go_on = [&] { return flow() != GST_FLOW_OK || inbox.bytes < kMostBytes; };
  for (bool must = false;
       !must && !has_room_[number].wait_for(lock, std::chrono::milliseconds(250), may_go_on);) {
    lock.unlock();
    must = is_urgent();
    lock.lock();
  }
  if (inbox.is_shut) return GST_FLOW_FLUSHING;
  if (arrival.kind == Arrival::Kind::discont && !inbox.latest) return flow();
  // Record the description and the end even while stopped: rewind() needs both after a flush.
  if (arrival.kind == Arrival::Kind::input) inbox.latest = arrival.input;
  if (inbox.has_ended) return GST_FLOW_EOS;
  if (arrival.kind == Arrival::Kind::end) inbox.has_ended = true;
  if (flow() != GST_FLOW_OK) return flow();
  if (inbox.is_cut_off) return GST_FLOW_EOS;
  inbox.push(std::move(arrival));
  arrived_.notify_all();
  return GST_FLOW_OK;
}

void Inboxes::fail(std::optional<unsigned> number) {
  const std::lock_guard lock(mutex_);
  if (!failed_at_) failed_at_ = steady_seconds();
  if (number) inboxes_[*number].cut_off();
  arrived_.notify_all();
}

bool Inboxes::has_failed() {
  const std::lock_guard lock(mutex_);
  return failed_at_.has_value();
}

size_t Inboxes::flushing() const {
  return std::ranges::count_if(inboxes_, [](const auto& pad) { return pad.second.is_flushing; });
}

std::optional<size_t> Inboxes::start_flush(unsigned number) {
  const std::lock_guard lock(mutex_);
  Inbox& inbox = inboxes_[number];
  if (inbox.is_shut || std::exchange(inbox.is_flushing, true)) return std::nullopt;
  is_stopping_ = true;
  flow_ = GST_FLOW_OK;
  arrived_.notify_all();
  wake_pads();
  return flushing();
}

std::optional<size_t> Inboxes::stop_flush(unsigned number) {
  const std::lock_guard lock(mutex_);
  Inbox& inbox = inboxes_[number];
  if (!std::exchange(inbox.is_flushing, false)) return std::nullopt;
  inbox.arrivals.clear();
  inbox.bytes = 0;
  inbox.has_ended = false;
  inbox.taken = inbox.latest;
  return flushing();
}

void Inboxes::rewind() {
  const std::lock_guard lock(mutex_);
  for (auto& [number, inbox] : inboxes_) {
    auto& arrivals = inbox.arrivals;
    inbox.is_awaited = false;
    if (std::exchange(inbox.is_cut_off, false) && !arrivals.empty() &&
        arrivals.back().kind == Arrival::Kind::end)
      arrivals.pop_back();
    // Arrivals before a removal belong to a pad that has been released.
    const auto removals =
        std::ranges::find(arrivals | std::views::reverse, Arrival::Kind::removal, &Arrival::kind);
    if (removals.base() != arrivals.begin() || !inbox.is_open) inbox.taken.reset();
    arrivals.erase(arrivals.begin(), inbox.is_open ? removals.base() : arrivals.end());
    const auto taken = std::exchange(inbox.taken, nullptr);
    if (taken) arrivals.push_front({Arrival::Kind::input, {}, taken});
    const auto inputs =
        std::ranges::find(arrivals | std::views::reverse, Arrival::Kind::input, &Arrival::kind);
    if (inbox.is_open && inbox.latest && (inputs.base() == arrivals.begin() || inputs->input != inbox.latest))
      arrivals.push_back({Arrival::Kind::input, {}, inbox.latest});
    const bool holds_end = !arrivals.empty() && arrivals.back().kind == Arrival::Kind::end;
    if (inbox.is_open && inbox.has_ended && !holds_end) arrivals.push_back({Arrival::Kind::end});
    inbox.bytes = 0;
    for (const Arrival& arrival : arrivals) inbox.bytes += bytes_of(arrival);
  }
  is_stopping_ = has_cut_off_ = false;
  failed_at_.reset();
  wake_pads();
}

void Inboxes::check() {
  if (is_stopping_) throw Stopped{GST_FLOW_FLUSHING};
  if (!failed_at_ || has_cut_off_) return;
  if (std::ranges::none_of(inboxes_, [](const auto& pad) { return pad.second.is_live(); }))
    throw Stopped{GST_FLOW_ERROR};
  if (steady_seconds() < *failed_at_ + kLastRowsSeconds) return;
  has_cut_off_ = true;
  // A file is still read as far as the live rows go.
  for (auto& [number, inbox] : inboxes_) {
    if (inbox.is_live() || !inbox.latest || !inbox.latest->has_length) inbox.cut_off();
  }
}

bool Inboxes::wait(std::unique_lock<std::mutex>& lock, std::optional<double> deadline) {
  constexpr double kLongestWait = 3600;  // A longer one could overflow.
  const double now = steady_seconds();
  if (deadline && *deadline <= now) return false;
  double seconds = std::min(deadline.value_or(INFINITY) - now, kLongestWait);
  if (failed_at_ && !has_cut_off_) seconds = std::min(seconds, *failed_at_ + kLastRowsSeconds - now);
  arrived_.wait_for(lock, std::chrono::duration<double>(seconds));
  return true;
}

Arrival Inboxes::pop(unsigned number, Inbox& inbox) {
  Arrival arrival = std::move(inbox.arrivals.front());
  inbox.arrivals.pop_front();
  inbox.bytes -= bytes_of(arrival);
  arrival.pad = number;
  if (arrival.kind == Arrival::Kind::input) inbox.taken = arrival.input;
  if (arrival.kind == Arrival::Kind::removal) inbox.taken.reset();
  inbox.is_awaited = false;
  has_room_[number].notify_all();
  return arrival;
}

std::optional<double> Inboxes::first_live_arrival() const {
  std::optional<double> first;
  for (const auto& [number, inbox] : inboxes_) {
    if (inbox.is_open && inbox.is_live() && !inbox.arrivals.empty())
      first = std::min(first.value_or(INFINITY), inbox.arrivals.front().time);
  }
  return first;
}

Inboxes::Start Inboxes::take_first(std::optional<double> patience, std::optional<double> deadline) {
  std::unique_lock lock(mutex_);
  Start start;
  for (;;) {
    check();
    start.silent.clear();
    bool has_any = false;
    for (const auto& [number, inbox] : inboxes_) {
      if (inbox.is_open && inbox.arrivals.empty()) start.silent.push_back(number);
      has_any = has_any || (inbox.is_open && !inbox.arrivals.empty());
    }
    if (has_any && start.silent.empty()) break;
    const auto since = first_live_arrival();
    const auto latest_start = since && patience ? std::optional(*since + *patience) : std::nullopt;
    if (wait(lock, latest_start ? latest_start : deadline)) continue;
    if (latest_start) break;
    return has_any ? start : Start{};
  }
  for (auto& [number, inbox] : inboxes_) {
    inbox.is_awaited = inbox.is_open && inbox.arrivals.empty();
    if (inbox.is_open && !inbox.is_awaited) start.first.push_back(pop(number, inbox));
  }
  return start;
}

std::deque<Arrival> Inboxes::take(const std::function<bool(unsigned)>& wants,
                                  std::optional<double> deadline) {
  std::unique_lock lock(mutex_);
  std::deque<Arrival> taken;
  do {
    check();
    std::vector<unsigned> ready;
    // No live arrival may overtake an older one that stays queued, because delays are measured in this order.
    double latest = INFINITY;
    for (const auto& [number, inbox] : inboxes_) {
      if (inbox.arrivals.empty() || !wants(number)) continue;
      ready.push_back(number);
      if (inbox.is_live() && inbox.arrivals.size() > 1)
        latest = std::min(latest, std::max(inbox.arrivals[0].time, inbox.arrivals[1].time));
    }
    for (const unsigned number : ready) {
      Inbox& inbox = inboxes_[number];
      if (!inbox.is_live() || inbox.arrivals.front().time <= latest) taken.push_back(pop(number, inbox));
    }
  } while (taken.empty() && wait(lock, deadline));
  std::ranges::sort(taken, {}, &Arrival::time);
  return taken;
}

bool Inboxes::have_all_ended() {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(inboxes_, [](const auto& pad) {
    const Inbox& inbox = pad.second;
    return !inbox.is_open || !inbox.latest || !inbox.latest->has_length ||
           (inbox.has_ended && inbox.arrivals.empty());
  });
}

void Inboxes::halt(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  if (!is_stopping_) flow_ = flow;
  wake_pads();
}

void Inboxes::reset(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  for (auto& [number, inbox] : inboxes_)
    inbox = {.arrivals = {}, .latest = {}, .taken = {}, .is_open = inbox.is_open, .is_shut = inbox.is_shut};
  failed_at_.reset();
  has_cut_off_ = false;
  flow_ = flow;
  is_stopping_ = flow != GST_FLOW_OK;
  arrived_.notify_all();
  wake_pads();
}

}  // namespace sig
