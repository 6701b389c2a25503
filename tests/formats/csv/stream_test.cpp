// Files of many blocks, pipes and live sources.
#include <fmt/format.h>

#include <random>

#include "formats/csv/csv.h"
#include "kernels/base/error.h"
#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// A table as it is saved, and what it must give.
struct Table {
  std::string saved = "t,note,v\n";
  std::string clean = "t,note,v\n";
  std::vector<int64_t> lines;
};

Table random_table(int rows, bool newest_first, uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::vector<std::string> notes = {"ok", "\"a,\"\"b\"\"\"", "\"x\n\r\n1,y\rz\"", "größer"};
  const std::vector<std::string> ends = {"\n", "\r\n", "\r", "\r\n\n", "\n# \"remark\r\n"};
  Table table;
  std::vector<std::string> clean;
  for (int64_t row = 0, line = 2; row < rows; ++row) {
    const size_t note = row == 0 ? 0 : random() % notes.size();
    const size_t end = random() % ends.size();
    const std::string text =
        fmt::format("{},{},{}", newest_first ? rows - row : row, notes[note], random() % 1000);
    table.saved += text + ends[end];
    clean.push_back(text + "\n");
    table.lines.push_back(line);
    line += 1 + (note == 2 ? 3 : 0) + (end >= 3 ? 1 : 0);
  }
  if (newest_first) {
    std::ranges::reverse(clean);
    std::ranges::reverse(table.lines);
  }
  for (const std::string& row : clean) table.clean += row;
  return table;
}

std::string utf16(const std::string& text) {
  std::string bytes = "\xFF\xFE";
  for (size_t i = 0; i < text.size(); ++i) {
    bytes += text[i] == '\xC3' ? static_cast<char>(text[++i] + 0x40) : text[i];
    bytes += '\0';
  }
  return bytes;
}

void expect_reads(const std::string& bytes, const Table& table, Access access) {
  ASSERT_EQ(error_of(bytes, {{}, ReadHint::resample, access}), "no error");
  const Read got = read(bytes, {{}, ReadHint::resample, access});
  EXPECT_TRUE(got.text() == table.clean);
  EXPECT_TRUE(got.lines() == table.lines);
  EXPECT_EQ(got.warnings, "");
}

TEST(CsvStream, AnyCutOfTheBytesGivesTheSameRows) {
  for (size_t size = 1; size < 100; ++size) {
    SCOPED_TRACE(size);
    const Table table = random_table(60, false, size);
    expect_reads(table.saved, table, Access::live_pipe(size));
    expect_reads(utf16(table.saved), table, Access::live_pipe(size));
  }
}

TEST(CsvStream, ManyBlocksComeInOrderOfTime) {
  for (const bool newest_first : {false, true}) {
    SCOPED_TRACE(newest_first);
    const Table table = random_table(180'000, newest_first, 7);
    expect_reads(table.saved, table, Access::file());
    expect_reads(table.saved, table, Access::pipe());
    expect_reads(utf16(table.saved), table, Access::file());
  }
}

// --gtest_repeat with --gtest_shuffle tries other seeds.
TEST(CsvStream, DamagedTablesGiveRowsOrAnError) {
  const std::vector<std::string> tables = {
      "Run 1\n\n# t [ms] a b\n# s V V\n0 1,5 x\n1.5 -2e3 \"y z\"\n3 NaN w\n",
      "Date;Time;v;\r\n14.03.2026;1:00:00 PM;1.234,5;\r\n15.03.2026;13:00:00.5+01:00;2;\r\n",
      "X,CH1,Start,Increment\nSequence,Volt,-1e-9,5e-10\n0,1\n1,2\n",
      "id,400,410,420\n\"a\nb\",1,2,3\n#2,3,4,5\n",
      "time\tv\n23:59:59.5\t1\n00:00:01\t2\n",
      "t_ns,v\n1773446400000000002,1\n1773446400000000001,2\n"};
  using namespace std::string_literals;
  const std::string noise = "0019999e-+.,;:/ \t\"#\n\r\0\xFF"s;
  std::mt19937_64 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 3);
  int readable = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = tables[random() % tables.size()];
    for (size_t edits = 1 + random() % 5; edits > 0; --edits) {
      const std::string put = random() % 4 == 0
                                  ? text.substr(random() % text.size(), random() % 20)
                                  : std::string(1 + random() % 2, noise[random() % noise.size()]);
      text.replace(random() % text.size(), random() % 3, put);
    }
    const How how = {{},
                     static_cast<ReadHint>(random() % 3),
                     random() % 3 == 0 ? Access::live_pipe(1 + random() % 30) : Access::file()};
    try {
      const Read got = read(text, how);
      const std::string written = got.text({{"style", trial % 2 == 0 ? "plain" : "input"}});
      ASSERT_GE(std::ranges::count(written, '\n'), std::ssize(got.lines())) << text;
      ++readable;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::ContainsRegex("line [0-9]+|no rows|too large|--time")) << text;
    }
  }
  EXPECT_GT(readable, 1000);
}

// Rows of 16 bytes under a header of 16, so that a block ends with row 65,535.
std::string even_table(int rows, bool newest_first) {
  std::string text = "time,a,bbbbbbbb\n";
  for (int row = 0; row < rows; ++row) text += fmt::format("{:08},1,2000\n", newest_first ? rows - row : row);
  return text;
}

