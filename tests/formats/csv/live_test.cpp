// Live input as the readers see it: pieces with times, datagrams and noise.
#include <fmt/format.h>

#include <random>

#include "formats/file_format.h"
#include "kernels/base/error.h"
#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMs = 1'000'000;

// Bytes, and the millisecond at which they come.
using Script = std::vector<std::pair<std::string, int64_t>>;

class ScriptedSource : public ByteSource {
 public:
  ScriptedSource(const Script& script, Link link) : link_(link) {
    for (const auto& [bytes, time] : script) {
      bytes_ += bytes;
      pieces_.push_back({std::ssize(pieces_) + 1, time * kMs, std::ssize(bytes), std::ssize(bytes_)});
    }
  }

  size_t read(std::span<std::byte> into) override {
    if (position_ == std::ssize(bytes_)) return 0;
    if (is_between_pieces()) last_ = pieces_.at(last_.number);
    const int64_t count = std::min(std::ssize(into), last_.end - position_);
    std::copy_n(reinterpret_cast<const std::byte*>(bytes_.data()) + position_, count, into.data());
    position_ += count;
    return count;
  }
  [[nodiscard]] std::optional<int64_t> size() const override { return std::nullopt; }
  void seek(int64_t /*position*/) override { throw std::logic_error("a seek on a pipe"); }
  [[nodiscard]] bool is_live() const override { return true; }
  [[nodiscard]] Link link() const override { return link_; }
  [[nodiscard]] LivePiece last_piece() const override { return last_; }
  [[nodiscard]] bool is_between_pieces() const override { return position_ == last_.end; }
  LivePiece wait_for_piece(int64_t number, std::chrono::milliseconds /*patience*/) override {
    return pieces_.at(std::min(number, std::ssize(pieces_)) - 1);
  }
  [[nodiscard]] bool was_cut_off() const override { return link_ == Link::device; }

 private:
  Link link_;
  std::string bytes_;
  std::vector<LivePiece> pieces_;
  LivePiece last_;
  int64_t position_ = 0;
};

struct Heard : Read {
  uint64_t garbled = 0;
  int64_t pieces_before_rows = 0;
};

Heard hear(const std::string& extension, const Script& script, Link link, const Flags& flags = {}) {
  const FileFormat& format = *file_format_of("a" + extension);
  Settings settings(format.read_properties);
  for (const auto& [name, value] : flags) settings.set(name, value);
  Heard heard;
  ScriptedSource source(script, link);
  ReadContext context{source, heard, ReadHint::resample, allocate_bytes};
  context.set_garbled = [&](uint64_t count) { heard.garbled = count; };
  const auto reader = format.make_reader(settings, context);
  heard.schema = reader->open();
  heard.pieces_before_rows = source.last_piece().number;
  while (auto rows = reader->next()) heard.buffers.push_back(std::move(*rows));
  return heard;
}

Heard hear_lines(const std::vector<std::string>& pieces, Link link = Link::stream, const Flags& flags = {}) {
  Script script;
  for (const std::string& piece : pieces) script.emplace_back(piece, std::ssize(script) * 1000);
  return hear(".csv", script, link, flags);
}

Flags arrival() { return {{"time", "arrival"s}}; }

TEST(Arrival, ARowHasTheTimeAtWhichItsLineEnded) {
  const Heard got =
      hear(".csv", {{"7\n", 1000}, {"8", 1500}, {"\r", 2000}, {"\n9\n", 3250}}, Link::stream, arrival());
  EXPECT_EQ(got.text(), "time,column1\n1,7\n2,8\n3.25,9\n");
  EXPECT_EQ(got.warnings, "");
}

TEST(Arrival, TheSensorsOwnTimeStaysAColumn) {
  EXPECT_EQ(hear_lines({"Time,v\n", "50,1\n"}, Link::stream, arrival()).text(), "arrival,Time,v\n1,50,1\n");
  EXPECT_EQ(read("v,arrival\n1,5\n2,6\n", {arrival()}).times().back(), 6000 * kMs);
  EXPECT_THROW(read("t,v\n1,5\n", {arrival()}), UsageError);
}

