#include "elements/transform/transform_output.h"

#include <algorithm>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/downstream.h"
#include "elements/core/private_query.h"
#include "elements/transform/caps_proxy.h"
#include "formats/array/layout.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Whether a GstBaseTransform lies downstream of `source`.
bool leads_to_filter(GstPad* source, bool must_renegotiate) {
  const GType filter = g_type_from_name("GstBaseTransform");
  const auto judge = [&](GstPad* pad) {
    const auto parent = own(gst_pad_get_parent_element(pad));
    const bool is_found = parent && GST_PAD_IS_SRC(pad) &&
                          g_type_is_a(G_OBJECT_TYPE(parent.get()), filter) != FALSE &&
                          (!must_renegotiate || gst_pad_needs_reconfigure(pad) != FALSE);
    return is_found ? PadVerdict::found : PadVerdict::look_beyond;
  };
  return filter != 0 && find_downstream(source, judge) != nullptr;
}

bool has_pending_events(GstPad* pad) {
  GST_OBJECT_LOCK(pad);
  const bool is_pending = GST_PAD_HAS_PENDING_EVENTS(pad);
  GST_OBJECT_UNLOCK(pad);
  return is_pending;
}

}  // namespace

Owned<GstCaps> TransformOutput::downstream_rows() const {
  return own(gst_pad_peer_query_caps(pad_, own(gst_caps_from_string(kSignalCaps)).get()));
}

Owned<GstCaps> TransformOutput::downstream(const char* media) const {
  auto ours = own(gst_caps_intersect(own(gst_pad_get_pad_template_caps(pad_)).get(),
                                     own(gst_caps_new_empty_simple(media)).get()));
  return gst_caps_is_empty(ours.get()) ? std::move(ours) : own(gst_pad_peer_query_caps(pad_, ours.get()));
}

void TransformOutput::choose_media(const GstCaps* input, Effect effect) {
  audio_.reset();
  video_.reset();
  resamples_ = effect == Effect::new_times;
  const GstCaps* input_audio = is_audio(input) ? input : nullptr;
  if (effect == Effect::new_times) {
    if (input_audio != nullptr) audio_.emplace(downstream(kAudioMedia), input_audio);
    return;
  }
  const Settings settings = element_.settings();
  if (is_video(input) && settings.has("axis") && parse_axis(settings.text("axis")) == 0)
    throw UsageError("`axis=0` is for tables and arrays; video is regridded along its lines");
  const std::string& type = settings.text("output-type");
  const bool prefers_video =
      is_video(input) && effect == Effect::new_columns && (type == "auto" || type == "u8" || type == "u16");
  const bool takes_rows = !gst_caps_is_empty(downstream_rows().get());
  if (takes_rows && !prefers_video) return;
  auto audio = downstream(kAudioMedia);
  auto video = downstream(kVideoMedia);
  if (!gst_caps_is_empty(video.get()) && (is_video(input) || gst_caps_is_empty(audio.get()))) {
    video_.emplace(std::move(video), is_video(input) ? input : nullptr);
  } else if (!takes_rows && !gst_caps_is_empty(audio.get())) {
    audio_.emplace(std::move(audio), input_audio);
  }
}

bool TransformOutput::takes(Timing timing) const {
  if (audio_) return true;
  if (video_) return !video_->follows_frames() || timing == Timing::none;
  Schema rows;
  rows.time.timing = timing;
  rows.time.rate = 1;
  const auto caps = to_caps(rows);
  const GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  return allows_field(downstream_rows().get(), gst_structure_get_name(fields), "timing", G_TYPE_STRING,
                      gst_structure_get_string(fields, "timing"));
}

bool TransformOutput::must_give_audio() const {
  return !gst_caps_is_empty(downstream(kAudioMedia).get()) && gst_caps_is_empty(downstream_rows().get());
}

bool TransformOutput::has_stale_caps() const {
  const auto current = own(gst_pad_get_current_caps(pad_));
  const auto allowed = audio_ || video_ ? downstream(audio_ ? kAudioMedia : kVideoMedia) : downstream_rows();
  return current && !gst_caps_can_intersect(allowed.get(), current.get());
}

bool TransformOutput::is_refused() {
  if (may_be_refused_ && may_be_refused_.exchange(false) && resamples_ && has_stale_caps() &&
      (has_pending_events(pad_) || leads_to_filter(pad_, true)))
    is_refused_ = true;
  return is_refused_;
}

bool TransformOutput::has_filter() const { return leads_to_filter(pad_, false); }

std::optional<Reached> TransformOutput::reached() const {
  const int64_t knot = last_knot_;
  const std::optional<Schema>& schema = output_.schema();
  if (knot == kNoKnot || !schema || schema->time.timing == Timing::none) return reached_before_;
  if (schema->time.timing == Timing::stamped) return Reached{knot, std::nullopt};
  const Rational last = schema->time.origin + knot * schema->time.step();
  return Reached{last, last + schema->time.step()};
}

