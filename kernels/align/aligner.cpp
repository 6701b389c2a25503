// How an Aligner feeds its inputs. aligner_join.cpp joins their results into rows, aligner_wait.cpp
// decides when to stop waiting for an input, and aligner_change.cpp changes the output times.

#include "kernels/align/aligner.h"

#include <algorithm>
#include <ranges>

#include "kernels/base/error.h"
#include "kernels/times/calendar.h"

namespace sig {
namespace {

bool has_same_columns(const Schema& a, const Schema& b) {
  return a.columns == b.columns && a.names == b.names && a.side == b.side;
}

// The rows' times in ticks. Those of a live input are copied, since upstream may want its buffer back.
Bytes ticks_of(const Schema& schema, const Rows& rows, bool is_live) {
  if (rows.times.size > 0 && !is_live) return rows.times;
  Bytes times = allocate_bytes(rows.count * sizeof(int64_t));
  for (int64_t row = 0; row < rows.count; ++row) {
    times.as<int64_t>()[row] =
        rows.times.size > 0 ? rows.knot(row) : to_int64(time_of(schema, rows, row).round());
  }
  return times;
}

}  // namespace

Aligner::Aligner(const StreamContext& context, std::vector<InputDescription> inputs, AlignOptions options,
                 double now)
    : context_(context),
      inputs_(std::move(inputs)),
      options_(std::move(options)),
      output_(joined_schema(inputs_)),
      input_type_{
          compute_scalar(output_.type.scalar, options_.resample.output_type.value_or(output_.type).scalar),
          output_.type.parts},
      output_stage_(context, input_type_, options_.resample.output_type.value_or(output_.type)) {
  output_.type = options_.resample.output_type.value_or(output_.type);

  if (options_.has_absent_inputs) absent_passed_ = AlignedInput::kNoRow;
  for (size_t slot = 0; slot < inputs_.size(); ++slot) {
    add_slot(inputs_[slot].schema);
    sources_.emplace_back(context_, inputs_[slot], output_.time.tick_exp, now, options_.may_change, slot,
                          false);
  }
  options_.resample.averages_long_steps = false;
  set_target(options_.resample.target);
  output_.types = output_types();
  for (Source& source : sources_) use_input(source);
  advance();
}

void Aligner::set_target(Target given) {
  Target& target = options_.resample.target = std::move(given);
  const TimeAxis& first =
      std::ranges::find(sources_ | std::views::reverse, 0U, &Source::slot)->aligned.schema().time;
  zero_.reset();
  calendar_times_.reset();
  timekeeper_.reset();
  list_.reset();
  output_.time.timing = Timing::stamped;
  output_.time.rate = output_.time.origin = 0;
  output_.time.is_calendar = false;
  options_.resample.follows_input = !target.rate && !target.calendar;
  if (target.calendar) {
    if (target.counts_from_first)
      throw UsageError("for a calendar step in align, give `origin` a time, not first");
    target.zero = zero_ = 0;
    calendar_times_ = make_output_times(output_, target);
    output_.time.is_calendar = true;
  } else if (target.rate) {
    if (!target.counts_from_first) zero_ = target.origin.value_or(-first.utc_offset / first.tick());
  } else if (first.timing == Timing::regular) {
    target.rate = first.rate;
    zero_ = first.origin;
  } else {
    list_ = timekeeper_.emplace(target, options_.span != Span::common && !has_only_frames()).list();
    zero_ = 0;
  }
  if (target.rate) {
    output_.time.timing = Timing::regular;
    output_.time.rate = *target.rate;
  }
  bins_start_at_rows_ = options_.may_change && !options_.resample.labels_end && has_bins();
}

// Appends the slot for the next input.
void Aligner::add_slot(const Schema& schema) {
  Slot slot;
  if (!slots_.empty()) {
    const Schema& before = inputs_[slots_.size() - 1].schema;
    slot.first_column = slots_.back().first_column + joined_columns(before);
    slot.first_carried = slots_.back().first_carried + before.carried_columns();
  }
  for (const ColumnChoice& choice : options_.resample.column_methods) {
    ColumnChoice own{{}, choice.method};
    for (const int64_t column : choice.columns) {
      if (column >= slot.first_column && column < slot.first_column + joined_columns(schema))
        own.columns.push_back(column - slot.first_column);
    }
    if (!own.columns.empty()) slot.choices.push_back(std::move(own));
  }
  slots_.push_back(std::move(slot));
  current_.push_back(nullptr);
}

// Makes `source` the one that receives its slot's rows.
void Aligner::use_input(Source& source) {
  const InputDescription& input = source.aligned.input();
  current_[source.slot] = &source;
  output_.is_live = is_live_ = is_live_ || input.is_live;
  if (offers_times(source.slot)) timekeeper_->admit(source.slot, input.place);
}

// With no rate, a camera that is named first gives one row for each frame, unless a span is asked for.
bool Aligner::has_only_frames() const {
  return options_.span == Span::automatic && options_.resample.follows_input &&
         inputs_.front().medium == Medium::video && inputs_.front().place <= 1;
}

// A file loses no rows by waiting, so only live inputs stand in for the first.
bool Aligner::offers_times(size_t input) const {
  return timekeeper_ && (input == 0 || (inputs_[input].is_live && !has_only_frames()));
}

ResampleOptions Aligner::options_of(size_t slot) const {
  ResampleOptions options = options_.resample;
  options.output_type = input_type_;
  options.column_methods = slots_[slot].choices;
  // The target needs no bounds, since the list holds only times within them.
  if (list_) options.target = {.rate = {}, .ratio = {}, .times = list_, .is_like = false};
  // Each input goes by the offsets of its own dates.
  if (options.target.calendar && slot > 0)
    options.target.calendar = std::make_shared<Calendar>(*options.target.calendar);
  // As in decide(), which sees only the type of the input's own results.
  if (output_.is_live && !is_float(output_.type.scalar)) options.limits_gaps = false;
  // Samples and frames come in order, and their times need no repair.
  if (inputs_[slot].medium != Medium::rows) {
    options.dejitters = false;
    options.reorder = 0;
  }
  if (inputs_[slot].medium == Medium::video) {
    options.method = Method::previous;
    options.is_method_auto = false;
    options.duplicates = Duplicates::first;
  }
  if (inputs_[slot].set_own_options) inputs_[slot].set_own_options(options);
  // A frame's number is a code, so holding it through a dropout makes nothing up.
  if (inputs_[slot].medium == Medium::video && options.method == Method::previous)
    options.column_methods.insert(options.column_methods.begin(),
                                  {.columns = {0}, .method = Method::previous, .is_code = true});
  return options;
}

// Whether a column keeps its type depends only on its name, its type and the options.
std::vector<ColumnType> Aligner::output_types() const {
  std::vector<ColumnType> types;
  for (size_t slot = 0; slot < slots_.size() && !output_.type.is_complex(); ++slot) {
    const Schema& schema = inputs_[slot].schema;
    if (schema.types.empty() || schema.has_placeholder || schema.time.timing == Timing::none) continue;
    const ResampleOptions options =
        decide(schema, {}, find_kinds(schema, {}, false), options_of(slot), false).options;
    const std::vector<ColumnType> own = result_types(schema, options.method, options.column_methods);
    types.resize(output_.columns);
    std::ranges::copy(own, types.begin() + slots_[slot].first_column);
  }
  return types;
}

void Aligner::start_input(Source& source) {
  source.aligned.start(options_of(source.slot), zero_,
                       [this, &source](const Rows& rows) { note_ordered(source, rows); });
}

void Aligner::note_ordered(Source& source, const Rows& rows) {
  const AlignedInput& aligned = source.aligned;
  const Schema& schema = aligned.schema();
  const bool is_live = aligned.input().is_live;
  if (!zero_) zero_ = time_of(schema, rows, 0);
  if (is_live) {
    const auto seconds = [&](int64_t row) {
      return (time_of(schema, rows, row) * schema.time.tick()).to_double();
    };
    const double last = seconds(rows.count - 1);
    frontier_.note(seconds(0), last, aligned.arrivals().last());
    source.delay.confirm(last);
    if (timekeeper_ && timekeeper_->keeper() == source.slot && timekeeper_->backlog(source.slot) == 0 &&
        list_->end() > 0) {
      const double pause = seconds(0) - (list_->horizon() * schema.time.tick()).to_double();
      if (pause > longest_pause(source, aligned.arrivals().last())) timekeeper_->forget_keeper();
    }
  }
  if (offers_times(source.slot))
    timekeeper_->offer(source.slot, ticks_of(schema, rows, is_live),
                       is_live ? aligned.arrivals().last() : INFINITY);
}

bool Aligner::wants(size_t input) const {
  return current(input).is_removed || current(input).aligned.wants_input();
}

void Aligner::feed(size_t input, const Rows& rows, double arrival) {
  Source& source = current(input);
  if (const InputDescription& given = source.aligned.input(); given.is_live && rows.count > 0) {
    const Rational time = time_of(given.schema, rows, 0) * given.schema.time.tick() + given.time_offset;
    source.delay.measure(frontier_, time.to_double(), arrival);
  }
  source.aligned.feed(rows, arrival);
  source.aligned.work();  // At once, so that the next input's delay is measured against these rows.
  update();
}

void Aligner::flush(size_t input) {
  current(input).aligned.flush();
  update();
}

void Aligner::end(size_t input) {
  current(input).aligned.end();
  update();
}

void Aligner::remove(size_t input) {
  current(input).is_removed = true;
  end(input);
}

size_t Aligner::renew(std::optional<size_t> before, InputDescription input, double now) {
  if (before) {
    current(*before).is_removed = true;
    current(*before).aligned.end();
  }
  const bool keeps_slot = before && has_same_columns(input.schema, inputs_[*before].schema);
  const size_t slot = keeps_slot ? *before : inputs_.size();
  // Nothing changes until the steps that may throw are done, so the other inputs can still be wound up.
  std::list<Source> made;
  Source& source =
      made.emplace_back(context_, input, output_.time.tick_exp, now, options_.may_change, slot, true);
  if (keeps_slot) {
    inputs_[slot] = std::move(input);
  } else {
    std::vector<InputDescription> inputs = inputs_;
    inputs.push_back(std::move(input));
    const Schema joined = joined_schema(inputs);
    if (options_.choose_columns) options_.resample.column_methods = options_.choose_columns(joined);
    inputs_ = std::move(inputs);
    add_slot(inputs_.back().schema);
    output_.columns = joined.columns;
    output_.names = joined.names;
    output_.side = joined.side;
    output_.types = output_types();
  }
  sources_.splice(sources_.end(), made);
  use_input(source);
  if (has_begun_) source.aligned.skip_to(next_);
  // A flush makes set_schema() throw, so the slot must have its source by now.
  if (has_begun_ && !keeps_slot) deliver([&] { output_stage_.set_schema(output_); });
  update();
  return slot;
}

void Aligner::forget_absent_inputs() {
  absent_passed_.reset();
  update();
}

void Aligner::wind_up() {
  if (options_.span == Span::all) options_.span = Span::automatic;
  update();
}

void Aligner::advance() {
  is_deferred_ = false;
  apply_change();
  for (bool has_changed = true; has_changed;) {
    has_changed = work();
    has_changed = join() || has_changed;
  }
  retire_inputs();
  if (options_.may_change) trim_histories();
  for (Source& source : sources_) {
    if (source.aligned.input().is_live) source.aligned.report(false);
  }
}

bool Aligner::work() {
  bool has_changed = false;
  const int64_t horizon = list_ ? list_->horizon() : 0;
  const bool is_awaited = std::ranges::any_of(sources_, [&](const Source& source) {
    return source.aligned.is_held_back() && source.aligned.passed() <= next_;
  });
  for (Source& source : sources_) {
    if (is_over_) source.aligned.abandon();
    if (!source.aligned.has_started() && !source.aligned.is_done() && (zero_ || source.slot == 0))
      start_input(source);
    source.aligned.results().set_unbounded(is_awaited &&
                                           (source.slot == 0 || source.slot == timekeeper_->keeper()));
    has_changed = source.aligned.work() || has_changed;
  }
  if (!zero_ && current(0).aligned.is_done()) {
    zero_ = 0;
    has_changed = true;
  }
  if (timekeeper_) follow_timekeeper();
  return has_changed || (list_ && list_->horizon() != horizon);
}

// Tells the timekeeper which inputs have ended, and holds back those with too many times on offer.
void Aligner::follow_timekeeper() {
  constexpr size_t kMostBacklogBytes = 4 << 20;
  constexpr size_t kOfferBytes = 64;
  const bool ends_with_first = (span() == Span::common || span() == Span::frames) && !current(0).is_removed;
  // If the list ends with the first input, no other may take over: its times would shorten the last bin.
  for (size_t input = ends_with_first ? 1 : 0; input < slots_.size(); ++input) {
    if (offers_times(input) && current(input).aligned.has_ordered_all()) timekeeper_->finish(input);
  }
  for (size_t input = 0; input < slots_.size(); ++input) {
    if (!offers_times(input)) continue;
    AlignedInput& aligned = current(input).aligned;
    const size_t bytes = timekeeper_->backlog(input) * (aligned.schema().row_bytes() + kOfferBytes);
    aligned.set_runs_ahead(bytes <= (aligned.input().is_live ? kMostBacklogBytes : 0));
  }
  const bool is_complete = ends_with_first
                               ? current(0).aligned.has_ordered_all() && timekeeper_->backlog(0) == 0
                               : timekeeper_->is_finished() && !absent_passed_;
  if (is_complete) list_->close();
}

void Aligner::retire_inputs() {
  sources_.remove_if([&](Source& source) {
    if (&source == current_[source.slot] || !source.aligned.is_done() || !source.aligned.results().empty())
      return false;
    source.aligned.report(true);
    source.aligned.count(slots_[source.slot].earlier);
    return true;
  });
}

std::vector<Stats> Aligner::stats_of_inputs() const {
  std::vector<Stats> all(slots_.size());
  std::ranges::transform(slots_, all.begin(), &Slot::earlier);
  for (const Source& source : sources_) {
    source.aligned.count(all[source.slot]);
    all[source.slot].latency = source.aligned.look_ahead();
  }
  return all;
}

Stats Aligner::stats() const {
  const std::vector<Stats> all = stats_of_inputs();
  Stats sum = all.front();
  for (size_t input = 1; input < all.size(); ++input) sum.add(all[input]);
  sum.latency = latency();
  return sum;
}

void Aligner::report() {
  const auto has_rows = [](const Source& source) { return source.aligned.arrivals().span().has_value(); };
  if (!has_begun_ && std::ranges::none_of(sources_, has_rows)) throw Error("there are no rows in any input");
  if (const auto doubt = span() != Span::all ? describe_no_overlap() : std::nullopt) {
    if (span() != Span::common) {
      context_.reporter.warn(Code::guessed, "{}", *doubt);
    } else if (!has_begun_) {
      throw Error("{}, and `span=all`{} keeps the time of every input", *doubt,
                  list_ ? Message(" with `rate` or `every`") : Message());
    }
  }
  if (!has_begun_) {
    announce();
    const Target& target = options_.resample.target;
    context_.reporter.warn(Code::left_missing, "no output time lies within the inputs' common times{}",
                           target.start || target.end ? Message(" and `start` to `end`") : Message());
  }
  for (Source& source : sources_) source.aligned.report(true);
  if (span() == Span::automatic) context_.reporter.summarize("the span of the live inputs");
  for (size_t input = 1; input < slots_.size(); ++input) {
    if (offers_times(input) && timekeeper_->has_given_times(input))
      context_.reporter.summarize(fmt::format("partly at the times of input {}", inputs_[input].place));
  }
  output_stage_.report();
}

}  // namespace sig
