#include "formats/arrow/field.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "formats/arrow/stream.h"

namespace sig::arrow {
namespace {

struct PlainType {
  std::string_view format;
  Type::Kind kind;
  int bits;
};

constexpr auto kPlainTypes = std::to_array<PlainType>({
    {"n", Type::null, 0},           {"b", Type::boolean, 1},        {"c", Type::integer, 8},
    {"C", Type::integer, 8},        {"s", Type::integer, 16},       {"S", Type::integer, 16},
    {"i", Type::integer, 32},       {"I", Type::integer, 32},       {"l", Type::integer, 64},
    {"L", Type::integer, 64},       {"e", Type::floating, 16},      {"f", Type::floating, 32},
    {"g", Type::floating, 64},      {"u", Type::offsets, 32},       {"U", Type::offsets, 64},
    {"z", Type::offsets, 32},       {"Z", Type::offsets, 64},       {"vu", Type::views, 128},
    {"vz", Type::views, 128},       {"tdD", Type::date, 32},        {"tdm", Type::date, 64},
    {"tts", Type::time_of_day, 32}, {"ttm", Type::time_of_day, 32}, {"ttu", Type::time_of_day, 64},
    {"ttn", Type::time_of_day, 64}, {"tDs", Type::duration, 64},    {"tDm", Type::duration, 64},
    {"tDu", Type::duration, 64},    {"tDn", Type::duration, 64},    {"tss", Type::timestamp, 64},
    {"tsm", Type::timestamp, 64},   {"tsu", Type::timestamp, 64},   {"tsn", Type::timestamp, 64},
    {"d", Type::decimal, 128},      {"w", Type::fixed_bytes, 0},
});

// Reads "38,10" into the first of `numbers`, and leaves the others.
void read_parameters(std::string_view text, std::initializer_list<int*> numbers) {
  for (int* number : numbers) {
    const char* end = std::from_chars(text.begin(), text.end(), *number).ptr;
    text = {end == text.end() ? end : end + 1, text.end()};
  }
}

}  // namespace

Type::Type(std::string text) : format(std::move(text)) {
  const size_t colon = std::min(format.find(':'), format.size());
  const auto* plain = std::ranges::find(kPlainTypes, format.substr(0, colon), &PlainType::format);
  if (plain == kPlainTypes.end()) return;
  const std::string parameters = format.substr(std::min(colon + 1, format.size()));
  kind = plain->kind;
  bits = plain->bits;
  is_signed = kind != boolean && (kind != integer || format[0] >= 'a');
  if (format == "tdD") {
    factor = 86'400;
  } else if (is_temporal()) {
    exponent = -3 * static_cast<int>(std::string_view("smun").find(format[2]));
    zone = parameters;
  } else if (kind == decimal) {
    read_parameters(parameters, {&precision, &exponent, &bits});
    exponent = -exponent;
    if (std::abs(exponent) > 76 || (bits != 32 && bits != 64 && bits != 128 && bits != 256)) kind = other;
  } else if (kind == fixed_bytes) {
    read_parameters(parameters, {&bits});
    if (bits < 0 || __builtin_mul_overflow(bits, 8, &bits)) kind = other;
  }
}

Field::Field(const ArrowSchema& schema)
    : name(schema.name != nullptr ? schema.name : ""),
      metadata(copy_metadata(schema.metadata)),
      type(schema.format),
      is_ordered((schema.flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0) {
  if (schema.dictionary == nullptr) return;
  index = std::exchange(type, Type(schema.dictionary->format));
  if (index->kind != Type::integer || schema.dictionary->dictionary != nullptr) type.kind = Type::other;
}

// The metadata is a count, and then the length and the bytes of each key and value.
std::optional<std::string> Field::metadata_value(std::string_view key) const {
  std::string_view rest = std::string_view(metadata).substr(std::min(sizeof(int32_t), metadata.size()));
  const auto take = [&rest] {
    uint32_t size = 0;
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&size), sizeof size));
    const std::string_view text = rest.substr(0, size);
    rest.remove_prefix(text.size());
    return text;
  };
  while (!rest.empty()) {
    const bool is_wanted = take() == key;
    if (const std::string_view value = take(); is_wanted) return std::string(value);
  }
  return std::nullopt;
}

}  // namespace sig::arrow
