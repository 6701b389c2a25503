#include "pipelines/command/survey.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/cpu/scan.h"

namespace sig::command {

void Histogram::add(double value) {
  constexpr size_t kMostValues = 65'536;
  ++counts_[std::bit_cast<uint64_t>(value) >> dropped_];
  ++total_;
  for (; counts_.size() > kMostValues; ++dropped_) {
    std::unordered_map<uint64_t, int64_t> merged;
    for (const auto& [bits, count] : counts_) merged[bits >> 1] += count;
    counts_ = std::move(merged);
  }
}

std::vector<std::pair<double, int64_t>> Histogram::sorted() const {
  std::vector<std::pair<double, int64_t>> values;
  values.reserve(counts_.size());
  for (const auto& [bits, count] : counts_)
    values.emplace_back(std::bit_cast<double>((bits << dropped_) + (uint64_t{1} << dropped_) / 2), count);
  std::ranges::sort(values);
  return values;
}

std::optional<double> Histogram::median() const {
  int64_t below = 0;
  for (const auto& [value, count] : sorted()) {
    below += count;
    if (2 * below >= total_) return value;
  }
  return std::nullopt;
}

Histogram::Spread Histogram::spread(double limit) const {
  auto values = sorted();
  std::erase_if(values, [&](const auto& entry) { return entry.first > limit; });
  const double least = values.front().first;
  double total = 0;
  double sum = 0;
  for (const auto& [value, count] : values) {
    total += static_cast<double>(count);
    sum += static_cast<double>(count) * (value - least);
  }
  double squares = 0;
  for (const auto& [value, count] : values)
    squares += static_cast<double>(count) * std::pow(value - least - sum / total, 2);
  return {least, values.back().first, std::sqrt(squares / total)};
}

void Survey::add(const Schema& of_rows, const Rows& rows) {
  if (count == 0) schema = of_rows;
  count += rows.count;
  add_times(rows);
  if (count_missing(schema.type, rows.values) == 0) return;
  missing.resize(schema.columns);
  schema.type.scalar == Scalar::f32 ? add_missing(rows.values.as<const float>())
                                    : add_missing(rows.values.as<const double>());
}

void Survey::add_times(const Rows& rows) {
  constexpr size_t kMostWaiting = 256;
  const auto places = std::make_shared<Rows>();
  places->offset = rows.offset;
  places->lines = rows.lines;
  const auto times = rows.times.as<const int64_t>();
  for (int64_t row = 0; row < std::ssize(times); ++row) {
    const int64_t time = times[row];
    const bool is_late = time < latest;
    late += is_late ? 1 : 0;
    waiting_.insert(is_late ? std::ranges::upper_bound(waiting_, time, {}, &Stamp::time) : waiting_.end(),
                    {time, places, row});
    earliest = std::min(earliest, time);
    latest = std::max(latest, time);
    if (waiting_.size() > kMostWaiting) take_earliest();
  }
}

void Survey::take_earliest() {
  const auto& [time, rows, row] = waiting_.front();
  if (last_time_ == time) {
    ++repeated;
  } else if (last_time_) {
    steps.add(std::abs(static_cast<double>(Int128{time} - *last_time_)));
    if (time < latest_taken_) ++too_late;
    if (time > latest_taken_)
      rises.add(static_cast<int64_t>(std::min<Int128>(Int128{time} - latest_taken_, INT64_MAX)), true, *rows,
                row);
  }
  last_time_ = time;
  latest_taken_ = std::max(latest_taken_, time);
  waiting_.pop_front();
}

void Survey::finish() {
  while (!waiting_.empty()) take_earliest();
}

template <class T>
void Survey::add_missing(std::span<const T> values) {
  const int parts = schema.type.parts;
  for (const T* cell = values.data(); cell != values.data() + values.size();) {
    for (int64_t& column : missing) {
      column += std::isunordered(cell[0], cell[parts - 1]) ? 1 : 0;
      cell += parts;
    }
  }
}

}  // namespace sig::command
