#include "elements/transform/caps_proxy.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "elements/audio/audio_caps.h"
#include "elements/video/video_caps.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr const char* kRowsMedia = "application/x-signal";

// In Hz, with both ends included.
struct RateRange {
  Rational least;
  Rational most;
};

Rational fraction_of(const GValue* value) {
  return {gst_value_get_fraction_numerator(value), gst_value_get_fraction_denominator(value)};
}

void add_rates(const GValue* value, std::vector<RateRange>& rates) {
  if (G_VALUE_HOLDS_INT(value)) {
    rates.push_back({g_value_get_int(value), g_value_get_int(value)});
  } else if (GST_VALUE_HOLDS_INT_RANGE(value)) {
    rates.push_back({gst_value_get_int_range_min(value), gst_value_get_int_range_max(value)});
  } else if (GST_VALUE_HOLDS_FRACTION(value)) {
    rates.push_back({fraction_of(value), fraction_of(value)});
  } else if (GST_VALUE_HOLDS_FRACTION_RANGE(value)) {
    rates.push_back({fraction_of(gst_value_get_fraction_range_min(value)),
                     fraction_of(gst_value_get_fraction_range_max(value))});
  } else if (GST_VALUE_HOLDS_LIST(value)) {
    for (guint i = 0; i < gst_value_list_get_size(value); ++i)
      add_rates(gst_value_list_get_value(value, i), rates);
  }
}

// The rows a second that a structure of any media type allows. Empty if it allows any.
std::vector<RateRange> rates_in(const GstStructure* fields) {
  const gchar* text = gst_structure_get_string(fields, "rate-exact");
  if (const auto exact = parse_rational(text != nullptr ? text : "")) return {{*exact, *exact}};
  if (gint height = 0, num = 0, den = 1; gst_structure_get_int(fields, "height", &height) &&
                                         gst_structure_get_fraction(fields, "framerate", &num, &den) &&
                                         num > 0)
    return {{Rational(num, den) * height, Rational(num, den) * height}};
  std::vector<RateRange> rates;
  if (const GValue* value = gst_structure_get_value(fields, "rate")) add_rates(value, rates);
  if (std::ranges::any_of(rates,
                          [](const RateRange& range) { return range.least <= 1 && range.most >= G_MAXINT; }))
    rates.clear();
  return rates;
}

void set_fraction_rates(GstStructure* fields, const RateRange& range) {
  const auto& [least, most] = range;
  if (std::max(least.num(), least.den()) > G_MAXINT) {
    gst_structure_set(fields, "rate-exact", G_TYPE_STRING,
                      fmt::format("{}/{}", least.num(), least.den()).c_str(), nullptr);
  } else if (least == most) {
    gst_structure_set(fields, "rate", GST_TYPE_FRACTION, static_cast<gint>(least.num()),
                      static_cast<gint>(least.den()), nullptr);
  } else {
    gst_structure_set(fields, "rate", GST_TYPE_FRACTION_RANGE, static_cast<gint>(least.num()),
                      static_cast<gint>(least.den()), static_cast<gint>(most.num()),
                      static_cast<gint>(most.den()), nullptr);
  }
}

// Returns false if the range has no whole rate.
bool set_whole_rates(GstStructure* fields, const RateRange& range) {
  if (range.least.ceil() > std::min<Int128>(range.most.floor(), G_MAXINT)) return false;
  const auto least = static_cast<gint>(range.least.ceil());
  const auto most = static_cast<gint>(range.most.floor());
  least == most ? gst_structure_set(fields, "rate", G_TYPE_INT, least, nullptr)
                : gst_structure_set(fields, "rate", GST_TYPE_INT_RANGE, least, most, nullptr);
  return true;
}

const char* columns_field(std::string_view media) {
  if (media == kAudioMedia) return "channels";
  return media == kVideoMedia ? "width" : "columns";
}

