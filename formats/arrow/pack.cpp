#include "formats/arrow/pack.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <unordered_map>

#include "formats/arrow/column.h"
#include "formats/table/dates.h"
#include "formats/table/style.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::arrow {
namespace {

Bytes zero_bytes(size_t size) {
  Bytes bytes = allocate_bytes(size);
  std::ranges::fill(bytes.as<uint8_t>(), 0);
  return bytes;
}

void add_buffer(Data& data, const Bytes& bytes) {
  data.buffers.push_back(bytes.data);
  data.owners.push_back(bytes.owner);
}

// An array with no buffer but its validity bitmap.
template <class IsNull>
Data start_array(const std::string& format, int64_t count, const IsNull& is_null) {
  Data data;
  data.format = format;
  data.length = count;
  const Bytes bits = allocate_bytes(count / 8 + 1);
  for (int64_t first = 0; first < count; first += 8) {
    unsigned byte = 0;
    for (int64_t row = first; row < std::min(first + 8, count); ++row) {
      const bool is_missing = is_null(row);
      byte |= (is_missing ? 0U : 1U) << (row - first);
      data.null_count += is_missing ? 1 : 0;
    }
    bits.as<uint8_t>()[first / 8] = byte;
  }
  add_buffer(data, data.null_count > 0 ? bits : Bytes());
  return data;
}

Data array_without_nulls(const std::string& format, int64_t count) {
  Data data;
  data.format = format;
  data.length = count;
  data.buffers = {nullptr};
  return data;
}

bool is_set(const void* bits, int64_t row) {
  return bits == nullptr || (static_cast<const uint8_t*>(bits)[row / 8] >> row % 8 & 1) != 0;
}

// The least and the most that an integer of this type may be.
std::pair<Int128, Int128> range_of(const Type& type) {
  if (type.kind == Type::decimal) {
    const Int128 most = csv::power_of_ten(std::clamp(type.precision, 0, 38)) - 1;
    return {-most, most};
  }
  if (type.kind == Type::time_of_day) return {0, csv::kSecondsPerDay * csv::power_of_ten(-type.exponent) - 1};
  const Int128 size = Int128{1} << type.bits;
  return type.is_signed ? std::pair(-size / 2, size / 2 - 1) : std::pair(Int128{0}, size - 1);
}

// Completes `data`, which has only its validity bitmap, with the integers that `get` returns. Returns nothing
// if `get` does, or if an integer does not fit.
template <class Get>
std::optional<Data> with_integers(Data data, const Type& type, const Get& get) {
  const auto [least, most] = range_of(type);
  const size_t size = type.bits / 8;
  const Bytes cells = size == 0 ? zero_bytes(data.length / 8 + 1) : allocate_bytes(data.length * size);
  for (int64_t row = 0; row < data.length; ++row) {
    const std::optional<Int128> value = is_set(data.buffers[0], row) ? std::optional<Int128>(get(row)) : 0;
    if (!value || *value < least || *value > most) return std::nullopt;
    if (size == 0) {
      cells.as<uint8_t>()[row / 8] |= static_cast<int>(*value) << row % 8;
    } else if (size == sizeof(int64_t)) {
      cells.as<int64_t>()[row] = static_cast<int64_t>(*value);
    } else {
      const std::array<Int128, 2> wide{*value, *value < 0 ? -1 : 0};
      std::memcpy(cells.data + row * size, wide.data(), size);
    }
  }
  data.format = type.format;
  add_buffer(data, cells);
  return data;
}

template <class T, class Get>
Data with_floats(Data data, const Get& get) {
  const Bytes cells = allocate_bytes(data.length * sizeof(T));
  for (int64_t row = 0; row < data.length; ++row) cells.as<T>()[row] = static_cast<T>(get(row));
  data.format = sizeof(T) == 4 ? "f" : "g";
  add_buffer(data, cells);
  return data;
}

// Returns nothing unless a half holds `value` exactly.
std::optional<Int128> half_bits(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return sign | (std::isnan(value) ? 0x7E00 : 0x7C00);
  const int exponent = value == 0 ? -14 : std::max(std::ilogb(value), -14);
  const double steps = std::ldexp(std::abs(value), 10 - exponent);
  if (exponent > 15 || steps != std::floor(steps)) return std::nullopt;
  return sign | (((exponent + 14) << 10) + static_cast<int>(steps));
}

// A half becomes f32 unless every value is exact, and an f32 becomes f64 if a value overflows.
template <class Get>
Data with_floats(const Data& data, int bits, const Get& get) {
  if (bits == 16) {
    if (auto halves = with_integers(data, Type("S"), [&](int64_t row) { return half_bits(get(row)); })) {
      halves->format = "e";
      return *halves;
    }
  }
  for (int64_t row = 0; row < data.length && bits < 64; ++row) {
    if (std::isinf(static_cast<float>(get(row))) && !std::isinf(get(row))) bits = 64;
  }
  return bits == 64 ? with_floats<double>(data, get) : with_floats<float>(data, get);
}

// Metadata may describe an extension of the type, so it stays only with that type.
Data with_metadata(Data data, const Field& source) {
  if (source.type.kind == Type::other || data.format == source.index.value_or(source.type).format)
    data.metadata = source.metadata;
  return data;
}

const char* format_of(Scalar scalar) {
  constexpr std::array kFormats = {"C", "c", "S", "s", "i", "f", "g"};
  return kFormats.at(static_cast<size_t>(scalar));
}

class NumberPacker {
 public:
  explicit NumberPacker(const NumberCells& cells)
      : cells_(cells),
        start_(cells.has_missing ? start_array(format_of(cells.scalar), cells.count,
                                               [&](int64_t row) { return std::isnan(at(row)); })
                                 : array_without_nulls(format_of(cells.scalar), cells.count)) {}

