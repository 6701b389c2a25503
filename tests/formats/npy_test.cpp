#include <cmath>
#include <complex>

#include "formats/binary/column_major.h"
#include "tests/formats/binary_test.h"

namespace sig::test::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string npy_with(const std::string& dictionary, const std::string& cells, char version = 1) {
  const std::string length = raw_of<uint32_t>({static_cast<uint32_t>(dictionary.size() + 1)});
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + dictionary +
         "\n" + cells;
}

std::string npy(const std::string& dtype, const std::string& shape, const std::string& cells,
                bool fortran = false, char version = 1) {
  return npy_with("{'descr': '" + dtype + "', 'fortran_order': " + (fortran ? "True" : "False") +
                      ", 'shape': " + shape + ", }",
                  cells, version);
}

std::string swapped(std::string bytes, size_t word) {
  for (size_t i = 0; i < bytes.size(); i += word) std::reverse(&bytes[i], &bytes[i + word]);
  return bytes;
}

template <class T>
std::vector<T> by_columns(const std::vector<T>& cells, size_t columns) {
  std::vector<T> result;
  for (size_t column = 0; column < columns; ++column) {
    for (size_t i = column; i < cells.size(); i += columns) result.push_back(cells[i]);
  }
  return result;
}

std::string error_reading(const std::string& bytes, Access access = {}, ReadHint hint = ReadHint::table) {
  return error_of([&] { Reading(".npy", bytes, {}, access, hint).rows(); });
}

// Every version, byte order, order of cells and cut of the bytes.
template <class Stored, class Read = Stored>
void expect_read_as(const std::string& code, const std::string& type,
                    ColumnType column_type = ColumnType::number) {
  Schema schema = schema_of(type, 3);
  if (column_type != ColumnType::number) schema.types.assign(3, column_type);
  const auto cells = counting<Stored>(41 * 3);
  const size_t word = sizeof(Stored) / (code[0] == 'c' ? 2 : 1);
  for (const int variant : counting<int>(12)) {
    const bool big = variant % 2 == 1;
    const bool fortran = variant % 4 >= 2;
    const std::string bytes = swapped(raw_of(fortran ? by_columns(cells, 3) : cells), big ? word : 1);
    for (const Access access : every_access()) {
      SCOPED_TRACE(fmt::format("{} variant {}, read size {}", code, variant, access.read_size));
      Reading reading(".npy", npy((big ? ">" : "<") + code, "(41, 3)", bytes, fortran, 1 + variant / 4), {},
                      access);
      reading.schema.notes.clear();
      EXPECT_EQ(reading.schema, schema);
      EXPECT_EQ(reading.reader->length(), 41);
      EXPECT_TRUE(reading.values<Read>() == counting<Read>(cells.size()));
      EXPECT_EQ(reading.notes.warnings, "");
    }
  }
}

TEST(NpyReader, ReadsEveryLayoutOfEveryType) {
  expect_read_as<uint8_t>("u1", "u8");
  expect_read_as<int8_t>("i1", "i8");
  expect_read_as<uint16_t>("u2", "u16");
  expect_read_as<int16_t>("i2", "i16");
  expect_read_as<int32_t>("i4", "i32");
  expect_read_as<float>("f4", "f32");
  expect_read_as<double>("f8", "f64");
  expect_read_as<std::complex<float>>("c8", "cf32");
  expect_read_as<std::complex<double>>("c16", "cf64");
  expect_read_as<uint32_t, double>("u4", "f64", ColumnType::u32);
  expect_read_as<int64_t, double>("i8", "f64", ColumnType::i64);
  expect_read_as<uint64_t, double>("u8", "f64", ColumnType::u64);
}

TEST(NpyReader, WidensBoolsAndHalves) {
  EXPECT_THAT(Reading(".npy", npy("|b1", "(2,)", {1, 0})).values<float>(), ElementsAre(1, 0));
  const auto halves = raw_of<uint16_t>({0x3c00, 0xc100, 0x7bff, 0x0001, 0xfc00, 0x7e00});
  EXPECT_THAT(Reading(".npy", npy("<f2", "(6,)", halves)).values<float>(),
              ElementsAre(1, -2.5, 65504, 0x1p-24, -INFINITY, testing::IsNan()));
}

