#include "elements/audio/audio_caps.h"

#include <algorithm>
#include <bit>

#include "elements/core/caps.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr const char* kRowsMedia = "application/x-signal";

std::string rows_or_audio(bool is_plain) {
  std::string names;
  for (const AudioEncoding& encoding : audio_encodings()) {
    if (is_plain && (encoding.has_24_bits || encoding.bytes == 1)) continue;
    names += (names.empty() ? "" : ",") + encoding.name;
  }
  return fmt::format(
      "{}; {}, format=(string){{{}}}, layout=(string)interleaved, rate=(int)[1,{}], channels=(int)[1,{}]",
      kSignalCaps, kAudioMedia, names, G_MAXINT, kMaxColumns);
}

int positive_field(const GstStructure* fields, const char* field) {
  gint value = 0;
  if (!gst_structure_get_int(fields, field, &value) || value < 1)
    throw Error("audio caps need the field '{}', an integer above zero", field);
  return value;
}

// Returns a structure of type `media` with only the rate of `from`. The rate is a fraction for rows and an
// integer for audio, so only a fixed whole rate converts between the two.
GstStructure* rate_as(const char* media, const GstStructure* from) {
  GstStructure* fields = gst_structure_new_empty(media);
  gint num = 0;
  gint den = 0;
  if (gst_structure_has_name(from, media)) {
    for (const char* field : {"rate", "rate-exact"}) {
      if (const GValue* value = gst_structure_get_value(from, field))
        gst_structure_set_value(fields, field, value);
    }
  } else if (gst_structure_has_name(from, kAudioMedia)) {
    if (gst_structure_get_int(from, "rate", &num))
      gst_structure_set(fields, "rate", GST_TYPE_FRACTION, num, 1, nullptr);
  } else if (gst_structure_get_fraction(from, "rate", &num, &den) && den == 1) {
    gst_structure_set(fields, "rate", G_TYPE_INT, num, nullptr);
  }
  return fields;
}

}  // namespace

std::span<const AudioEncoding> audio_encodings() {
  static const std::string order = std::endian::native == std::endian::little ? "LE" : "BE";
  static const std::vector<AudioEncoding> encodings = {
      {"S16" + order, Scalar::i16, 2, false}, {"S32" + order, Scalar::i32, 4, false},
      {"F32" + order, Scalar::f32, 4, false}, {"F64" + order, Scalar::f64, 8, false},
      {"S24" + order, Scalar::i32, 3, true},  {"S24_32" + order, Scalar::i32, 4, true},
      {"S8", Scalar::i8, 1, false},           {"U8", Scalar::u8, 1, false}};
  return encodings;
}

std::string rows_or_any_audio() { return rows_or_audio(false); }
std::string rows_or_plain_audio() { return rows_or_audio(true); }

bool is_audio(const GstCaps* caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), kAudioMedia) != FALSE;
}

const AudioEncoding& encoding_of(const GstCaps* caps) {
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
  const auto found = std::ranges::find(audio_encodings(), name != nullptr ? name : "", &AudioEncoding::name);
  if (found == audio_encodings().end())
    throw Error("audio caps need a format, as in format={}", audio_encodings().front().name);
  return *found;
}

Schema audio_schema_of(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const AudioEncoding& encoding = encoding_of(caps);
  Schema schema;
  schema.type = {encoding.scalar};
  schema.is_audio = true;
  schema.columns = positive_field(fields, "channels");
  check_columns(schema.columns);
  schema.time.timing = Timing::regular;
  schema.time.rate = positive_field(fields, "rate");
  if (encoding.has_24_bits) schema.is_24_bit = true;
  if (guint64 mask = 0; gst_structure_get(fields, "channel-mask", GST_TYPE_BITMASK, &mask, nullptr))
    schema.notes[kMaskNote] = std::to_string(mask);
  return schema;
}

Owned<GstCaps> with_any_rate(const GstCaps* caps, bool frees_format, bool prefers_same) {
  auto same = own(gst_caps_new_empty());
  auto any = own(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* given = gst_caps_get_structure(caps, i);
    const bool audio = gst_structure_has_name(given, kAudioMedia) != FALSE;
    GstStructure* fields = audio ? gst_structure_copy(given) : gst_structure_new_empty(kRowsMedia);
    if (frees_format) gst_structure_remove_field(fields, "format");
    if (audio && prefers_same) gst_caps_append_structure(same.get(), gst_structure_copy(fields));
    gst_structure_remove_field(fields, "rate");
    any = own(gst_caps_merge_structure(any.release(), fields));
  }
  gst_caps_append(same.get(), any.release());
  return same;
}

Owned<GstCaps> rates_of(const GstCaps* caps) {
  auto rates = own(gst_caps_new_empty());
  for (const char* media : {kRowsMedia, kAudioMedia}) {
    for (guint i = 0; i < gst_caps_get_size(caps); ++i)
      rates = own(gst_caps_merge_structure(rates.release(), rate_as(media, gst_caps_get_structure(caps, i))));
  }
  return rates;
}

Rational nearest_audio_rate(const GstCaps* allowed, const GstCaps* input) {
  const int wanted = positive_field(gst_caps_get_structure(input, 0), "rate");
  const auto open = own(gst_caps_copy(input));
  gst_structure_remove_field(gst_caps_get_structure(open.get(), 0), "rate");
  // If `output-type` changes the format, possibly no structure matches the input's other fields.
  const bool some_fit = gst_caps_can_intersect(allowed, open.get()) != FALSE;
  std::optional<int> best;
  for (guint i = 0; i < gst_caps_get_size(allowed); ++i) {
    const auto fields = own(gst_structure_copy(gst_caps_get_structure(allowed, i)));
    if (some_fit && !gst_structure_can_intersect(fields.get(), gst_caps_get_structure(open.get(), 0)))
      continue;
    gint rate = wanted;
    gst_structure_fixate_field_nearest_int(fields.get(), "rate", wanted);
    gst_structure_get_int(fields.get(), "rate", &rate);
    if (!best || std::abs(rate - wanted) < std::abs(*best - wanted)) best = rate;
  }
  return best.value_or(wanted);
}

}  // namespace sig