  [[nodiscard]] Data pack(ColumnType type, const Type& source) const {
    if (source.kind == Type::null && start_.null_count == cells_.count) {
      Data nulls = array_without_nulls("n", cells_.count);
      nulls.null_count = cells_.count;
      nulls.buffers.clear();
      return nulls;
    }
    if (source.kind == Type::floating && source.bits < 64 && cells_.scalar == Scalar::f64)
      return with_floats(start_, source.bits, [&](int64_t row) { return at(row); });
    if (auto spans = source.kind == Type::duration ? pack_durations(source) : std::nullopt) return *spans;
    for (const Type& candidate : integer_types(type, source)) {
      const double scale = candidate.kind == Type::decimal ? std::pow(10.0, -candidate.exponent) : 1;
      const auto get = [&](int64_t row) { return scale != 1 ? scaled(row, scale) : integer(row); };
      if (auto data = with_integers(start_, candidate, get)) return *data;
    }
    Data data = start_;
    add_buffer(data, cells_.values);
    return data;
  }

 private:
  // Durations that are no whole number of their unit are rounded to nanoseconds, if those can hold them.
  [[nodiscard]] std::optional<Data> pack_durations(const Type& source) const {
    if (auto exact = with_integers(start_, source, [&](int64_t row) { return integer(row); })) return exact;
    const auto rounded = [&](const Type& type) {
      return with_integers(
          start_, type, [&, scale = std::pow(10.0, source.exponent - type.exponent)](int64_t row) {
            const double count = std::round(at(row) * scale);
            return std::abs(count) < 0x1p63 ? std::optional<Int128>(static_cast<int64_t>(count))
                                            : std::nullopt;
          });
    };
    const std::optional<Data> fine = rounded(Type("tDn"));
    return fine ? fine : rounded(source);
  }

  // The types to try, in order.
  [[nodiscard]] std::vector<Type> integer_types(ColumnType type, const Type& source) const {
    if (type == ColumnType::number) return {};
    if (source.kind == Type::decimal) return {source, Type(fmt::format("d:38,{}", -source.exponent))};
    // The median of integers is a float, unless that would round it.
    const bool was_integer = source.kind == Type::integer;
    if (type == ColumnType::whole && was_integer && cells_.residuals.empty()) return {};
    std::vector<Type> types;
    if (was_integer) types.push_back(source);
    if (type == ColumnType::boolean) types.emplace_back("b");
    if (!is_float(cells_.scalar)) return types;
    if (type == ColumnType::u32) types.emplace_back("I");
    if (type != ColumnType::u64) types.emplace_back("l");
    types.emplace_back("L");
    return types;
  }

