// The vector paths for numbers, on every instruction set, against the standard library.

#include <fmt/format.h>
#include <hwy/targets.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <random>

#include "formats/csv/cells.h"
#include "formats/table/dates.h"
#include "formats/text/number_text.h"
#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

class Numbers : public testing::TestWithParam<int64_t> {
 protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  // Any bits, short decimals, few bits (which make ties), and the neighbours of powers of two and ten.
  template <class T>
  std::vector<T> hard_values(int count) {
    using Limits = std::numeric_limits<T>;
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    std::vector<T> values = {0, -T{0}, Limits::infinity(), -Limits::infinity(), Limits::max()};
    const auto add_around = [&](T value) {
      values.insert(values.end(), {value, std::nextafter(value, T{0}), std::nextafter(value, Limits::max())});
    };
    for (int i = Limits::min_exponent - Limits::digits; i < Limits::max_exponent; ++i)
      add_around(std::ldexp(T{1}, i));
    for (int i = Limits::min_exponent10; i <= Limits::max_exponent10; ++i)
      add_around(static_cast<T>(std::stod(fmt::format("1e{}", i))));
    for (int i = 0; i < count; ++i) {
      if (const T any = std::bit_cast<T>(static_cast<Bits>(engine_())); !std::isnan(any))
        values.push_back(any);
      const auto whole = static_cast<double>(static_cast<int64_t>(engine_()) >> engine_() % 64);
      values.push_back(static_cast<T>(whole / std::pow(10, engine_() % 23)));
      values.push_back(static_cast<T>(std::ldexp(whole, -static_cast<int>(engine_() % 70))));
    }
    return values;
  }

  template <class T>
  static std::string plain_text(T value, int digits) {
    if (digits > 0) return fmt::format("{:.{}g}", double{value}, digits);
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific);
    const double shortest = std::strtod(text.data(), nullptr);
    if (shortest != 0 && (std::abs(shortest) < 1e-4 || std::abs(shortest) >= 1e16)) return text.data();
    return fmt::format("{}", shortest);
  }

  template <class T>
  void check_spelling(int digits, int count) {
    const std::vector<T> values = hard_values<T>(count);
    std::vector<csv::NumberText> texts(values.size());
    csv::format_numbers(values, digits, '.', texts.data());
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(std::string(texts[i].chars.data(), texts[i].size), plain_text(values[i], digits))
          << std::hexfloat << values[i] << " with " << digits << " digits";
    }
  }

  std::string any_decimal() {
    std::string text = engine_() % 2 == 0 ? "-" : engine_() % 16 == 0 ? "+" : "";
    const auto add_digits = [&](uint64_t count) {
      while (count-- > 0) text += static_cast<char>('0' + engine_() % 10);
    };
    text += static_cast<char>('1' + engine_() % 9);
    add_digits(engine_() % 9);
    if (engine_() % 8 != 0) {
      text += '.';
      add_digits(1 + engine_() % 12);
    }
    if (engine_() % 16 == 0) text += fmt::format("e{:+03}", static_cast<int>(engine_() % 40) - 20);
    return text;
  }

  template <class T>
  void check_parsing(const std::string& separator, char mark, const std::string& quote,
                     const std::string& line_end) {
    std::string table = fmt::format("time_ns{0}a{0}b{0}c{1}", separator, line_end);
    std::vector<T> wanted;
    std::vector<int64_t> times;
    for (int64_t row = 0; row < 4000; ++row) {
      times.push_back(row * row * row * row * row + row);
      table += fmt::format("{0}{1}{0}", quote, times.back());
      for (int column = 0; column < 3; ++column) {
        // Row 7 lies midway between two floats.
        std::string text = row == 7 ? "16777219" : any_decimal();
        if (separator != " " && engine_() % 50 == 0) text = "";
        const T value =
            sizeof(T) == 4 ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr);
        wanted.push_back(text.empty() ? std::numeric_limits<T>::quiet_NaN() : value);
        std::ranges::replace(text, '.', mark);
        table += fmt::format("{0}{1}{2}{1}", separator, quote, text);
      }
      table += line_end;
    }
    const Read got = read(table, {{{"type", sizeof(T) == 4 ? "f32" : "f64"}}});
    EXPECT_EQ(got.times(), times);
    EXPECT_EQ(got.lines().back(), 4001);
    std::vector<T> values;
    for (const Rows& rows : got.buffers) std::ranges::copy(rows.values.as<T>(), std::back_inserter(values));
    ASSERT_EQ(values.size(), wanted.size());
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_TRUE(values[i] == wanted[i] || (std::isnan(values[i]) && std::isnan(wanted[i]))) << "cell " << i;
  }

  std::mt19937_64 engine_{7};
};

