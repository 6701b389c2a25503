#include "elements/core/caps.h"

#include <algorithm>
#include <array>

#include "kernels/base/error.h"

namespace sig {
namespace {

// In the order of Timing.
constexpr std::array<std::string_view, 3> kTimings = {"none", "regular", "stamped"};
// In the order of ColumnType.
constexpr auto kColumnTypes = std::to_array<std::string_view>(
    {"number", "boolean", "u32", "i64", "u64", "whole", "index", "text", "time"});

// The private caps field `style` lists keys and values: Schema::notes, and the members below unless they have
// their defaults. The third argument is the value written for a bool: "no" if it defaults to true. Recorded
// streams contain the keys, so the keys must not change.
template <class SchemaType, class Visit>
void for_each_keyed(SchemaType& schema, const Visit& visit) {
  visit("time-name", schema.time.name, "");
  visit("time-unit", schema.time.unit, "");
  visit("csv-zone", schema.time.zone, "");
  visit("csv-day", schema.time.has_day, "no");
  visit("csv-elapsed", schema.time.is_elapsed, "yes");
  visit("stamps", schema.time.ignores_stamps, "ignored");
  visit("own-offsets", schema.time.has_offsets, "yes");
  visit("unit-in-doubt", schema.time.is_unit_in_doubt, "yes");
  visit("may-wrap", schema.time.may_wrap, "yes");
  visit("calendar", schema.time.is_calendar, "yes");
  visit("arrival", schema.time.is_arrival, "yes");
  visit("placeholder", schema.has_placeholder, "yes");
  visit("live", schema.is_live, "yes");
  visit("audio-float", schema.is_audio, "yes");
  visit("audio-bits", schema.is_24_bit, "24");
  visit("text", schema.is_text, "yes");
  visit("csv-header", schema.has_header, "no");
  visit("annex", schema.passthrough, "");
  visit("new-rows", schema.has_new_rows, "yes");
  visit("new-type", schema.has_new_type, "yes");
  visit("unnamed-grid", schema.has_unnamed_grid, "yes");
}

// Encodes each item as one digit, because there may be millions.
template <class T>
std::string as_digits(const std::vector<T>& items) {
  std::string digits;
  for (const T item : items) digits += static_cast<char>('0' + static_cast<int>(item));
  return digits;
}

template <class T>
std::vector<T> from_digits(std::string_view digits, T most) {
  std::vector<T> items;
  for (const char digit : digits)
    items.push_back(static_cast<T>(std::clamp(digit - '0', 0, static_cast<int>(most))));
  return items;
}

std::vector<std::string> style_of(const Schema& schema) {
  std::map<std::string, std::string> entries = schema.notes;
  for_each_keyed(schema, [&]<class T>(const char* key, const T& member, std::string_view word) {
    if constexpr (std::is_same_v<T, std::string>) {
      entries[key] = member;
    } else if (member == (word != "no")) {
      entries[key] = word;
    }
  });
  if (schema.sample_rows > 0) entries["sample-rows"] = std::to_string(schema.sample_rows);
  entries["csv-kept"] = as_digits(schema.is_kept);
  entries["column-types"] = as_digits(schema.types);
  std::vector<std::string> style;
  for (const auto& [key, value] : entries) {
    if (!value.empty()) style.insert(style.end(), {key, value});
  }
  return style;
}

void read_style(const std::vector<std::string>& style, Schema& schema) {
  for (size_t i = 0; i + 1 < style.size(); i += 2) schema.notes[style[i]] = style[i + 1];
  const auto take = [&](const char* key) {
    const auto entry = schema.notes.extract(key);
    return entry ? entry.mapped() : "";
  };
  for_each_keyed(schema, [&]<class T>(const char* key, T& member, std::string_view word) {
    if constexpr (std::is_same_v<T, std::string>) {
      member = take(key);
    } else {
      member = take(key).empty() == (word == "no");
    }
  });
  schema.sample_rows =
      std::clamp<int64_t>(g_ascii_strtoll(take("sample-rows").c_str(), nullptr, 10), 0, 1 << 20);
  schema.is_kept = from_digits(take("csv-kept"), true);
  schema.types = from_digits(take("column-types"), ColumnType::index);
  if (!schema.types.empty() && std::ssize(schema.types) != schema.columns)
    throw Error("the caps field 'style' is damaged");
}

// Lists travel as CSV lines, because an array of 100,000 names in caps takes 48 ms.
std::string join_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    if (&cell != cells.data()) line += ',';
    const bool quoted = cell.empty() || cell.find_first_of(",\"\r\n") != std::string::npos;
    if (quoted) line += '"';
    for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
    if (quoted) line += '"';
  }
  return line;
}

