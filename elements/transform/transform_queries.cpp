// What a Transform answers to queries. All but the serialized ones may come from any thread.

#include <algorithm>

#include "elements/core/allocator.h"
#include "elements/core/clock_time.h"
#include "elements/core/device_memory.h"
#include "elements/core/pad_answers.h"
#include "elements/core/hints_query.h"
#include "elements/core/upstream.h"
#include "elements/transform/transform.h"

namespace sig {

void Transform::publish_facts() {
  const double seconds = passes_through_ ? 0 : runner_->stream().look_ahead();
  Stats now = earlier_;
  runner_->stream().count(now);
  now.latency = seconds;
  update_stats([&](Stats& stats) {
    now.rows_out = stats.rows_out;
    stats = now;
  });
  const GstClockTime look_ahead = to_clock_time(seconds);
  bool has_grown = false;
  {
    const std::lock_guard lock(facts_mutex_);
    has_grown = look_ahead > facts_.look_ahead;
    facts_ = {look_ahead, runner_->stream().ratio()};
  }
  if (has_grown) gst_element_post_message(gst(), gst_message_new_latency(GST_OBJECT(gst())));
}

bool Transform::sink_query(GstQuery* query) {
  // Unlike a buffer, a serialized query reaches a pad that is no longer active, and would meet stop().
  if (GST_QUERY_IS_SERIALIZED(query) && !gst_pad_is_active(sink_)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
    if (runner_ && runner_->backend().is_asynchronous()) {
      gst_query_add_allocation_param(query, make_allocator(runner_->backend().allocator()).get(), nullptr);
    }
    if (takes_device_rows()) offer_device(query, device_);
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS) {
    answer_caps(sink_, query);
    return true;
  }
  if (const auto own_purpose = operation().hint();
      own_purpose && GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM) {
    const bool dejitters = own_purpose == ReadHint::resample && settings().flag("dejitter");
    if (answer_purpose(query, *own_purpose, dejitters)) return true;
  }
  if (GST_QUERY_IS_SERIALIZED(query)) drain();
  return gst_pad_query_default(sink_, GST_OBJECT(gst()), query) != FALSE;
}

// A rate that downstream asks for is passed on, for a resampler upstream that has no target. A resampler
// passes on all else of audio, both ways.
void Transform::answer_caps(GstPad* pad, GstQuery* query) {
  GstPad* other = pad == sink_ ? source_ : sink_;
  auto caps = own(gst_pad_peer_query_caps(other, own(gst_pad_get_pad_template_caps(other)).get()));
  caps = keeps_rate() ? rates_of(caps.get())
                      : with_any_rate(caps.get(), settings().text("output-type") != "auto", pad == sink_);
  caps = own(gst_caps_intersect_full(caps.get(), own(gst_pad_get_pad_template_caps(pad)).get(),
                                     GST_CAPS_INTERSECT_FIRST));
  answer_with_caps(query, std::move(caps));
}

bool Transform::source_query(GstQuery* query) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && !keeps_rate()) {
    answer_caps(source_, query);
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) return answer_duration(query);
  if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) {
    GstFormat format = GST_FORMAT_UNDEFINED;
    gst_query_parse_position(query, &format, nullptr);
    const auto position = output_pad_.position();
    if (format != GST_FORMAT_TIME) return false;
    if (position) gst_query_set_position(query, format, *position);
    if (position) return true;
  }
  if (!gst_pad_query_default(source_, GST_OBJECT(gst()), query)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    const std::lock_guard lock(facts_mutex_);
    add_latency(query, facts_.look_ahead);
  }
  return true;
}

bool Transform::answer_duration(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  if ((format != GST_FORMAT_TIME && format != GST_FORMAT_DEFAULT) || !gst_pad_peer_query(sink_, query))
    return false;
  if (format == GST_FORMAT_TIME) return true;
  gint64 rows = -1;
  gst_query_parse_duration(query, nullptr, &rows);
  const std::lock_guard lock(facts_mutex_);
  if (rows < 0 || !facts_.ratio) return false;
  gst_query_set_duration(query, format,
                         static_cast<gint64>(std::min<Int128>((rows * *facts_.ratio).ceil(), G_MAXINT64)));
  return true;
}

}  // namespace sig