  [[nodiscard]] double at(int64_t row) const {
    if (cells_.scalar == Scalar::f64) return cells_.values.as<const double>()[row];
    return with_scalar(cells_.scalar,
                       [&]<class T>(T) { return static_cast<double>(cells_.values.as<const T>()[row]); });
  }

  [[nodiscard]] std::optional<Int128> integer(int64_t row) const {
    const double value = at(row);
    if (std::abs(value) < kLeastLongInteger) {
      const auto whole = static_cast<int64_t>(value);
      return static_cast<double>(whole) == value ? std::optional<Int128>(whole) : std::nullopt;
    }
    if (!(std::abs(value) <= 0x1p64)) return std::nullopt;
    return static_cast<Int128>(value) + (row < std::ssize(cells_.residuals) ? cells_.residuals[row] : 0);
  }

  // The digits of a decimal. A sum's rounding error goes, but a value with further decimals does not fit.
  [[nodiscard]] std::optional<Int128> scaled(int64_t row, double scale) const {
    const double digits = at(row) * scale;
    if (std::abs(digits) < 0x1p49)
      return std::abs(digits - std::round(digits)) < 0.25 ? std::optional<Int128>(std::llround(digits))
                                                          : std::nullopt;
    const auto exact = shortest_decimal(at(row));
    const int shift =
        exact ? exact->reduced().exponent + static_cast<int>(std::lround(std::log10(scale))) : -1;
    if (shift < 0 || !(std::abs(digits) < 1e38)) return std::nullopt;
    return exact->reduced().digits * csv::power_of_ten(shift);
  }

  const NumberCells& cells_;
  Data start_;
};

// Arrow names a zone as IANA does, or by an offset such as +02:00.
std::string zone_for(const Schema& schema, const csv::Style& style) {
  const std::string& zone = style.zone;
  const std::string lower = csv::lower_case(zone);
  const bool is_offset = zone.empty() || !csv::is_letter(zone[0]) || lower == "z" ||
                         lower.starts_with("ut") || lower.starts_with("gmt");
  if (!is_offset) return zone;
  if (zone.empty() && !style.has_offset) return "";
  const int offset = schema.time.utc_offset;
  if (offset == 0 || offset % 60 != 0) return "UTC";
  return fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                     std::abs(offset) / 60 % 60);
}

// The temporal types to try, from the source's own unit to ever finer ones. After those come coarser ones,
// for times that are too far from 1970 for nanoseconds.
std::vector<Type> temporal_types(const Schema& schema, const csv::Style& style, const Type& source) {
  std::string zone = zone_for(schema, style);
  if (!source.zone.empty() && (style.zone.empty() || style.zone == source.zone)) zone = source.zone;
  const bool is_span = source.kind == Type::duration || !schema.time.has_day;
  std::vector<Type> types;
  if (source.kind == Type::time_of_day || (source.kind == Type::date && zone.empty()))
    types.push_back(source);
  if (source.kind == Type::time_of_day) types.emplace_back("ttn");
  const bool has_unit = source.kind == Type::timestamp || source.kind == Type::duration;
  const int first = has_unit ? -source.exponent / 3 : (source.kind == Type::date ? 2 : 3);
  for (const char unit : std::string_view("smunums").substr(first))
    types.emplace_back(is_span ? fmt::format("tD{}", unit) : fmt::format("ts{}:{}", unit, zone));
  return types;
}

