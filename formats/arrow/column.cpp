#include "formats/arrow/column.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <map>

#include "formats/table/dates.h"
#include "formats/table/zone.h"
#include "kernels/base/error.h"
#include "kernels/plan/element.h"

namespace sig::arrow {
namespace {

// A cell of a view array. Up to 12 bytes lie in the cell itself, after `size`.
struct StringView {
  int32_t size;
  int32_t prefix;
  int32_t buffer;
  int32_t offset;
};

template <class T>
std::optional<csv::Decimal> decimal_by_text(T value) {
  if (!std::isfinite(value)) return std::nullopt;
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), std::abs(value), std::chars_format::scientific).ptr;
  const char* at = text.data();
  int64_t digits = 0;
  int decimals = -1;
  for (; *at != 'e'; ++at) {
    if (*at == '.') continue;
    digits = 10 * digits + (*at - '0');
    ++decimals;
  }
  int exponent = 0;
  std::from_chars(at + (at[1] == '+' ? 2 : 1), end, exponent);
  return csv::Decimal{value < 0 ? -digits : digits, exponent - decimals};
}

// ISO 8601. A timestamp with a zone is written in UTC.
std::string spell_moment(const Type& type, Int128 count) {
  const Int128 second = csv::power_of_ten(-type.exponent);
  count *= type.factor;
  const Int128 days = floor_divide(count, second * csv::kSecondsPerDay);
  const Int128 rest = count - days * second * csv::kSecondsPerDay;
  std::string text;
  if (type.kind != Type::time_of_day) {
    constexpr Int128 kMostDays = 10'000'000;  // The years of std::chrono end at 32767.
    const std::chrono::year_month_day day(
        std::chrono::sys_days(std::chrono::days(static_cast<int>(std::clamp(days, -kMostDays, kMostDays)))));
    text = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
                       static_cast<unsigned>(day.day()));
    if (rest == 0 && type.zone.empty()) return text;
    text += 'T';
  }
  const auto seconds = static_cast<int>(rest / second);
  text += fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (rest % second != 0) text += fmt::format(".{:0{}}", static_cast<int>(rest % second), -type.exponent);
  return type.zone.empty() ? text : text + 'Z';
}

// In whole minutes, as ISO 8601 needs. A zone that this machine does not know counts as UTC.
int minutes_east(const std::string& name, int64_t utc) {
  thread_local std::map<std::string, std::optional<csv::Zone>> zones;
  const auto [zone, is_new] = zones.try_emplace(name);
  try {
    if (is_new) zone->second.emplace(name);
  } catch (const UsageError&) {
    return 0;
  }
  return zone->second ? zone->second->offset_at(utc) / 60 : 0;
}

