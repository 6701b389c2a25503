#include <bit>
#include <cmath>
#include <random>

#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

Rows rows_of(int64_t offset, int64_t count) {
  Rows rows;
  rows.offset = offset;
  rows.count = count;
  rows.values = bytes_of(std::vector<double>(count, 0.5));
  return rows;
}

// Two rows at `rate` from the first row of `text`, which has one numeric column.
std::string resampled(const std::string& text, const Rational& rate, const Flags& flags = {}) {
  const Read input = read(text);
  Schema schema = input.schema;
  schema.time.timing = Timing::regular;
  schema.time.rate = rate;
  schema.time.origin = input.times()[0];
  return write(schema, {rows_of(0, 2)}, flags);
}

TEST(CsvWriter, TimeGetsMoreDigitsOnlyWhereTheStepNeedsThem) {
  EXPECT_EQ(resampled("t,v\n3,1\n", 1), "t,v\n3,0.5\n4,0.5\n");
  EXPECT_EQ(resampled("t;v\n3,00;1,5\n", 1), "t;v\n3,00;0,5\n4,00;0,5\n");
  EXPECT_EQ(resampled("t,v\n-1,1\n", 8), "t,v\n-1.000,0.5\n-0.875,0.5\n");
  EXPECT_EQ(resampled("t_ms,v\n0,1\n", Rational(3, 2)), "t_ms,v\n0.000000,0.5\n666.666667,0.5\n");
  EXPECT_EQ(resampled("t_ns,v\n1773446400000000000,1\n", 4'000'000'000),
            "t_ns,v\n1773446400000000000.00,0.5\n1773446400000000000.25,0.5\n");
  EXPECT_EQ(resampled("t,v\n0,1\n5e-10,1\n", 3'000'000'000),
            "t,v\n0.000000000000000000,0.5\n0.000000000333333333,0.5\n");
  EXPECT_EQ(resampled("t [min],v\n2,1\n", Rational(1, 30)), "t [min],v\n2,0.5\n2.5,0.5\n");
}

TEST(CsvWriter, DatesGetMorePartsOnlyWhereTheStepNeedsThem) {
  EXPECT_EQ(resampled("d,v\n31.12.2025,1\n", Rational(1, 86400)), "d,v\n31.12.2025,0.5\n01.01.2026,0.5\n");
  EXPECT_EQ(resampled("d,v\n31.12.2025,1\n", Rational(1, 3600)),
            "d,v\n31.12.2025 00:00,0.5\n31.12.2025 01:00,0.5\n");
  EXPECT_EQ(resampled("d,v\n3/14/26 1:05 PM,1\n", 4),
            "d,v\n3/14/26 1:05:00.00 PM,0.5\n3/14/26 1:05:00.25 PM,0.5\n");
  EXPECT_EQ(resampled("d,v\n1969-12-31T23:59:59Z,1\n", 2),
            "d,v\n1969-12-31T23:59:59.0Z,0.5\n1969-12-31T23:59:59.5Z,0.5\n");
  EXPECT_EQ(resampled("date,time,v\n2026-03-14,23:59,1\n", Rational(1, 90)),
            "date,time,v\n2026-03-14,23:59:00,0.5\n2026-03-15,00:00:30,0.5\n");
  EXPECT_EQ(resampled("d,v\n\"Mar 14, 2026\",1\n", Rational(1, 86400)),
            "d,v\n\"Mar 14, 2026\",0.5\n\"Mar 15, 2026\",0.5\n");
  EXPECT_EQ(resampled("d,v\n2026-03,1\n", Rational(1, 86400)), "d,v\n2026-03-01,0.5\n2026-03-02,0.5\n");
}

TEST(CsvWriter, InputStyleKeepsTheSpellingAndPlainStyleHasOne) {
  const std::string text = "# s v Zeit\n\"a b\" 1,5 0,5\n\"\" NaN 1,5\n";
  EXPECT_EQ(read(text).text(), text);
  EXPECT_EQ(plain(text), "Zeit,s,v\n0.5,a b,1.5\n1.5,,\n");
  EXPECT_EQ(read("t,v\n\"0,5\",\"1,5\"\n").text(), "t,v\n\"0,5\",\"1,5\"\n");
}

TEST(CsvWriter, CarriedNumbersTakeTheDecimalMark) {
  Read got = read("s;v\n1.5x;0,5\n", {{}, ReadHint::table});
  auto cells = std::make_shared<TextCells>();
  cells->add("2.5");
  got.buffers[0].carried = cells;
  EXPECT_EQ(got.text(), "s;v\n2.5;0,5\n");
  got.schema.side[0].type = ColumnType::number;
  EXPECT_EQ(got.text(), "s;v\n2,5;0,5\n");
}

TEST(CsvWriter, AHeaderOfNumbersAloneIsWrittenOnlyIfTheInputHadOne) {
  Schema schema;
  schema.type = read("t,v\n0,1\n").schema.type;
  schema.names = {"1.5"};
  EXPECT_EQ(write(schema, {rows_of(0, 1)}), "0.5\n");
  EXPECT_EQ(write(schema, {rows_of(0, 1)}, {{"style", "plain"}}), "1.5\n0.5\n");
  schema.names = {"level"};
  EXPECT_EQ(write(schema, {rows_of(0, 1)}), "level\n0.5\n");
  EXPECT_EQ(read("1,2\n7,5\n", {{{"header", "yes"}}, ReadHint::regrid}).text(), "1,2\n7,5\n");
}

TEST(CsvWriter, AnAddedTimeBringsAHeader) {
  EXPECT_EQ(read("7;a\n5;b\n9;c\n", {{{"input-rate", "1"}}}).text(),
            "time;column1;carried1\n0;7;a\n1;5;b\n2;9;c\n");
  EXPECT_EQ(read("0,7\n1,5\n").text(), "0,7\n1,5\n");
}

TEST(CsvWriter, Digits) {
  EXPECT_EQ(read("t,v\n0.123456,3.14159\n1,1234567\n").text({{"digits", int64_t{3}}}),
            "t,v\n0.123456,3.14\n1,1.23e+06\n");
}

TEST(CsvWriter, NeedsNoStyleOrNamesAndTakesEveryType) {
  for (const std::string& name : sample_type_names()) {
    Schema schema;
    schema.type = sample_type_named(name).value_or(SampleType());
    schema.columns = 2 / schema.type.parts;
    Rows rows;
    rows.count = 1;
    rows.values = with_scalar(schema.type.scalar, [](auto zero) {
      return bytes_of(std::vector<decltype(zero)>{7, 100});
    });
    EXPECT_EQ(write(schema, {rows}), "7,100\n") << name;
    schema.time.timing = Timing::regular;
    schema.time.rate = 1;
    EXPECT_EQ(write(schema, {rows}), write(schema, {rows}, {{"style", "plain"}}));
    EXPECT_EQ(write(schema, {rows}, {{"style", "plain"}}), schema.type.is_complex()
                                                               ? "time,column1.re,column1.im\n0,7,100\n"
                                                               : "time,column1,column2\n0,7,100\n");
  }
}

TEST(CsvWriter, RegularTimesAreTheRoundedExactOnesForAnyCut) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    Schema schema = read("t_ns,v\n0,1\n").schema;
    schema.time.timing = Timing::regular;
    schema.time.rate = Rational(1 + random() % 100'000, 1 + random() % 1001);
    schema.time.origin = static_cast<int64_t>(random() % 2001) - 1000;
    const int64_t first = static_cast<int64_t>(random() % 2'000'000) - 1'000'000;
    const int64_t count = trial == 0 ? 10'000 : 200;
    const auto cut = static_cast<int64_t>(1 + random() % (count - 1));
    const Rows all = rows_of(first, count);
    std::string want = "t_ns,v\n";
    for (int64_t row = 0; row < count; ++row)
      want += std::to_string(to_int64(time_of(schema, all, row).round())) + ",0.5\n";
    ASSERT_EQ(write(schema, {all}), want) << schema.time.rate.to_string();
    ASSERT_EQ(write(schema, {rows_of(first, cut), rows_of(first + cut, count - cut)}), want);
  }
}

template <class T, class Bits>
void check_round_trip(const std::string& type, const std::string& spelled) {
  std::mt19937_64 random(2);
  const How how = {{{"type", type}}, ReadHint::table};
  const Schema schema = read(spelled, how).schema;
  std::vector<T> values = {std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::quiet_NaN(), -T{0},
                           T{0.5}};
  while (values.size() < 20'000) {
    // Any bits, and short decimals, which are parsed by another path.
    const auto any = std::bit_cast<T>(static_cast<Bits>(random()));
    values.push_back(std::isnan(any) ? std::numeric_limits<T>::infinity() : any);
    values.push_back(static_cast<T>(static_cast<double>(random() >> (10 + random() % 54)) /
                                    std::pow(10.0, random() % 19)));
  }
  std::rotate(values.begin(), values.begin() + 2, values.begin() + 4);
  Rows rows;
  rows.count = std::ssize(values) / 2;
  rows.values = bytes_of(values);
  EXPECT_EQ(values_of<Bits>(read(write(schema, {rows}), how).buffers), values_of<Bits>({rows})) << spelled;
}

TEST(CsvWriter, WhatIsWrittenReadsBackToTheSameBits) {
  for (const std::string spelled : {"a,b\n0.5,1\n", "a;b\n0,5;1\n", "a b\n0,5 1\n", "a\tb\n0.5\t1\n"}) {
    check_round_trip<double, uint64_t>("f64", spelled);
    check_round_trip<float, uint32_t>("f32", spelled);
  }
}

}  // namespace
}  // namespace sig::test