TEST(NpyReader, TakesHeadersOfOtherWriters) {
  const auto file =
      npy_with(R"({"shape":(1L,2L),"fortran_order":False,"descr":"=i2"})", raw_of<int16_t>({5, 6}));
  EXPECT_THAT(Reading(".npy", file).values<int16_t>(), ElementsAre(5, 6));
}

TEST(NpyReader, InputRateMakesRowsRegular) {
  const Reading reading(".npy", npy("|u1", "(1,)", "a"), {{"input-rate", "30000/1001"}});
  EXPECT_EQ(reading.schema.time.timing, Timing::regular);
  EXPECT_EQ(reading.schema.time.rate, Rational(30000, 1001));
  EXPECT_THROW(Reading(".npy", npy("|u1", "(1,)", "a"), {{"input-rate", "0"}}), UsageError);
}

TEST(NpyReader, SeeksToAnyRow) {
  const auto cells = counting<float>(200);
  for (const bool fortran : {false, true}) {
    Reading reading(".npy", npy("<f4", "(100, 2)", raw_of(fortran ? by_columns(cells, 2) : cells), fortran));
    for (const int64_t row : {70, 3, 100, 0}) {
      reading.reader->seek(row);
      EXPECT_EQ(reading.values<float>(row), counting<float>(200 - 2 * row, 2 * row));
    }
  }
}

TEST(NpyReader, ReadsFortranOrderInPanels) {
  // Long columns are read one by one, and short ones many at a time.
  for (const auto& [rows, columns, panel_bytes] :
       {std::tuple{2000, 5, 700}, {2000, 5, 1}, {900, 400, 500'000}}) {
    const auto cells = counting<int32_t>(rows * columns);
    MemorySource source("head" + raw_of(by_columns(cells, columns)));
    ColumnMajor array(source, {4, rows, columns, 4}, panel_bytes);
    std::string read;
    while (read.size() < cells.size() * 4) {
      const Bytes block = array.read(read.size() / 4 / columns, 1000, allocate_bytes);
      ASSERT_LE(block.size, static_cast<size_t>(std::max(panel_bytes, 4 * columns)));
      read.append(block.as<const char>().data(), block.size);
    }
    EXPECT_TRUE(read == raw_of(cells)) << rows << " x " << columns;
  }
}

TEST(NpyReader, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"time,value\n", "not an npy file"},
      {"PK\3\4 archive", ".npz"},
      {npy("<f4", "(1,)", "abcd", false, 4), "version 4"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "limit of 1 MiB"},
      {npy("<f4", "(0, 3)", ""), "no rows"},
      {npy("<f4", "(3, 0)", ""), "no rows"},
      {npy("<f4", "()", "abcd"), "0 dimensions"},
      {npy("|u1", "(1, 2, 2)", "abc"), "cut off"},
      {npy("|u1", "(4294967296, 4294967296, 4294967296)", ""), "more cells than a file can hold"},
      {npy("|u1", "(1, 16777217)", ""), "16,777,216"},
      {npy("|u1", "(-1, 2)", ""), "damaged"},
      {npy("|u1", "(99999999999999999999,)", ""), "damaged"},
      {npy("|O", "(1,)", "abcdefgh"), "Python objects"},
      {npy("<U1", "(1,)", "abcd"), "text"},
      {npy("<M8[ns]", "(1,)", "abcdefgh"), "dates"},
      {npy("<f16", "(1,)", ""), "'<f16'"},
      {npy_with("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}", "abcd"), "structured"},
      {npy_with("{'descr': '<f4', 'shape': (1,)}", "abcd"), "lacks"},
      {npy_with("{'descr': '<f4', 'order': 'C'}", ""), "'order'"},
      {npy_with("{'descr': '<f4", ""), "damaged"},
  };
  for (const auto& [bytes, cause] : cases) EXPECT_THAT(error_reading(bytes), HasSubstr(cause));
  EXPECT_THAT(error_reading(npy("|u1", "(16777217,)", ""), {}, ReadHint::regrid), HasSubstr("16,777,216"));
}

TEST(NpyReader, RefusesAtOnceAHeaderThatClaimsTooMuch) {
  for (const char* shape : {"(3, 1)", "(9223372036854775807, 16777216)"}) {
    EXPECT_THAT(error_of([&] { Reading(".npy", npy("<f4", shape, "abcdefgh")); }),
                HasSubstr("the file holds 8"));
  }
  EXPECT_THAT(error_of([] { Reading(".npy", npy("<f4", "(65537, 1024)", "", true), {}, Access::pipe()); }),
              HasSubstr("256 MiB"));
}

