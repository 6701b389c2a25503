#include "elements/transform/transform_output.h"

#include "elements/core/buffer.h"
#include "elements/core/caps.h"

namespace sig {

Owned<GstCaps> TransformOutput::downstream_rows() const {
  return own(gst_pad_peer_query_caps(pad_, own(gst_caps_from_string(kSignalCaps)).get()));
}

Owned<GstCaps> TransformOutput::downstream_audio() const {
  auto audio = own(gst_caps_intersect(own(gst_pad_get_pad_template_caps(pad_)).get(),
                                      own(gst_caps_new_empty_simple(kAudioMedia)).get()));
  return gst_caps_is_empty(audio.get()) ? std::move(audio) : own(gst_pad_peer_query_caps(pad_, audio.get()));
}

void TransformOutput::choose_media(const GstCaps* input_audio, bool resamples) {
  audio_.reset();
  auto allowed = downstream_audio();
  if (resamples ? input_audio != nullptr
                : !gst_caps_is_empty(allowed.get()) && gst_caps_is_empty(downstream_rows().get()))
    audio_.emplace(std::move(allowed), input_audio);
}

bool TransformOutput::has_stale_audio_caps() const {
  const auto current = own(gst_pad_get_current_caps(pad_));
  return audio_ && current && !gst_caps_can_intersect(downstream_audio().get(), current.get());
}

SampleType TransformOutput::preferred_type(SampleType natural) const {
  return audio_ ? audio_->type_for(natural) : type_for(downstream_rows().get(), natural);
}

std::optional<Rational> TransformOutput::preferred_rate(const Schema& input,
                                                        const GstCaps* input_audio) const {
  if (input_audio != nullptr && audio_) return nearest_audio_rate(audio_->allowed(), input_audio);
  return rate_for(downstream_rows().get(),
                  input.time.timing == Timing::regular ? std::optional(input.time.rate) : std::nullopt);
}

void TransformOutput::set_schema(const Schema& schema) {
  audio_ ? output_.set_schema(schema, audio_->negotiate(schema)) : output_.set_schema(schema);
  for (Owned<GstEvent>& event : std::exchange(held_events_, {})) gst_pad_push_event(pad_, event.release());
}

bool TransformOutput::takes_missing_on_device() {
  const bool takes = output_.takes_missing_on_device();
  if (takes) may_leave_missing_ = true;
  return takes;
}

void TransformOutput::push(Rows rows) {
  const int64_t count = rows.count;

  if (const auto& schema = output_.schema()) output_.timeline().stamp(*schema, rows);
  push(audio_ ? audio_->write(std::move(rows)) : to_buffer(rows, {may_leave_missing_}), count);
}

void TransformOutput::push(Owned<GstBuffer> buffer, int64_t rows) {
  count_ += rows;
  element_.update_stats([&](Stats& stats) { stats.rows_out += rows; });
  try {
    output_.push(std::move(buffer));
    is_linked_ = true;
  } catch (const Stopped& stopped) {
    // A tee's branch may be linked again, so the stream continues. Upstream decides if NOT_LINKED is fatal.
    if (stopped.flow != GST_FLOW_NOT_LINKED) throw;
    is_linked_ = false;
  }
}

void TransformOutput::forward(Owned<GstEvent> event) {
  const GstEventType type = GST_EVENT_TYPE(event.get());
  const bool follows_caps =
      GST_EVENT_IS_STICKY(event.get()) && type != GST_EVENT_STREAM_START && type != GST_EVENT_EOS;
  if (follows_caps && !output_.schema()) return held_events_.push_back(std::move(event));
  // An element that refuses an event for a reason other than a flush posts that reason itself.
  gst_pad_push_event(pad_, event.release());
}

void TransformOutput::restart() {
  is_linked_ = true;
  output_.mark_discont();
  std::erase_if(held_events_,
                [](const auto& held) { return GST_EVENT_TYPE(held.get()) == GST_EVENT_SEGMENT; });
}

void TransformOutput::reset() {
  audio_.reset();
  output_.reset();
  held_events_.clear();
  is_linked_ = true;
  count_ = 0;
}

}  // namespace sig