TEST(CsvStream, AShortRowAtTheEndOfABlockIsAnErrorUnlessItIsTheLast) {
  for (const bool newest_first : {false, true}) {
    for (const int line : {65'536, 65'537, 131'072, 140'001}) {
      std::string text = even_table(140'000, newest_first);
      text[(line - 1) * 16 + 10] = '0';
      if (line == 140'001) {
        EXPECT_THAT(read(text).warnings, HasSubstr("line 140001"));
      } else {
        EXPECT_THAT(error_of(text), HasSubstr(fmt::format("line {}: it has 2 cells", line)));
      }
    }
  }
}

TEST(CsvStream, WarningsFromAllBlocksAreCountedOnce) {
  for (const bool newest_first : {false, true}) {
    std::string text = even_table(140'000, newest_first);
    for (const int line : {70'000, 70'001, 135'000}) text[(line - 1) * 16 + 9] = 'x';
    EXPECT_THAT(read(text).warnings, HasSubstr("line 70000 (the first of 3)"));
  }
}

TEST(CsvStream, RowsMayBeLongerThanABlock) {
  std::string text;
  for (int row = 0; row < 4; ++row) {
    for (int column = 0; column < 200'000; ++column)
      text += fmt::format("{}{}", row + column, column + 1 < 200'000 ? ',' : '\n');
  }
  EXPECT_TRUE(read(text, {{}, ReadHint::regrid}).text() == text);
}

// Gives `start`, and then `piece` for ever.
struct EndlessSource : MemorySource {
  EndlessSource(const std::string& start, std::string piece)
      : MemorySource(start, Access::pipe()), piece_(std::move(piece)) {}

  size_t read(std::span<std::byte> into) override {
    for (size_t i = MemorySource::read(into); i < into.size(); ++i) {
      into[i] = static_cast<std::byte>(piece_[at_]);
      if (++at_ == piece_.size()) at_ = 0;
    }
    return into.size();
  }

 private:
  std::string piece_;
  size_t at_ = 0;
};

TEST(CsvStream, InputPastALimitIsRefused) {
  const auto error_of_endless = [](const std::string& start, const std::string& piece) -> std::string {
    EndlessSource source(start, piece);
    Notes notes;
    try {
      const auto reader =
          csv_format().make_reader(read_settings({}), {source, notes, ReadHint::resample, allocate_bytes});
      reader->open();
      reader->next();
    } catch (const Error& error) {
      return error.what();
    }
    return "no error";
  };
  EXPECT_THAT(error_of_endless("t,v\n0,1\n1,", "1"), AllOf(HasSubstr("line 3"), HasSubstr("256 MiB")));
  EXPECT_THAT(error_of_endless("t,v\n3,1\n2,1\n", "1,1.000000000000\n"),
              AllOf(HasSubstr("newest-first"), HasSubstr("256 MiB")));
}

TEST(CsvStream, ARowPastTheColumnLimitIsRefusedBeforeTheNextIsRead) {
  for (const std::string cell : {"1,", "c;", "1 ", "c "}) {
    std::string line;
    for (int64_t column = 0; column <= kMaxColumns; ++column) line += cell;
    MemorySource source(fmt::format("{0}\n{0}\n{0}\n", line), Access::pipe());
    Notes notes;
    const auto reader =
        csv_format().make_reader(read_settings({}), {source, notes, ReadHint::table, allocate_bytes});
    EXPECT_THAT([&] { reader->open(); },
                testing::ThrowsMessage<Error>(HasSubstr("line 1: it is past the limit")))
        << cell;
    EXPECT_LE(source.position(), 2 * line.size());
  }
}

TEST(CsvStream, ALiveRowGoesOutAsSoonAsItsLineIsComplete) {
  const std::string start = "Logger 2\r\nRate,100\r\nGain,2\r\nt,v\r\n";
  MemorySource source(start + "0,1\r\n1,2\r\n2,3\r\n", Access::live_pipe(1));
  Notes notes;
  const auto reader =
      csv_format().make_reader(read_settings({}), {source, notes, ReadHint::resample, allocate_bytes});
  EXPECT_EQ(reader->open().names, std::vector<std::string>{"v"});
  for (size_t row = 0; row < 3; ++row) {
    EXPECT_EQ(reader->next().value_or(Rows()).count, 1);
    EXPECT_EQ(source.position(), start.size() + 5 * row + 4);
  }
  EXPECT_FALSE(reader->next());
}

TEST(CsvStream, GarbledLiveRowsAreDroppedAndCounted) {
  const Read got = read("5,2\n0,1,2\n1,2,3\n2,\"3\n3,4,5,6\n\xFE\x01\n4,5,6\n",
                        {{}, ReadHint::resample, Access::live_pipe(3)});
  EXPECT_EQ(got.text(), "0,1,2\n1,2,3\n4,5,6\n");
  EXPECT_THAT(got.warnings, HasSubstr("line 1 (the first of 4): a garbled row"));
}

TEST(CsvStream, APipeThatIsNotLiveIsSettledLikeTheFile) {
  std::string text = "t,event,v\n";
  for (int row = 0; row < 5000; ++row) text += fmt::format("{},{},1\n", row, row == 4000 ? "stop" : "");
  EXPECT_EQ(read(text, {{}, ReadHint::resample, Access::pipe()}).schema, read(text).schema);
}

TEST(CsvStream, LiveRowsKeepTheirOrderEvenIfTheirTimesFall) {
  const Read got = read(even_table(140'000, true), {{}, ReadHint::resample, Access::live_pipe(SIZE_MAX)});
  EXPECT_EQ(got.times().size(), 140'000);
  EXPECT_TRUE(std::ranges::is_sorted(got.lines()));
}

}  // namespace
}  // namespace sig::test