TEST_P(Numbers, TakeTheShortestTextThatReadsBack) {
  check_spelling<double>(0, 30'000);
  check_spelling<float>(0, 30'000);
}

TEST_P(Numbers, AreRoundedToAnyDigitsAsPrintfDoes) {
  for (int digits = 1; digits <= 17; ++digits) {
    check_spelling<double>(digits, 1000);
    check_spelling<float>(digits, 1000);
  }
}

TEST_P(Numbers, AreReadAsStrtodDoes) {
  check_parsing<double>(",", '.', "", "\n");
  check_parsing<float>(",", '.', "", "\n");
  check_parsing<double>(";", ',', "", "\r\n");
  check_parsing<double>(" ", '.', "", " \n");
  check_parsing<double>(" ", '.', "", "\n");
  check_parsing<double>(", ", '.', "\"", ",\r");
}

// A text column at the end keeps rows off the path for whole rows.
TEST_P(Numbers, OddCellsAmongPlainRowsReadAsAnywhere) {
  const std::vector<std::string> odd = {"",   "NA",    "-",  ".",   "1.2.3", "1-2",
                                        ".5", "5.",    "-0", "-.5", "1e3",   " 7 ",
                                        "x1", "\"3\"", "+4", "--1", "inf",   "0000000000000001.5"};
  std::string bare = "a,time,b\n";
  std::string labelled = "a,time,b,label\n";
  for (int row = 0; row < 20'000; ++row) {
    const auto or_odd = [&](const std::string& cell) {
      return engine_() % 100 == 0 ? odd[engine_() % odd.size()] : cell;
    };
    const std::string line = fmt::format("{},{},{}", or_odd(any_decimal()), row, or_odd("0.5"));
    const char* const end = engine_() % 300 == 0 ? "\n\n# note\r\n" : "\n";
    bare += line + end;
    labelled += line + ",x" + end;
  }
  const How how = {{{"select", "a,b"}}};
  const Read quick = read(bare, how);
  const Read careful = read(labelled, how);
  EXPECT_TRUE(quick.text() == careful.text());
  EXPECT_TRUE(quick.lines() == careful.lines());
  EXPECT_EQ(quick.warnings, careful.warnings);
}

TEST_P(Numbers, LinesAreCountedAtAnyLength) {
  std::string text;
  for (int64_t lines = 0; text.size() < 300;) {
    ASSERT_EQ(csv::count_lines(text), lines) << text.size();
    ASSERT_TRUE(csv::is_ascii(text));
    ASSERT_FALSE(csv::is_ascii(std::string(text).append("\xB0").append(text)));
    const char c = "a\r\n"[engine_() % 3];
    lines += c == '\r' || (c == '\n' && !text.ends_with('\r')) ? 1 : 0;
    text += c;
  }
}

INSTANTIATE_TEST_SUITE_P(Csv, Numbers, testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST(CsvNumbers, AQuotedHeaderOfNumbersIsNoRowWhereFilesWereJoined) {
  const std::string file = "\"id\",\"900\",\"902\"\na,1,2\n";
  EXPECT_EQ(plain(file + file, {.hint = ReadHint::regrid}), "id,900,902\na,1,2\na,1,2\n");
}

TEST(CsvNumbers, RegridKeepsAFirstRowWithALabelAndNoValues) {
  EXPECT_EQ(plain("id,x,y\na,,\nb,1,2\n", {.hint = ReadHint::regrid}), "id,x,y\na,,\nb,1,2\n");
}

TEST(CsvNumbers, TheTextIsTheSameOnAnyNumberOfThreads) {
  std::string table = "time,a\n";
  for (int row = 0; row < 300'000; ++row) table += fmt::format("{},{}.5\n", row, row % 977);
  for (const int64_t threads : {0, 1, 2})
    EXPECT_TRUE(read(table, {{{"threads", threads}}}).text({{"threads", threads}}) == table) << threads;
}

TEST(CsvNumbers, AnOpenQuoteIsFoundAsByAWalkThroughAllCells) {
  std::mt19937 engine(7);
  std::vector<csv::Cell> cells;
  for (int i = 0; i < 50'000; ++i) {
    std::string text;
    for (uint32_t size = engine() % 12; size > 0; --size) text += "\"\"a, \n"[engine() % 6];
    text += '\n';
    const char separator = i % 2 == 0 ? ',' : csv::kSpaces;
    bool is_open = false;
    for (csv::Cursor cursor(text, separator, csv::Quotes::any_lines); !cursor.done();
         is_open |= cursor.open_quote())
      cursor.read_row(cells);
    ASSERT_EQ(csv::find_open_row(text, separator, csv::Quotes::any_lines) != std::string_view::npos, is_open)
        << text;
  }
}

TEST(CsvNumbers, IsoDatesAreReadAsByTheWholeScanner) {
  std::mt19937 engine(7);
  const auto fields = [](const std::optional<csv::Date>& date) {
    return date ? fmt::format("{} {} {} {} {}", date->exists() ? date->ticks(-9) : 0, date->decimals,
                              date->offset.value_or(-1), date->has_clock, date->needs_order)
                : "none";
  };
  for (int i = 0; i < 20'000; ++i) {
    std::string text = "2026-03-14T10:07:09";
    text += std::array{"", ".25", ",5Z", "+01:00", ".125 CET", " PM", ":250"}[engine() % 7];
    text[engine() % text.size()] = "019 -:T.Z"[engine() % 9];
    std::string pattern;
    ASSERT_EQ(fields(csv::scan_date(text, csv::DateOrder::mdy)),
              fields(csv::scan_date(text, csv::DateOrder::mdy, &pattern)))
        << text;
  }
}

TEST(CsvNumbers, DatesOfNumbersAreWrittenAsStrftimeDoes) {
  std::mt19937_64 engine(7);
  for (int i = 0; i < 2000; ++i) {
    const auto time = static_cast<int64_t>(engine() % 200'000'000'000) - 30'000'000'000;
    std::string quick;
    std::string by_strftime;
    csv::append_date(quick, "%Y-%m-%d %H:%M:%S %y", time);
    csv::append_date(by_strftime, "%F %T %y", time);
    ASSERT_EQ(quick, by_strftime);
  }
}

}  // namespace
}  // namespace sig::test
