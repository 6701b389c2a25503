#include "elements/transform/query_handler.h"

#include <algorithm>

#include "elements/core/caps.h"
#include "elements/core/clock_time.h"
#include "elements/core/pad_answers.h"
#include "elements/core/upstream.h"
#include "elements/transform/caps_proxy.h"

namespace sig {
namespace {

// What one unit of GST_FORMAT_DEFAULT is on a pad.
struct PadUnit {
  int64_t rows;
  Rational bytes;
  Rational nanoseconds;  // 0 if the units are not evenly spaced.

  [[nodiscard]] Rational in(GstFormat format) const {
    if (format == GST_FORMAT_DEFAULT) return 1;
    if (format == GST_FORMAT_BYTES) return bytes;
    return format == GST_FORMAT_TIME ? nanoseconds : 0;
  }
};

std::optional<PadUnit> unit_of(GstPad* pad) {
  const auto caps = own(gst_pad_get_current_caps(pad));
  if (!caps) return std::nullopt;
  const auto period = [](const Rational& rate) { return rate > 0 ? GST_SECOND / rate : 0; };
  if (is_video(caps.get())) {
    const GstVideoInfo info = video_info_of(caps.get());
    return PadUnit{info.height, info.size, period({info.fps_n, info.fps_d})};
  }
  if (is_audio(caps.get())) {
    const Schema schema = audio_schema_of(caps.get());
    return PadUnit{1, encoding_of(caps.get()).bytes * schema.columns, period(schema.time.rate)};
  }
  const Schema schema = from_caps(caps.get());
  return PadUnit{1, schema.row_bytes() + (schema.time.timing == Timing::stamped ? sizeof(int64_t) : 0),
                 period(schema.time.rate)};
}

// Bytes are those of whole units. -1 stands for an unknown value in every format.
std::optional<gint64> convert_on(GstPad* pad, GstFormat from, gint64 value, GstFormat to) {
  if (from == to || value == -1) return value;
  const std::optional<PadUnit> unit = unit_of(pad);
  if (!unit || unit->in(from) == 0 || unit->in(to) == 0) return std::nullopt;
  const Rational units = value / unit->in(from);
  const Int128 whole = from == GST_FORMAT_TIME ? units.round() : units.floor();
  return static_cast<gint64>(std::min<Int128>((whole * unit->in(to)).round(), G_MAXINT64));
}

}  // namespace

void QueryHandler::publish(double look_ahead, const std::optional<Rational>& ratio) {
  std::unique_lock lock(mutex_);
  ratio_ = ratio;
  const GstClockTime before = std::exchange(look_ahead_, to_clock_time(look_ahead));
  const bool has_grown = look_ahead_ > before;
  lock.unlock();
  if (has_grown)
    gst_element_post_message(element_.gst(), gst_message_new_latency(GST_OBJECT(element_.gst())));
}

void QueryHandler::answer_caps(GstPad* pad, GstQuery* query, Effect effect) {
  GstPad* other = pad == sink_ ? source_ : sink_;
  auto caps = own(gst_pad_peer_query_caps(other, own(gst_pad_get_pad_template_caps(other)).get()));
  if (effect == Effect::new_times) {
    const Settings settings = element_.settings();
    const bool pivots = settings.has("pivot") && settings.flag("pivot");
    caps = across_resampler(caps.get(), {.frees_format = settings.text("output-type") != "auto",
                                         .prefers_same = pad == sink_,
                                         .keeps_columns = pad == sink_ && !pivots});
  } else {
    caps = input_for(caps.get(), effect == Effect::new_type);
  }
  caps = own(gst_caps_intersect_full(caps.get(), own(gst_pad_get_pad_template_caps(pad)).get(),
                                     GST_CAPS_INTERSECT_FIRST));
  answer_with_caps(query, std::move(caps));
}

bool QueryHandler::answer_at_source(GstQuery* query, Effect effect) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
      if (effect != Effect::new_times) break;
      answer_caps(source_, query, effect);
      return true;
    case GST_QUERY_CONVERT:
      return answer_convert(source_, query);
    case GST_QUERY_DURATION:
      return answer_duration(query);
    case GST_QUERY_POSITION:
      return answer_position(query);
    case GST_QUERY_SEGMENT:
      return answer_segment(query);
    case GST_QUERY_SEEKING:
      gst_query_parse_seeking(query, &format, nullptr, nullptr, nullptr);
      if (format == GST_FORMAT_TIME) break;
      gst_query_set_seeking(query, format, FALSE, -1, -1);
      return true;
    default:
      break;
  }
  if (!gst_pad_query_default(source_, GST_OBJECT(element_.gst()), query)) return false;
  if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
    const std::lock_guard lock(mutex_);
    add_latency(query, look_ahead_);
  }
  return true;
}