TEST(Arrival, RowsOfOneReadAreSpreadButNotOverAPause) {
  const Script script = {{"a", 0}, {"bb", 20}, {"cccc", 60}, {"dd", 9000}, {"e", 9000}};
  const Heard got = hear(".raw", script, Link::stream, {{"time", "arrival"s}, {"type", "u8"s}});
  EXPECT_THAT(got.times(), ElementsAre(0, 10 * kMs, 20 * kMs, 30 * kMs, 40 * kMs, 50 * kMs, 60 * kMs,
                                       8990 * kMs, 9000 * kMs, 9000 * kMs + 1));
}

TEST(Arrival, AFirstBatchTakesThePaceOfTheNext) {
  std::string batch;
  for (int row = 0; row < 50; ++row) batch += "1,2\n";
  const auto times =
      hear(".csv", {{batch, 50}, {batch, 100}, {batch, 150}}, Link::datagrams, arrival()).times();
  ASSERT_EQ(times.size(), 150U);
  for (int64_t row = 0; row < 150; ++row) EXPECT_EQ(times[row], (row + 1) * kMs);
}

TEST(Datagrams, EachEndsItsLine) {
  const Heard got = hear_lines({"t,v", "0,1", "1,2\n2,3", "3", "4,5\0"s, "5,6\r\n\0"s}, Link::datagrams);
  EXPECT_EQ(got.text(), "t,v\n0,1\n1,2\n2,3\n4,5\n5,6\n");
  EXPECT_EQ(got.garbled, 1U);
}

TEST(Datagrams, OneThatIsNotWholeRecordsShiftsNoOther) {
  const Heard got = hear(".raw", {{"x", 0}, {"abcd", 1}, {"xxx", 2}, {"ef", 3}}, Link::datagrams,
                         {{"type", "u8"s}, {"columns", int64_t{2}}});
  EXPECT_THAT(values_of<char>(got.buffers), testing::ElementsAreArray("abcdef"s));
  EXPECT_EQ(got.garbled, 2U);
  EXPECT_THAT(got.warnings,
              HasSubstr("datagram 1 of 1 bytes: a garbled datagram is dropped (the first of 2)"));
}

TEST(Noise, AGarbledLineAnywhereIsCountedAndHoldsNoRowBack) {
  const std::vector<std::string> noises = {"7",
                                           "7,7,7,7",
                                           "x,7,7",
                                           "1.5,\"7,7",
                                           "\"",
                                           "1.5,7\0,7"s,
                                           "\0\0\0"s,
                                           "1.5,7\xFF,7",
                                           "\xFF\xFE",
                                           "\xFE\xFF\x01",
                                           "\0\x80\0\x81"s,
                                           "\x1B[0mready",
                                           "sensor error",
                                           std::string(3 << 20, 'x')};
  for (const std::string& noise : noises) {
    for (const bool has_header : {false, true}) {
      for (int place = 0; place < 4; ++place) {
        SCOPED_TRACE(fmt::format("{} at {}, header {}", noise.substr(0, 20), place, has_header));
        std::vector<std::string> lines = {"0,1,2\n", "1,3,4\n", "2,5,6\n", "3,7,8\n", "4,9,10\n"};
        lines.insert(lines.begin() + place, noise + "\n");
        if (has_header) lines.insert(lines.begin(), "t,a,b\n");
        const Heard got = hear_lines(lines, Link::stream, {{"time", "#1"s}});
        EXPECT_EQ(got.text(), (has_header ? "t,a,b\n"s : "") + "0,1,2\n1,3,4\n2,5,6\n3,7,8\n4,9,10\n");
        EXPECT_EQ(got.garbled, 1U);
        EXPECT_LE(got.pieces_before_rows, 4);
      }
    }
  }
}

TEST(Noise, RandomBytesBeforeTheRowsLoseNone) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string noise(1 + random() % 300, '\0');
    for (char& c : noise) c = static_cast<char>(random());
    const Heard got =
        hear_lines({noise + "\n", "10,1,2\n", "11,3,4\n", "12,5,6\n"}, Link::device, {{"time", "#1"s}});
    EXPECT_EQ(got.text(), "10,1,2\n11,3,4\n12,5,6\n") << trial;
  }
}

