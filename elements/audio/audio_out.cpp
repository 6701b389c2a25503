#include "elements/audio/audio_out.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "elements/audio/row_counter.h"
#include "elements/core/buffer.h"
#include "formats/audio/rate_fit.h"
#include "kernels/base/error.h"
#include "kernels/run/rescaled.h"

namespace sig {
namespace {

bool is_silent(const Bytes& values, Scalar scalar) {
  return with_scalar(scalar, [&]<class T>(T) {
    const auto silence = static_cast<T>(FullScale(scalar, false).centre);
    return std::ranges::all_of(values.as<const T>(), [&](T value) { return value == silence; });
  });
}

}  // namespace

AudioOut::AudioOut(Owned<GstCaps> allowed, const GstCaps* input)
    : allowed_(std::move(allowed)),
      model_(input != nullptr ? gst_caps_copy(input) : gst_caps_new_empty_simple(kAudioMedia)) {}

bool AudioOut::allows(const AudioEncoding& encoding) const {
  return allows_field(allowed(), kAudioMedia, "format", G_TYPE_STRING, encoding.name.c_str());
}

std::vector<SampleType> AudioOut::allowed_types() const {
  std::vector<SampleType> types;
  for (const AudioEncoding& encoding : audio_encodings()) {
    const SampleType type{encoding.scalar};
    if (allows(encoding) && std::ranges::count(types, type) == 0) types.push_back(type);
  }
  return types;
}

SampleType AudioOut::type_for(SampleType wanted) const {
  const std::vector<SampleType> types = allowed_types();
  return types.size() == 1 && !wanted.is_complex() ? types.front() : wanted;
}

const AudioEncoding& AudioOut::choose_encoding(const Schema& schema) const {
  const gchar* input = gst_structure_get_string(gst_caps_get_structure(model_.get(), 0), "format");
  const auto merit = [&](const AudioEncoding& encoding) {
    return std::pair(encoding.has_24_bits == schema.is_24_bit, input != nullptr && encoding.name == input);
  };
  const AudioEncoding* chosen = nullptr;
  for (const AudioEncoding& encoding : audio_encodings()) {
    if (SampleType{encoding.scalar} != schema.type || !allows(encoding)) continue;
    if (chosen == nullptr || merit(encoding) > merit(*chosen)) chosen = &encoding;
  }
  if (chosen != nullptr) return *chosen;
  if (schema.type.is_complex())
    throw Error("audio cannot hold complex samples ({}); write npy or raw", schema.type.name());
  std::string names;
  for (const SampleType type : allowed_types()) names += (names.empty() ? "" : ", ") + type.name();
  const bool is_narrow = std::ranges::none_of(audio_encodings(), [&](const auto& other) {
    return other.bytes >= 4 && !other.has_24_bits && allows(other);
  });
  throw Error("the audio output cannot hold {}{}; give `output-type` one of {} (values are not rescaled)",
              schema.type.name(), is_narrow ? ", only integers of up to 24 bits" : "", names);
}

void AudioOut::check_channels(int64_t columns) const {
  const int channels = nearest_allowed(allowed(), "channels", static_cast<int>(columns));
  if (channels == columns) return;
  throw Error(
      "there are {} columns, but the audio output takes {} {} channels; in a table, `select` chooses some",
      columns, channels < columns ? "at most" : "at least", channels);
}

// Above two channels, wavenc writes a broken header unless there is a mask, and flacenc has a mask of its own
// for each count.
void AudioOut::choose_mask(GstCaps* caps, const Schema& schema) const {
  GstStructure* fields = gst_caps_get_structure(caps, 0);
  gst_structure_remove_field(fields, "channel-mask");
  const auto fitting = own(gst_caps_intersect_full(allowed_.get(), caps, GST_CAPS_INTERSECT_FIRST));
  std::optional<guint64> mask;
  if (schema.columns > 2) mask = 0;
  if (const auto kept = schema.notes.find(kMaskNote); kept != schema.notes.end()) {
    const guint64 given = g_ascii_strtoull(kept->second.c_str(), nullptr, 10);
    if (given == 0 || std::popcount(given) == schema.columns) mask = given;
  }
  const bool suits =
      mask && allows_field(fitting.get(), kAudioMedia, "channel-mask", GST_TYPE_BITMASK, *mask);
  if (guint64 asked = 0; !suits && gst_caps_get_size(fitting.get()) > 0 &&
                         gst_structure_get(gst_caps_get_structure(fitting.get(), 0), "channel-mask",
                                           GST_TYPE_BITMASK, &asked, nullptr)) {
    mask = asked;
  }
  if (mask) gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, *mask, nullptr);
}

