// The task of sigalign, which hands the arrivals to the Aligner and pushes its rows.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "elements/align/align.h"
#include "elements/align/align_pad.h"
#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/failure.h"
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
    if (is_empty(arrival)) continue;
    input_of_pad_[arrival.pad] = inputs.size();
    inputs_[inputs.size()] = arrival.input;
    inputs.push_back(*arrival.input);
  }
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
  const Settings now = settings();
  AlignOptions options = fit_align_options(now, inputs, lacks_inputs);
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

void Align::step() {
  const auto wants = [&](unsigned pad) {
    const auto known = input_of_pad_.find(pad);
    return known == input_of_pad_.end() || aligner_->wants(known->second);
  };
  if (inboxes_.has_failed() && !std::exchange(is_wound_up_, true)) {
    aligner_->wind_up();
  } else if (taken_.empty()) {
    taken_ = inboxes_.take(wants, aligner_->deadline());
    if (taken_.empty()) aligner_->expire(steady_seconds());
  }
  aligner_->defer();
  while (!taken_.empty()) {
    const Arrival arrival = std::move(taken_.front());
    taken_.pop_front();
    hand_over(arrival);
  }
  if (absent_pads_.empty()) aligner_->forget_absent_inputs();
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
    const size_t input = aligner_->renew(before, *arrival.input, steady_seconds());
    input_of_pad_[arrival.pad] = input;
    inputs_[input] = arrival.input;
    const InputDescription& first = *inputs_.at(0);
    if (was_absent && may_differ_in_zone(first.schema, arrival.input->schema))
      warn(Code::guessed, "{}", describe_zone_doubt(first.name, arrival.input->name));
  }
  if (known != input_of_pad_.end()) {
    const size_t input = known->second;
    if (arrival.kind == Arrival::Kind::rows) {
      follow(arrival, input);
      aligner_->feed(input, arrival.rows, arrival.time);
    }
    if (arrival.kind == Arrival::Kind::discont) aligner_->flush(input);
    if (arrival.kind == Arrival::Kind::end) aligner_->end(input);
    if (arrival.kind == Arrival::Kind::removal) aligner_->remove(input);
  }
  if (arrival.why_empty.empty()) return;
  if (!aligner_->is_live()) throw Error(in_source(name_of_input(arrival.pad)), "{}", arrival.why_empty);
  warn_of_empty(arrival);
}

// The output's PTS follows one live input until that input pauses, because each input has its own delay.
void Align::follow(const Arrival& arrival, size_t input) {
  const InputDescription& described = *inputs_.at(input);
  const Rows& rows = arrival.rows;
  if (!rows.pts && followed_ == input) output_pad_.timeline().free_run();
  if (!described.is_live || !rows.pts) return;
  if (followed_.value_or(input) != input && arrival.time < followed_at_ + 0.5) return;
  followed_ = input;
  followed_at_ = arrival.time;
  const Schema& schema = described.schema;
  output_pad_.timeline().follow(time_of(schema, rows, 0) * schema.time.tick() + described.time_offset,
                                *rows.pts, rows.duration.value_or(0));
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
  inputs_.clear();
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

void Align::push(std::vector<Rows> buffers) {
  for (Rows& rows : buffers) {
    rows_out_ += rows.count;
    update_stats([&](Stats& stats) { stats.rows_out = rows_out_; });
    output_pad_.push(std::move(rows));
  }
}

}  // namespace sig
