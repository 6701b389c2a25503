// Also what the writers of raw and npy share: the times and text columns that they cannot hold.

#include "tests/formats/binary_test.h"

namespace sig::test::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Record {
  int64_t time;
  double value;
};

Rows stamped_rows(const std::vector<int64_t>& times) {
  Rows rows = rows_of(counting<double>(times.size()));
  rows.times = bytes_of(times);
  return rows;
}

std::vector<int64_t> times_of(const std::vector<Rows>& buffers) {
  std::vector<int64_t> times;
  for (const Rows& rows : buffers)
    std::ranges::copy(rows.times.as<const int64_t>(), std::back_inserter(times));
  return times;
}

std::vector<int64_t> stamps_written(const Schema& schema, const std::vector<Rows>& buffers) {
  const Writing writing(".raw", schema, buffers, {{"stamped", true}});
  return times_of(Reading(".raw", writing.sink.bytes, {{"type", "f64"}, {"stamped", true}}).rows());
}

TEST(RawReader, AnyCutGivesTheSameRows) {
  const auto cells = counting<float>(700);
  for (const Access access : every_access()) {
    for (const size_t buffer_bytes : {1, 100, 2800, 1 << 20}) {
      Reading reading(".raw", raw_of(cells), {{"type", "f32"}, {"columns", 7}}, access);
      reading.buffer_bytes = buffer_bytes;
      EXPECT_EQ(reading.schema, schema_of("f32", 7));
      EXPECT_EQ(reading.reader->length(), access.seekable ? std::optional(100) : std::nullopt);
      EXPECT_EQ(reading.values<float>(), cells);
    }
  }
}

TEST(RawReader, LiveRowsWaitForNoLaterBytes) {
  Reading reading(".raw", std::string(100, 'x'), {{"type", "f32"}}, Access::live_pipe(3));
  EXPECT_EQ(reading.reader->next()->count, 1);
  EXPECT_EQ(reading.source.position(), 6U);
}

TEST(RawReader, ReadsStraightIntoTheGivenMemory) {
  Notes notes;
  MemorySource source("abcd");
  const Bytes given = allocate_bytes(100);
  const ReadContext context{source, notes, ReadHint::table,
                            [&](size_t size) { return given.slice(0, size); }};
  const FileFormat& raw = *file_format_of("a.raw");
  const auto reader = raw.make_reader(settings_of(raw.read_properties, {{"type", "u8"}}), context);
  reader->open();
  EXPECT_EQ(reader->next()->values.data, given.data);
}

TEST(RawReader, TakesStampsUnlessGivenARate) {
  const std::string bytes = raw_of<Record>({{1'760'000'000'000'000'001, 1.5}, {-7, 2.5}, {9, 3.5}});
  for (const Access access : every_access()) {
    Reading reading(".raw", bytes, {{"type", "f64"}, {"stamped", true}}, access);
    const auto rows = reading.rows();
    EXPECT_EQ(reading.schema.time.timing, Timing::stamped);
    EXPECT_THAT(times_of(rows), ElementsAre(1'760'000'000'000'000'001, -7, 9));
    EXPECT_THAT(values_of<double>(rows), ElementsAre(1.5, 2.5, 3.5));
  }
  Reading regular(".raw", bytes, {{"type", "f64"}, {"stamped", true}, {"input-rate", "48k"}});
  regular.reader->seek(1);
  const auto rows = regular.rows(1);
  EXPECT_EQ(regular.schema.time.rate, 48000);
  EXPECT_THAT(times_of(rows), ElementsAre());
  EXPECT_THAT(values_of<double>(rows), ElementsAre(2.5, 3.5));
}

TEST(RawReader, NeedsAType) { EXPECT_THROW(Reading(".raw", "abcd"), UsageError); }

TEST(RawReader, ReportsBytesThatAreNoWholeRow) {
  const Options options = {{"type", "i16"}, {"columns", 2}};
  const auto cause =
      testing::AllOf(HasSubstr("row 3: the input ends after 3 of the 4 bytes"), HasSubstr("--columns"));
  EXPECT_THAT(error_of([&] { Reading(".raw", "aaaabbbbccc", options); }), cause);
  EXPECT_THAT(error_of([&] { Reading(".raw", "aaaabbbbccc", options, Access::pipe()).rows(); }), cause);
  Reading live(".raw", "aaaabbbbccc", options, Access::live_pipe(5));
  EXPECT_EQ(live.values<int16_t>().size(), 4U);
  EXPECT_THAT(live.notes.warnings, cause);
}

TEST(RawWriter, PutsTheStampBeforeEachRow) {
  const Writing writing(".raw", schema_of("f64", 1, Timing::stamped), {stamped_rows({5, -2})},
                        {{"stamped", true}});
  EXPECT_EQ(writing.sink.bytes, raw_of<Record>({{5, 0}, {-2, 1}}));
}

TEST(RawWriter, StampsRegularRowsExactly) {
  Schema schema = schema_of("f64", 1, Timing::regular);
  schema.time.origin = 1'760'000'000'000'000'000;
  for (const Rational& rate : {Rational(44100), Rational(30000, 1001), Rational(400'000'000)}) {
    schema.time.rate = rate;
    const Rows rows = rows_of(counting<double>(500), 1, 12345);
    std::vector<int64_t> expected(500);
    for (int64_t row = 0; row < 500; ++row) expected[row] = to_int64(time_of(schema, rows, row).round());
    EXPECT_EQ(stamps_written(schema, {rows}), expected);
  }
}

