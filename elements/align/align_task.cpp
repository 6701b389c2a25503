// The task of sigalign, which hands the arrivals to the Aligner and pushes its rows.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "elements/align/align.h"
#include "elements/align/align_pad.h"
#include "elements/align/pipeline_state.h"
#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/failure.h"
#include "elements/formats/chunk_event.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"
#include "library/operations/align.h"

namespace sig {
namespace {

Message why_empty(const Arrival& end) {
  return end.why_empty.empty() ? Message("it ended with no rows") : end.why_empty;
}

}  // namespace

void Align::start_task() {
  silence_deadline_ = steady_seconds() + kSilentSeconds;
  gst_pad_start_task(
      source_, [](gpointer self) { static_cast<Align*>(self)->run_task(); }, this, nullptr);
}

void Align::run_task() {
  bool keeps_rows = false;  // After the task's own error, earlier live rows are still pushed.
  const GstFlowReturn flow = guarded([&] {
    try {
      aligner_ ? step() : begin();
    } catch (const Stopped& stopped) {
      // GST_FLOW_ERROR has already been posted by the element that failed.
      if (stopped.flow != GST_FLOW_ERROR) report_flow(stopped.flow);
      throw;
    } catch (const Error&) {
      keeps_rows = aligner_ && aligner_->is_live();
      if (inboxes_.has_failed()) throw Stopped{GST_FLOW_ERROR};
      throw;
    }
  });
  if (keeps_rows) {
    inboxes_.fail(std::nullopt);
    is_wound_up_ = false;
    return;
  }
  if (flow == GST_FLOW_OK) return;
  inboxes_.halt(flow);
  gst_pad_pause_task(source_);
  if (flow == GST_FLOW_FLUSHING) return;
  if (flow != GST_FLOW_EOS) gst_pad_push_event(source_, new_failure_event());
  gst_pad_push_event(source_, gst_event_new_eos());
}

void Align::begin() {
  if (!std::exchange(has_stream_start_, true)) {
    const auto id = own(g_strdup_printf("sigalign-%08x", g_random_int()));
    GstEvent* start = gst_event_new_stream_start(id.get());
    gst_event_set_group_id(start, gst_util_group_id_next());
    gst_pad_push_event(source_, start);
  }
  const AlignOptions asked = parse_align_options(settings());
  // `span=common` needs every input, so it waits without a limit.
  std::optional<double> patience;
  if (asked.span != Span::common)
    patience = std::max(kSilentSeconds, asked.resample.wait.value_or(0).to_double());
  const auto [first, silent] = inboxes_.take_first(patience, silence_deadline_);
  if (first.empty()) {
    silence_deadline_.reset();
    for (const unsigned pad : silent) {
      warn(Code::late, in_source(name_of_input(pad)),
           "it has sent nothing for {} s, and no row goes out until its columns are known", kSilentSeconds);
    }
    return;
  }

  const auto is_live = [](const Arrival& arrival) { return arrival.input && arrival.input->is_live; };
  const auto is_empty = [](const Arrival& arrival) { return arrival.kind != Arrival::Kind::input; };
  const bool may_lack_inputs =
      patience && std::ranges::any_of(first, is_live) && !std::ranges::all_of(first, is_empty);
  std::vector<InputDescription> inputs;
  for (const Arrival& arrival : first) {
    if (is_empty(arrival) && !may_lack_inputs)
      throw Error(in_source(name_of_input(arrival.pad)), "{}", why_empty(arrival));
    if (!is_empty(arrival)) inputs.push_back(*arrival.input);
  }
  // Live sources give their caps a moment before the pipeline plays.
  const bool awaits_playing = std::ranges::any_of(
      inputs, [](const InputDescription& input) { return input.is_live && input.medium != Medium::rows; });
  clock_ = std::make_unique<CommonClock>(inputs, [this, awaits_playing](bool is_needed) {
    return read_clocks(gst(), is_needed, awaits_playing ? kLeastPause : 0);
  });
  inputs.clear();
  for (const Arrival& arrival : first) {
    if (is_empty(arrival)) continue;
    inputs.push_back(clock_->admit(arrival.pad, *arrival.input));
    add_input(arrival.pad, inputs.size() - 1);
  }
  first_inputs_ = inputs;
  warn_of_align_inputs(inputs, *this);
  absent_pads_ = {silent.begin(), silent.end()};
  AlignOptions options = fit_options(inputs, inputs.size() < first.size() + silent.size());
  backend_ = choose_backend(settings(), {}, std::nullopt);
  aligner_ = std::make_unique<Aligner>(StreamContext{*this, *this}, std::move(inputs), std::move(options),
                                       steady_seconds());
  publish();
  // Warn only now that the Aligner exists, so that under `strict` the other inputs' rows are still pushed.
  for (const Arrival& arrival : first) {
    if (is_empty(arrival)) warn_of_empty(arrival);
  }
  for (const unsigned pad : silent) {
    warn(Code::late, in_source(name_of_input(pad)),
         "it has sent nothing for {:g} s, so the result starts without its columns", patience.value_or(0));
  }
}

AlignOptions Align::fit_options(std::span<const InputDescription> inputs, bool lacks_inputs) {
  const Settings& now = in_use_ = settings();
  AlignOptions options = fit_align_options(now, inputs, lacks_inputs);
  options.may_change = true;
  options.has_absent_inputs = !absent_pads_.empty();
  SampleType type = joined_schema(inputs).type;
  // Live inputs start and end at different times, and an integer type has no NaN for the missing cells.
  if (options.span != Span::common && std::ranges::any_of(inputs, &InputDescription::is_live))
    type.scalar = compute_scalar(type.scalar, type.scalar);
  if (options.has_absent_inputs) type.scalar = Scalar::f64;  // Holds any late input's type.
  const auto allowed = own(gst_pad_peer_query_caps(source_, own(gst_caps_from_string(kSignalCaps)).get()));
  options.resample.output_type =
      sample_type_named(now.text("output-type")).value_or(type_for(allowed.get(), type));
  return options;
}

void Align::warn_of_empty(const Arrival& end) {
  warn(Code::left_out, in_source(name_of_input(end.pad)), "the result goes without it: {}", why_empty(end));
}

bool Align::wants(unsigned pad) const {
  const auto known = input_of_pad_.find(pad);
  if (known == input_of_pad_.end()) return true;
  return aligner_->wants(known->second) && !(holds_files_back_ && aligner_->is_far_ahead(known->second));
}

// Waits for arrivals. If none comes in time, the rows stop waiting for a late input.
void Align::take_or_expire() {
  const double start = steady_seconds();
  const std::optional<double> due = aligner_->deadline();
  std::optional<double> deadline;
  const bool is_paused = due && has_paused_sources(gst());
  if (!due || *due > start) grace_.renew();
  if (due && busy_since_ > 0) grace_.note_standstill(busy_since_, start, *due);
  if (due) deadline = is_paused ? grace_.note_pause(start) : std::max(*due, grace_.end());
  // The file that is held back may share a tee with the one that is waited for.
  if (!aligner_->is_live() && holds_files_back_) deadline = start + 1;

  taken_ = inboxes_.take([this](unsigned pad) { return wants(pad); }, deadline);
  busy_since_ = steady_seconds();
  if (due && deadline) grace_.note_standstill(std::max(*deadline, start), busy_since_, *due);
  if (!taken_.empty()) return;
  if (!aligner_->is_live()) {
    holds_files_back_ = std::ranges::none_of(
        input_of_pad_, [&](const auto& pad) { return aligner_->is_far_ahead(pad.second); });
  } else if (deadline >= grace_.end() && !has_paused_sources(gst())) {
    // The queues were empty at this time. By now they may not be.
    aligner_->expire(std::max(deadline.value_or(start), start));
    grace_.renew();
  }
}

void Align::step() {
  if (inboxes_.has_failed() && !std::exchange(is_wound_up_, true)) {
    aligner_->wind_up();
  } else if (taken_.empty()) {
    take_or_expire();
  }
  aligner_->defer();
  while (!taken_.empty()) {
    const Arrival arrival = std::move(taken_.front());
    taken_.pop_front();
    hand_over(arrival);
  }
  if (absent_pads_.empty()) aligner_->forget_absent_inputs();
  apply_changes();
  aligner_->advance();
  publish();
  // Files are read to the end, for their warnings and spans. Other inputs may never end.
  if (aligner_->is_over() && (aligner_->is_live() || inboxes_.have_all_ended())) finish();
}

void Align::hand_over(const Arrival& arrival) {
  const bool was_absent = absent_pads_.erase(arrival.pad) > 0;
  const auto known = input_of_pad_.find(arrival.pad);
  if (arrival.kind == Arrival::Kind::input) {
    const auto before = known != input_of_pad_.end() ? std::optional(known->second) : std::nullopt;
    add_input(arrival.pad,
              aligner_->renew(before, clock_->admit(arrival.pad, *arrival.input), steady_seconds()));
    const InputDescription& first = aligner_->input(0);
    if (was_absent && may_differ_in_zone(first.schema, arrival.input->schema))
      warn(Code::guessed, "{}", describe_zone_doubt(first.name, arrival.input->name));
  }
  if (known != input_of_pad_.end()) {
    const size_t input = known->second;
    if (arrival.kind == Arrival::Kind::rows) {
      for (const PassthroughChunk& chunk : arrival.chunks)
        gst_pad_push_event(source_, new_chunk_event(chunk));
      feed(arrival, input);
    }
    if (arrival.kind == Arrival::Kind::discont) {
      clock_->flush(arrival.pad);
      aligner_->flush(input);
    }
    if (arrival.kind == Arrival::Kind::end) aligner_->end(input);
    if (arrival.kind == Arrival::Kind::removal) aligner_->remove(input);
  }
  if (arrival.why_empty.empty()) return;
  if (!aligner_->is_live()) throw Error(in_source(name_of_input(arrival.pad)), "{}", arrival.why_empty);
  warn_of_empty(arrival);
}

// The pad's `time-offset` may have been set since it was described.
void Align::add_input(unsigned pad, size_t input) {
  input_of_pad_[pad] = input;
  offsets_[input] = clock_->described(pad).time_offset;
  has_changes_ = true;
}

void Align::feed(const Arrival& arrival, size_t input) {
  if (input == 0 && aligner_->input(0).medium == Medium::video) frame_times_.add(arrival.rows);
  const auto [rows, follows_break, is_renewed, is_apart] = clock_->retime(arrival.pad, arrival.rows);
  if (is_apart) {
    warn(Code::left_missing, in_source(aligner_->input(input).name),
         "its times are on a clock of its own, far from that of the other live inputs; `time=arrival` on its "
         "parser "
         "puts it on theirs, and `time-offset` moves it");
  }
  if (is_renewed) {
    InputDescription stamped = clock_->described(arrival.pad);
    stamped.time_offset = aligner_->input(input).time_offset;
    aligner_->renew(input, std::move(stamped), steady_seconds());
  } else if (follows_break) {
    aligner_->flush(input);
  }
  follow(rows, arrival.time, input);
  aligner_->feed(input, rows, arrival.time);
}

// The output's PTS follows one live input until that input pauses, because each input has its own delay.
// Audio and video come first, since their PTS is their time.
void Align::follow(const Rows& rows, double arrival, size_t input) {
  Timeline& timeline = output_pad_.timeline();
  if (!rows.pts && followed_ == input) timeline.free_run();
  if (!rows.pts) return;
  const InputDescription& described = aligner_->input(input);
  const bool is_media = described.medium != Medium::rows;
  const auto seconds = [&] {
    return time_of(described.schema, rows, 0) * described.schema.time.tick() + described.time_offset;
  };
  if (!described.is_live && is_media && !timeline.is_anchored()) timeline.anchor(seconds(), *rows.pts);
  if (!described.is_live) return;
  const bool outranks = followed_ && is_media && aligner_->input(*followed_).medium == Medium::rows;
  if (followed_.value_or(input) != input && arrival < followed_at_ + 0.5 && !outranks) return;
  followed_ = input;
  followed_at_ = arrival;
  timeline.follow(seconds(), *rows.pts, rows.duration.value_or(0));
}

void Align::publish() {
  Stats total = aligner_->stats();
  total.add(earlier_);
  total.rows_out = rows_out_;
  update_stats([&](Stats& stats) { stats = total; });
  std::vector<Stats> each = aligner_->stats_of_inputs();
  for (const auto& [number, pad] : sink_pads()) {
    const auto known = input_of_pad_.find(number);
    if (known == input_of_pad_.end()) continue;
    each[known->second].rows_out = rows_out_;
    set_pad_stats(pad.get(), each[known->second]);
  }
  // The latency falls once the inputs' steps are known. Report any rise, and a fall of more than a quarter.
  const GstClockTime latency = to_clock_time(total.latency);
  if (latency <= latency_ && latency >= latency_ - latency_ / 4) return;
  latency_ = latency;
  gst_element_post_message(gst(), gst_message_new_latency(GST_OBJECT(gst())));
}

void Align::finish() {
  if (inboxes_.has_failed()) throw Stopped{GST_FLOW_ERROR};
  aligner_->report();
  summarize("backend " + backend_->describe());
  summarize(fmt::format("{} in, {} out", counted(stats().rows_in, "row", "rows"), rows_out_));
  throw Stopped{GST_FLOW_EOS};
}

void Align::forget() {
  aligner_.reset();
  backend_.reset();
  output_pad_.reset();
  input_of_pad_.clear();
  clock_.reset();
  first_inputs_.clear();
  offsets_.clear();
  frame_times_ = {};
  grace_ = {};
  busy_since_ = 0;
  holds_files_back_ = true;
  taken_.clear();
  absent_pads_.clear();
  is_wound_up_ = false;
  followed_.reset();
  latency_ = 0;
}

void Align::set_schema(const Schema& schema) {
  const bool is_first = !output_pad_.schema();
  output_pad_.set_schema(schema);
  if (!is_first) return;
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(source_, gst_event_new_segment(&segment));
}

// The row of a video frame gets a buffer of its own, with the frame's PTS.
void Align::push(std::vector<Rows> buffers) {
  const std::optional<Schema>& schema = output_pad_.schema();
  for (Rows& rows : buffers) {
    if (!schema || !aligner_ || !aligner_->follows_frames()) {
      push_buffer(std::move(rows));
      continue;
    }
    for (int64_t first = 0; first < rows.count; ++first) {
      Rows row = slice(*schema, rows, first, 1);
      // A narrower type may have rounded the frame's number.
      if (schema->type.scalar == Scalar::f64) frame_times_.stamp(row.values.as<const double>()[0], row);
      push_buffer(std::move(row));
    }
  }
}

void Align::push_buffer(Rows rows) {
  rows_out_ += rows.count;
  update_stats([&](Stats& stats) { stats.rows_out = rows_out_; });
  output_pad_.push(std::move(rows));
}

}  // namespace sig
