#include "formats/hdf5/cf.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "formats/table/dates.h"
#include "formats/table/labels.h"
#include "formats/table/zone.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/words.h"

namespace sig::hdf5 {
namespace {

constexpr std::string_view kSince = " since ";

bool is_float_code(const std::string& code) { return code.starts_with('f'); }

// The nearest value of T.
template <class T>
T clamped_to(long double value) {
  if constexpr (std::is_floating_point_v<T>) return static_cast<T>(value);
  return static_cast<T>(
      std::clamp<long double>(value, std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()));
}

// Takes digits and the separator after them.
std::optional<int> take_field(std::string_view& text, std::string_view separators) {
  int value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || !csv::is_digit(text[0])) return std::nullopt;
  text.remove_prefix(end - text.data());
  if (text.find_first_of(separators) == 0) text.remove_prefix(1);
  return value;
}

// UDUNITS' dates, such as "1-1-1 0:0:0.0" or "1992-10-8 15:15:42.5 -6:00", have fields of any width.
std::optional<csv::Date> read_epoch(std::string_view text) {
  csv::Date date;
  date.has_day = date.has_clock = true;
  date.year = take_field(text, "-/").value_or(-1);
  date.month = take_field(text, "-/").value_or(1);
  date.day = take_field(text, "Tt_").value_or(1);
  text = csv::trimmed(text);
  date.hour = take_field(text, ":").value_or(0);
  date.minute = take_field(text, ":").value_or(0);
  date.second = take_field(text, "").value_or(0);
  if (text.starts_with('.')) text.remove_prefix(1 + date.read_fraction(text.substr(1)));
  std::string zone = csv::lower_case(csv::trimmed(text));
  if (zone.starts_with("utc") || zone.starts_with("gmt")) zone = csv::trimmed(zone.substr(3));
  if (date.year < 0 || date.year > 9999 || date.month > 12 || date.day > 31 || !date.exists())
    return std::nullopt;
  if (zone.empty() || zone == "z") return date;
  if (csv::is_digit(zone[0])) zone.insert(0, "+");
  if (zone.find(':') == 2) zone.insert(1, "0");
  text = zone;
  date.offset = csv::take_offset(text);
  return date.offset && text.empty() ? std::optional(date) : std::nullopt;
}

// How many days later the Gregorian calendar reaches the day that the Julian calendar gives this name.
int julian_lag(const csv::Date& date) {
  const int year = date.year - (date.month <= 2 ? 1 : 0) + 400;
  return year / 100 - year / 400 - 5;
}

// A float holds a time only to its last bit. This gives the roundest number of ticks that it may stand for.
long double round_within(long double ticks, long double tolerance, int64_t second) {
  int64_t step = 1;
  while (step < second && static_cast<long double>(step) < tolerance) step *= 10;
  for (; step > 1; step /= 10) {
    const long double rounded = std::rint(ticks / step) * step;
    if (std::abs(rounded - ticks) <= tolerance) return rounded;
  }
  return std::rint(ticks);
}

}  // namespace

