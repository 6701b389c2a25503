// Finding the time, and reading it exactly.
#include "formats/load.h"
#include "formats/table/time_bound.h"
#include "kernels/base/error.h"
#include "tests/formats/csv/support.h"
#include "tests/scratch.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kHour = 3600 * kSecond;
constexpr int64_t kMarch14 = 1'773'446'400 * kSecond;  // 2026-03-14T00:00:00Z

std::string table(const std::string& name, const std::vector<std::string>& times) {
  std::string text = name + "\tv\n";
  for (const std::string& time : times) text += time + "\t1\n";
  return text;
}

std::vector<int64_t> times(const std::string& name, const std::vector<std::string>& cells,
                           const Flags& flags = {}) {
  return read(table(name, cells), {flags}).times();
}

std::string time_name(const std::string& text, const How& how = {}) {
  const Schema schema = read(text, how).schema;
  return schema.time.timing == Timing::none ? "none" : schema.time.name;
}

TEST(CsvTime, IsFoundByNameAndContent) {
  EXPECT_EQ(time_name("n,T,Time\n1,20,5\n2,21,6\n"), "Time");
  EXPECT_EQ(time_name("T [°C],sampleTime\n20,5\n21,6\n"), "sampleTime");
  EXPECT_EQ(time_name("x,T,T_min\n1,20,5\n2,21,6\n"), "x");
  EXPECT_EQ(time_name("cpu time,timestamp,v\n1,5,0\n2,6,0\n"), "timestamp");
  EXPECT_EQ(time_name("exposure time,Zeit,v\n3,5,0\n3,6,0\n"), "Zeit");
  EXPECT_EQ(time_name("n,built,logged\n1,2020-01-01,2026-03-14 10:00\n2,2020-01-01,2026-03-14 10:01\n"),
            "logged");
  EXPECT_EQ(time_name("clock,timestamp,v\n10:00:00,1773482400000,1\n10:00:01,1773482401000,1\n"),
            "timestamp");
  EXPECT_EQ(time_name("t,u,v\n1,5,0\n2,6,0\n", {{{"time", "#2"}}}), "u");
  EXPECT_EQ(time_name("t,v\n1,5\n2,6\n", {{{"time", "none"}}}), "none");
}

TEST(CsvTime, AMonotonicFirstColumnServesForResamplingAlone) {
  const std::string text = "depth,v\n1,5\n2,4\n4,6\n";
  EXPECT_THAT(read(text).times(), ElementsAre(kSecond, 2 * kSecond, 4 * kSecond));
  EXPECT_THAT(read(text).warnings, AllOf(HasSubstr("'depth'"), HasSubstr("--time")));
  EXPECT_EQ(time_name(text, {{}, ReadHint::table}), "none");
  EXPECT_EQ(time_name(text, {{}, ReadHint::regrid}), "none");
  EXPECT_EQ(time_name("a,v\n1,5\n3,4\n2,6\n"), "none");
}

TEST(CsvTime, RegridKeepsEveryRowInItsPlace) {
  for (const std::string text :
       {"t,4,5\n2,1,1\n1,2,2\n", "date,4,5\n2026-03-14,1,1\n,2,2\n", "date,4,5\n01/02/2026,1,1\n"}) {
    EXPECT_EQ(read(text, {{}, ReadHint::regrid}).text(), text);
  }
}

