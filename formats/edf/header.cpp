#include "formats/edf/header.h"

#include <glib.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include "formats/binary/records.h"
#include "formats/table/dates.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"

namespace sig::edf {
namespace {

constexpr size_t kFixedBytes = 256;
constexpr std::string_view kBdfVersion(
    "\xFF"
    "BIOSEMI");

struct TextField {
  std::string Signal::*member;
  size_t width;
};
// The header has one field of all signals, and then the next.
constexpr auto kTextFields = std::to_array<TextField>({{&Signal::label, 16},
                                                       {&Signal::transducer, 80},
                                                       {&Signal::unit, 8},
                                                       {&Signal::physical_min, 8},
                                                       {&Signal::physical_max, 8},
                                                       {&Signal::digital_min, 8},
                                                       {&Signal::digital_max, 8},
                                                       {&Signal::filter, 80}});

template <class T>
using GlibBlock = std::unique_ptr<T, decltype(&g_free)>;

std::string take_field(std::string_view& bytes, size_t width) {
  const std::string_view field = bytes.substr(0, width);
  bytes.remove_prefix(field.size());
  return as_utf8(csv::trimmed(field.substr(0, field.find('\0'))));
}

// Some programs write a decimal comma.
std::string with_point(std::string text) {
  std::ranges::replace(text, ',', '.');
  return text;
}

[[noreturn]] void refuse_field(std::string_view what, std::string_view text) {
  throw Error(at("header"), "{} is {}, which is not valid", what, csv::shown(text));
}

int64_t whole_field(const std::string& text, std::string_view what, int64_t least, int64_t most = INT32_MAX) {
  const auto number = parse_rational(with_point(text));
  if (!number || number->den() != 1 || number->num() < least || number->num() > most)
    refuse_field(what, text);
  return static_cast<int64_t>(number->num());
}

double real_field(const std::string& text, std::string_view what) {
  const auto number = csv::read_number(with_point(text), {});
  const double value = number ? csv::value_of<double>(*number) : NAN;
  if (!std::isfinite(value)) refuse_field(what, text);
  return value;
}

// The numbers in text such as "24.04.89".
std::vector<int> numbers_in(std::string_view text) {
  std::vector<int> numbers;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!csv::is_digit(text[i])) continue;
    if (i == 0 || !csv::is_digit(text[i - 1])) numbers.push_back(0);
    numbers.back() = std::min(10 * numbers.back() + (text[i] - '0'), 10'000);
  }
  return numbers;
}

// Two digits of a year stand for 1985 to 2084. EDF+ has all four in the field for the recording.
void set_start(Header& header, std::string_view day_text, std::string_view clock_text) {
  std::vector<int> day = numbers_in(day_text);
  const std::vector<int> clock = numbers_in(clock_text);
  if (day.size() == 3) day[2] += day[2] < 85 ? 2000 : 1900;
  if (header.kind != Header::plain && header.recording.starts_with("Startdate ") && day.size() >= 2) {
    const std::vector<int> full = numbers_in(std::string_view(header.recording).substr(10, 11));
    const bool is_date =
        header.recording.size() > 10 && csv::is_digit(header.recording[10]) && full.size() == 2;
    if (is_date && full[1] >= 1900 && full[1] < 2200 && (day.size() == 2 || full[1] % 100 == day[2] % 100))
      day = {day[0], day[1], full[1]};
  }
  csv::Date date{.has_day = true, .has_clock = true, .year = 1985, .offset = {}};
  const auto try_to_set = [&](const std::vector<int>& numbers, std::array<int csv::Date::*, 3> parts) {
    csv::Date tried = date;
    for (size_t i = 0; i < parts.size() && numbers.size() == parts.size(); ++i) tried.*parts[i] = numbers[i];
    const bool is_valid =
        numbers.size() == parts.size() && tried.exists() && tried.year < 2200 && tried.hour < 24;
    if (is_valid) date = tried;
    header.has_valid_start = header.has_valid_start && is_valid;
  };
  try_to_set(day, {&csv::Date::day, &csv::Date::month, &csv::Date::year});
  try_to_set(clock, {&csv::Date::hour, &csv::Date::minute, &csv::Date::second});
  header.start = date.local_seconds();
}

void put_field(std::string& bytes, std::string text, size_t width) {
  csv::replace_first(text, "°", "deg");
  std::string ascii;
  for (const gchar* c = text.c_str(); *c != '\0'; c = g_utf8_next_char(c)) {
    const gunichar code = g_utf8_get_char(c);
    ascii +=
        code >= ' ' && code <= '~' ? static_cast<char>(code) : (code == U'µ' || code == U'μ' ? 'u' : '_');
  }
  ascii.resize(width, ' ');
  bytes += ascii;
}

std::string date_text(const std::string& pattern, int64_t seconds) {
  std::string text;
  csv::append_date(text, pattern, seconds);
  return text;
}

}  // namespace

