#include "formats/csv/read/stamper.h"

#include <algorithm>

#include <utility>
#include "kernels/base/error.h"

namespace sig::csv {

void reverse(Block& block, const Schema& schema) {
  Rows& rows = block.rows;
  for (const Bytes& cells : {rows.values, rows.times, rows.residuals}) {
    for (int64_t row = 0; row < rows.count / 2; ++row) {
      const size_t size = cells.size / rows.count;
      std::swap_ranges(cells.data + row * size, cells.data + (row + 1) * size,
                       cells.data + (rows.count - 1 - row) * size);
    }
  }
  std::reverse(block.is_local.begin(), block.is_local.end());
  std::ranges::reverse(block.offsets);
  std::swap(block.first_offset, block.last_offset);

  const int64_t width = schema.carried_columns();
  auto lines = std::make_shared<LineMap>();
  lines->unit = rows.lines->unit;
  auto carried = width > 0 ? std::make_shared<TextCells>() : nullptr;
  for (int64_t row = rows.count - 1; row >= 0; --row) {
    lines->add(rows.count - 1 - row, rows.lines->line_of(row));
    for (int64_t i = 0; i < width; ++i) carried->add((*rows.carried)[row * width + i]);
  }
  rows.lines = std::move(lines);
  rows.carried = std::move(carried);
}

Stamper::Stamper(const TablePlan& plan)
    : plan_(plan), ticks_per_second_(static_cast<int64_t>(power_of_ten(-plan.time.tick_exp))) {
  if (!plan.style.zone.empty()) zone_.emplace(plan.style.zone);
  if (plan.time.may_wrap) counter_.emplace(plan.schema.time);
}

void Stamper::stamp(Block& block) {
  if (!first_offset_) first_offset_ = block.first_offset;
  if (zone_ && plan_.time.kind == TimeColumns::Kind::date) apply_zone(block);
  if (zone_ && !first_offset_) first_offset_ = zone_->offset_at(block.rows.knot(0) / ticks_per_second_);
  if (!block.offsets.empty()) {
    block.rows.utc_offsets = allocate_bytes(block.offsets.size() * sizeof(int32_t));
    std::ranges::copy(block.offsets, block.rows.utc_offsets.as<int32_t>().begin());
  }
  if (counter_) counter_->unwrap(block.rows);
  if (plan_.time.period > 0) pass_midnights(block.rows);
  if (plan_.time.kind == TimeColumns::Kind::instrument) count_increments(block.rows);
  first_offset_ = first_offset();
}

void Stamper::apply_zone(Block& block) {
  const std::span<int64_t> times = block.rows.times.as<int64_t>();
  for (int64_t row = 0; row < block.rows.count; ++row) {
    if (!block.is_local[row]) continue;
    const int64_t seconds = times[row] / ticks_per_second_ - (times[row] % ticks_per_second_ < 0 ? 1 : 0);
    const std::optional<int> offset = zone_->offset_of_next(seconds);
    if (!offset) {
      throw Error(at(block.rows.describe(row)), "it has a time that clocks in {} skip; check `timezone`",
                  plan_.style.zone);
    }
    if (!first_offset_) first_offset_ = offset;
    times[row] = to_int64(times[row] - Int128{*offset} * ticks_per_second_);
  }
}

// One garbled time must not be taken for midnight, which would shift all later rows by a day.
void Stamper::forget_stray_clock(int64_t clock, int64_t period) {
  const auto ahead = [&](int64_t to) {
    return ((to - earlier_clock_.value_or(0)) % period + period) % period;
  };
  if (earlier_clock_ && ahead(clock) < std::min(ahead(last_clock_.value_or(0)), period / 24)) {
    last_clock_ = earlier_clock_;
    periods_ = earlier_periods_;
  }
  earlier_clock_ = last_clock_;
  earlier_periods_ = periods_;
}

void Stamper::pass_midnights(Rows& rows) {
  const int64_t period = plan_.time.period * ticks_per_second_;
  const std::span<int64_t> times = rows.times.as<int64_t>();
  for (int64_t row = 0; row < rows.count; ++row) {
    int64_t& time = times[row];
    if (!last_clock_) first_clock_ = time / ticks_per_second_;
    if (plan_.live) forget_stray_clock(time, period);
    const int64_t step = time - last_clock_.value_or(time);
    if (step < -period / 2) ++periods_;
    // A row from just before midnight that came late.
    if (periods_ > 0 && step > period - 60 * ticks_per_second_) --periods_;
    // Dates with no year would reach 1972, which has a day more.
    if (plan_.style.has_day && periods_ > 1) {
      throw Error(at(rows.describe(row)),
                  "it is past a second New Year, and its date has no year; add the year to the dates, and %Y "
                  "to `time-format`");
    }
    last_clock_ = time;
    time = to_int64(time + Int128{periods_} * period);
  }
}

void Stamper::count_increments(Rows& rows) const {
  const auto& [start, increment] = plan_.time.axis;
  const bool whole = start.den() == 1 && increment.den() == 1;
  const std::span<int64_t> times = rows.times.as<int64_t>();
  for (int64_t row = 0; row < rows.count; ++row) {
    const Int128 index = plan_.time.indexed ? times[row] : rows.offset + row;
    times[row] = to_int64(whole ? to_int64(start.num()) + index * to_int64(increment.num())
                                : (start + increment * index).round());
  }
}

}  // namespace sig::csv