// Counts of `unit` ticks. With `rounds`, the times need not be multiples of it.
std::optional<Data> pack_counts(const Bytes& bytes, const Type& type, const Rational& unit, bool rounds) {
  const auto ticks = bytes.as<const int64_t>();
  Data data = array_without_nulls(type.format, std::ssize(ticks));
  if (unit == 1 && type.bits == 64 && type.is_signed && type.kind != Type::decimal &&
      type.kind != Type::time_of_day && type.kind != Type::date) {
    add_buffer(data, bytes);
    return data;
  }
  if (unit.num() > INT64_MAX || unit.den() > INT64_MAX) return std::nullopt;
  const auto divisor = static_cast<int64_t>(unit.num());
  const auto factor = static_cast<int64_t>(unit.den());
  const int64_t day = type.kind == Type::date && type.factor == 1 ? 1000 * csv::kSecondsPerDay : 1;
  return with_integers(std::move(data), type, [&](int64_t row) -> std::optional<Int128> {
    if (ticks[row] % divisor != 0) return rounds ? std::optional((ticks[row] / unit).round()) : std::nullopt;
    const Int128 count = Int128{ticks[row] / divisor} * factor;
    return day == 1 || count % day == 0 ? std::optional(count) : std::nullopt;
  });
}

Data pack_numeric_times(const Bytes& bytes, const Schema& schema, const csv::Style& style,
                        const Type& source) {
  const Rational unit = style.unit.factor * Rational::power_of_ten(style.unit.exponent) / schema.time.tick();
  std::vector<Type> types;
  if (source.kind == Type::integer || source.kind == Type::decimal) types.push_back(source);
  // A text table's times are integers if it wrote them so.
  const bool was_whole = source.kind == Type::other && style.decimals == 0 && !schema.time.ignores_stamps &&
                         std::ranges::count(schema.side, ColumnType::time, &SideColumn::type) > 0;
  if (source.kind == Type::integer || was_whole) types.emplace_back("l");
  for (const Type& type : types) {
    if (std::abs(type.exponent) > 18) continue;
    if (auto data = pack_counts(bytes, type, unit * Rational::power_of_ten(type.exponent), false))
      return *data;
  }
  const auto ticks = bytes.as<const int64_t>();
  const auto divisor = static_cast<long double>(unit.num()) / static_cast<long double>(unit.den());
  const auto get = [&, narrow = static_cast<double>(divisor)](int64_t row) {
    const auto time = static_cast<double>(ticks[row]);
    return std::abs(time) < kLeastLongInteger ? time / narrow : static_cast<double>(ticks[row] / divisor);
  };
  bool is_single = source.kind == Type::floating && source.bits < 64;
  for (int64_t row = 0; is_single && row < std::ssize(ticks); ++row) {
    const auto held = shortest_decimal(static_cast<float>(get(row)));
    is_single = held && held->reduced() == shortest_decimal(get(row)).value_or(csv::Decimal()).reduced();
  }
  return with_floats(array_without_nulls("g", std::ssize(ticks)), is_single ? 32 : 64, get);
}

using TextAt = std::function<std::string_view(int64_t)>;

std::optional<Int128> integer_in(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > 38 || !std::ranges::all_of(text, csv::is_digit) ||
      (text[0] == '0' && text.size() > 1))
    return std::nullopt;
  Int128 value = 0;
  for (const char digit : text) value = 10 * value + (digit - '0');
  return is_negative ? -value : value;
}

void add_views(Data& data, const TextAt& text_at, size_t size) {
  constexpr size_t kInline = 12;
  const Bytes views = zero_bytes(data.length * 16);
  const Bytes bytes = allocate_bytes(size);
  int32_t used = 0;
  for (int64_t row = 0; row < data.length; ++row) {
    const std::string_view text = text_at(row);
    int32_t* view = &views.as<int32_t>()[4 * row];
    view[0] = static_cast<int32_t>(text.size());
    std::copy_n(text.data(), text.size() <= kInline ? text.size() : 4, reinterpret_cast<char*>(view + 1));
    if (text.size() <= kInline) continue;
    view[3] = std::exchange(used, used + view[0]);
    std::memcpy(bytes.data + view[3], text.data(), text.size());
  }
  const Bytes sizes = allocate_bytes(sizeof(int64_t));
  sizes.as<int64_t>()[0] = used;
  for (const Bytes& buffer : {views, bytes, sizes}) add_buffer(data, buffer);
}

