#include "formats/table/labels.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/words.h"

namespace sig::csv {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kTimeWords =
    " time timestamp timestamps times datetime stamp epoch unixtime utc elapsed zeit zeitstempel uhrzeit "
    "temps "
    "heure horodatage tiempo hora tempo tijd tid czas время 时间 時間 時刻 시간 ";
constexpr std::string_view kDateWords = " date datum fecha дата 日期 日付 日時 날짜 ";
// These name a time only when they are the whole name.
constexpr std::string_view kTimeNames =
    " t ts when xvalue sec secs second seconds millis milliseconds micros microseconds nanos nanoseconds ";
constexpr std::string_view kIdentifierWords = " id no nr code serial zip station site sample subject ";
constexpr std::string_view kFaultWords =
    " err error fail failed fault bad invalid over under ovf overflow overload overrange timeout off offline "
    "nodata nd n.d. bdl lod loq trace ";
constexpr std::string_view kUnits =
    " % - 1 V mV uV µV kV Volt Volts volt volts A mA uA µA Amp Ampere W mW kW Wh kWh Hz kHz MHz m mm cm km "
    "um µm "
    "nm g mg kg N kN Nm Pa hPa kPa MPa bar mbar psi K C F degC degF deg rad rpm dB dBm ppm ppb lux lx Ohm "
    "ohm uT "
    "µT mT l L ml mL unit units Unit Units TS RN Avg Smp Tot yr mo dy mn ";

bool is_time_word(const std::string& word) {
  return lists(kTimeWords, word) || lists(kDateWords, word) || word.starts_with("timestamp") ||
         word.ends_with("time") || word.ends_with("zeit");
}

bool is_count(const std::string& word) { return std::ranges::all_of(word, is_digit); }

// The unit that `words[i]` names, but none in "time of day", "Day 1", "last 24 hours" or "US Eastern".
std::optional<TimeUnit> unit_at(std::span<const std::string> words, size_t i) {
  const auto unit = time_unit_named(words[i]);
  const std::string before = i > 0 ? words[i - 1] : "-";
  const std::string after = i + 1 < words.size() ? words[i + 1] : "-";
  if (!unit || before == "of" || lists(" eastern central mountain pacific ", after)) return std::nullopt;
  return unit->factor > 1 && (is_count(after) || (is_count(before) && before != "1")) ? std::nullopt : unit;
}

// "min", "10ms", "milliseconden".
bool may_be_unit(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of("0123456789"), word.size()));
  const auto starts = [&](std::string_view stem) { return word.starts_with(stem); };
  return time_unit_named(word) || lists(" milli micro mikro nano std tick ticks ", word) ||
         std::ranges::any_of(std::array{"millis", "micros", "mikros", "nanos"}, starts);
}

}  // namespace