TEST(Noise, AnEndlessLineIsSkipped) {
  const Heard got = hear_lines({"t,v\n0,1\n1,", std::string(20 << 20, '1'), "\n2,3\n"});
  EXPECT_EQ(got.text(), "t,v\n0,1\n2,3\n");
  EXPECT_THAT(got.warnings, HasSubstr("line 3: a garbled row is dropped: it is too long"));
}

TEST(Noise, WarningsComeAtTheFirstAtEachTenfoldAndAtTheEnd) {
  std::vector<std::string> lines(26, "?\n");
  lines[0] = "t,v\n0,1\n";
  const std::string warnings = hear_lines(lines).warnings;
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 3);
  EXPECT_THAT(warnings, testing::ContainsRegex("line 3: .*first of 10.*first of 25"));
}

TEST(Noise, BootMessagesAreNoRows) {
  for (const std::string row : {"1.5,2.5,3.5\r\n", "1.5 2.5 3.5\r\n", "512\r\n"}) {
    std::vector<std::string> lines = {"ets Jun  8 2016 00:22:57\r\n", "\r\n",
                                      "rst:0x1 (POWERON_RESET),boot:0x13\r\n", "configsip: 0, SPIWP:0xee\r\n",
                                      "entry 0x400806a8\r\n"};
    lines.insert(lines.end(), 20, row);
    lines.insert(lines.end(), {"Rebooting...\r\n", row});
    const Heard got = hear_lines(lines, Link::device, arrival());
    EXPECT_EQ(got.times().size(), 21U) << row << got.text();
    EXPECT_EQ(hear_lines(lines, Link::device, {{"time", "arrival"s}, {"header", "no"s}}).garbled, 5U) << row;
  }
}

TEST(Noise, ALineThatLostItsStartOrItsEndIsDropped) {
  const auto text = [](const std::vector<std::string>& lines, Link link) {
    return hear_lines(lines, link, {{"time", "#1"s}}).text();
  };
  EXPECT_EQ(text({"10,1\n", "5020,2\n", "5030,3\n", "5040,4"}, Link::device), "5020,2\n5030,3\n");
  EXPECT_EQ(text({"0,1\n", "10,2\n", "20,3\n"}, Link::device), "0,1\n10,2\n20,3\n");
  EXPECT_EQ(text({"0,1\n", "1760000000010,2\n", "1760000000020,3"}, Link::stream),
            "1760000000010,2\n1760000000020,3\n");
  EXPECT_EQ(text({"10:00:00,1\n", "2026-03-14T10:00:01,2\n", "2026-03-14T10:00:02,3\n"}, Link::stream),
            "2026-03-14T10:00:01,2\n2026-03-14T10:00:02,3\n");
}

TEST(Noise, AShortFractionIsNoCut) {
  EXPECT_EQ(hear_lines({"0.0,1\n", "0.1000001,2\n", "0.1000002,3\n"}, Link::stream, {{"time", "#1"s}})
                .times()
                .size(),
            3U);
}

TEST(Noise, LinesThatMakeNoTableBringAWarning) {
  std::vector<std::string> lines(150, "searching\n");
  lines.emplace_back("t,v\n0,1\n");
  EXPECT_THAT(hear_lines(lines).warnings, HasSubstr("the first 100 lines hold no table"));
}

TEST(Restart, ABannerAndTheSameHeaderStopNothing) {
  for (const std::string header : {"t,temp\n", "2t,temp\n", "t,te\xFFp\n", "t,tem\n", "2,t,temp\n"}) {
    const Heard got =
        hear_lines({"t,temp\n0,1\n", "1,2\n", "Booting,please wait\n", "v1.2\n", header, "2,3\n"});
    EXPECT_EQ(got.text(), "t,temp\n0,1\n1,2\n2,3\n") << header;
  }
  const Heard joined_late = hear_lines({"0,1\n", "1,2\n", "t,temp\n", "2,3\n"});
  EXPECT_EQ(joined_late.text(), "0,1\n1,2\n2,3\n");
}