TEST(NpyReader, RefusesAFileCutOffAnywhere) {
  for (const bool fortran : {false, true}) {
    const std::string whole = npy("<i2", "(4, 3)", raw_of(counting<int16_t>(12)), fortran);
    for (size_t size = 6; size < whole.size(); ++size) {
      for (const Access access : every_access()) {
        EXPECT_THAT(error_reading(whole.substr(0, size), access), HasSubstr("cut off")) << size;
      }
    }
    EXPECT_THAT(error_reading(whole.substr(0, whole.size() - 7), Access::pipe()),
                HasSubstr(fortran ? "column 3" : "row 3"));
  }
}

TEST(NpyReader, WarnsOfBytesAfterTheArray) {
  for (const Access access : every_access()) {
    Reading reading(".npy", npy("|u1", "(2,)", "\1\2more"), {}, access);
    EXPECT_THAT(reading.values<uint8_t>(), ElementsAre(1, 2));
    EXPECT_THAT(reading.notes.warnings, HasSubstr("several arrays"));
  }
}

TEST(NpyWriter, WritesTheLayoutOfNumPy) {
  const Writing writing(".npy", schema_of("i16", 2),
                        {rows_of<int16_t>({1, 2}, 2), rows_of<int16_t>({3, 4, 5, 6}, 2, 1)});
  std::string dictionary = "{'descr': '<i2', 'fortran_order': False, 'shape': (3, 2), }";
  dictionary.resize(117, ' ');
  EXPECT_EQ(writing.sink.bytes, npy_with(dictionary, raw_of(counting<int16_t>(6, 1))));
}

TEST(NpyWriter, RoundTripsEveryTypeThatNumPyHas) {
  for (const std::string& type : sample_type_names()) {
    const Schema schema = schema_of(type, 3);
    const auto bytes = counting<uint8_t>(5 * schema.row_bytes());
    const auto write = [&] {
      return Writing(".npy", schema, {rows_of(bytes, schema.row_bytes())}).sink.bytes;
    };
    if (schema.type.is_complex() && !is_float(schema.type.scalar)) {
      EXPECT_THAT(error_of(write), HasSubstr("--output-type"));
      continue;
    }
    Reading reading(".npy", write());
    reading.schema.notes.clear();
    EXPECT_EQ(reading.schema, schema);
    EXPECT_EQ(reading.values<uint8_t>(), bytes);
  }
}

TEST(NpyWriter, OneDimensionComesOutAsOneWhileItCan) {
  const auto shape_after = [](ReadHint hint, int64_t rows, int64_t columns) {
    Schema schema = Reading(".npy", npy("|u1", "(3,)", "abc"), {}, {}, hint).schema;
    EXPECT_EQ(schema.columns, hint == ReadHint::regrid ? 3 : 1);
    schema.columns = columns;
    return Writing(".npy", schema, {rows_of(counting<uint8_t>(rows * columns), columns)}).sink.bytes;
  };
  EXPECT_THAT(shape_after(ReadHint::resample, 5, 1), HasSubstr("(5,)"));
  EXPECT_THAT(shape_after(ReadHint::regrid, 1, 7), HasSubstr("(7,)"));
  EXPECT_THAT(shape_after(ReadHint::table, 1, 2), HasSubstr("(1, 2)"));
  EXPECT_THAT(Writing(".npy", schema_of("u8"), {rows_of<uint8_t>({1, 2})}).sink.bytes, HasSubstr("(2, 1)"));
}

TEST(NpyWriter, NeedsASeekableSinkAndLeavesNoUnfinishedFileReadable) {
  Notes notes;
  MemorySink sink;
  const Schema schema = schema_of("u8");
  const auto start = [&] {
    return file_format_of("a.npy")->make_writer(Settings({}), schema, {sink, notes});
  };
  start()->write(schema, rows_of<uint8_t>({1, 2}));
  EXPECT_THAT(error_reading(sink.bytes), HasSubstr("cut off"));
  sink.seekable = false;
  EXPECT_THAT(error_of(start), HasSubstr("--output-format raw"));
}

}  // namespace
}  // namespace sig::test::binary