template <class Offset>
void add_strings(Data& data, const TextAt& text_at, size_t size) {
  const Bytes offsets = allocate_bytes((data.length + 1) * sizeof(Offset));
  const Bytes bytes = allocate_bytes(size);
  Offset used = offsets.as<Offset>()[0] = 0;
  for (int64_t row = 0; row < data.length; ++row) {
    const std::string_view text = text_at(row);
    std::ranges::copy(text, bytes.as<char>().data() + used);
    used = offsets.as<Offset>()[row + 1] = used + static_cast<Offset>(text.size());
  }
  add_buffer(data, offsets);
  add_buffer(data, bytes);
}

Data with_strings(Data data, const Type& type, const TextAt& text_at) {
  if (type.kind == Type::fixed_bytes) {
    const Bytes bytes = zero_bytes(data.length * (type.bits / 8));
    for (int64_t row = 0; row < data.length; ++row)
      std::ranges::copy(text_at(row), bytes.as<char>().data() + row * (type.bits / 8));
    add_buffer(data, bytes);
    return data;
  }
  size_t size = 0;
  for (int64_t row = 0; row < data.length; ++row) size += text_at(row).size();
  if (size > INT32_MAX || type.bits == 64) {
    data.format = csv::lower_case(type.format).ends_with('z') ? "Z" : "U";
    add_strings<int64_t>(data, text_at, size);
  } else {
    type.kind == Type::views ? add_views(data, text_at, size) : add_strings<int32_t>(data, text_at, size);
  }
  return data;
}

// The integer that a type other than a float or a string stores for a cell of Column::print().
std::optional<Int128> stored_integer(std::string_view text, const Type& type) {
  if (type.kind == Type::integer) return integer_in(text);
  if (type.kind == Type::boolean)
    return text == "true" || text == "false" ? std::optional<Int128>(text == "true") : std::nullopt;
  if (type.kind == Type::decimal || type.kind == Type::duration) {
    const auto number = csv::read_number(text, {});
    const auto decimal = number ? csv::decimal_of(*number) : std::nullopt;
    return decimal ? std::optional<Int128>(decimal->scaled(-type.exponent)) : std::nullopt;
  }
  const auto date = csv::scan_date(text, csv::DateOrder::ymd);
  return date && date->exists() ? std::optional(date->ticks(type.exponent) / type.factor) : std::nullopt;
}

// Turns each \xHH into its byte.
std::string_view unescaped(std::string_view text, std::string& room) {
  room.clear();
  while (!text.empty()) {
    uint8_t byte = text[0];
    const bool is_escape = text.size() >= 4 && text.starts_with("\\x");
    if (is_escape) std::from_chars(text.data() + 2, text.data() + 4, byte, 16);
    room += static_cast<char>(byte);
    text.remove_prefix(is_escape ? 4 : 1);
  }
  return room;
}

// The inverse of Column::print(). Numbers that the type does not hold become f64, and other such cells text.
Data restore_spelled(int64_t count, const TextAt& spelled, const Type& type) {
  const auto start = [&](const std::string& format) {
    return start_array(format, count, [&](int64_t row) { return spelled(row).empty(); });
  };
  const auto all = [&](const auto& fits) {
    for (int64_t row = 0; row < count; ++row) {
      if (!spelled(row).empty() && !fits(spelled(row))) return false;
    }
    return true;
  };
  std::string room;
  const auto has_width = [&](std::string_view text) {
    return std::ssize(unescaped(text, room)) == type.bits / 8;
  };
  if (type.is_string() && (type.kind != Type::fixed_bytes || all(has_width))) {
    return with_strings(start(type.format), type, [&, is_binary = type.is_binary()](int64_t row) {
      return is_binary ? unescaped(spelled(row), room) : spelled(row);
    });
  }
  if (type.kind != Type::floating && !type.is_string()) {
    const auto get = [&](int64_t row) { return stored_integer(spelled(row), type); };
    if (auto data = with_integers(start(type.format), type, get)) return *data;
  }
  const auto is_number = [](std::string_view text) { return csv::read_number(text, {}).has_value(); };
  if (type.is_string() || !all(is_number)) return with_strings(start("u"), Type("u"), spelled);
  return with_floats(start("g"), type.kind == Type::floating ? type.bits : 64, [&](int64_t row) {
    const auto number = csv::read_number(spelled(row), {});
    return number ? csv::value_of<double>(*number) : NAN;
  });
}