std::vector<std::string> split_line(const GstStructure* fields, const char* field) {
  const gchar* line = gst_structure_get_string(fields, field);
  if (line == nullptr) return {};
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const gchar* c = line; *c != '\0'; ++c) {
    if (*c == '"' && quoted && c[1] == '"') {
      cells.back() += *++c;
    } else if (*c == '"' && (quoted || cells.back().empty())) {
      quoted = !quoted;
    } else if (*c == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += *c;
    }
  }
  return cells;
}

void set_line(GstStructure* fields, const char* field, const std::vector<std::string>& cells) {
  if (!cells.empty()) gst_structure_set(fields, field, G_TYPE_STRING, join_line(cells).c_str(), nullptr);
}

std::string_view text_field(const GstStructure* fields, const char* field) {
  const gchar* text = gst_structure_get_string(fields, field);
  return text != nullptr ? text : "";
}

// Accepts int and int64, because a number with no type in a launch line is an int.
int64_t integer_field(const GstStructure* fields, const char* field, int64_t absent) {
  const GValue* value = gst_structure_get_value(fields, field);
  if (value == nullptr) return absent;
  if (G_VALUE_HOLDS_INT(value)) return g_value_get_int(value);
  if (G_VALUE_HOLDS_INT64(value)) return g_value_get_int64(value);
  throw Error("the caps field '{0}' must be an integer, as in {0}=(gint64)5", field);
}

Rational rate_field(const GstStructure* fields) {
  std::optional<Rational> rate = parse_rational(text_field(fields, "rate-exact"));
  gint num = 0;
  gint den = 1;
  if (!rate && (gst_structure_get_fraction(fields, "rate", &num, &den) ||
                gst_structure_get_int(fields, "rate", &num))) {
    rate = Rational(num, den);
  }
  if (!rate || *rate <= 0) throw Error("caps with timing=regular need a rate above zero, as in rate=100/1");
  return *rate;
}

std::vector<SideColumn> side_field(const GstStructure* fields, int64_t columns) {
  const std::vector<std::string> cells = split_line(fields, "side");
  std::vector<SideColumn> side;
  for (size_t i = 0; i + 2 < cells.size(); i += 3) {
    const auto* type = std::ranges::find(kColumnTypes, cells[i + 1]);
    const int64_t before = g_ascii_strtoll(cells[i + 2].c_str(), nullptr, 10);
    if (type == kColumnTypes.end() || before < 0 || before > columns)
      throw Error("the caps field 'side' is damaged");
    side.push_back({cells[i], static_cast<ColumnType>(type - kColumnTypes.begin()), before});
  }
  return side;
}

}  // namespace

bool are_rows(const GstCaps* caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), "application/x-signal") != FALSE;
}