Coding::Coding(const InputFile& file, const Dataset& dataset) : Coding(dataset.element.leaves[0].code) {
  const Attributes& attributes = dataset.attributes;
  const int bits = 8 * (stored_[1] - '0');
  // The classic model has no unsigned types.
  const bool is_relabelled = stored_[0] == 'i' && csv::lower_case(attributes.text("_Unsigned")) == "true";
  if (is_relabelled) stored_[0] = decoded_[0] = 'u';
  const auto as_stored = [&](long double value) {
    return is_relabelled && value < 0 ? value + std::ldexp(1.0L, bits) : value;
  };

  bool is_single = stored_ == "f4" || bits <= 16;
  for (const auto& [name, factor] : {std::pair("scale_factor", &scale_), {"add_offset", &offset_}}) {
    if (attributes.numbers(name).empty()) continue;
    *factor = static_cast<double>(attributes.numbers(name)[0]);
    if (!std::isfinite(*factor)) throw Error("its attribute {} is {}", name, *factor);
    is_single = is_single && attributes.at(name).code == "f4";
  }
  is_packed_ = scale_ != 1 || offset_ != 0;
  if (is_packed_) decoded_ = is_single ? "f4" : "f8";

  std::vector<long double> fills = attributes.numbers("_FillValue");
  // Without that attribute, NetCDF fills with a default for each type, which for bytes is a valid value.
  const bool is_netcdf = file.attributes().contains("_NCProperties") ||
                         attributes.contains("_Netcdf4Dimid") ||
                         std::ranges::count(dataset.scales(), hobj_ref_t{0}) == 0;
  if (const auto fill = dataset.fill_value();
      fill && fills.empty() && is_netcdf && bits > 8 && !is_relabelled && std::abs(*fill) >= 32767)
    fills.push_back(*fill);
  std::ranges::copy(attributes.numbers("missing_value"), std::back_inserter(fills));
  if (const auto spelled = csv::read_number(attributes.text("missing_value"), {}))
    fills.push_back(csv::value_of<double>(*spelled));
  for (const long double fill : fills) {
    if (!std::isnan(fill)) fills_.push_back(as_stored(fill));
  }

  const auto limit = [&](const char* name, size_t index, long double& bound) {
    const std::vector<long double> values = attributes.numbers(name);
    if (index >= values.size() || std::isnan(values[index])) return;
    // Against the conventions, some files give the range of the unpacked values.
    if (is_packed_ && is_float_code(attributes.at(name).code) && !is_float_code(stored_)) return;
    bound = as_stored(values[index]);
    has_range_ = true;
  };
  limit("valid_min", 0, least_);
  limit("valid_max", 0, most_);
  limit("valid_range", 0, least_);
  limit("valid_range", 1, most_);
}

void Coding::use_floats() {
  if (changes_cells() && !is_float_code(decoded_)) decoded_ = decoded_[1] <= '2' ? "f4" : "f8";
}

template <class Stored, class Decoded>
void Coding::decode_as(const StridedCells& cells, Decoded* into, uint8_t* validity) {
  std::vector<Stored> fills;
  for (const long double fill : fills_) {
    if (std::is_floating_point_v<Stored> || clamped_to<Stored>(fill) == fill)
      fills.push_back(clamped_to<Stored>(fill));
  }
  const auto least = clamped_to<Stored>(least_);
  const auto most = clamped_to<Stored>(most_);
  const bool is_checked = has_range_ || !fills.empty();
  for (int64_t i = 0; i < cells.count; ++i) {
    const auto cell = cells.at<Stored>(i);
    into[i] = static_cast<Decoded>(cell);
    if constexpr (std::is_floating_point_v<Decoded>) {
      if (is_packed_) into[i] = into[i] * static_cast<Decoded>(scale_) + static_cast<Decoded>(offset_);
    }
    if (!is_checked) continue;
    bool is_fill = false;
    for (const Stored fill : fills) is_fill |= cell == fill;
    if (!is_fill && !(cell < least) && !(cell > most)) continue;
    outside_ += is_fill ? 0 : 1;
    if constexpr (std::is_floating_point_v<Decoded>) {
      into[i] = NAN;
    } else {
      clear_bit(validity, i);
    }
  }
}

void Coding::decode(const StridedCells& cells, std::byte* into, uint8_t* validity) {
  with_code(stored_, [&]<class Stored>(Stored) {
    if (decoded_ == "f4") return decode_as<Stored>(cells, reinterpret_cast<float*>(into), validity);
    if (decoded_ == "f8") return decode_as<Stored>(cells, reinterpret_cast<double*>(into), validity);
    decode_as<Stored>(cells, reinterpret_cast<Stored*>(into), validity);
  });
}

void Coding::summarize(const std::string& name, Reporter& reporter) {
  if (outside_ == 0) return;
  reporter.summarize(fmt::format("{} of '{}' outside its valid range, taken as missing",
                                 counted(std::exchange(outside_, 0), "cell", "cells"), name));
}

bool counts_from_date(const Attributes& attributes) {
  return csv::lower_case(attributes.text("units")).find(kSince) != std::string::npos;
}

DateCoding::DateCoding(std::string code, const csv::TimeUnit& unit) : code_(std::move(code)) {
  set_unit(unit, unit.factor > 1 ? -6 : std::min(unit.exponent, -9));
}

void DateCoding::set_unit(const csv::TimeUnit& unit, int exponent) {
  tick_exp = exponent;
  unit_ = to_int64(unit.factor * csv::power_of_ten(unit.exponent - tick_exp));
}

