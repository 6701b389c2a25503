#include "kernels/times/time_list.h"

#include <algorithm>
#include <cstring>

namespace sig {

TimeList::TimeList(Bytes times)
    : times_(std::move(times)), horizon_(INT64_MAX), earliest_(held().front()), latest_(held().back()) {}

void TimeList::add(std::span<const int64_t> times) {
  if (end() == 0) earliest_ = times.front();
  latest_ = horizon_ = times.back();
  std::memcpy(times_.extend(times.size_bytes(), allocate_bytes), times.data(), times.size_bytes());
}

void TimeList::drop_before(int64_t number) {
  const int64_t count = std::clamp(number, first_, end()) - first_;
  if (count > 0) last_dropped_ = held()[count - 1];
  times_.drop(count * sizeof(int64_t));
  first_ += count;
}

int64_t TimeList::at(int64_t number) const {
  if (first_ > 0 && number < first_) return last_dropped_;
  number = std::max(number, first_);
  return number < end() ? held()[number - first_] : horizon_;
}

int64_t TimeList::first_from(Int128 time) const {
  const auto times = held();
  return first_ +
         (std::ranges::partition_point(times, [&](int64_t listed) { return listed < time; }) - times.begin());
}

Bytes TimeList::slice(int64_t first, int64_t count) const {
  return times_.bytes().slice((first - first_) * sizeof(int64_t), count * sizeof(int64_t));
}

double TimeList::mean_step() const {
  return static_cast<double>(Int128{latest_} - earliest_) /
         static_cast<double>(std::max<int64_t>(end() - 1, 1));
}

}  // namespace sig
