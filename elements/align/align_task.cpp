// The task of sigalign, which hands the arrivals to the Aligner and pushes its rows.

#include <fmt/format.h>

#include "elements/align/align.h"
#include "elements/align/align_pad.h"
#include "elements/core/backend_choice.h"
#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/failure.h"
#include "elements/formats/csv/style.h"
#include "elements/formats/csv/time_bound.h"
#include "elements/options/resample_settings.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Of the first input's style, only the spelling of a table holds for the joined rows.
Format with_joined_style(Format format, bool is_live) {
  const csv::Style style = csv::load_style(format);
  const bool is_table = csv::is_from_table(format);
  format.style.clear();
  if (is_table) {
    csv::Style joined = style;
    joined.header = style.header || !format.names.empty();
    csv::store_style(joined, format);
  }
  if (is_live) format.style["live"] = "yes";
  return format;
}

// An --input-rate that is meant for the input without stamps also goes to those that have them.
void warn_of_ignored_stamps(std::span<const AlignInput> inputs, Reporter& reporter) {
  const auto ignores = [](const AlignInput& input) { return input.format.style.contains("stamps"); };
  for (const AlignInput& input : inputs) {
    const auto other = std::ranges::find_if(inputs, [&](const AlignInput& each) {
      return !ignores(each) && each.format.timing == Timing::regular && each.format.rate == input.format.rate;
    });
    if (!ignores(input) || other == inputs.end()) continue;
    reporter.warn(fmt::format("{}: --input-rate ignores its times; --input-rate {}=RATE is for {} alone",
                              input.name, other - inputs.begin() + 1, other->name));
  }
}

}  // namespace

AlignOptions Align::parse_options(const Settings& settings) {
  const bool has_rate = !settings.text("rate").empty();
  if (has_rate && !settings.text("every").empty())
    throw UsageError("align takes only one of --rate and --every");
  const bool is_auto = settings.text("method") == "auto";
  return {parse_resample_options(settings, is_auto ? Method::linear : method_named(settings.text("method"))),
          is_auto, settings.text("span") == "all"};
}

void Align::start_task() {
  silence_deadline_ = steady_seconds() + kSilentSeconds;
  gst_pad_start_task(
      source_, [](gpointer self) { static_cast<Align*>(self)->run_task(); }, this, nullptr);
}

void Align::run_task() {
  const GstFlowReturn flow = guarded([this] {
    try {
      aligner_ ? step() : begin();
    } catch (const Stopped& stopped) {
      // An error that comes as a flow has been posted by the element that had it.
      if (stopped.flow != GST_FLOW_ERROR) report_flow(stopped.flow);
      throw;
    }
  });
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
  std::vector<size_t> silent;
  const std::vector<Arrival> first = inboxes_.take_first(silence_deadline_, silent);
  if (first.empty()) {
    silence_deadline_.reset();
    if (silent.empty()) return;
    return warn(
        fmt::format("input {} has sent nothing for {} s, and no row can go out until its columns are known",
                    fmt::join(silent, " and "), kSilentSeconds));
  }

  std::vector<AlignInput> inputs;
  for (const Arrival& arrival : first) {
    if (!arrival.input) throw Error("input {} ended with no rows", inputs.size() + 1);
    input_of_pad_[arrival.pad] = inputs.size();
    inputs_[inputs.size()] = arrival.input;
    inputs.push_back(*arrival.input);
    if (inputs.size() > 1 && may_differ_in_zone(inputs.front().format, inputs.back().format))
      warn(describe_zone_doubt(inputs.front().name, inputs.back().name));
  }
  warn_of_ignored_stamps(inputs, *this);
  const Settings now = settings();
  const Format joined = with_joined_style(joined_format(inputs), false);
  AlignOptions options = parse_options(now);
  fit_resample_options(now, joined, options.resample);
  const auto allowed = own(gst_pad_peer_query_caps(source_, own(gst_caps_from_string(kSignalCaps)).get()));
  options.resample.output_type =
      sample_type_named(now.text("output-type")).value_or(type_for(allowed.get(), joined.type));
  backend_ = choose_backend(now, {}, std::nullopt);
  aligner_ = std::make_unique<Aligner>(StreamContext{*this, *this}, std::move(inputs), std::move(options),
                                       steady_seconds());
  publish();
}