std::optional<DateCoding> DateCoding::of(const Dataset& dataset, const Coding& coding, Reporter& reporter) {
  if (!counts_from_date(dataset.attributes)) return std::nullopt;
  const std::string units = dataset.attributes.text("units");
  const size_t since = csv::lower_case(units).find(kSince);
  const auto unit = csv::time_unit_named(units.substr(0, since));
  const auto epoch = read_epoch(csv::trimmed(std::string_view(units).substr(since + kSince.size())));
  const std::string calendar = csv::lower_case(dataset.attributes.text("calendar"));
  const bool is_mixed = calendar.empty() || calendar == "standard" || calendar == "gregorian";
  const bool is_real = is_mixed || lists(" proleptic_gregorian julian ", calendar);
  if (!unit || unit->exponent < -9 || !epoch || !is_real) {
    reporter.warn(Code::guessed, "the times of '{}' are read as numbers, because {} gives no real dates",
                  as_utf8(dataset.path),
                  is_real ? csv::shown(units) : "the calendar " + csv::shown(calendar));
    return std::nullopt;
  }
  DateCoding dates(coding.code(), *unit);
  // Nanoseconds reach only the years 1678 to 2262.
  const bool has_fine_fractions =
      is_float_code(dates.code_) && unit->factor == 1 && std::abs(epoch->year - 2000) <= 100;
  const bool is_fine =
      unit->exponent == -9 || epoch->attoseconds % 1'000'000'000'000 != 0 || has_fine_fractions;
  dates.set_unit(*unit, is_fine ? -9 : -6);
  dates.epoch_ = epoch->ticks(dates.tick_exp);
  if (calendar == "julian" ||
      (is_mixed && std::tuple(epoch->year, epoch->month, epoch->day) < std::tuple(1582, 10, 15)))
    dates.epoch_ += julian_lag(*epoch) * csv::kSecondsPerDay * csv::power_of_ten(-dates.tick_exp);

  const int minutes = epoch->offset.value_or(0) / 60;
  dates.zone = minutes == 0 ? "UTC"
                            : fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                                          std::abs(minutes) % 60);
  const std::string named = dataset.attributes.text("time_zone");
  if (named == kNoZone) dates.zone.clear();
  if (!named.empty() && named != kNoZone) {
    try {
      static_cast<void>(csv::Zone(named));
      dates.zone = named;
    } catch (const UsageError&) {
      reporter.warn(Code::guessed, "the zone {} is unknown, so the times are shown in UTC",
                    csv::shown(named));
    }
  }
  return dates;
}

template <class T>
int64_t DateCoding::ticks_of(T count) const {
  const auto refuse = [&] { return Error("the time {} is too far from 1970", count); };
  Int128 ticks = epoch_;
  if constexpr (std::is_integral_v<T>) {
    ticks += Int128{count} * unit_;
  } else {
    if (!(std::abs(count) < 0x1p63)) throw refuse();
    const auto whole = static_cast<int64_t>(count);
    ticks += Int128{whole} * unit_;
    if (const T fraction = count - static_cast<T>(whole); fraction != 0) {
      const long double last_bit = std::abs(count) - std::nextafter(std::abs(count), T{0});
      ticks += static_cast<int64_t>(round_within(static_cast<long double>(fraction) * unit_, last_bit * unit_,
                                                 tick_exp == -9 ? 1'000'000'000 : 1'000'000));
    }
  }
  if (ticks != static_cast<int64_t>(ticks)) throw refuse();
  return static_cast<int64_t>(ticks);
}

void DateCoding::decode(const std::byte* cells, std::span<int64_t> ticks, uint8_t* validity) const {
  with_code(code_, [&]<class T>(T) {
    const auto* counts = reinterpret_cast<const T*>(cells);
    for (int64_t i = 0; i < std::ssize(ticks); ++i) {
      // NumPy's NaT is the least int64.
      if (std::isnan(counts[i]) ||
          (std::is_same_v<T, int64_t> && counts[i] == std::numeric_limits<T>::lowest()))
        clear_bit(validity, i);
      ticks[i] = (validity[i / 8] >> i % 8 & 1) != 0 ? ticks_of(counts[i]) : 0;
    }
  });
}

}  // namespace sig::hdf5
