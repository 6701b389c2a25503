#include "formats/csv/detect/instrument.h"

#include <algorithm>
#include <array>

#include "formats/table/labels.h"

namespace sig::csv {
namespace {

constexpr auto kStartKeys =
    std::to_array<std::string_view>({"start", "x0", "t0", "xzero", "xorg", "xorigin"});
constexpr auto kIncrementKeys = std::to_array<std::string_view>(
    {"increment", "deltax", "deltat", "dt", "tinc", "xinc", "xincr", "xincrement"});

std::string key_of(std::string_view cell) {
  std::string key = lower_case(cell.substr(0, cell.find_first_of("=:([")));
  std::erase_if(key, [](char c) { return c == ' ' || c == '_'; });
  return key;
}

std::optional<Rational> find_stated(std::span<const Record> records, std::span<const std::string_view> keys) {
  for (size_t row = 0; row < records.size(); ++row) {
    for (size_t column = 0; column < records[row].filled; ++column) {
      const std::string_view cell = records[row].text(column);
      if (records[row].content(column) != Content::word || std::ranges::count(keys, key_of(cell)) == 0)
        continue;
      const size_t sign = cell.find_first_of("=:");
      const std::string_view within = sign == std::string_view::npos ? "" : cell.substr(sign + 1);
      const std::string_view below = row + 1 < records.size() ? records[row + 1].text(column) : "";
      for (const std::string_view text : {within, records[row].text(column + 1), below}) {
        if (const auto seconds = seconds_in(text, time_unit_in(cell.substr(0, sign)).value_or(TimeUnit())))
          return seconds;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Instrument> find_instrument(std::span<const Record> above_rows) {
  const auto start = find_stated(above_rows, kStartKeys);
  const auto increment = start ? find_stated(above_rows, kIncrementKeys) : std::nullopt;
  if (!increment || *increment <= 0) return std::nullopt;
  return Instrument{*start, *increment};
}

}  // namespace sig::csv
