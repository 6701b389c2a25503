// What a Transform learns from downstream, and how its results go there.

#include <utility>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/core/upstream.h"
#include "elements/transform/transform.h"
#include "formats/audio/style.h"
#include "formats/io/passthrough_chunk.h"

namespace sig {

// The rows that downstream takes. Never null.
Owned<GstCaps> Transform::downstream_caps() const {
  return own(gst_pad_peer_query_caps(source_, own(gst_caps_from_string(kSignalCaps)).get()));
}

SampleType Transform::preferred_type(SampleType natural) const {
  return audio_out_ ? audio_out_->type_for(natural) : type_for(downstream_caps().get(), natural);
}

// The rate that downstream asks for, or that it allows nearest to the input's.
std::optional<Rational> Transform::preferred_rate(const Schema& input) const {
  if (audio_in_ && audio_out_) return nearest_audio_rate(audio_out_->allowed(), audio_in_->caps());
  return rate_for(downstream_caps().get(),
                  input.timing == Timing::regular ? std::optional(input.rate) : std::nullopt);
}

std::optional<std::string> Transform::input_file() const {
  auto name = upstream_name(sink_);
  return name && g_file_test(name->c_str(), G_FILE_TEST_IS_REGULAR) ? std::move(name) : std::nullopt;
}

void Transform::set_schema(const Schema& schema) {
  Schema output = schema;
  // A type that is asked for has all its bits.
  if (output.type.scalar != Scalar::i32 || settings().text("output-type") != "auto")
    output.style.erase(kBitsStyle);
  if (output.style.contains(kTypesStyle)) {
    if (settings().text("output-type") != "auto") output.style[kTypesStyle] = "asked";
    if (!keeps_rate()) output.style[kNewRowsStyle] = "yes";
  }
  audio_out_ ? output_pad_.set_schema(output, audio_out_->negotiate(output)) : output_pad_.set_schema(output);
  for (Owned<GstEvent>& event : std::exchange(held_events_, {})) gst_pad_push_event(source_, event.release());
}

void Transform::push(Rows rows) {
  rows_out_ += rows.count;
  update_stats([&](Stats& stats) { stats.rows_out += rows.count; });
  if (const auto& schema = output_pad_.schema()) output_pad_.timeline().stamp(*schema, rows);
  push_buffer(audio_out_ ? audio_out_->write(std::move(rows)) : to_buffer(rows));
}

void Transform::push_buffer(Owned<GstBuffer> buffer) {
  try {
    output_pad_.push(std::move(buffer));
    is_linked_ = true;
  } catch (const Stopped& stopped) {
    // A branch of a tee may be linked again, so the stream goes on; upstream decides whether that is an
    // error.
    if (stopped.flow != GST_FLOW_NOT_LINKED) throw;
    is_linked_ = false;
  }
}

}  // namespace sig
