// --time-format and --timezone mean what they say.
#include <array>
#include <ctime>

#include "formats/table/time_format.h"
#include "kernels/base/error.h"
#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr int64_t kNoon = 1'782'907'200;  // 2026-07-01T12:00:00Z

std::string one_row(const std::string& time) { return "time\tv\n" + time + "\t1\n"; }

double seconds_past_noon(const std::string& time, const Flags& flags) {
  return static_cast<double>(read(one_row(time), {flags}).times().at(0) - kNoon * 1'000'000'000) / 1e9;
}

TEST(CsvZone, AnOffsetIsEastOfUtc) {
  for (const auto& [zone, hours] : std::map<std::string, double>{{"UTC+2", 2},
                                                                 {"GMT+2", 2},
                                                                 {"utc+2", 2},
                                                                 {"UTC +02:00", 2},
                                                                 {"+02:00", 2},
                                                                 {"+2", 2},
                                                                 {"+0530", 5.5},
                                                                 {"UTC-03:30", -3.5},
                                                                 {"UTC\u22123", -3},
                                                                 {"utc", 0},
                                                                 {"Z", 0},
                                                                 {"Etc/GMT+2", -2},
                                                                 {"EST5EDT", -4},
                                                                 {"CET", 2}}) {
    EXPECT_EQ(seconds_past_noon("2026-07-01 12:00", {{"timezone", zone}}), -3600 * hours) << zone;
  }
  for (const std::string zone : {"UTC2", "UTC+25", "UTC+5.5", "CET+1", "EST-5", "CST", "Mars/Olympus"})
    EXPECT_THROW(read(one_row("2026-07-01"), {{{"timezone", zone}}}), UsageError) << zone;
}

TEST(CsvZone, AnAbbreviationWithSeveralMeaningsNeedsTheZone) {
  for (const std::string format : {"", "%F %R %Z"}) {
    const auto with = [&](const std::string& zone) {
      return Flags{{"time-format", format}, {"timezone", zone}};
    };
    EXPECT_EQ(seconds_past_noon("2026-07-01 14:00 CEST", with("")), 0);
    EXPECT_EQ(seconds_past_noon("2026-07-01 14:00 GMT+2", with("")), 0);
    EXPECT_EQ(seconds_past_noon("2026-07-01 17:30 IST", with("Asia/Kolkata")), 0);
    EXPECT_EQ(seconds_past_noon("2026-07-01 13:00 IST", with("Europe/Dublin")), 0);
    EXPECT_EQ(seconds_past_noon("2026-07-01 20:00 PST", with("Asia/Manila")), 0);
    for (const std::string zone : {"", "Europe/Berlin"}) {
      EXPECT_THAT(error_of(one_row("2026-07-01 12:00 CST"), {with(zone)}),
                  AllOf(HasSubstr("line 2: it has the zone 'CST'"), HasSubstr("--timezone")));
    }
    const std::string spring = one_row("2026-03-29 00:00 GMT") + "2026-03-29 02:00 BST\t2\n";
    EXPECT_THAT(error_of(spring, {with("")}), HasSubstr("line 3: it has the zone 'BST'"));
    const std::vector<int64_t> times = read(spring, {with("Europe/London")}).times();
    EXPECT_EQ(times.at(1) - times.at(0), 3'600'000'000'000);
  }
}

TEST(CsvTimeFormat, ReadsWhatStrftimeWrites) {
  for (const std::string pattern :
       {"%c", "%x %X", "%D %r", "%FT%T%z", "%C%y%m%d%H%M%S", "%Y.%j %R:%S", "%G-W%V-%u %T", "%g%V%a %T",
        "%Y %U %w %T", "%Y %W %A %T", "%A, %e %B %Y %l:%M:%S %P", "%-d %^b %y%t%k:%M:%S %p",
        "%EY-%Om-%Od%n%OH%%%OM%%%OS", "%a %F (%j, %G-%V) %T"}) {
    for (time_t time = 1'500'000'000; time < 1'900'000'000; time += 80'021) {
      std::tm fields{};
      std::array<char, 100> buffer{};
      std::string text(buffer.data(), std::strftime(buffer.data(), buffer.size(), pattern.c_str(),
                                                    gmtime_r(&time, &fields)));
      std::ranges::replace(text, '\n', ' ');
      const csv::Date date = csv::parse_date(text, csv::expand_pattern(pattern)).value_or(csv::Date());
      ASSERT_TRUE(date.exists()) << pattern << ": " << text;
      ASSERT_EQ(date.local_seconds(), time) << pattern << ": " << text;
    }
  }
}

TEST(CsvTimeFormat, EachDirectiveCountsAndIsWrittenBack) {
  for (const auto& [pattern, time, seconds] : std::vector<std::tuple<std::string, std::string, double>>{
           {"@%s", "@1782907201", 1},
           {"%s.%f UTC", "1782907200.25 UTC", 0.25},
           {"%s %z", "1782907200 +0200", 0},
           {"%F %I:%M %p", "2026-07-01 12:00 AM", -43'200},
           {"%F %H:%M %p", "2026-07-01 01:00 PM", 3'600},
           {"%F %T%:z", "2026-07-01 08:30:00-03:30", 0},
           {"%F %T %z (%Z)", "2026-07-01 07:00:00 -0500 (CDT)", 0},
           {"%G-W%V", "2026-W27", -2.5 * 86'400},
           {"%Y/%W", "2026/26", -2.5 * 86'400},
       }) {
    const Flags flags = {{"time-format", pattern}};
    EXPECT_EQ(seconds_past_noon(time, flags), seconds) << pattern;
    const std::string again = pattern.ends_with('V') || pattern.ends_with('W') ? pattern + "-%u" : pattern;
    EXPECT_EQ(read(read(one_row(time), {flags}).text(), {{{"time-format", again}}}).times(),
              read(one_row(time), {flags}).times())
        << pattern;
  }
  EXPECT_EQ(read("time,v\n59:59,1\n00:01,2\n", {{{"time-format", "%M:%S"}}}).times().at(1),
            3'601'000'000'000);
}

TEST(CsvTimeFormat, DatesWithNoYearRunOnAcrossNewYear) {
  const How syslog = {{{"time-format", "%b %d %H:%M:%S"}}};
  constexpr int64_t kSecond = 1'000'000'000;
  constexpr int64_t kNewYear = csv::kSecondsPerYear * kSecond;
  for (const std::string rows :
       {"Dec 31 23:59:59,1\nJan  1 00:00:01,2\n", "Jan  1 00:00:01,2\nDec 31 23:59:59,1\n"})
    EXPECT_THAT(read("time,v\n" + rows, syslog).times(),
                testing::ElementsAre(kNewYear - kSecond, kNewYear + kSecond))
        << rows;
  EXPECT_THAT(error_of("time,v\nFeb 28 12:00:00,1\nFeb 29 12:00:00,2\n", syslog),
              AllOf(HasSubstr("line 3"), HasSubstr("add the year")));
  EXPECT_THAT(error_of("time,v\nDec,1\nJan,2\nMay,3\nSep,4\nJan,5\n", {{{"time-format", "%b"}}}),
              HasSubstr("line 6: it is past a second New Year"));
}

TEST(CsvTimeFormat, WhatItCannotHonourIsRefused) {
  for (const std::string pattern : {"%F %Q", "%F %", "%F %I:%M", "%F %p", "%Y-%V", "%G-%m-%d", "%W %a",
                                    "%a %T", "%C", "%H:%M.%f", "%s%f"})
    EXPECT_THROW(read(one_row("1"), {{{"time-format", pattern}}}), UsageError) << pattern;
  for (const auto& [pattern, time] : std::map<std::string, std::string>{{"%a %F", "Mon 2026-07-01"},
                                                                        {"%Y %j", "2026 366"},
                                                                        {"%G-W%V-%u", "2025-W53-1"},
                                                                        {"%F", "2026-02-30"}}) {
    EXPECT_THAT(error_of(one_row(time), {{{"time-format", pattern}}}), HasSubstr("does not exist"))
        << pattern;
  }
  EXPECT_THAT(error_of(one_row("01.07.26"), {{{"time-format", "%d.%m.%Y"}}}), HasSubstr("does not match"));
}

}  // namespace
}  // namespace sig::test
