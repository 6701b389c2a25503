#include "elements/audio/audio_out.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "elements/core/buffer.h"
#include "formats/audio/rate_fit.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Whether `caps` allow audio with this field.
template <class... Value>
bool allows_field(const GstCaps* caps, const char* field, Value... value) {
  return gst_caps_can_intersect(caps, own(gst_caps_new_simple(kAudioMedia, field, value..., nullptr)).get());
}

// The value of an integer field that `caps` allow nearest to `wanted`.
int nearest_allowed(const GstCaps* caps, const char* field, int wanted) {
  int best = 0;
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const auto fields = own(gst_structure_copy(gst_caps_get_structure(caps, i)));
    gint value = wanted;
    gst_structure_fixate_field_nearest_int(fields.get(), field, wanted);
    gst_structure_get_int(fields.get(), field, &value);
    if (i == 0 || std::abs(value - wanted) < std::abs(best - wanted)) best = value;
  }
  return best;
}

}  // namespace

AudioOut::AudioOut(Owned<GstCaps> allowed, const GstCaps* input)
    : allowed_(std::move(allowed)),
      model_(input != nullptr ? gst_caps_copy(input) : gst_caps_new_empty_simple(kAudioMedia)) {}

bool AudioOut::allows(const AudioEncoding& encoding) const {
  return allows_field(allowed(), "format", G_TYPE_STRING, encoding.name.c_str());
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
  const AudioEncoding* chosen = nullptr;
  for (const AudioEncoding& encoding : audio_encodings()) {
    if (SampleType{encoding.scalar} != schema.type || !allows(encoding)) continue;
    if (encoding.has_24_bits == schema.is_24_bit) return encoding;
    if (chosen == nullptr) chosen = &encoding;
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
  const bool suits = mask && allows_field(fitting.get(), "channel-mask", GST_TYPE_BITMASK, *mask);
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
  gst_caps_set_simple(caps.get(), "format", G_TYPE_STRING, encoding_->name.c_str(), "layout", G_TYPE_STRING,
                      "interleaved", "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT,
                      static_cast<gint>(schema.columns), nullptr);
  choose_mask(caps.get(), schema);
  schema_ = schema;
  return caps;
}

Owned<GstBuffer> AudioOut::write(Rows rows) {
  if (encoding_->has_24_bits) rows.values = narrower_.narrow(schema_, rows, encoding_->bytes);
  const int64_t pts = rows.pts.value_or(0);
  if (pts != next_pts_) next_offset_ = to_int64((pts * schema_.time.rate / GST_SECOND).round());
  next_pts_ = pts + rows.duration.value_or(0);
  rows.offset = std::exchange(next_offset_, next_offset_ + rows.count);
  rows.carried = nullptr;
  rows.lines = nullptr;
  auto buffer = to_buffer(rows);
  const uint8_t silence = encoding_->scalar == Scalar::u8 ? 128 : 0;
  if (marks_silence_ &&
      std::ranges::all_of(rows.values.as<const uint8_t>(), [&](uint8_t byte) { return byte == silence; })) {
    GST_BUFFER_FLAG_SET(buffer.get(), GST_BUFFER_FLAG_GAP);
  }
  return buffer;
}

}  // namespace sig