void Align::step() {
  const auto wants = [&](unsigned pad) {
    const auto known = input_of_pad_.find(pad);
    return known == input_of_pad_.end() || aligner_->wants(known->second);
  };
  if (const auto arrival = inboxes_.take(wants, aligner_->deadline())) {
    hand_over(*arrival);
  } else {
    aligner_->expire(steady_seconds());
  }
  publish();
  // Files are read to their end, for their warnings and their spans. Other inputs may have none.
  if (aligner_->is_over() && (aligner_->is_live() || inboxes_.have_all_ended())) finish();
}

void Align::hand_over(const Arrival& arrival) {
  const auto known = input_of_pad_.find(arrival.pad);
  if (arrival.kind == Arrival::Kind::input) {
    const auto before = known != input_of_pad_.end() ? std::optional(known->second) : std::nullopt;
    const size_t input = aligner_->renew(before, *arrival.input, steady_seconds());
    input_of_pad_[arrival.pad] = input;
    inputs_[input] = arrival.input;
  }
  if (known == input_of_pad_.end()) return;
  const size_t input = known->second;
  if (arrival.kind == Arrival::Kind::rows) {
    follow(arrival, input);
    aligner_->feed(input, arrival.rows, arrival.time);
  }
  if (arrival.kind == Arrival::Kind::discont) aligner_->flush(input);
  if (arrival.kind == Arrival::Kind::end) aligner_->end(input);
  if (arrival.kind == Arrival::Kind::removal) aligner_->remove(input);
}

// The output keeps to one input until that pauses, since each has a delay of its own.
void Align::follow(const Arrival& arrival, size_t input) {
  const AlignInput& described = *inputs_.at(input);
  const Rows& rows = arrival.rows;
  if (!rows.pts && followed_ == input) outlet_.timeline().run_on();
  if (!described.is_live || !rows.pts) return;
  if (followed_.value_or(input) != input && arrival.time < followed_at_ + 0.5) return;
  followed_ = input;
  followed_at_ = arrival.time;
  const Format& format = described.format;
  outlet_.timeline().follow(time_of(format, rows, 0) * format.tick() + described.time_offset, *rows.pts,
                            rows.duration.value_or(0));
}

void Align::publish() {
  Stats total = aligner_->stats();
  total.add(earlier_);
  total.rows_out = rows_out_;
  update_stats([&](Stats& stats) { stats = total; });
  for (const auto& [number, input] : input_of_pad_) {
    const auto pad = own(gst_element_get_static_pad(gst(), fmt::format("sink_{}", number).c_str()));
    Stats own_stats = aligner_->stats(input);
    own_stats.rows_out = rows_out_;
    if (pad) set_pad_stats(pad.get(), own_stats);
  }
  // It falls once the inputs' steps are known.
  const GstClockTime latency = to_clock_time(total.latency);
  if (latency <= latency_ && latency >= latency_ - latency_ / 4) return;
  latency_ = latency;
  gst_element_post_message(gst(), gst_message_new_latency(GST_OBJECT(gst())));
}

void Align::finish() {
  aligner_->report();
  summarize("backend " + backend_->describe());
  summarize(fmt::format("{} in, {} out", counted(stats().rows_in, "row", "rows"), rows_out_));
  throw Stopped{GST_FLOW_EOS};
}

void Align::forget() {
  aligner_.reset();
  backend_.reset();
  outlet_.reset();
  input_of_pad_.clear();
  inputs_.clear();
  followed_.reset();
  latency_ = 0;
}

void Align::set_format(const Format& format) {
  const bool is_first = !outlet_.format();
  const bool is_live = std::ranges::any_of(inputs_, [](const auto& input) { return input.second->is_live; });
  outlet_.set_format(with_joined_style(format, is_live));
  if (!is_first) return;
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(source_, gst_event_new_segment(&segment));
}

void Align::push(std::vector<Rows> buffers) {
  for (Rows& rows : buffers) {
    rows_out_ += rows.count;
    update_stats([&](Stats& stats) { stats.rows_out = rows_out_; });
    outlet_.push(std::move(rows));
  }
}

}  // namespace sig