TEST(RawWriter, TurnsTicksIntoNanoseconds) {
  Schema schema = schema_of("f64", 1, Timing::stamped);
  schema.time.tick_exp = -3;
  EXPECT_THAT(stamps_written(schema, {stamped_rows({-2, 7})}), ElementsAre(-2'000'000, 7'000'000));
  EXPECT_THAT(error_of([&] { stamps_written(schema, {stamped_rows({0, INT64_MAX})}); }), HasSubstr("row 2"));
  schema.time.tick_exp = -12;
  EXPECT_THAT(stamps_written(schema, {stamped_rows({1400, 1600})}), ElementsAre(1, 2));
  EXPECT_THAT(Writing(".raw", schema, {stamped_rows({1400})}, {{"stamped", true}}).notes.warnings,
              HasSubstr("rounded"));
  EXPECT_EQ(Writing(".raw", schema, {stamped_rows({2000})}, {{"stamped", true}}).notes.warnings, "");
}

TEST(RawWriter, CannotStampRowsWithoutTimes) {
  EXPECT_THAT(error_of([] { stamps_written(schema_of("f64"), {rows_of<double>({1})}); }),
              HasSubstr("--input-rate"));
}

class ValuesOnly : public testing::TestWithParam<std::string> {
 protected:
  // The summary, or the error. It must be the same with one row in each buffer.
  static std::string outcome(const std::vector<int64_t>& times, int64_t unit = 1'000'000) {
    const Schema schema = schema_of("f64", 1, Timing::stamped);
    std::vector<int64_t> ticks = times;
    for (int64_t& tick : ticks) tick *= unit;
    const Rows whole = stamped_rows(ticks);
    std::vector<Rows> singles(whole.count);
    for (int64_t row = 0; row < whole.count; ++row) singles[row] = slice(schema, whole, row, 1);
    EXPECT_EQ(outcome(schema, singles), outcome(schema, {whole}));
    return outcome(schema, {whole});
  }
  static std::string outcome(const Schema& schema, const std::vector<Rows>& buffers) {
    std::string summary;
    const std::string error = error_of([&] { summary = Writing(GetParam(), schema, buffers).notes.summary; });
    return summary.empty() ? error : summary;
  }
};

INSTANTIATE_TEST_SUITE_P(Formats, ValuesOnly, testing::Values(".raw", ".npy"));

TEST_P(ValuesOnly, SummaryGivesStartAndRate) {
  EXPECT_EQ(outcome({-250, -240, -230}), "output starts at -0.25 s\noutput rate 100 Hz\n");
  EXPECT_EQ(outcome({1'760'000'000'000'000'001}, 1), "output starts at 1760000000.000000001 s\n");
  Schema schema = schema_of("f64", 1, Timing::regular);
  schema.time.rate = 4;
  EXPECT_EQ(outcome(schema, {rows_of<double>({1}, 1, 40)}), "output starts at 10 s\noutput rate 4 Hz\n");
}

TEST_P(ValuesOnly, TakesStampsThatAreRoundedFromAnEvenRate) {
  for (const int64_t unit : {1, 1000, 1'000'000}) {
    for (const int64_t hertz : {3, 30, 44, 128, 240}) {
      std::vector<int64_t> times;
      for (int64_t i = 17; i < 600; ++i)
        times.push_back(to_int64(Rational(i * 1'000'000'000, hertz * unit).round()));
      EXPECT_THAT(outcome(times, unit), HasSubstr("output rate")) << hertz << " Hz in units of " << unit;
    }
  }
}

TEST_P(ValuesOnly, RefusesUnevenStampsAtTheFirstRowOutOfStep) {
  const auto refused_at = [](int row) {
    return HasSubstr(fmt::format("row {} of the output: the rows are not even", row));
  };
  EXPECT_THAT(outcome({0, 1, 2, 4, 5}), refused_at(4));
  EXPECT_THAT(outcome({0, 100, 200, 400}), refused_at(4));
  EXPECT_THAT(outcome({0, 101, 204}), refused_at(3));
  EXPECT_THAT(outcome({0, 10, 10}), refused_at(3));
  EXPECT_THAT(outcome({10, 0}), refused_at(2));
  // Each step could be rounded, but the rate changes.
  EXPECT_THAT(outcome({0, 33, 66, 99, 132, 165, 199, 233, 267, 301, 335}), refused_at(9));
}

TEST_P(ValuesOnly, RefusesAJumpInRegularRows) {
  Schema schema = schema_of("f64", 1, Timing::regular);
  const Rows first = rows_of<double>({1, 2}, 1, 5);
  for (const int64_t rate : {10LL, 5'000'000'000LL}) {
    schema.time.rate = rate;
    EXPECT_THAT(outcome(schema, {first, rows_of<double>({3}, 1, 7)}), HasSubstr("output rate"));
    EXPECT_THAT(outcome(schema, {first, rows_of<double>({3}, 1, 8)}), HasSubstr("not evenly spaced"));
  }
}

TEST_P(ValuesOnly, NamesTheColumnsThatAreLeftOut) {
  Schema schema = schema_of("f64");
  schema.side = {{"t", ColumnType::time, 0}};
  EXPECT_EQ(Writing(GetParam(), schema, {}).notes.warnings, "");
  schema.side.insert(schema.side.end(), {{"label", ColumnType::text, 0}, {"", ColumnType::number, 1}});
  EXPECT_THAT(Writing(GetParam(), schema, {}).notes.warnings, HasSubstr("left out: 'label', column 4\n"));
}

}  // namespace
}  // namespace sig::test::binary