Owned<GstCaps> to_caps(const Schema& schema) {
  GstStructure* fields =
      gst_structure_new("application/x-signal", "type", G_TYPE_STRING, schema.type.name().c_str(), "columns",
                        G_TYPE_INT, static_cast<gint>(schema.columns), "timing", G_TYPE_STRING,
                        kTimings.at(static_cast<size_t>(schema.time.timing)).data(), nullptr);
  auto caps = own(gst_caps_new_full(fields, nullptr));
  if (schema.time.timing == Timing::regular) {
    if (std::max(schema.time.rate.num(), schema.time.rate.den()) <= G_MAXINT) {
      gst_structure_set(fields, "rate", GST_TYPE_FRACTION, static_cast<gint>(schema.time.rate.num()),
                        static_cast<gint>(schema.time.rate.den()), nullptr);
    } else {
      const std::string exact = fmt::format("{}/{}", schema.time.rate.num(), schema.time.rate.den());
      gst_structure_set(fields, "rate-exact", G_TYPE_STRING, exact.c_str(), nullptr);
    }
  }
  if (schema.time.origin != 0) gst_structure_set(fields, "origin", G_TYPE_INT64, schema.time.origin, nullptr);
  if (schema.time.tick_exp != -9)
    gst_structure_set(fields, "tick-exp", G_TYPE_INT, schema.time.tick_exp, nullptr);
  if (schema.time.utc_offset != 0)
    gst_structure_set(fields, "utc-offset", G_TYPE_INT, schema.time.utc_offset, nullptr);
  set_line(fields, "names", schema.names);

  std::vector<std::string> side;
  for (const SideColumn& column : schema.side) {
    side.insert(side.end(), {column.name, std::string(kColumnTypes.at(static_cast<size_t>(column.type))),
                             std::to_string(column.before)});
  }
  set_line(fields, "side", side);

  set_line(fields, "style", style_of(schema));
  return caps;
}

Schema from_caps(const GstCaps* caps) {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  Schema schema;
  const auto type = sample_type_named(text_field(fields, "type"));
  if (!type) throw Error("the caps need a sample type, as in type=f32");
  schema.type = *type;
  schema.columns = integer_field(fields, "columns", 0);
  check_columns(schema.columns);

  const auto* timing = std::ranges::find(kTimings, text_field(fields, "timing"));
  if (timing == kTimings.end()) throw Error("the caps need timing=none, regular or stamped");
  schema.time.timing = static_cast<Timing>(timing - kTimings.begin());
  if (schema.time.timing == Timing::regular) schema.time.rate = rate_field(fields);
  schema.time.origin = integer_field(fields, "origin", 0);
  const int64_t tick_exp = integer_field(fields, "tick-exp", -9);
  if (tick_exp < -18 || tick_exp > 9) throw Error("the caps field 'tick-exp' is {}, not -18 to 9", tick_exp);
  schema.time.tick_exp = static_cast<int>(tick_exp);
  const int64_t utc_offset = integer_field(fields, "utc-offset", 0);
  if (utc_offset <= -86'400 || utc_offset >= 86'400)
    throw Error("the caps field 'utc-offset' is {} seconds, which is a day or more", utc_offset);
  schema.time.utc_offset = static_cast<int>(utc_offset);

  schema.names = split_line(fields, "names");
  if (!schema.names.empty() && std::ssize(schema.names) != schema.columns) {
    throw Error("the caps give {} names for {} columns", schema.names.size(), schema.columns);
  }
  schema.side = side_field(fields, schema.columns);
  read_style(split_line(fields, "style"), schema);
  return schema;
}

SampleType type_for(const GstCaps* caps, SampleType wanted) {
  const auto as_wanted =
      own(gst_caps_new_simple("application/x-signal", "type", G_TYPE_STRING, wanted.name().c_str(), nullptr));
  if (gst_caps_get_size(caps) == 0 || gst_caps_can_intersect(caps, as_wanted.get())) return wanted;
  const auto first = own(gst_structure_copy(gst_caps_get_structure(caps, 0)));
  gst_structure_fixate_field(first.get(), "type");
  return sample_type_named(text_field(first.get(), "type")).value_or(wanted);
}

}  // namespace sig