Owned<GstCaps> AudioOut::negotiate(const Schema& schema) {
  if (schema.time.timing != Timing::regular)
    throw Error("audio needs evenly spaced rows; resample with `rate`, not `like`");
  const int rate = whole_rate(schema.time.rate);
  if (gst_caps_is_empty(allowed()))
    throw Error("downstream takes no such audio; sigconvert turns audio into rows");
  encoding_ = &choose_encoding(schema);
  check_channels(schema.columns);
  if (const int nearest = nearest_allowed(allowed(), "rate", rate); nearest != rate)
    throw Error("the audio output does not take {} Hz; the nearest `rate` that it takes is {}", rate,
                nearest);
  auto caps = own(gst_caps_copy(model_.get()));
  const auto layout = [&] { return is_interleaved_ ? "interleaved" : "non-interleaved"; };
  is_interleaved_ = is_interleaved(model_.get());
  if (!allows_field(allowed(), kAudioMedia, "layout", G_TYPE_STRING, layout()))
    is_interleaved_ = !is_interleaved_;
  gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, encoding_->name.c_str(), "layout", G_TYPE_STRING,
                      layout(), "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT,
                      static_cast<gint>(schema.columns), nullptr);
  choose_mask(caps.get(), schema);
  if (!is_interleaved_ && !SIG_AUDIO(gst_audio_info_from_caps)(&info_, caps.get()))
    throw Error("the channel-mask does not fit {} channels", schema.columns);
  converter_.emplace(
      encoding_->has_24_bits ? GST_AUDIO_FORMAT_S24_32 : native_audio_format(encoding_->scalar),
      encoding_->format);
  schema_ = schema;
  return caps;
}

bool AudioOut::has_input_format() const {
  return encoding_ == &encoding_of(model_.get()) && is_interleaved_ == is_interleaved(model_.get());
}

// Offsets count on through jitter in the PTS, and start again from a PTS that jumps or steps back.
int64_t AudioOut::offset_of(const Rows& rows) {
  const Rational& rate = schema_.time.rate;
  const int64_t pts = rows.pts.value_or(0);
  const bool follows_on =
      last_pts_ && pts > *last_pts_ &&
      std::abs(pts - duration_of(next_offset_, rate)) <= most_audio_jitter(rate) + duration_of(1, rate);
  if (!follows_on) next_offset_ = rows_in(pts, rate);
  last_pts_ = pts;
  return std::exchange(next_offset_, next_offset_ + rows.count);
}

Owned<GstBuffer> AudioOut::write(const Rows& given) {
  Rows rows;
  rows.count = given.count;
  rows.offset = offset_of(given);
  rows.pts = given.pts;
  rows.duration = given.duration ? given.duration : duration_of(rows.count, schema_.time.rate);
  rows.values =
      converter_->convert(encoding_->has_24_bits ? narrower_.narrow(schema_, given, 4) : given.values);
  if (!is_interleaved_) rows.values = deinterleave(rows.values, encoding_->bytes, schema_.columns);
  auto buffer = to_buffer(rows);
  if (!is_interleaved_) SIG_AUDIO(gst_buffer_add_audio_meta)(buffer.get(), &info_, rows.count, nullptr);
  if (marks_silence_ && is_silent(given.values, encoding_->scalar))
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_GAP);
  return buffer;
}

}  // namespace sig
