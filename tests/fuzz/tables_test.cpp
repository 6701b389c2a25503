// Generators of tables: one for layouts and numbers, and one for dates.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "tests/fuzz/fuzzer.h"

namespace sig::test::fuzz {
namespace {

constexpr int64_t kSecond = 1'000'000'000;

Sample empty_table() {
  Sample sample;
  sample.extension = ".csv";
  sample.words = {",",    ";", "\t", " ",    "\n",   "\r",           "\r\n",     "\"",   "\"\"",
                  "#",    ".", "-",  "+",    "e",    "e-",           "'",        "NaN",  "[ms]",
                  "\n\n", ":", "/",  "(us)", "\xFF", "\xEF\xBB\xBF", "\xC2\xA0", "time", {'\0'}};
  sample.other_flags = {{}, {}, {}, {}, {{"time", "#1"}}, {{"time", "#1,#2"}}, {{"input-rate", "3"}}};
  return sample;
}

std::string number_text(Random& random, int style, int digits) {
  const double value = static_cast<double>(random.between(-999'999'999, 999'999'999)) / 7e3;
  if (style == 0) return std::to_string(random.between(-99, random.pick({9, 999'999})));
  if (style == 1) return fmt::format("{:.{}f}", value / random.pick({1, 1000, 1000'000}), digits);
  if (style == 2) return fmt::format("{:.{}e}", value * std::pow(10, random.between(-30, 30)), digits);
  return fmt::format("{}", value / 1000);
}

std::string as_utf16(const std::string& ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

// How a program spells its tables.
struct Dialect {
  explicit Dialect(Random& random)
      : separator(random.pick({',', ',', ';', '\t', '|', ' '})),
        decimal(separator == ';' ? ',' : '.'),
        line_end(random.word({"\n", "\n", "\r\n", "\r"})),
        style(static_cast<int>(random.between(0, 4))),
        digits(static_cast<int>(random.between(1, random.pick({6, 22})))),
        has_holes(random.one_in(3)),
        is_f32(random.one_in(3)) {}

  void add_cell(Sample& sample, Random& random) const {
    sample.bytes += separator;
    if (has_holes && random.one_in(20)) {
      sample.bytes += separator == ' ' ? "NaN" : random.word({"", "NaN", "NA"});
      sample.values.push_back(NAN);
      return;
    }
    std::string text = number_text(random, style == 4 ? random.pick({0, 1, 2, 3}) : style, digits);
    sample.values.push_back(is_f32 ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr));
    std::ranges::replace(text, '.', decimal);
    sample.bytes += text;
  }

  char separator;
  char decimal;
  std::string line_end;
  int style;
  int digits;
  bool has_holes;
  bool is_f32;
};

Sample table(Random& random) {
  Sample sample = empty_table();
  sample.words.insert(sample.words.end(), {"X0,0\nDelta_X,1e-9\n", ",Start,Increment", "1.234,5", "1,234"});
  sample.other_flags.insert(sample.other_flags.end(), {{{"header", "no"}},
                                                       {{"skip", int64_t{2}}},
                                                       {{"select", "#2"}},
                                                       {{"where", "#2=1"}},
                                                       {{"missing", "0,x"}},
                                                       {{"decimal", "comma"}},
                                                       {{"separator", "space"}},
                                                       {{"encoding", "utf-16le"}}});
  const Dialect dialect(random);
  if (dialect.is_f32) sample.flags["type"] = "f32";
  const int64_t columns = random.between(1, random.pick({2, 8, 40}));
  // A few tables are longer than a block.
  const int64_t rows = random.one_in(400) ? 200'000 / columns : random.between(3, 3 + 400 / columns);
  const bool has_text = random.one_in(4);
  if (random.one_in(4)) sample.bytes += "# Run" + dialect.line_end + dialect.line_end;
  sample.bytes += "time";
  for (int64_t column = 0; column < columns; ++column)
    sample.bytes += fmt::format("{}v{}", dialect.separator, column);
  sample.bytes += (has_text ? dialect.separator + std::string("note") : "") + dialect.line_end;
  int64_t tenths = random.pick<int64_t>({0, 17'000'000'000});  // Of a second.
  for (int64_t row = 0; row < rows; ++row) {
    tenths += random.between(1, 30);
    sample.times.push_back(tenths * (kSecond / 10));
    sample.bytes += fmt::format("{}{}{}", tenths / 10, dialect.decimal, tenths % 10);
    for (int64_t column = 0; column < columns; ++column) dialect.add_cell(sample, random);
    if (has_text) sample.bytes += dialect.separator + random.word({"on", "off", "\"a b\"", R"("a ""b""")"});
    if (row + 1 < rows || !random.one_in(4)) sample.bytes += dialect.line_end;
  }
  if (random.one_in(10))
    sample.bytes = random.one_in(2) ? as_utf16(sample.bytes) : "\xEF\xBB\xBF" + sample.bytes;
  return sample;
}

struct Spelling {
  const char* pattern;  // For strftime. It ends in seconds, and may hold the separator.
  const char* flag = nullptr;
  const char* value = nullptr;
  const char* after = "";
};

std::string spelled(const char* pattern, time_t seconds) {
  std::tm parts{};
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, gmtime_r(&seconds, &parts))};
}

Sample dates(Random& random) {
  Sample sample = empty_table();
  sample.words.insert(sample.words.end(), {"T", "Z", "+14:00", "-0930", " PM", " UTC", "Feb", "Sat ", "24",
                                           "60", "31", "0000", "9999", "年", ".999999999999999999999"});
  sample.other_flags.insert(sample.other_flags.end(), {{{"timezone", "Europe/Berlin"}},
                                                       {{"timezone", "Pacific/Apia"}},
                                                       {{"date-order", "auto"}},
                                                       {{"date-order", "ymd"}},
                                                       {{"time-format", "%Y-%m-%dT%T.%f%z"}}});
  const auto spelling = random.pick<Spelling>({{"%Y-%m-%dT%H:%M:%S"},
                                               {"%Y-%m-%d %H:%M:%S"},
                                               {"%Y-%m-%d;%H:%M:%S"},
                                               {"%Y%m%dT%H%M%S"},
                                               {"%Y/%m/%d %H:%M:%S"},
                                               {"%d-%b-%Y %H:%M:%S"},
                                               {"%b %d, %Y %H:%M:%S"},
                                               {"%a %b %d %H:%M:%S", nullptr, nullptr, " %Y"},
                                               {"%d.%m.%Y %H:%M:%S", "date-order", "dmy"},
                                               {"%m/%d/%Y %I:%M:%S", "date-order", "mdy", " %p"},
                                               {"%Y_%j_%H_%M_%S", "time-format", "%Y_%j_%H_%M_%S"}});
  if (spelling.flag != nullptr) sample.flags[spelling.flag] = spelling.value;
  const std::string_view pattern = spelling.pattern;
  const int64_t digits = pattern.starts_with("%Y_") ? 0 : random.pick({0, 0, 3, 6, 9});
  const auto unit = static_cast<int64_t>(std::pow(10, 9 - digits));
  const int offset = pattern.starts_with("%Y-%m-%dT") ? random.pick({0, 0, 60, -210, 345}) : 0;  // Minutes.
  const int64_t longest_step = random.pick<int64_t>({1, 4000, 3'000'000}) * kSecond / unit;
  sample.bytes = pattern.find(';') != std::string_view::npos ? "date;time;v\n" : "time;v\n";
  int64_t time = random.between(86'400, 4'000'000'000) * kSecond;
  for (int64_t row = random.between(3, 120); row > 0; --row) {
    time += random.between(1, longest_step) * unit;
    const time_t local = time / kSecond + time_t{offset} * 60;
    sample.bytes += spelled(spelling.pattern, local);
    if (digits > 0) sample.bytes += fmt::format(".{:0{}}", time % kSecond / unit, digits);
    if (offset != 0) sample.bytes += fmt::format("{:+03}:{:02}", offset / 60, std::abs(offset) % 60);
    sample.bytes += fmt::format("{};{}\n", spelled(spelling.after, local), row);
    sample.times.push_back(time);
    sample.values.push_back(static_cast<double>(row));
  }
  return sample;
}

TEST(Fuzz, Csv) { run(table); }
TEST(Fuzz, Dates) { run(dates); }

}  // namespace
}  // namespace sig::test::fuzz