// The inverse of Column::carry(), or of Column::print() if the source says so.
Data restore(int64_t count, const TextAt& carried, const Field& source) {
  const Type& type = source.type;
  const bool is_plain = type.kind == Type::other || type.kind == Type::null;
  if (source.is_spelled && !is_plain) return restore_spelled(count, carried, type);
  const Data start =
      start_array(is_plain ? "u" : type.format, count, [&](int64_t row) { return carried(row).empty(); });
  if (is_plain) return with_strings(start, Type("u"), carried);
  if (type.is_string()) {
    return with_strings(start, type, [&](int64_t row) {
      const std::string_view text = carried(row);
      return text.size() >= 2 && text.find_first_not_of('"') == std::string_view::npos ? text.substr(2)
                                                                                       : text;
    });
  }
  if (type.kind == Type::floating) {
    return with_floats(start, type.bits, [&](int64_t row) {
      double value = NAN;
      std::from_chars(carried(row).begin(), carried(row).end(), value);
      return value;
    });
  }
  auto data = with_integers(start, type, [&](int64_t row) { return integer_in(carried(row)); });
  if (!data) throw Error("a cell is outside the range of its Arrow type '{}'", type.format);
  return *data;
}

// The source's categories keep their numbers, even those that the result does not use.
Data pack_dictionary(const TextCells& cells, const Field& source) {
  std::vector<std::string_view> values;
  std::unordered_map<std::string_view, int64_t> numbers;
  const auto number_of = [&](std::string_view text) {
    const auto [entry, is_new] = numbers.try_emplace(text, std::ssize(values));
    if (is_new) values.push_back(text);
    return entry->second;
  };
  for (const std::string& category : source.categories) number_of(category);
  const Data start = start_array("l", std::ssize(cells), [&](int64_t row) { return cells[row].empty(); });
  const auto get = [&](int64_t row) { return number_of(cells[row]); };
  std::optional<Data> data = with_integers(start, *source.index, get);
  if (!data) data = with_integers(start, Type("l"), get);
  data->dictionary.push_back(restore(
      std::ssize(values), [&](int64_t row) { return values[row]; }, source));
  if (source.is_ordered) data->flags |= ARROW_FLAG_DICTIONARY_ORDERED;
  return *data;
}

}  // namespace

Data pack_numbers(const NumberCells& cells, ColumnType type, const Field& source) {
  return with_metadata(NumberPacker(cells).pack(type, source.type), source);
}

Data pack_times(const Bytes& ticks, const Schema& schema, const Field& source) {
  const csv::Style style = csv::load_style(schema);
  if (!source.type.is_temporal() && !style.has_dates())
    return with_metadata(pack_numeric_times(ticks, schema, style, source.type), source);
  for (const Type& type : temporal_types(schema, style, source.type)) {
    const Rational unit = type.factor * Rational::power_of_ten(type.exponent) / schema.time.tick();
    if (auto data = pack_counts(ticks, type, unit, type.exponent == -9)) return with_metadata(*data, source);
  }
  throw Error("no Arrow type holds the result's times");
}

Data pack_texts(const TextCells& cells, const Field& source) {
  if (source.index) return with_metadata(pack_dictionary(cells, source), source);
  return with_metadata(restore(
                           std::ssize(cells), [&](int64_t row) { return cells[row]; }, source),
                       source);
}

std::optional<Data> pack_identifiers(const TextCells& cells) {
  bool has_long = false;
  for (size_t row = 0; row < cells.size(); ++row) {
    const std::optional<Int128> value = cells[row].empty() ? 0 : integer_in(cells[row]);
    if (!value) return std::nullopt;
    has_long = has_long || std::abs(static_cast<double>(*value)) >= kLeastLongInteger;
  }
  if (!has_long) return std::nullopt;
  const Data start = start_array("l", std::ssize(cells), [&](int64_t row) { return cells[row].empty(); });
  const auto get = [&](int64_t row) { return integer_in(cells[row]); };
  std::optional<Data> data = with_integers(start, Type("l"), get);
  return data ? data : with_integers(start, Type("L"), get);
}

}  // namespace sig::arrow