TEST(CsvTime, Units) {
  for (const auto& [name, tick] : std::map<std::string, int64_t>{{"t", kSecond},
                                                                 {"t [ns]", 1},
                                                                 {"Time (ms)", 1'000'000},
                                                                 {"t_us", 1'000},
                                                                 {"time/µs", 1'000},
                                                                 {"timeMs", 1'000'000},
                                                                 {"millis", 1'000'000},
                                                                 {"Time (min)", 60 * kSecond},
                                                                 {"Zeit [h]", kHour},
                                                                 {"time_usecs", 1'000},
                                                                 {"time_nsecs", 1},
                                                                 {"time_millisecs", 1'000'000},
                                                                 {"timestampms", 1'000'000},
                                                                 {"Zeit in Millisekunden", 1'000'000},
                                                                 {"время (мс)", 1'000'000},
                                                                 {"t/min", 60 * kSecond},
                                                                 {"t / min", 60 * kSecond},
                                                                 {"runtime_min", 60 * kSecond},
                                                                 {"uptime_h", kHour},
                                                                 {"Time (Day 1)", kSecond},
                                                                 {"Time US Eastern", kSecond},
                                                                 {"timestamp_last_24_hours_utc", kSecond},
                                                                 {"time_minutes_elapsed", 60 * kSecond},
                                                                 {"timestamps", kSecond},
                                                                 {"time of day", kSecond}}) {
    EXPECT_THAT(times(name, {"2", "3000"}), ElementsAre(2 * tick, 3000 * tick)) << name;
  }
  EXPECT_THAT(times("t [ns]", {"2"}, {{"time-unit", "ms"}}), ElementsAre(2'000'000));
  EXPECT_THAT(times("t", {"2"}, {{"time-unit", "min"}}), ElementsAre(120 * kSecond));
  EXPECT_EQ(plain("t,v\nms,V\n2,1\n"), "t [ms],v\n2,1\n");
  for (const std::string stamp : {"1773446400", "1773446400000", "1773446400000000", "1.7734464e18"}) {
    EXPECT_THAT(times("time", {stamp}), ElementsAre(kMarch14)) << stamp;
  }
  EXPECT_THAT(read(table("t [ns]", {"2"})).summary, HasSubstr("time column 't [ns]' in ns"));
}

TEST(CsvTime, TonnesAnHourAreNoTime) {
  EXPECT_EQ(time_name("Sample_time,t/h\n0,5\n1,4\n2,6\n"), "Sample_time");
}

TEST(CsvTime, ADoubtfulUnitBringsAWarning) {
  for (const std::string name :
       {"t_min", "time_rel_min", "time_min_rel", "Zeit/Std", "time_milli", "timeNano", "Time_10ms",
        "time_100_ns", "Time (5 ms)", "Time [0.1 s]", "Time (10 min)", "Tijd in milliseconden"})
    EXPECT_THAT(read(table(name, {"1", "2"})).warnings, HasSubstr("--time-unit")) << name;
  for (const std::string name : {"time of day", "Time (1 ms)", "time_s_2", "microphone_time", "time_2"})
    EXPECT_EQ(read(table(name, {"1", "2"})).warnings, "") << name;
  for (const std::string& text :
       {table("Date", {"46095.5"}), table("time", {"46095.4166666667", "46095.4166782407"}),
        table("time [ticks]", {"1"}), table("Time (10 ms)", {"1"}), table("time", {"50000000000000"})}) {
    EXPECT_THAT(read(text).warnings, HasSubstr("--time-unit")) << text;
  }
  EXPECT_EQ(read(table("time", {"46095.5", "46096"})).warnings, "");
  EXPECT_EQ(read(table("time (UTC)", {"1773446400"})).warnings, "");
}

TEST(CsvTime, NeverGoesThroughADouble) {
  EXPECT_THAT(times("t", {"1773446400000000001", "1773446400000000002"}),
              ElementsAre(kMarch14 + 1, kMarch14 + 2));
  EXPECT_THAT(times("t", {"1773446400,000000001"}), ElementsAre(kMarch14 + 1));
  EXPECT_THAT(times("t", {"-0.1", "0.30000000000000004", "0.7999999999999999"}),
              ElementsAre(-100'000'000, 300'000'000, 800'000'000));
}

TEST(CsvTime, TheTickFitsTheTimes) {
  const Read fine = read(table("t", {"-2.5e-10", "0", "2.5000000000000003e-10"}));
  EXPECT_EQ(fine.schema.time.tick_exp, -18);
  EXPECT_THAT(fine.times(), ElementsAre(-250'000'000, 0, 250'000'000));
  const std::string digits = table("t", {"0.0000010005", "0.0000020005"});
  EXPECT_EQ(read(digits).text(), digits);
  const std::string old = table("date", {"1600-01-31", "2400-02-29"});
  EXPECT_EQ(read(old).schema.time.tick_exp, -6);
  EXPECT_EQ(read(old).text(), old);
}

TEST(CsvTime, DateSpellings) {
  for (const std::string cell :
       {"2026-03-14T15:04:05", "2026-03-14 15:04:05Z", "2026-03-14T16:34:05+01:30",
        "2026-03-14 10:04:05 -0500", "2026/03/14 15:04:05.000", "14.03.2026 15:04:05", "14/03/26, 15:04:05",
        "3/14/2026 3:04:05 PM", "14-MAR-2026 15:04:05", "14 March 2026 15:04:05 UTC",
        "Mar 14, 2026 03:04:05 pm", "Sat Mar 14 15:04:05 2026", "Sat, 14 Mar 2026 15:04:05 GMT",
        "20260314T150405", "20260314150405", "2026-03-14_15-04-05", "2026年3月14日 15:04:05",
        "2026-03-14 15:04:05:000"}) {
    const Read got = read(table("stamp", {cell}));
    EXPECT_THAT(got.times(), ElementsAre(kMarch14 + 15 * kHour + 245 * kSecond)) << cell;
    EXPECT_EQ(got.text(), table("stamp", {cell}));
  }
  EXPECT_THAT(times("t", {"3/14/26 12:00 AM", "3/14/26 12:00 PM", "3/14/26 24:00"}),
              ElementsAre(kMarch14, kMarch14 + 12 * kHour, kMarch14 + 24 * kHour));
  EXPECT_THAT(times("date", {"20260314"}), ElementsAre(kMarch14));
  EXPECT_THAT(times("t", {"2026-03-14 01:00:00,000000007 CET"}), ElementsAre(kMarch14 + 7));
}

TEST(CsvTime, ADateAndATimeColumnGoTogether) {
  for (const std::string text :
       {"Day;v;Date;Time\nSa;1;14.03.2026;13:00:00\n", "time,date,v\n13:00,2026-03-14,1\n",
        "date time v\n20260314 13:00 1\n", "Date;Time;v\n14/03/2026;13.00.00;1\n",
        "date,time,v\n20260314,130000,1\n", "stamp v\n2026-03-14 13:00:00 1\n", "3/14/2026 1:00:00 PM 1\n"}) {
    EXPECT_THAT(read(text).times(), ElementsAre(kMarch14 + 13 * kHour)) << text;
    EXPECT_EQ(read(text).text(), text);
  }
  EXPECT_EQ(plain("v;Date;Time\n1;14.03.2026;13:00\n"), "Date Time,v\n2026-03-14T13:00:00,1\n");
}

TEST(CsvTime, TimeFormat) {
  const std::string text = table("t", {"2026.073 01h00m02.50"});
  const How how = {{{"time-format", "%Y.%j %Hh%Mm%S.%f"}}};
  EXPECT_THAT(read(text, how).times(), ElementsAre(kMarch14 + kHour + 2'500'000'000));
  EXPECT_EQ(read(text, how).text(), text);
  EXPECT_THAT(error_of(text), AllOf(HasSubstr("line 2"), HasSubstr("--time-format")));
  EXPECT_THAT(error_of(text, {{{"time-format", "%d/%m"}}}), HasSubstr("does not match"));
  const How two = {{{"time", "d,h"}, {"time-format", "%y%m%d %H%M%S"}}};
  EXPECT_THAT(read("d,h,v\n260314,010000,1\n", two).times(), ElementsAre(kMarch14 + kHour));
  EXPECT_EQ(read("d,h,v\n260314,010000,1\n", two).text(), "d,h,v\n260314,010000,1\n");
}

TEST(CsvTime, DigitsThatMissTheTimeFormatAreNoSeconds) {
  const std::string days = table("time", {"20260314", "20260315"});
  EXPECT_THAT(read(days, {{{"time-format", "%Y%m%d"}}}).times(),
              ElementsAre(kMarch14, kMarch14 + 24 * kHour));
  EXPECT_THAT(error_of(days, {{{"time-format", "%d.%m.%Y"}}}),
              AllOf(HasSubstr("line 2"), HasSubstr("does not match")));
  EXPECT_THAT(read(days + "20260399\t1\n", {{{"time-format", "%Y%m%d"}}}).warnings,
              HasSubstr("line 4: '20260399' is not a time"));
}

TEST(CsvTime, DayAndMonthAreNeverGuessed) {
  EXPECT_THAT(error_of(table("date", {"03/04/2026", "03/05/2026"})),
              AllOf(HasSubstr("line 2"), HasSubstr("--date-order")));
  EXPECT_THAT(times("date", {"03/12/2026", "03/14/2026"}), ElementsAre(kMarch14 - 48 * kHour, kMarch14));
  EXPECT_THAT(times("date", {"12/03/2026"}, {{"date-order", "dmy"}}), ElementsAre(kMarch14 - 48 * kHour));
  EXPECT_THAT(error_of(table("date", {"14/03/2026", "03/15/2026"})),
              AllOf(HasSubstr("line 3"), HasSubstr("--date-order")));
  EXPECT_THAT(error_of(table("date", {"26-03-14", "26-03-15"})), HasSubstr("--date-order ymd"));
  EXPECT_THAT(times("date", {"26-03-14"}, {{"date-order", "ymd"}}), ElementsAre(kMarch14));
  EXPECT_THAT(error_of(table("date", {"2026-02-28", "2026-02-30"})), HasSubstr("line 3"));
}

TEST(CsvTime, ARowPastTheFirstMebibyteSettlesTheOrderOfAFile) {
  std::string text = "date,v\r\n";
  for (int i = 0; i < 100'000; ++i) text += "03/12/2026,1\r\n";
  text += "03/14/2026,1\r\n";
  const Read got = read(text);
  ASSERT_EQ(got.times().size(), 100'001);
  EXPECT_EQ(got.times().front(), kMarch14 - 48 * kHour);
  EXPECT_EQ(got.lines().back(), 100'002);
  EXPECT_THAT(error_of(text, {{}, ReadHint::resample, Access::pipe()}), HasSubstr("--date-order"));
}

TEST(CsvTime, OffsetsCount) {
  const std::string text = table("t", {"2026-03-14T03:00+01:00", "2026-03-14T03:00+02:00"});
  EXPECT_THAT(read(text).times(), ElementsAre(kMarch14 + kHour, kMarch14 + 2 * kHour));
  EXPECT_EQ(read(text).schema.time.utc_offset, 7200);
  EXPECT_EQ(plain(text), "t,v\n2026-03-14T03:00:00+02:00,1\n2026-03-14T04:00:00+02:00,1\n");
  EXPECT_THAT(read(table("t", {"2026-03-14T03:00+01:00", "2026-03-14T04:00"})).warnings,
              HasSubstr("--timezone"));
}

TEST(CsvTime, ARepeatedLocalHourIsTheFirstUntilTheClockStepsBack) {
  const Flags zone = {{"timezone", "America/New_York"}};
  const auto minutes = [&](std::vector<std::string> clocks) {
    for (std::string& clock : clocks) clock.insert(0, "2026-11-01 ");
    EXPECT_EQ(read(table("t", clocks), {zone}).text(), table("t", clocks));
    std::vector<int64_t> all = times("t", clocks, zone);
    for (int64_t& time : all) time = time % (24 * kHour) / (60 * kSecond);
    return all;
  };
  EXPECT_THAT(minutes({"00:30", "01:00", "01:30", "01:00", "01:30", "02:00"}),
              ElementsAre(270, 300, 330, 360, 390, 420));
  EXPECT_THAT(minutes({"00:00", "01:00", "01:00", "02:00"}), ElementsAre(240, 300, 360, 420));
  EXPECT_THAT(minutes({"01:09", "01:10", "01:10", "01:11"}), ElementsAre(309, 310, 310, 311));
  EXPECT_EQ(plain(table("t", {"2026-11-01 00:30"}), {zone}), "t,v\n2026-11-01T00:30:00-04:00,1\n");
  EXPECT_THAT(error_of(table("t", {"2026-03-08 02:30"}), {zone}),
              AllOf(HasSubstr("line 2"), HasSubstr("--timezone")));
}

TEST(CsvTime, TimesOfDayGoOnPastMidnight) {
  const std::vector<std::string> clocks = {"23:59:59.5", "00:00:00.0", "00:00:01.0"};
  EXPECT_THAT(times("t", clocks), ElementsAre(24 * kHour - kSecond / 2, 24 * kHour, 24 * kHour + kSecond));
  EXPECT_EQ(read(table("t", clocks)).text(), table("t", clocks));
  EXPECT_EQ(read(table("t", {"23:00:00", "125:00:00"})).text(), table("t", {"23:00:00", "125:00:00"}));
  EXPECT_THAT(times("t", {"59:59.0", "00:01.0"}), ElementsAre(kHour - kSecond, kHour + kSecond));
}

TEST(CsvTime, AnInstrumentsStartAndIncrementGiveTheStamps) {
  EXPECT_EQ(plain("X,CH1,Start,Increment,\nSequence,Volt,-1.0e-09,2.5e-10\n2,1,\n3,2,\n"),
            "X,CH1\n-0.0000000005,1\n-0.00000000025,2\n");
  EXPECT_EQ(plain("CH1(V),t0 = -2ms,tInc = 1e-03,\n7,,\n5,,\n"), "time,CH1(V)\n-0.002,7\n-0.001,5\n");
  const std::string labview =
      "Channels\t1\t\nX0\t1,5E+0\t\nDelta_X\t0,25\t\n***End_of_Header***\t\t\nX_Value\tF\tComment\n";
  EXPECT_EQ(plain(labview + "\t0,5\n\t2\n"), "X_Value,F\n1.5,0.5\n1.75,2\n");
  EXPECT_EQ(plain(labview + "3\t0,5\n4\t2\thit\n5\t1\n"), "X_Value,F,Comment\n3,0.5,\n4,2,hit\n5,1,\n");
}

TEST(CsvTime, InputRateIgnoresStamps) {
  const How how = {{{"input-rate", "4"}}};
  const Read got = read("v,date\n1,01/02/2026\n2,junk\n3,01/02/2026\n", how);
  EXPECT_EQ(got.schema.time.timing, Timing::regular);
  EXPECT_EQ(got.text(), "v,time\n1,0.00\n2,0.25\n3,0.50\n");
  EXPECT_EQ(plain("a,b\n1,2\n2,3\n", how), "time,a,b\n0.00,1,2\n0.25,2,3\n");
  EXPECT_THAT(read("a\n1\n\n2\n", how).warnings, HasSubstr("line 3"));
}

TEST(CsvTime, TimesAloneServeAsATarget) {
  EXPECT_THAT(read("t\n1\n2\n").times(), ElementsAre(kSecond, 2 * kSecond));
}

TEST(CsvTime, BoundsAreReadLikeTheInput) {
  const Schema numbers = read(table("t_ms", {"1"})).schema;
  EXPECT_EQ(parse_time_bound("17.5", numbers), 17'500'000);
  EXPECT_EQ(parse_time_bound("20260314", numbers), 20'260'314'000'000);
  EXPECT_EQ(parse_time_bound("-2s", numbers), -2 * kSecond);
  EXPECT_EQ(parse_time_bound("2026-03-14", numbers), kMarch14);
  EXPECT_EQ(parse_time_bound("1e-10", Schema()), Rational(1, 10));
  EXPECT_THROW(parse_time_bound("soon", numbers), UsageError);
  EXPECT_THROW(parse_time_bound("03/04/2026", numbers), Error);

  const Schema dates = read(table("t", {"03/14/2026 10:00 +02:00"})).schema;
  EXPECT_EQ(parse_time_bound("03/12/2026 02:00", dates), kMarch14 - 48 * kHour);
  EXPECT_EQ(parse_time_bound("2026-03-14T00:00Z", dates), kMarch14);
  EXPECT_THROW(parse_time_bound("10:00", dates), Error);
  const Schema zoned = read(table("t", {"2026-07-01"}), {{{"timezone", "Europe/Berlin"}}}).schema;
  EXPECT_EQ(parse_time_bound("2026-03-14 01:00", zoned), kMarch14);
}

TEST(CsvTime, ABoundPassesMidnightAsTheRowsDo) {
  for (const auto& cells :
       {table("t", {"22:00:00", "23:00:00", "01:00:00"}), table("t", {"23:00:00", "22:00:00"})}) {
    const Schema night = read(cells).schema;
    EXPECT_EQ(parse_time_bound("21:00:00", night), 21 * kHour);
    EXPECT_EQ(parse_time_bound("23:00:00", night), 23 * kHour);
    EXPECT_EQ(parse_time_bound("00:00:00", night), 24 * kHour);
  }
  EXPECT_EQ(parse_time_bound("10:00:00", read(table("t", {"30:00:00", "31:00:00"})).schema), 10 * kHour);
}

TEST(CsvTime, TheTimesOfAnotherFileAreOnTheInputsClock) {
  Scratch scratch;
  Notes notes;
  const auto first_time = [&](const std::string& cell, const std::string& input, const Flags& flags) {
    int64_t time = 0;
    notes.warnings.clear();
    scan_times(scratch.write("like.csv", "t\n" + cell + "\n"), read(table("t", {input}), {flags}).schema,
               notes, [&](const Schema&, const Rows& rows) { time = rows.times.as<const int64_t>()[0]; });
    return time;
  };
  EXPECT_EQ(first_time("2026-03-14 01:00", "2026-03-14", {{"timezone", "Europe/Berlin"}}), kMarch14);
  EXPECT_EQ(notes.warnings, "");
  EXPECT_EQ(first_time("12/03/2026", "01/03/2026", {{"date-order", "dmy"}}), kMarch14 - 48 * kHour);
  EXPECT_THROW(first_time("12/03/2026", "14/03/2026", {}), Error);
  EXPECT_EQ(first_time("2026-03-14 00:00", "2026-03-14T00:00+01:00", {}), kMarch14);
  EXPECT_THAT(notes.warnings, HasSubstr("--timezone"));
  EXPECT_EQ(first_time("2026-03-14 01:00+01:00", "2026-03-14", {}), kMarch14);
  EXPECT_THAT(notes.warnings, HasSubstr("--timezone"));
  EXPECT_EQ(first_time("2", "5", {{"time-unit", "ms"}}), 2 * kSecond / 1000);
  EXPECT_EQ(notes.warnings, "");
}

}  // namespace
}  // namespace sig::test