bool QueryHandler::answer_convert(GstPad* pad, GstQuery* query) {
  GstFormat from = GST_FORMAT_UNDEFINED;
  GstFormat to = GST_FORMAT_UNDEFINED;
  gint64 value = 0;
  gst_query_parse_convert(query, &from, &value, &to, nullptr);
  const std::optional<gint64> converted = convert_on(pad, from, value, to);
  if (converted) gst_query_set_convert(query, from, value, to, *converted);
  return converted.has_value();
}

bool QueryHandler::answer_position(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_position(query, &format, nullptr);
  const std::optional<GstSegment> segment = output_.segment();
  gint64 time = -1;
  if (segment && GST_CLOCK_TIME_IS_VALID(segment->position)) {
    const guint64 position = std::min(std::max(segment->position, segment->start), segment->stop);
    time = static_cast<gint64>(gst_segment_to_stream_time(&*segment, GST_FORMAT_TIME, position));
  } else if (!gst_pad_peer_query_position(sink_, GST_FORMAT_TIME, &time)) {
    return false;
  }
  const std::optional<gint64> position = convert_on(source_, GST_FORMAT_TIME, time, format);
  if (position) gst_query_set_position(query, format, *position);
  return position.has_value();
}

bool QueryHandler::answer_segment(GstQuery* query) {
  const std::optional<GstSegment> segment = output_.segment();
  if (!segment) return false;
  const auto stream_time = [&](guint64 position) {
    return static_cast<gint64>(gst_segment_to_stream_time(&*segment, GST_FORMAT_TIME, position));
  };
  gint64 stop = stream_time(segment->stop);
  if (stop == -1) gst_pad_peer_query_duration(sink_, GST_FORMAT_TIME, &stop);
  gst_query_set_segment(query, segment->rate, GST_FORMAT_TIME, stream_time(segment->start), stop);
  return true;
}

bool QueryHandler::answer_duration(GstQuery* query) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  gst_query_parse_duration(query, &format, nullptr);
  if (format == GST_FORMAT_TIME) return gst_pad_peer_query(sink_, query) != FALSE;
  // A muxer would take a duration in bytes for the exact size of its data.
  if (format != GST_FORMAT_DEFAULT) return false;
  gint64 units = -1;
  if (!gst_pad_peer_query_duration(sink_, format, &units) || units < 0) {
    gint64 time = -1;
    gst_pad_peer_query_duration(sink_, GST_FORMAT_TIME, &time);
    units = convert_on(sink_, GST_FORMAT_TIME, time, format).value_or(-1);
  }
  if (units < 0) return false;
  const auto rows_in_unit = [](GstPad* pad) { return unit_of(pad).value_or(PadUnit{1, 0, 0}).rows; };
  const Rational rows = Rational(units) * rows_in_unit(sink_) / rows_in_unit(source_);
  const std::lock_guard lock(mutex_);
  if (!ratio_) return false;
  gst_query_set_duration(query, format,
                         static_cast<gint64>(std::min<Int128>((rows * *ratio_).ceil(), G_MAXINT64)));
  return true;
}

}  // namespace sig
