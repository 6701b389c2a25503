// The edges of a Transform whose pad templates take audio: inside it, audio is regular rows.

#include <utility>

#include "elements/core/caps.h"
#include "elements/transform/transform.h"

namespace sig {

Owned<GstCaps> Transform::downstream_audio() const {
  auto audio = own(gst_caps_intersect(own(gst_pad_get_pad_template_caps(source_)).get(),
                                      own(gst_caps_new_empty_simple(kAudioMedia)).get()));
  return gst_caps_is_empty(audio.get()) ? std::move(audio)
                                        : own(gst_pad_peer_query_caps(source_, audio.get()));
}

// A resampler gives what it gets. A converter gives rows unless downstream takes only audio.
void Transform::choose_audio(GstCaps* caps) {
  audio_in_.reset();
  audio_out_.reset();
  if (is_audio(caps)) audio_in_.emplace(caps, !keeps_rate());
  auto allowed = downstream_audio();
  const bool as_audio = keeps_rate()
                            ? !gst_caps_is_empty(allowed.get()) && gst_caps_is_empty(downstream_caps().get())
                            : audio_in_.has_value();
  if (as_audio) audio_out_.emplace(std::move(allowed), audio_in_ ? caps : nullptr);
}

// A resampler's stream would wait for the first row, but audio elements expect caps to follow caps.
void Transform::announce_audio(const Settings& settings) {
  Schema output = input_;
  output.type = output_type(input_.type);
  const std::optional<Rational> ratio = runner_->stream().ratio();
  if (!ratio) output.timing = Timing::stamped;
  output.rate = input_.rate * ratio.value_or(1);
  set_schema(output);
  passes_through_ = output == input_ && may_pass_through(settings);
}

void Transform::renegotiate_audio() {
  const auto current = own(gst_pad_get_current_caps(source_));
  if (!audio_in_ || !audio_out_ || !current ||
      gst_caps_can_intersect(downstream_audio().get(), current.get()))
    return;
  restart_stream(own(gst_caps_copy(audio_in_->caps())).get());
}

void Transform::pass_through(Owned<GstBuffer> buffer) {
  const auto rows = static_cast<int64_t>(gst_buffer_get_size(buffer.get()) / input_.row_bytes());
  rows_in_ += rows;
  rows_out_ += rows;
  push_buffer(std::move(buffer));
}

void Transform::place_audio(GstBuffer* buffer, Rows& rows) {
  if (audio_out_ && GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP)) audio_out_->mark_silence();
  const int64_t pts = rows.pts.value_or(output_pad_.position().value_or(0));
  const bool starts = !std::exchange(has_signal_, true);
  if (starts) audio_in_->start_signal(pts);
  audio_in_->place(rows);
  if (starts) output_pad_.timeline().anchor(rows.offset / input_.rate, pts);
}

}  // namespace sig