bool TransformOutput::takes_same_media(Timing timing) const {
  if (!audio_ && !video_) return takes(timing);
  return !gst_caps_is_empty(downstream(audio_ ? kAudioMedia : kVideoMedia).get());
}

void TransformOutput::check_change(const Schema& input, SampleType type,
                                   const std::optional<Rational>& rate) const {
  if (WholeRateQuery query; audio_ || ask_peer(pad_, query)) {
    if (!rate || rate->den() != 1 || *rate > G_MAXINT) throw Error("audio needs a whole rate");
  }
  if (audio_) {
    const int nearest = nearest_allowed(audio_->allowed(), "rate", static_cast<int>(rate->num()));
    if (nearest != *rate)
      throw Error("downstream does not take {} Hz; the nearest rate that it takes is {}", rate->to_string(),
                  nearest);
    return;
  }
  const std::optional<Schema>& current = output_.schema();
  Schema next = current.value_or(input);
  next.type = type;
  // The results of groups are stamped at any rate.
  if (next.time.timing == Timing::regular || next.time.is_calendar ||
      (!current && next.time.timing == Timing::stamped)) {
    next.time.timing = rate ? Timing::regular : Timing::stamped;
    next.time.rate = rate.value_or(0);
  }
  check_accepted(pad_, to_caps(next).get());
}

Owned<GstCaps> TransformOutput::exchange_allowed(Owned<GstCaps> allowed) {
  return audio_ ? audio_->exchange_allowed(std::move(allowed)) : video_->exchange_allowed(std::move(allowed));
}

Owned<GstCaps> TransformOutput::ask_again() {
  return audio_ || video_ ? exchange_allowed(downstream(audio_ ? kAudioMedia : kVideoMedia)) : nullptr;
}

void TransformOutput::restore(Owned<GstCaps> allowed, bool has_negotiated) {
  if (!allowed) return;
  exchange_allowed(std::move(allowed));
  if (const std::optional<Schema> schema = output_.schema(); schema && has_negotiated) set_schema(*schema);
}

void TransformOutput::follow_audio_format() {
  const std::optional<Schema> now = output_.schema();
  if (!audio_ || !now || preferred_type(now->type) != now->type) return;
  const auto rate = static_cast<int>(now->time.rate.num());
  if (nearest_allowed(audio_->allowed(), "rate", rate) == rate) set_schema(*now);
}

void TransformOutput::start_signal(const Rational& seconds, int64_t pts) {
  output_.timeline().anchor(seconds, pts);
  output_.mark_discont();
}

SampleType TransformOutput::preferred_type(SampleType natural) const {
  if (video_) return video_->type_for(natural);
  return audio_ ? audio_->type_for(natural) : type_for(downstream_rows().get(), natural);
}

std::optional<Rational> TransformOutput::preferred_rate(const Schema& input,
                                                        const GstCaps* input_audio) const {
  if (input_audio != nullptr && audio_) return nearest_audio_rate(audio_->allowed(), input_audio);
  std::optional<Rational> wanted;
  if (input.time.timing == Timing::regular) wanted = input.time.rate;
  if (WholeRateQuery query; wanted && wanted->den() != 1 && ask_peer(pad_, query))
    wanted = std::max<Int128>(wanted->round(), 1);
  return nearest_row_rate(downstream_rows().get(), wanted);
}

void TransformOutput::expect(GstBuffer* buffer, const Rows& rows) {
  if (audio_ && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP)) audio_->mark_silence();
  if (video_ && video_->follows_frames()) {
    video_->expect(header_of(buffer));
  } else if (rows.pts || rows.duration) {
    const int64_t start = rows.pts.value_or(input_end_);
    input_end_ =
        static_cast<int64_t>(std::min<Int128>(Int128{start} + rows.duration.value_or(0), G_MAXINT64));
    metas_.add(buffer, start, input_end_);
  }
}

// A capsfilter with caps-change-mode=delayed still takes its earlier rates, but names them only if asked for
// one.
void TransformOutput::ask_for_rate(const Rational& rate) {
  if (rate.den() != 1 || rate > G_MAXINT) return;
  const auto hertz = static_cast<gint>(rate.num());
  if (allows_field(audio_->allowed(), kAudioMedia, "rate", G_TYPE_INT, hertz)) return;
  const auto at_rate = own(gst_caps_new_simple(kAudioMedia, "rate", G_TYPE_INT, hertz, nullptr));
  const auto wanted = own(gst_caps_intersect(own(gst_pad_get_pad_template_caps(pad_)).get(), at_rate.get()));
  if (auto answer = own(gst_pad_peer_query_caps(pad_, wanted.get())); !gst_caps_is_empty(answer.get()))
    audio_->exchange_allowed(std::move(answer));
}