// Returns a structure of type `media` that has at most the number of columns of `from`.
Owned<GstStructure> open_structure(const char* media, const GstStructure* from, bool keeps_columns) {
  auto fields = own(gst_structure_new_empty(media));
  const GValue* columns = gst_structure_get_value(from, columns_field(gst_structure_get_name(from)));
  if (keeps_columns && columns != nullptr)
    gst_structure_set_value(fields.get(), columns_field(media), columns);
  return fields;
}

void merge(Owned<GstCaps>& caps, Owned<GstStructure> fields) {
  caps = own(gst_caps_merge_structure(caps.release(), fields.release()));
}

// Adds rows or audio at the rates of `from`. Rows may give their rate as a fraction or as an integer.
void add_input(Owned<GstCaps>& caps, const char* media, const GstStructure* from, bool keeps_columns) {
  const std::vector<RateRange> rates = rates_in(from);
  if (rates.empty()) merge(caps, open_structure(media, from, keeps_columns));
  for (const RateRange& range : rates) {
    if (media == std::string_view(kRowsMedia)) {
      auto fractions = open_structure(media, from, keeps_columns);
      set_fraction_rates(fractions.get(), range);
      merge(caps, std::move(fractions));
    }
    auto whole = open_structure(media, from, keeps_columns);
    if (set_whole_rates(whole.get(), range)) merge(caps, std::move(whole));
  }
}

}  // namespace

Owned<GstCaps> across_resampler(const GstCaps* caps, const ResamplerCaps& rules) {
  auto same = own(gst_caps_new_empty());
  auto any = own(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* given = gst_caps_get_structure(caps, i);
    const bool audio = gst_structure_has_name(given, kAudioMedia) != FALSE;
    auto fields =
        audio ? own(gst_structure_copy(given)) : open_structure(kRowsMedia, given, rules.keeps_columns);
    if (rules.frees_format) gst_structure_remove_field(fields.get(), "format");
    if (audio && rules.prefers_same) gst_caps_append_structure(same.get(), gst_structure_copy(fields.get()));
    gst_structure_remove_field(fields.get(), "rate");
    merge(any, std::move(fields));
  }
  gst_caps_append(same.get(), any.release());
  return same;
}

Owned<GstCaps> input_for(const GstCaps* downstream, bool keeps_columns) {
  auto unchanged = own(gst_caps_new_empty());
  auto others = own(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(downstream); ++i) {
    const GstStructure* given = gst_caps_get_structure(downstream, i);
    for (const char* media : {kRowsMedia, kAudioMedia}) add_input(others, media, given, keeps_columns);
    const bool video = gst_structure_has_name(given, kVideoMedia) != FALSE;
    auto frames = video ? own(gst_structure_copy(given)) : open_structure(kVideoMedia, given, keeps_columns);
    if (!keeps_columns) gst_structure_remove_field(frames.get(), "width");
    if (video || gst_structure_has_name(given, kAudioMedia))
      merge(unchanged, own(gst_structure_copy(video ? frames.get() : given)));
    gst_structure_remove_field(frames.get(), "format");
    merge(others, std::move(frames));
  }
  gst_caps_append(unchanged.get(), others.release());
  return unchanged;
}

std::optional<Rational> nearest_row_rate(const GstCaps* caps, const std::optional<Rational>& wanted) {
  std::optional<Rational> best;
  const auto distance = [&](const Rational& rate) { return std::max(rate - *wanted, *wanted - rate); };
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const std::vector<RateRange> rates = rates_in(gst_caps_get_structure(caps, i));
    if (i == 0 && rates.empty()) break;
    for (const auto& [least, most] : rates) {
      if (most <= 0) throw Error("caps with timing=regular need a rate above zero, as in rate=100/1");
      if (!wanted) return least == most || least > 1 ? std::optional(least) : std::nullopt;
      const Rational nearest = std::clamp(*wanted, least, most);
      if (!best || distance(nearest) < distance(*best)) best = nearest;
    }
  }
  return best ? best : wanted;
}

}  // namespace sig
