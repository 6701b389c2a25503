#include "kernels/resample/gap_limits.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/scan.h"
#include "kernels/device_bytes.h"

namespace sig {

bool GapLimits::Meter::add(int64_t knot) {
  const Int128 step = Int128{knot} - std::exchange(last_knot, knot).value_or(knot);
  if (step <= 0 || is_settled()) return false;
  steps.push_back(static_cast<int64_t>(std::min<Int128>(step, INT64_MAX)));
  return steps.size() == kLeastSteps || is_settled();
}

GapLimits::GapLimits(const Schema& schema, const Options& options) : schema_(schema), options_(options) {
  // The steps of regular rows are known in advance.
  if (schema.time.timing == Timing::stamped) return;
  rows_.steps.assign(kLeastSteps, 1);
  set_limit(rows_);
  rows_.steps.clear();
}

bool GapLimits::set_limit(Meter& meter) const {
  if (meter.steps.size() < kLeastSteps) return false;
  const StepPattern pattern(meter.steps);
  const double steps = std::max((pattern.is_even ? 10 : 100) * pattern.usual, 2 * options_.new_step);
  const auto limit = static_cast<int64_t>(std::min(steps, 0x1p62));
  const bool was_even = std::exchange(meter.is_even, pattern.is_even);
  return std::exchange(meter.limit, limit) != limit || was_even != pattern.is_even;
}

bool GapLimits::learn(const RowRef& row) {
  // Rows that had piled up before the first read get arrival stamps a microsecond apart, which is not their
  // step.
  constexpr int64_t kHeapedStep = 1000;
  if (schema_.time.is_arrival && rows_.last_knot && Int128{row.knot()} - *rows_.last_knot <= kHeapedStep) {
    rows_.last_knot = row.knot();
    return false;
  }
  const size_t row_bytes = row.rows->values.size / row.rows->count;
  const Bytes cells = row.rows->values.slice(row.row * row_bytes, row_bytes);
  const bool may_miss = !options_.goes_by_rows && is_float(schema_.type.scalar) && !is_on_device(cells);
  const auto is_missing = [&](int64_t column) {
    const Track track = Tracks{nullptr, schema_.columns, Method::linear, schema_.type.parts}[column];
    return may_miss &&
           (schema_.type.scalar == Scalar::f32 ? track.is_missing(cells.as<const float>().data())
                                               : track.is_missing(cells.as<const double>().data()));
  };
  bool has_changed = false;
  if (!rows_.is_settled() && may_miss && count_missing(schema_.type, cells) > 0) {
    for (int64_t column = 0; column < schema_.columns - std::ssize(schema_.residual_of); ++column) {
      if (!is_missing(column) || !columns_.try_emplace(column, rows_).second) continue;
      unsettled_.push_back(column);
      if (rows_.steps.size() >= kLeastSteps) continue;
      columns_[column].limit = INT64_MAX;
      has_changed = has_changed || rows_.limit < INT64_MAX;
    }
  }
  if (rows_.add(row.knot()) && set_limit(rows_)) has_changed = true;
  std::erase_if(unsettled_, [&](int64_t column) {
    if (is_missing(column)) return false;
    Meter& meter = columns_[column];
    if (meter.add(row.knot()) && set_limit(meter)) has_changed = true;
    return meter.is_settled();
  });
  return has_changed;
}

void GapLimits::prime(std::span<const RowRef> sample) {
  for (const RowRef& row : sample) {
    if (rows_.is_settled() && unsettled_.empty()) break;
    learn(row);
    primed_to_ = row.knot();
  }
  set_limit(rows_);
  for (auto& [column, meter] : columns_) set_limit(meter);
}

void GapLimits::inherit(const GapLimits& before) {
  rows_.steps = before.rows_.steps;
  rows_.last_knot = before.rows_.last_knot;
  columns_ = before.columns_;
  unsettled_ = before.unsettled_;
  primed_to_ = before.primed_to_;
  set_limit(rows_);
  for (auto& [column, meter] : columns_) set_limit(meter);
}

int64_t GapLimits::watch(const Rows& rows, int64_t first) {
  for (int64_t row = first; row < rows.count && !(rows_.is_settled() && unsettled_.empty()); ++row) {
    if (rows.knot(row) > primed_to_ && learn({&rows, row}) && is_default()) return row;
  }
  return rows.count;
}

void GapLimits::restart() {
  primed_to_.reset();
  rows_.last_knot.reset();
  for (auto& [column, meter] : columns_) meter.last_knot.reset();
}

// A column with only a few missing cells goes by the rows, which keeps the fast paths.
bool GapLimits::is_sparse(const Meter& column) const {
  return column.limit == INT64_MAX || column.limit / 3 > rows_.limit / 2;
}

const GapLimits::Meter& GapLimits::meter_of(const Track& track) const {
  int64_t column = track.channels[0] / schema_.type.parts;
  const int64_t residual = column - (schema_.columns - std::ssize(schema_.residual_of));
  if (residual >= 0) column = schema_.residual_of[residual];
  const auto own = columns_.find(column);
  return own != columns_.end() && is_sparse(own->second) ? own->second : rows_;
}

int64_t GapLimits::limit_for(Method method, const Meter& meter) {
  if (method == Method::average) return meter.is_even ? meter.limit : INT64_MAX;
  return is_bin(method) || method == Method::previous ? INT64_MAX : meter.limit;
}

int64_t GapLimits::of(const Track& track) const {
  return is_default() ? limit_for(track.method, meter_of(track)) : options_.given.value_or(INT64_MAX);
}

std::pair<int64_t, double> GapLimits::of_samples(Method method, std::span<const int64_t> knots) const {
  Meter own;
  for (const int64_t knot : knots) {
    if (own.add(knot)) set_limit(own);
  }
  if (!is_sparse(own)) return {limit_for(method, rows_), 1};
  return {limit_for(method, own), std::max(StepPattern(own.steps).usual, 1.0)};
}

double GapLimits::usual_step(const Track& track) const {
  const Meter& meter = meter_of(track).steps.empty() ? rows_ : meter_of(track);
  return meter.steps.empty() ? 1 : StepPattern(meter.steps).usual;
}

}  // namespace sig
