#include "elements/align/inboxes.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <utility>

#include "elements/core/element.h"

namespace sig {
namespace {

// Some seconds of a sensor that sends each row alone, or a few buffers of a file.
constexpr size_t kMostBytes = 4 << 20;

size_t bytes_of(const Arrival& arrival) { return arrival.rows.values.size + arrival.rows.times.size + 1024; }

}  // namespace

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<unsigned> Inboxes::open(std::optional<unsigned> number) {
  const std::lock_guard lock(mutex_);
  const auto is_taken = [&](unsigned n) { return inboxes_.contains(n) && inboxes_[n].is_open; };
  unsigned chosen = number.value_or(0);
  while (!number && is_taken(chosen)) ++chosen;
  if (is_taken(chosen)) return std::nullopt;
  Inbox& inbox = inboxes_[chosen];
  inbox.is_open = true;
  inbox.is_shut = inbox.is_flushing = inbox.has_ended = false;
  inbox.latest.reset();
  return chosen;
}

void Inboxes::shut(unsigned number) {
  const std::lock_guard lock(mutex_);
  inboxes_[number].is_shut = true;
  has_room_.notify_all();
}

void Inboxes::close(unsigned number) {
  const std::lock_guard lock(mutex_);
  Inbox& inbox = inboxes_[number];
  inbox.is_open = false;
  if (!inbox.taken) {
    inbox.arrivals.clear();
    inbox.bytes = 0;
  } else {
    inbox.bytes += bytes_of(inbox.arrivals.emplace_back(Arrival{Arrival::Kind::removal}));
  }
  arrived_.notify_all();
  has_room_.notify_all();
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

GstFlowReturn Inboxes::put(unsigned number, Arrival arrival) {
  std::unique_lock lock(mutex_);
  Inbox& inbox = inboxes_[number];
  const auto flow = [&] { return !inbox.is_shut && !inbox.is_flushing ? flow_ : GST_FLOW_FLUSHING; };
  has_room_.wait(lock, [&] { return flow() != GST_FLOW_OK || inbox.bytes < kMostBytes; });
  if (inbox.is_shut) return GST_FLOW_FLUSHING;
  if (arrival.kind == Arrival::Kind::discont && !inbox.latest) return flow();
  // A flush brings the task back, and it then needs these two.
  if (arrival.kind == Arrival::Kind::input) inbox.latest = arrival.input;
  if (inbox.has_ended) return GST_FLOW_EOS;
  if (arrival.kind == Arrival::Kind::end) inbox.has_ended = true;
  if (flow() != GST_FLOW_OK) return flow();
  inbox.bytes += bytes_of(arrival);
  inbox.arrivals.push_back(std::move(arrival));
  arrived_.notify_all();
  return GST_FLOW_OK;
}

void Inboxes::fail() {
  const std::lock_guard lock(mutex_);
  has_failed_ = true;
  arrived_.notify_all();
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
  has_room_.notify_all();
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
    // Whatever came before a removal is of a pad that is gone.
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
  is_stopping_ = has_failed_ = false;
  has_room_.notify_all();
}

void Inboxes::check() const {
  if (is_stopping_) throw Stopped{GST_FLOW_FLUSHING};
  if (has_failed_) throw Stopped{GST_FLOW_ERROR};
}

bool Inboxes::wait(std::unique_lock<std::mutex>& lock, std::optional<double> deadline) {
  constexpr double kLongestWait = 3600;  // A longer one could overflow.
  const double seconds = deadline ? *deadline - steady_seconds() : kLongestWait;
  if (seconds > 0) arrived_.wait_for(lock, std::chrono::duration<double>(std::min(seconds, kLongestWait)));
  return seconds > 0;
}

Arrival Inboxes::pop(unsigned number, Inbox& inbox) {
  Arrival arrival = std::move(inbox.arrivals.front());
  inbox.arrivals.pop_front();
  inbox.bytes -= bytes_of(arrival);
  arrival.pad = number;
  if (arrival.kind == Arrival::Kind::input) inbox.taken = arrival.input;
  if (arrival.kind == Arrival::Kind::removal) inbox.taken.reset();
  has_room_.notify_all();
  return arrival;
}

std::vector<Arrival> Inboxes::take_first(std::optional<double> deadline, std::vector<size_t>& silent) {
  std::unique_lock lock(mutex_);
  size_t open = 0;
  do {
    check();
    silent.clear();
    open = 0;
    for (const auto& [number, inbox] : inboxes_) {
      if (inbox.is_open) ++open;
      if (inbox.is_open && inbox.arrivals.empty()) silent.push_back(open);
    }
    if (open > 0 && silent.empty()) {
      std::vector<Arrival> first;
      for (auto& [number, inbox] : inboxes_) {
        if (inbox.is_open) first.push_back(pop(number, inbox));
      }
      return first;
    }
  } while (wait(lock, deadline));
  if (silent.size() == open) silent.clear();
  return {};
}

std::optional<Arrival> Inboxes::take(const std::function<bool(unsigned)>& wants,
                                     std::optional<double> deadline) {
  std::unique_lock lock(mutex_);
  do {
    check();
    auto first = inboxes_.end();
    for (auto pad = inboxes_.begin(); pad != inboxes_.end(); ++pad) {
      const auto& arrivals = pad->second.arrivals;
      if (arrivals.empty() || !wants(pad->first)) continue;
      if (first == inboxes_.end() || arrivals.front().time < first->second.arrivals.front().time) first = pad;
    }
    if (first != inboxes_.end()) return pop(first->first, first->second);
  } while (wait(lock, deadline));
  return std::nullopt;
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
  has_room_.notify_all();
}

void Inboxes::reset(GstFlowReturn flow) {
  const std::lock_guard lock(mutex_);
  for (auto& [number, inbox] : inboxes_)
    inbox = {.arrivals = {}, .latest = {}, .taken = {}, .is_open = inbox.is_open, .is_shut = inbox.is_shut};
  has_failed_ = false;
  flow_ = flow;
  is_stopping_ = flow != GST_FLOW_OK;
  arrived_.notify_all();
  has_room_.notify_all();
}

}  // namespace sig