std::optional<Calibration> Signal::calibration() const {
  const auto of_signal = [this](const char* what) {
    return fmt::format("the {} of {}", what, csv::shown(label));
  };
  const double low = real_field(physical_min, of_signal("physical minimum"));
  const double high = real_field(physical_max, of_signal("physical maximum"));
  const auto least = static_cast<int32_t>(whole_field(digital_min, of_signal("digital minimum"), INT32_MIN));
  const auto most = static_cast<int32_t>(whole_field(digital_max, of_signal("digital maximum"), INT32_MIN));
  const double gain = least == most ? 0 : (high - low) / (most - least);
  if (!std::isnormal(gain)) return std::nullopt;
  return Calibration{gain, high / gain - most, std::min(least, most), std::max(least, most)};
}

std::vector<std::string> Header::column_names() const {
  std::vector<std::string> names;
  std::map<std::string, int> uses;
  for (const Signal& signal : signals) {
    const std::string label =
        signal.label.empty() ? fmt::format("signal {}", names.size() + 1) : signal.label;
    const int use = ++uses[label];
    names.push_back(use == 1 ? label : fmt::format("{} ({})", label, use));
  }
  return names;
}

void Header::lay_out() {
  record_bytes = 0;
  for (Signal& signal : signals) {
    signal.offset = record_bytes;
    record_bytes += signal.samples * sample_bytes();
  }
  if (record_bytes == 0 || record_bytes > kLargestRecord)
    throw Error(at("header"), "a data record has {} bytes, and may have from 1 byte to 1 GiB", record_bytes);
}

std::string read_header_bytes(ByteSource& source) {
  std::string bytes;
  const auto read_to = [&](size_t size) {
    const size_t held = bytes.size();
    bytes.resize(size);
    bytes.resize(held + read_fully(source, std::as_writable_bytes(std::span(bytes).subspan(held))));
  };
  read_to(kFixedBytes);
  if (!bytes.starts_with(kBdfVersion) && csv::trimmed(std::string_view(bytes).substr(0, 8)) != "0")
    throw Error("this is no EDF or BDF file: it does not start like one");
  if (bytes.size() == kFixedBytes) {
    std::string_view last = std::string_view(bytes).substr(kFixedBytes - 4);
    read_to(kFixedBytes * (1 + whole_field(take_field(last, 4), "the number of signals", 1, 9999)));
  }
  return bytes;
}

Header parse_header(std::string_view bytes) {
  const size_t size = bytes.size();
  const auto check_size = [&](size_t needed) {
    if (size < needed) throw Error("the file is cut off within its header, after {} bytes", size);
  };
  check_size(kFixedBytes);
  Header header;
  header.is_bdf = bytes.starts_with(kBdfVersion);
  take_field(bytes, 8);
  header.patient = take_field(bytes, 80);
  header.recording = take_field(bytes, 80);
  const std::string day = take_field(bytes, 8);
  const std::string clock = take_field(bytes, 8);
  const std::string stated_size = take_field(bytes, 8);
  const std::string kind = take_field(bytes, 44);
  if (kind.starts_with("EDF+") || kind.starts_with("BDF+"))
    header.kind = kind.size() > 4 && kind[4] == 'D' ? Header::discontinuous : Header::continuous;
  set_start(header, day, clock);
  if (const int64_t count = whole_field(take_field(bytes, 8), "the number of records", -1); count > 0)
    header.records = count;
  const std::string duration = take_field(bytes, 8);
  header.duration = parse_rational(with_point(duration)).value_or(-1);
  if (header.duration < 0 || header.duration > 100'000'000 || (header.duration * kSecond).den() != 1)
    refuse_field("the duration of a record", duration);
  header.signals.resize(whole_field(take_field(bytes, 4), "the number of signals", 1, 9999));
  if (whole_field(stated_size, "the size of the header", 0) != header.size()) {
    throw Error(at("header"), "it claims {} bytes, but with {} it has {}", stated_size,
                counted(header.signals.size(), "signal", "signals"), header.size());
  }
  check_size(header.size());

  for (const auto& [member, width] : kTextFields) {
    for (Signal& signal : header.signals) signal.*member = take_field(bytes, width);
  }
  for (Signal& signal : header.signals)
    signal.samples =
        whole_field(take_field(bytes, 8), "the number of samples of " + csv::shown(signal.label), 0);
  header.lay_out();
  return header;
}