// Every cell of a column gets a time of day, and the offset that its zone has then.
std::string print_timestamp(const Type& type, Int128 count) {
  static const Type local("tsn:");
  const Int128 second = csv::power_of_ten(-type.exponent);
  const bool has_offset = !type.zone.empty() && type.zone != "UTC";
  constexpr Int128 kMostSeconds = Int128{1} << 40;
  const int minutes =
      has_offset ? minutes_east(type.zone, to_int64(std::clamp(count / second, -kMostSeconds, kMostSeconds)))
                 : 0;
  std::string text = spell_moment(local, (count + second * 60 * minutes) * (1'000'000'000 / second));
  if (text.find('T') == std::string::npos) text += "T00:00:00";
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  if (!has_offset) return type.zone.empty() ? text : text + 'Z';
  return text + csv::offset_text(60 * minutes, ":");
}

// With at least one decimal.
std::string spell_decimal(const csv::Decimal& number) {
  const int decimals = std::max(-number.exponent, 0);
  std::string text = fmt::format("{:0{}}", number.digits, decimals + (number.digits < 0 ? 2 : 1));
  text.append(std::max(number.exponent, 0), '0');
  return decimals == 0 ? text + ".0" : text.insert(text.size() - decimals, ".");
}

}  // namespace

// Doubles are less than 10^-k apart below 2^52 × 10^-k, so there a decimal of k places that reads back is the
// shortest one, but for trailing zeros. Trying that is several times faster than printing.
std::optional<csv::Decimal> shortest_decimal(double value) {
  for (const auto& [scale, exponent] : {std::pair{1e9, -9}, {1e6, -6}, {1e3, -3}}) {
    if (!(std::abs(value) * scale < 0x1p51)) continue;
    const auto digits = static_cast<int64_t>(value * scale + std::copysign(0.5, value));
    if (static_cast<double>(digits) / scale == value) return csv::Decimal{digits, exponent};
    break;
  }
  return decimal_by_text(value);
}

std::optional<csv::Decimal> shortest_decimal(float value) { return decimal_by_text(value); }

Column::Column(const Type& type, const ArrowArray& array, int64_t offset, int64_t count)
    : type_(type), array_(array), offset_(array.offset + offset), size_(count) {
  if (type.kind == Type::other || type.kind == Type::null || count == 0) return;
  if (array.n_buffers < (type.kind == Type::offsets || type.kind == Type::views ? 3 : 2) ||
      array.length < offset + count || (array.buffers[1] == nullptr && type.bits > 0))
    throw Error("a batch of the Arrow stream does not match its schema");
  if (array.null_count != 0) validity_ = array.buffers[0];
  data_ = array.buffers[1];
}

Column::Column(const Field& field, const ArrowArray& array, int64_t offset, int64_t count)
    : Column(field.index && field.type.kind != Type::other ? *field.index : field.type, array, offset,
             count) {
  if (&type_ == &field.type) return;
  if (array.dictionary == nullptr) throw Error("a batch of the Arrow stream lacks a dictionary");
  dictionary_.reset(new Column(field.type, *array.dictionary, 0, array.dictionary->length));
}

// Arrow does not promise that buffers are aligned.
template <class T>
T Column::load(int64_t row) const {
  T cell;
  std::memcpy(&cell, static_cast<const char*>(data_) + (offset_ + row) * sizeof cell, sizeof cell);
  return cell;
}

std::optional<Int128> Column::own_integer(int64_t row) const {
  switch (type_.bits) {
    case 1:
      return bit(data_, row) ? 1 : 0;
    case 8:
      return type_.is_signed ? Int128{load<int8_t>(row)} : Int128{load<uint8_t>(row)};
    case 16:
      return type_.is_signed ? Int128{load<int16_t>(row)} : Int128{load<uint16_t>(row)};
    case 32:
      return type_.is_signed ? Int128{load<int32_t>(row)} : Int128{load<uint32_t>(row)};
    case 64:
      return type_.is_signed ? Int128{load<int64_t>(row)} : Int128{load<uint64_t>(row)};
    case 128:
      return load<Int128>(row);
    default:
      const auto [low, high] = load<std::array<Int128, 2>>(row);
      return high == (low < 0 ? -1 : 0) ? std::optional(low) : std::nullopt;
  }
}

int64_t Column::index(int64_t row) const {
  const Int128 index = own_integer(row).value_or(-1);
  if (index < 0 || index >= dictionary_->size_)
    throw Error("an index of the Arrow stream is outside its dictionary");
  return static_cast<int64_t>(index);
}

std::optional<Int128> Column::integer(int64_t row) const {
  return dictionary_ ? dictionary_->own_integer(index(row)) : own_integer(row);
}

double Column::number(int64_t row) const {
  if (dictionary_) return dictionary_->number(index(row));
  if (type_.kind == Type::floating) {
    if (type_.bits == 16) return load<ShortFloat<10>>(row).value();
    return type_.bits == 32 ? load<float>(row) : load<double>(row);
  }
  const std::optional<Int128> whole = own_integer(row);
  if (type_.kind != Type::decimal) return static_cast<double>(whole.value_or(0));
  if (!whole) {
    const auto [low, high] = load<std::array<Int128, 2>>(row);
    const long double stored =
        static_cast<long double>(high) * 0x1p128L + static_cast<long double>(static_cast<__uint128_t>(low));
    return static_cast<double>(stored * std::pow(10.0L, type_.exponent));
  }
  // The quotient of two exact doubles is correctly rounded.
  if (const auto digits = static_cast<double>(*whole);
      std::abs(digits) < 0x1p53 && type_.exponent <= 0 && type_.exponent >= -22)
    return digits / static_cast<double>(csv::power_of_ten(-type_.exponent));
  return csv::value_of<double>({fmt::format("{}e{}", *whole, type_.exponent)});
}

std::string_view Column::bytes(int64_t row) const {
  if (dictionary_) return dictionary_->bytes(index(row));
  const auto* cells = static_cast<const char*>(data_);
  if (type_.kind == Type::fixed_bytes)
    return {cells + (offset_ + row) * (type_.bits / 8), static_cast<size_t>(type_.bits / 8)};
  if (type_.kind == Type::offsets) {
    const int64_t first = type_.bits == 32 ? load<int32_t>(row) : load<int64_t>(row);
    const int64_t end = type_.bits == 32 ? load<int32_t>(row + 1) : load<int64_t>(row + 1);
    if (first < 0 || end < first) throw Error("the offsets of a string in the Arrow stream are out of order");
    return {static_cast<const char*>(array_.buffers[2]) + first, static_cast<size_t>(end - first)};
  }
  const auto view = load<StringView>(row);
  const auto size = static_cast<uint32_t>(view.size);
  if (size <= 12) return {cells + (offset_ + row) * sizeof view + sizeof view.size, size};
  if (view.buffer < 0 || view.buffer >= array_.n_buffers - 3)
    throw Error("a string of the Arrow stream is outside its buffers");
  return {static_cast<const char*>(array_.buffers[2 + view.buffer]) + view.offset, size};
}

std::optional<csv::Decimal> Column::decimal(int64_t row) const {
  const Type& of = type();
  if (of.is_string()) {
    const auto read = csv::read_number(bytes(row), {'.', csv::Marks::Other::never_decimal});
    return read ? csv::decimal_of(*read) : std::nullopt;
  }
  if (of.kind == Type::floating && of.bits < 64) return shortest_decimal(static_cast<float>(number(row)));
  const std::optional<Int128> whole = of.kind == Type::floating ? std::nullopt : integer(row);
  return whole ? csv::Decimal{*whole * of.factor, of.exponent} : shortest_decimal(number(row));
}

std::string_view Column::spell(int64_t row, std::string& room) const {
  const Type& of = type();
  if (of.kind == Type::other || is_null(row)) return "";
  if (of.is_string()) return bytes(row);
  if (of.kind == Type::boolean) return integer(row) == 1 ? "true" : "false";
  if (of.is_temporal() && of.kind != Type::duration) return room = spell_moment(of, integer(row).value_or(0));
  const std::optional<csv::Decimal> exact = decimal(row);
  if (!exact) return std::isnan(number(row)) ? "" : (number(row) < 0 ? "-inf" : "inf");
  if (of.kind == Type::integer || (of.kind == Type::decimal && exact->exponent == 0))
    return room = fmt::to_string(exact->digits);
  const csv::Decimal shortest = exact->reduced();
  return room = std::abs(shortest.exponent) > 24 ? fmt::format("{}e{}", shortest.digits, shortest.exponent)
                                                 : spell_decimal(shortest);
}

std::string_view Column::print(int64_t row, std::string& room) const {
  if (type().kind == Type::timestamp && !is_null(row))
    return room = print_timestamp(type(), integer(row).value_or(0));
  if (!type().is_binary() || is_null(row)) return spell(row, room);
  room.clear();
  for (const char byte : bytes(row)) {
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      room += byte;
    } else {
      room += fmt::format("\\x{:02X}", static_cast<uint8_t>(byte));
    }
  }
  return room;
}

std::string_view Column::carry(int64_t row, std::string& room) const {
  if (is_null(row)) return "";
  if (type().is_string()) {
    const std::string_view text = bytes(row);
    return text.find_first_not_of('"') == std::string_view::npos ? room.assign(text.size() + 2, '"') : text;
  }
  if (type().kind == Type::floating) return room = fmt::to_string(number(row));
  const std::optional<Int128> whole = integer(row);
  if (!whole) throw Error("a decimal of more than 38 digits cannot be carried as text");
  return room = fmt::to_string(*whole);
}

}  // namespace sig::arrow