std::optional<TimeUnit> time_unit_named(std::string_view word) {
  static constexpr auto kSpellings = std::to_array<std::pair<std::string_view, TimeUnit>>({
      {" millis ", {"ms", -3}},
      {" micros ", {"us", -6}},
      {" nanos ", {"ns", -9}},
      {" min mins minute minutes minuten minutos minuti мин ", {"min", 0, 60}},
      {" h hr hrs hour hours stunden heures horas ", {"h", 0, 3'600}},
      {" d day days tage jours ", {"d", 0, 86'400}},
  });
  static constexpr std::string_view kSeconds =
      " s sec secs second seconds sek sekunde sekunden seconde secondes segundos secondi с сек ";
  static constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, TimeUnit>>({
      {" m milli mili м ", {"ms", -3}},
      {" u µ μ micro mikro мк ", {"us", -6}},
      {" n nano н ", {"ns", -9}},
      {" p pico ", {"ps", -12}},
      {" f femto ", {"fs", -15}},
  });
  if (std::ranges::any_of(word, is_digit)) return std::nullopt;
  const std::vector<std::string> words = words_of(lower_case(word));
  if (words.size() != 1) return std::nullopt;
  const std::string_view whole = words[0];
  for (const auto& [spellings, unit] : kSpellings) {
    if (lists(spellings, whole)) return unit;
  }
  if (lists(kSeconds, whole)) return TimeUnit();
  for (size_t cut = 1; cut <= 5 && cut < whole.size(); ++cut) {
    if (!lists(kSeconds, whole.substr(cut))) continue;
    for (const auto& [prefixes, unit] : kPrefixes) {
      if (lists(prefixes, whole.substr(0, cut))) return unit;
    }
  }
  return std::nullopt;
}

std::optional<TimeUnit> time_unit_in(std::string_view name) {
  // A unit in brackets takes precedence. It is not split at capitals, so "mS" is one word.
  const size_t bracket = name.find_first_of("([");
  if (bracket != std::string_view::npos) {
    const std::vector<std::string> words = words_of(lower_case(name.substr(bracket)));
    for (size_t i = 0; i < words.size(); ++i) {
      if (const auto unit = unit_at(words, i)) return unit;
    }
  }
  for (const std::vector<std::string>& words : {words_of(lower_case(name)), words_of(name)}) {
    for (size_t i = words.size(); i-- > 0;) {
      const auto unit = unit_at(words, i);
      // "min" in T_min and "h" for a height are not units.
      const bool is_clear = words[i].size() > 3 || words[i] == "day" || name.starts_with("t/") ||
                            name.starts_with("t /") ||
                            (i > 0 && (words[i - 1] == "in" || is_time_word(words[i - 1])));
      const bool is_placed = i + 1 == words.size() || (words[i].size() > 3 && words[i].ends_with('s'));
      if (unit && (unit->factor == 1 || (is_clear && is_placed))) return unit;
    }
  }
  const std::string joined = lower_case(name);  // "timestampms"
  for (const std::string_view stem : {"timestamp", "time"}) {
    if (joined.starts_with(stem) && joined.size() > stem.size() + 1)
      return time_unit_named(joined.substr(stem.size()));
  }
  return std::nullopt;
}

std::optional<Rational> seconds_in(std::string_view text, const TimeUnit& usual_unit) {
  const size_t unit_at = text.find_last_of("0123456789") + 1;
  const std::string_view suffix = trimmed(text.substr(unit_at));
  const std::optional<TimeUnit> unit = suffix.empty() ? usual_unit : time_unit_named(suffix);
  const auto number = read_number(text.substr(0, unit_at), {});
  const auto value = parse_rational(number ? std::string_view(number->text) : text.substr(0, unit_at));
  if (!unit || !value) return std::nullopt;
  return *value * unit->factor * Rational::power_of_ten(unit->exponent);
}

Likeness time_likeness(std::string_view name) {
  const size_t bracket = std::min(name.find_first_of("(["), name.size());
  std::vector<std::string> words = words_of(name.substr(0, bracket));
  const bool has_unit = time_unit_in(name).has_value();
  if (words.size() > 1 && has_unit && time_unit_named(words.back())) words.pop_back();
  if (words.size() > 1 && words.back() == "in") words.pop_back();
  std::string whole;
  for (const std::string& word : words) whole += word;
  if (name == "t/h" || name == "t/d") return Likeness::partial;  // May be tonnes.
  if (whole == "t" && !has_unit) {                               // T is as often a temperature.
    if (bracket < name.size()) return Likeness::none;
    if (name.starts_with('T')) return Likeness::partial;
  }
  if (lists(kTimeWords, whole) || lists(kDateWords, whole) || lists(kTimeNames, whole))
    return Likeness::exact;
  const bool only_unit = words.size() == 1 && has_unit && whole.size() > 1 && time_unit_named(whole) &&
                         time_unit_named(whole)->factor == 1;
  return only_unit || std::ranges::any_of(words, is_time_word) ? Likeness::partial : Likeness::none;
}

bool mentions_date(std::string_view name) {
  return std::ranges::any_of(
      words_of(name), [](const std::string& word) { return lists(kDateWords, word) || word == "datetime"; });
}

bool has_odd_unit(std::string_view name) {
  const bool has_unit = time_unit_in(name).has_value();
  const size_t bracket = name.find_first_of("([");
  if (!has_unit && bracket != std::string_view::npos && !words_of(name.substr(bracket)).empty()) return true;
  const std::vector<std::string> words = words_of(name);
  for (size_t i = 0; i < words.size(); ++i) {
    if (!may_be_unit(words[i])) continue;
    const std::string before = i > 0 ? words[i - 1] : "-";
    const bool is_one = before == "1" && (i < 2 || !is_count(words[i - 2]));  // Not the 1 of "0.1 s".
    if (has_unit ? is_digit(before[0]) && !is_one : before != "of") return true;
  }
  return false;
}

bool names_identifier(std::string_view name) {
  return std::ranges::any_of(words_of(name),
                             [](const std::string& word) { return lists(kIdentifierWords, word); });
}

bool is_fault_word(std::string_view cell) {
  return lists(kFaultWords, lower_case(cell)) || cell == "MM" ||
         (cell.starts_with('#') && cell.ends_with('!')) ||
         (cell.size() > 1 && cell[0] == '<' && is_digit(cell[1]));
}

bool is_unit(std::string_view cell) {
  if (cell.empty() || cell.size() > 24) return false;
  if (cell[0] == '[' || cell[0] == '(' || cell.starts_with("°") || cell[0] == '%') return true;
  const std::string_view first = cell.substr(0, cell.find_first_of("/^*"));
  const std::string lower = lower_case(cell);
  return lists(kUnits, first) || time_unit_named(first) || lower.find("yyyy") != std::string::npos ||
         lower.starts_with("hh:");
}

}  // namespace sig::csv