std::string format_header(const Header& header) {
  std::string bytes(header.is_bdf ? kBdfVersion : "0       ");
  put_field(bytes, header.patient, 80);
  put_field(bytes, header.recording, 80);
  put_field(bytes, date_text("%d.%m.%y%H.%M.%S", header.start), 16);
  put_field(bytes, std::to_string(header.size()), 8);
  const std::string plus =
      fmt::format("{}DF+{}", header.is_bdf ? 'B' : 'E', header.kind == Header::continuous ? 'C' : 'D');
  put_field(bytes, header.kind != Header::plain ? plus : (header.is_bdf ? "24BIT" : ""), 44);
  put_field(bytes, std::to_string(header.records.value_or(-1)), 8);
  const std::string duration = seconds_text(to_int64((header.duration * kSecond).round()));
  put_field(bytes, duration.substr(duration.size() > 8 && duration.starts_with("0.") ? 1 : 0), 8);
  put_field(bytes, std::to_string(header.signals.size()), 4);
  for (const auto& [member, width] : kTextFields) {
    const bool is_number = width == 8 && member != &Signal::unit;
    for (const Signal& signal : header.signals)
      put_field(bytes, is_number ? with_point(signal.*member) : signal.*member, width);
  }
  for (const Signal& signal : header.signals) put_field(bytes, std::to_string(signal.samples), 8);
  bytes.resize(header.size(), ' ');
  return bytes;
}

std::string as_utf8(std::string_view text) {
  if (text.empty() || g_utf8_validate_len(text.data(), text.size(), nullptr) != FALSE)
    return std::string(text);
  const GlibBlock<gchar> converted(
      g_convert(text.data(), std::ssize(text), "UTF-8", "ISO-8859-1", nullptr, nullptr, nullptr), g_free);
  return converted ? converted.get() : "";
}

std::string seconds_text(int64_t nanoseconds) {
  std::string text = fmt::format("{}{}.{:09}", nanoseconds < 0 ? "-" : "", std::abs(nanoseconds / kSecond),
                                 std::abs(nanoseconds % kSecond));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string start_date_text(int64_t seconds) {
  std::string text = date_text("%d-%b-%Y", seconds);
  for (char& c : text) c = g_ascii_toupper(c);
  return text;
}

void store_source(std::string_view header_bytes, int64_t zero, int64_t samples, Schema& schema) {
  const auto* bytes = reinterpret_cast<const guchar*>(header_bytes.data());
  schema.notes["edf-header"] = GlibBlock<gchar>(g_base64_encode(bytes, header_bytes.size()), g_free).get();
  schema.notes["edf-zero"] = std::to_string(zero);
  schema.notes["edf-samples"] = std::to_string(samples);
}

std::optional<Source> load_source(const Schema& schema) {
  const auto note = [&](const char* key) {
    const auto found = schema.notes.find(key);
    return found != schema.notes.end() ? found->second.c_str() : "";
  };
  if (!schema.notes.contains("edf-header")) return std::nullopt;
  gsize size = 0;
  const GlibBlock<guchar> bytes(g_base64_decode(note("edf-header"), &size), g_free);
  return Source{parse_header({reinterpret_cast<const char*>(bytes.get()), size}),
                g_ascii_strtoll(note("edf-zero"), nullptr, 10),
                g_ascii_strtoll(note("edf-samples"), nullptr, 10)};
}

}  // namespace sig::edf
