// How an Aligner feeds its lanes. aligner_join.cpp makes rows of their results, and aligner_wait.cpp says
// when they stop waiting for one.

#include "kernels/stream/aligner.h"

#include <algorithm>

#include "kernels/base/error.h"

namespace sig {
namespace {

bool has_same_columns(const Format& a, const Format& b) {
  return a.columns == b.columns && a.names == b.names && a.side == b.side;
}

}  // namespace

Aligner::Aligner(const StreamContext& context, std::vector<AlignInput> inputs, AlignOptions options,
                 double now)
    : context_(context),
      inputs_(std::move(inputs)),
      options_(std::move(options)),
      output_(joined_format(inputs_)),
      lane_type_{
          compute_scalar(output_.type.scalar, options_.resample.output_type.value_or(output_.type).scalar),
          output_.type.parts},
      delivery_(context, lane_type_, options_.resample.output_type.value_or(output_.type), "") {
  output_.type = options_.resample.output_type.value_or(output_.type);
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    add_slot(inputs_[slot].format);
    add_lane(slot, false, now);
  }
  Target& target = options_.resample.target;
  const Format& first = current(0).lane.format();
  if (target.rate) {
    if (!target.counts_from_first) zero_ = -first.utc_offset / first.tick();
  } else if (first.timing == Timing::regular) {
    target.rate = first.rate;
    zero_ = first.origin;
  } else {
    list_ = std::make_shared<TimeList>();
    zero_ = 0;
  }
  if (target.rate) {
    output_.timing = Timing::regular;
    output_.rate = *target.rate;
  }
  advance();
}

// For the next input that has none.
void Aligner::add_slot(const Format& format) {
  Slot slot;
  if (!slots_.empty()) {
    const Format& before = inputs_[slots_.size() - 1].format;
    slot.first_column = slots_.back().first_column + before.columns;
    slot.first_carried = slots_.back().first_carried + before.carried_columns();
  }
  for (const ColumnChoice& choice : options_.resample.column_methods) {
    ColumnChoice own{{}, choice.method};
    for (const int64_t column : choice.columns) {
      if (column >= slot.first_column && column < slot.first_column + format.columns)
        own.columns.push_back(column - slot.first_column);
    }
    if (!own.columns.empty()) slot.choices.push_back(std::move(own));
  }
  slots_.push_back(std::move(slot));
  current_.push_back(nullptr);
}

void Aligner::add_lane(size_t slot, bool joined_late, double now) {
  current_[slot] = &sources_.emplace_back(context_, inputs_[slot], output_.tick_exp, now, slot, joined_late);
}

void Aligner::start_lane(Source& source) {
  ResampleOptions options = options_.resample;
  options.output_type = lane_type_;
  options.column_methods = slots_[source.slot].choices;
  const Format& format = source.lane.format();
  if (options_.chooses_method)
    options.method = format.timing == Timing::regular && !list_ ? Method::sinc : Method::linear;
  if (list_)
    options.target = {.rate = {}, .ratio = {}, .times = list_};  // It holds only times within the bounds.
  if (source.slot == 0) options.on_ordered = [this, &format](const Rows& rows) { take_times(format, rows); };
  source.lane.start(std::move(options), zero_, source.slot == 0);
}

void Aligner::take_times(const Format& format, const Rows& rows) {
  if (!zero_) zero_ = time_of(format, rows, 0);
  if (!list_) return;
  const Target& target = options_.resample.target;
  const Int128 start = target.start ? target.start->ceil() : INT64_MIN;
  const Int128 end = target.end ? target.end->ceil() : INT64_MAX;
  const auto times = rows.times.as<const int64_t>();
  if (!times.empty() && times.front() > list_->horizon() && times.front() >= start && times.back() < end &&
      step_range(times).least > 0) {
    return list_->add(times);
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    const int64_t time = rows.times.size > 0 ? rows.knot(row) : to_int64(time_of(format, rows, row).round());
    if (time <= list_->horizon()) continue;
    if (time >= end) return list_->close();
    time < start ? list_->move_horizon(time) : list_->add({&time, 1});
  }
}

bool Aligner::wants(size_t input) const {
  return current(input).is_removed || current(input).lane.wants_input();
}

void Aligner::feed(size_t input, const Rows& rows, double arrival) {
  current(input).lane.feed(rows, arrival);
  advance();
}

void Aligner::flush(size_t input) {
  current(input).lane.flush();
  advance();
}

void Aligner::end(size_t input) {
  current(input).lane.end();
  advance();
}

void Aligner::remove(size_t input) {
  current(input).is_removed = true;
  end(input);
}

size_t Aligner::renew(std::optional<size_t> before, AlignInput input, double now) {
  if (before) {
    current(*before).is_removed = true;
    current(*before).lane.end();
  }
  size_t slot = before.value_or(0);
  if (before && has_same_columns(input.format, inputs_[slot].format)) {
    inputs_[slot] = std::move(input);
  } else {
    slot = inputs_.size();
    inputs_.push_back(std::move(input));
    add_slot(inputs_.back().format);
    const Format joined = joined_format(inputs_);
    output_.columns = joined.columns;
    output_.names = joined.names;
    output_.side = joined.side;
  }
  add_lane(slot, true, now);
  // Only now that the slot has a lane, since a flush stops the stream in this call.
  if (has_begun_ && before != slot) delivery_.set_format(output_);
  advance();
  return slot;
}

void Aligner::advance() {
  for (bool has_changed = true; has_changed;) {
    has_changed = work();
    has_changed = join() || has_changed;
  }
  retire_lanes();
  for (Source& source : sources_) {
    if (source.lane.input().is_live) source.lane.report(false);
  }
}

bool Aligner::work() {
  bool has_changed = false;
  const bool is_awaited = std::ranges::any_of(sources_, [&](const Source& source) {
    return source.lane.is_gated() && source.lane.passed() <= next_;
  });
  for (Source& source : sources_) {
    if (is_over_) source.lane.abandon();
    if (!source.lane.has_started() && !is_over_ && (zero_ || source.slot == 0)) start_lane(source);
    if (source.slot == 0) source.lane.set_unbounded(is_awaited);
    has_changed = source.lane.work() || has_changed;
  }
  if (current(0).lane.is_done() && (!zero_ || (list_ && list_->is_open()))) {
    zero_ = zero_.value_or(0);
    if (list_) list_->close();
    has_changed = true;
  }
  return has_changed;
}

void Aligner::retire_lanes() {
  sources_.remove_if([&](Source& source) {
    if (&source == current_[source.slot] || !source.lane.is_done() || !source.lane.results().empty())
      return false;
    source.lane.report(true);
    source.lane.count(slots_[source.slot].earlier);
    return true;
  });
}

Stats Aligner::stats(size_t input) const {
  Stats stats = slots_.at(input).earlier;
  for (const Source& source : sources_) {
    if (source.slot == input) source.lane.count(stats);
  }
  stats.latency = current(input).lane.look_ahead();
  return stats;
}

Stats Aligner::stats() const {
  Stats sum = stats(0);
  for (size_t input = 1; input < slots_.size(); ++input) sum.add(stats(input));
  sum.latency = latency();
  return sum;
}

void Aligner::report() {
  if (!has_begun_) {
    check_overlap();
    announce();
    const Target& target = options_.resample.target;
    context_.reporter.warn(fmt::format("no output time lies within the inputs' common times{}",
                                       target.start || target.end ? " and --start to --end" : ""));
  }
  for (Source& source : sources_) source.lane.report(true);
  delivery_.report();
}

}  // namespace sig