void TransformOutput::set_schema(const Schema& schema) {
  if (resamples_) reached_before_ = reached();
  last_knot_ = kNoKnot;
  if (awaits_caps()) awaited_ = Awaited::buffer;
  if (audio_) ask_for_rate(schema.time.rate);
  if (video_) {
    output_.set_schema(schema, video_->negotiate(schema, element_));
  } else {
    audio_ ? output_.set_schema(schema, audio_->negotiate(schema)) : output_.set_schema(schema);
  }
  for (Owned<GstEvent>& event : std::exchange(held_events_, {})) gst_pad_push_event(pad_, event.release());
}

bool TransformOutput::takes_missing_on_device() {
  const bool takes = output_.takes_missing_on_device();
  if (takes) may_leave_missing_ = true;
  return takes;
}

void TransformOutput::push(Rows rows) {
  if (is_refused()) return;
  const std::optional<Schema>& schema = output_.schema();
  if (reverser_ != nullptr) rows = reverser_->restore(*schema, rows);
  if (schema) output_.timeline().stamp(*schema, rows);
  if (video_) {
    for (Owned<GstBuffer>& frame : video_->write(rows)) push_new(std::move(frame), video_->height());
    return;
  }
  if (audio_ && rows.count == 0) return;
  const bool is_taken =
      push_new(audio_ ? audio_->write(rows) : to_buffer(rows, {may_leave_missing_}), rows.count);
  if (is_taken && resamples_ && rows.count > 0) last_knot_ = rows.knot(rows.count - 1);
}

void TransformOutput::pass(Owned<GstBuffer> buffer, int64_t rows, int64_t last_row) {
  if (push(std::move(buffer), rows) && rows > 0) last_knot_ = last_row;
}

bool TransformOutput::push_new(Owned<GstBuffer> buffer, int64_t rows) {
  metas_.attach(buffer.get(), reverser_ != nullptr);
  return push(std::move(buffer), rows);
}

bool TransformOutput::push(Owned<GstBuffer> buffer, int64_t rows) {
  count_ += rows;
  element_.update_stats([&](Stats& stats) { stats.rows_out += rows; });
  if (const std::lock_guard lock(segment_mutex_); segment_ && GST_BUFFER_PTS_IS_VALID(buffer.get())) {
    const bool is_at_end = segment_->rate > 0 && GST_BUFFER_DURATION_IS_VALID(buffer.get());
    segment_->position = buffer->pts + (is_at_end ? buffer->duration : 0);
  }
  try {
    output_.push(std::move(buffer));
    is_linked_ = true;
    if (awaited_ == Awaited::buffer) awaited_ = Awaited::nothing;
  } catch (const Stopped& stopped) {
    // The caps downstream may have changed while the buffer was on its way.
    if (stopped.flow == GST_FLOW_NOT_NEGOTIATED && resamples_ && has_stale_caps()) {
      is_refused_ = true;
      count_ -= rows;
      element_.update_stats([&](Stats& stats) { stats.rows_out -= rows; });
      return false;
    }
    // A tee's branch may be linked again, so the stream continues. Upstream decides if NOT_LINKED is fatal.
    if (stopped.flow != GST_FLOW_NOT_LINKED) throw;
    is_linked_ = false;
  }
  return true;
}

void TransformOutput::forward(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  if (type == GST_EVENT_SEGMENT) {
    GstSegment segment;
    gst_event_copy_segment(event.get(), &segment);
    segment.position = GST_CLOCK_TIME_NONE;
    set_segment(segment);
  }
  const bool follows_caps =
      GST_EVENT_IS_STICKY(event.get()) && type != GST_EVENT_STREAM_START && type != GST_EVENT_EOS;
  if (follows_caps && !output_.schema()) return held_events_.push_back(std::move(event));
  // An element that refuses an event for a reason other than a flush posts that reason itself.
  gst_pad_push_event(pad_, event.release());
}

void TransformOutput::end_signal() {
  if (audio_) audio_->end_signal();
  if (auto frame = video_ ? video_->end_signal() : nullptr) push_new(std::move(frame), video_->height());
  metas_.clear();
  last_knot_ = kNoKnot;
  reached_before_.reset();
}

void TransformOutput::report() {
  if (audio_) audio_->report(element_);
  if (video_) video_->report(element_);
}

void TransformOutput::set_segment(const std::optional<GstSegment>& segment) {
  const std::lock_guard lock(segment_mutex_);
  segment_ = segment;
}

std::optional<GstSegment> TransformOutput::segment() const {
  const std::lock_guard lock(segment_mutex_);
  return segment_;
}

void TransformOutput::restart() {
  if (video_) video_->clear();
  end_signal();
  set_segment(std::nullopt);
  is_linked_ = true;
  output_.mark_discont();
  std::erase_if(held_events_,
                [](const auto& held) { return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT; });
}

void TransformOutput::reset() {
  audio_.reset();
  video_.reset();
  reverser_ = nullptr;
  input_end_ = 0;
  metas_.clear();
  set_segment(std::nullopt);
  output_.reset();
  held_events_.clear();
  is_linked_ = true;
  count_ = 0;
  is_refused_ = false;
  awaited_ = Awaited::nothing;
  last_knot_ = kNoKnot;
  reached_before_.reset();
}

}  // namespace sig
