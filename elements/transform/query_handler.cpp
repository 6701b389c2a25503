#include "elements/transform/query_handler.h"

#include "elements/audio/audio_caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/pad_answers.h"
#include "elements/core/upstream.h"

namespace sig {

void QueryHandler::publish(double look_ahead, const std::optional<Rational>& ratio) {
  std::unique_lock lock(mutex_);
  ratio_ = ratio;
  const GstClockTime before = std::exchange(look_ahead_, to_clock_time(look_ahead));
  const bool has_grown = look_ahead_ > before;
  lock.unlock();
  if (has_grown)
    gst_element_post_message(element_.gst(), gst_message_new_latency(GST_OBJECT(element_.gst())));
}

void QueryHandler::answer_caps(GstPad* pad, GstQuery* query, bool resamples) {
  GstPad* other = pad == sink_ ? source_ : sink_;
  auto caps = own(gst_pad_peer_query_caps(other, own(gst_pad_get_pad_template_caps(other)).get()));
  caps = !resamples
             ? rates_of(caps.get())
             : with_any_rate(caps.get(), element_.settings().text("output-type") != "auto", pad == sink_);
  caps = own(gst_caps_intersect_full(caps.get(), own(gst_pad_get_pad_template_caps(pad)).get(),
                                     GST_CAPS_INTERSECT_FIRST));
  answer_with_caps(query, std::move(caps));
}

bool QueryHandler::answer_at_source(GstQuery* query, bool resamples) {
  if (GST_QUERY_TYPE(query) == GST_QUERY_CAPS && resamples) {
    answer_caps(source_, query, resamples);
    return true;
  }
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION) return answer_duration(query);
  if (GST_QUERY_TYPE(query) == GST_QUERY_POSITION) {
    GstFormat format = GST_FORMAT_UNDEFINED;
    gst_query_parse_position(query, &format, nullptr);
    const auto position = output_.position();
    if (format != GST_FORMAT_TIME) return false;
    if (position) gst_query_set_position(query, format, *position);
    if (position) return true;
  }
  if (!gst_pad_query_default(source_, GST_OBJECT(element_.gst()), query)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    const std::lock_guard lock(mutex_);
    add_latency(query, look_ahead_);
  }
  return true;
}

bool QueryHandler::answer_duration(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  if ((format != GST_FORMAT_TIME && format != GST_FORMAT_DEFAULT) || !gst_pad_peer_query(sink_, query))
    return false;
  if (format == GST_FORMAT_TIME) return true;
  gint64 rows = -1;
  gst_query_parse_duration(query, nullptr, &rows);
  const std::lock_guard lock(mutex_);
  if (rows < 0 || !ratio_) return false;
  gst_query_set_duration(query, format,
                         static_cast<gint64>(std::min<Int128>((rows * *ratio_).ceil(), G_MAXINT64)));
  return true;
}

}  // namespace sig