TEST(Restart, AHeaderInAnotherOrderIsFollowed) {
  const Heard got =
      hear_lines({"t,s,a,b\n0,x,1,2\n", "b,a,t,s\n4,3,1,y\n", "6,5,2,z\n7\n", "t,s,a,b\n3,w,7,8\n"});
  EXPECT_EQ(got.text(), "t,s,a,b\n0,x,1,2\n1,y,3,4\n2,z,5,6\n3,w,7,8\n");
  EXPECT_THAT(got.warnings, HasSubstr("line 3: the header has its columns in another order"));
}

// The lines of the rows that were handed on, and the error that followed them.
std::pair<std::vector<int64_t>, std::string> lines_before_error(const Script& script, Reporter& reporter) {
  ScriptedSource source(script, Link::stream);
  const auto reader = file_format_of("a.csv")->make_reader(
      read_settings({}), {source, reporter, ReadHint::resample, allocate_bytes});
  Read got;
  try {
    reader->open();
    while (auto rows = reader->next()) got.buffers.push_back(std::move(*rows));
  } catch (const Error& error) {
    return {got.lines(), error.what()};
  }
  return {got.lines(), "no error"};
}

TEST(Stopping, AnotherHeaderStopsTheRunAfterTheRowsBeforeIt) {
  Notes notes;
  const auto [lines, error] = lines_before_error({{"t,temp\n0,1\n1,2\nt,pressure\n2,1013\n", 0}}, notes);
  EXPECT_THAT(lines, ElementsAre(2, 3));
  EXPECT_THAT(error, HasSubstr("line 4: it is a header that differs"));
}

TEST(Stopping, StrictHandsOnExactlyTheRowsBeforeTheFirstBadOne) {
  struct Strict : Notes {
    void report(Diagnostic diagnostic) override {
      if (diagnostic.code != Code::summary) throw Error(diagnostic);
    }
  } strict;
  for (const std::string bad : {"3,ERR", "3", "3,4,5", "x,4", "3,\x01", "3,\"4", "1e99,4"}) {
    const std::string rest = "1,2\n2,3\n" + bad + "\n4,5\n5,OVER\n6,7\n";
    for (const Script& script : {Script{{"t,v\n0,1\n", 0}, {rest, 1}}, Script{{"t,v\n0,1\n" + rest, 0}}}) {
      if (bad == "1e99,4" && script.size() == 1) continue;  // Among the first rows it sets the tick.
      const auto [lines, error] = lines_before_error(script, strict);
      EXPECT_THAT(lines, ElementsAre(2, 3, 4)) << bad;
      EXPECT_THAT(error, HasSubstr("line 5")) << bad;
    }
  }
}

TEST(Noise, AQuotedLineBreakAmongNumbersIsOneRow) {
  const Heard got =
      hear_lines({"t,a,b\n0,1,2\n", "1,\"sensor\n", "fault\",3\n", "2,\"4,5\n", "3,6,7\"\n4,8,9\n"});
  EXPECT_EQ(got.text(), "t,a,b\n0,1,2\n1,,3\n3,6,\n4,8,9\n");
  EXPECT_EQ(got.garbled, 1U);
}

TEST(Noise, AnOpenQuoteHoldsNoEarlierRowBack) {
  EXPECT_EQ(hear_lines({"t,s,v\n0,a,1\n1,b,2\n2,\"c\n", "d\",3\n"}).pieces_before_rows, 1);
}

TEST(Noise, AnInstrumentsCountThatIsOutOfRangeIsGarbled) {
  const Heard got =
      hear_lines({"X,CH1,Start,Increment\nSequence,Volt,0,1\n0,1\n1,2\n", "99999999999,3\n3,4\n"});
  EXPECT_EQ(got.times().size(), 3U);
  EXPECT_EQ(got.garbled, 1U);
}

TEST(Noise, OneStepBackDoesNotTurnTheStreamRound) {
  const Heard got = hear_lines({"t,v\n9,1\n1,2\n", "2,3\n", "3,4\n"});
  EXPECT_EQ(got.pieces_before_rows, 1);
  EXPECT_EQ(got.text(), "t,v\n9,1\n1,2\n2,3\n3,4\n");
}

}  // namespace
}  // namespace sig::test
