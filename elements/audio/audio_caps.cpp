#include "elements/audio/audio_caps.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "elements/core/caps.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

int positive_field(const GstStructure* fields, const char* field) {
  gint value = 0;
  if (!gst_structure_get_int(fields, field, &value) || value < 1)
    throw Error("audio caps need the field '{}', an integer above zero", field);
  return value;
}

Scalar scalar_of(const GstAudioFormatInfo& info) {
  if (GST_AUDIO_FORMAT_INFO_IS_FLOAT(&info)) return info.width == 32 ? Scalar::f32 : Scalar::f64;
  if (info.width > 16) return Scalar::i32;
  if (GST_AUDIO_FORMAT_INFO_IS_SIGNED(&info)) return info.width == 8 ? Scalar::i8 : Scalar::i16;
  return info.width == 8 ? Scalar::u8 : Scalar::u16;
}

std::vector<AudioEncoding> list_encodings() {
  std::vector<const GstAudioFormatInfo*> infos;
  for (int format = GST_AUDIO_FORMAT_S8; format <= GST_AUDIO_FORMAT_F64BE; ++format)
    infos.push_back(SIG_AUDIO(gst_audio_format_get_info)(static_cast<GstAudioFormat>(format)));
  std::ranges::stable_sort(infos, {}, [](const GstAudioFormatInfo* info) {
    return std::tuple(-info->depth, info->endianness != G_BYTE_ORDER, !GST_AUDIO_FORMAT_INFO_IS_SIGNED(info),
                      info->width);
  });
  std::vector<AudioEncoding> encodings;
  encodings.reserve(infos.size());
  for (const GstAudioFormatInfo* info : infos) {
    encodings.push_back({info->format, info->name, static_cast<size_t>(info->width / 8), scalar_of(*info),
                         info->depth > 16 && info->depth <= 24});
  }
  return encodings;
}

}  // namespace

std::span<const AudioEncoding> audio_encodings() {
  static const std::vector<AudioEncoding> encodings = list_encodings();
  return encodings;
}

GstAudioFormat native_audio_format(Scalar scalar) {
  // In the order of Scalar.
  constexpr std::array kFormats = {GST_AUDIO_FORMAT_U8,  GST_AUDIO_FORMAT_S8,  GST_AUDIO_FORMAT_U16,
                                   GST_AUDIO_FORMAT_S16, GST_AUDIO_FORMAT_S32, GST_AUDIO_FORMAT_F32,
                                   GST_AUDIO_FORMAT_F64};
  return kFormats.at(static_cast<size_t>(scalar));
}

std::string rows_or_any_audio() {
  return fmt::format(
      "{}; {}, format=(string){}, layout=(string){{interleaved,non-interleaved}}, rate=(int)[1,{}], "
      "channels=(int)[1,{}]",
      kSignalCaps, kAudioMedia, GST_AUDIO_FORMATS_ALL, G_MAXINT, kMaxColumns);
}

bool is_interleaved(const GstCaps* caps) {
  return g_strcmp0(gst_structure_get_string(gst_caps_get_structure(caps, 0), "layout"), "non-interleaved") !=
         0;
}

bool is_audio(const GstCaps* caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), kAudioMedia) != FALSE;
}

const AudioEncoding& encoding_of(const GstCaps* caps) {
  const gchar* name = gst_structure_get_string(gst_caps_get_structure(caps, 0), "format");
  const auto found = std::ranges::find(audio_encodings(), name != nullptr ? name : "", &AudioEncoding::name);
  if (found == audio_encodings().end()) throw Error("audio caps need a format, as in format=S16LE");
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

int64_t most_audio_jitter(const Rational& rate) {
  return std::max<int64_t>(40 * GST_MSECOND, to_int64((GST_SECOND / rate / 2).ceil()));
}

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
