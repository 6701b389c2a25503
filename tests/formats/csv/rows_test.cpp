// No row of data is lost to a title, a comment or another file's header.
#include <fmt/format.h>

#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const How kConvert = {{}, ReadHint::table};

// With | for a line end.
std::string lines_of(std::string text) {
  std::ranges::replace(text, '|', '\n');
  return text + '\n';
}

// The lines that give rows.
std::vector<int64_t> kept(const std::string& text, const How& how = kConvert) {
  const std::string error = error_of(lines_of(text), how);
  EXPECT_EQ(error, "no error") << text;
  return error == "no error" ? read(lines_of(text), how).lines() : std::vector<int64_t>();
}

TEST(CsvRows, ALabelWithNoValuesIsARow) {
  for (const ReadHint hint : {ReadHint::table, ReadHint::regrid, ReadHint::points, ReadHint::report}) {
    for (const std::string row :
         {"a,,", "A,,", "m,,", "a,-,-", "a,NaN,", "a,ERR,ERR", "g,1,OVER", "None,,", "#1,,"}) {
      EXPECT_THAT(kept("name,x,y|" + row + "|b,10,20|c,1,2", {{}, hint}), ElementsAre(2, 3, 4)) << row;
      EXPECT_THAT(kept(row + "|b,10,20|c,1,2", {{{"header", "no"}}, hint}), ElementsAre(1, 2, 3)) << row;
    }
  }
  for (const std::string text :
       {"a,,|b,10,20|c,1,2", "(a),,|b,10,20|c,1,2", "ERR,2,7|1,10,20|2,1,2", "NaN,1,ERR|1,10,20|2,1,2"})
    EXPECT_THAT(kept(text), ElementsAre(1, 2, 3)) << text;
  EXPECT_THAT(kept("name,x,y|a,2.5,V|b,1,2|c,3,4"), ElementsAre(2, 3, 4));
  EXPECT_THAT(kept("x,y,name|,,a|1,2,b"), ElementsAre(2, 3));
  EXPECT_THAT(kept(",site,x|a,north,|b,south,1"), ElementsAre(2, 3));
  EXPECT_THAT(kept("name,x|a,ERR|b,1|c,2"), ElementsAre(2, 3, 4));
  EXPECT_THAT(kept("load|ERR|1|2"), ElementsAre(2, 3, 4));
}

TEST(CsvRows, AnyNumberOfFlawedRowsMayComeFirst) {
  for (const std::string row : {"a,,|", "a,NaN,NaN|", "a,ERR,1|"}) {
    std::string text = "name,x,y|";
    for (int i = 0; i < 60; ++i) text += i < 20 ? row : "b,1,2|";
    EXPECT_EQ(kept(text).size(), 60U) << row;
    EXPECT_THAT(read(lines_of(text), kConvert).schema.names, ElementsAre("x", "y"));
  }
}

TEST(CsvRows, TitlesRulersAndUnitsAreNoRows) {
  for (const std::string top : {"Bench test,,|name,x,y", "name,x,y|-,-,-", "name,x,y|[-],,",
                                "name,x,y|unit,m,m", "name,x,y|----,----,----"}) {
    EXPECT_THAT(kept(top + "|b,10,20"), ElementsAre(3)) << top;
    EXPECT_EQ(read(lines_of(top + "|b,10,20"), kConvert).warnings, "") << top;
  }
  EXPECT_THAT(read("name,x,y\na,low,\nb,1,2\n", kConvert).warnings, HasSubstr("line 2"));
}

TEST(CsvRows, AFirstRowThatRisesByChanceIsNoHeader) {
  EXPECT_THAT(kept("a,1,2,3|b,5,2,7|c,4,1,2"), ElementsAre(1, 2, 3));
  EXPECT_THAT(kept("#id,400,410,420|a,1,2,3|b,3,1,2", {{}, ReadHint::regrid}), ElementsAre(2, 3));
}

TEST(CsvRows, ALabelMayStartWithACommentMark) {
  for (const std::string mark : {"#", "%", ";", "//"}) {
    for (const std::string shape : {"{0}1,0,1|{0}2,1,2|b,2,3", "a,0,1|{0}b,1,2|c,2,3", "a,0,1|b,1,2|{0}c,2,3",
                                    "{0}a,0,1|{0}b,1,2|{0}c,2,3"}) {
      const std::string rows = fmt::format(fmt::runtime(shape), mark);
      EXPECT_THAT(kept(rows), ElementsAre(1, 2, 3)) << rows;
      for (const How& how :
           {kConvert, How{{{"select", "v"}}}, How{{}, ReadHint::resample, Access::live_pipe(1)}})
        EXPECT_THAT(kept("name,t,v|" + rows, how), ElementsAre(2, 3, 4)) << rows;
      EXPECT_THAT(kept(fmt::format("{0}rig,4,5|{0}name,t,v|{0}a remark, with, commas|{1}|d,3,4", mark, rows)),
                  ElementsAre(4, 5, 6, 7))
          << rows;
    }
  }
}

TEST(CsvRows, CommentsStayComments) {
  EXPECT_THAT(kept("t,v|#0,1|1,2|#2,3|3,4"), ElementsAre(3, 5));
  EXPECT_THAT(kept("name t v|#run 2 started|a 0 1|#paused for now|b 1 2"), ElementsAre(3, 5));
  for (const std::string comment :
       {"# t,temp", "# t, in seconds", "# paused,resumed", "# note,temp", "# t,12"})
    EXPECT_THAT(kept("t,temp|0,20|" + comment + "|1,21"), ElementsAre(2, 4)) << comment;
  const std::string text = "name,t,v|# a,0,1|b,1,2|# c,2,3|d,3,4";
  EXPECT_THAT(kept(text), ElementsAre(3, 5));
  EXPECT_THAT(read(lines_of(text)).warnings,
              HasSubstr("line 2 (the first of 2): a comment that looks like a row"));
}

TEST(CsvRows, AQuotedLineBreakAmongNumbersIsAMissingValue) {
  EXPECT_EQ(plain(lines_of("t,v|0,1|1,\"sensor|2 down\"|2,3|3,4")), "t,v\n0,1\n1,\n2,3\n3,4\n");
}

TEST(CsvRows, StrayQuotesSwallowNoRows) {
  for (const std::string text :
       {"t,v|0,1|1,\"2|2,3|3,4\"|4,5", "s,t,v|a,0,1|\",1,2|\",2,3|b,3,4", "t,s,v|0,a,1|1,\",2|2,\",3"})
    EXPECT_THAT(error_of(lines_of(text)), HasSubstr("line 3: it has a quote that is not closed")) << text;
}

TEST(CsvJoined, AnotherHeaderIsAnErrorThatNamesItsLine) {
  for (const auto& [text, line] : std::vector<std::pair<std::string, int>>{
           {"t,temp|0,20|1,21|t,pressure|2,1013|3,1014", 4},
           {"t,temp|0,20|time,pressure|2,1013", 3},
           {"t,temp|0,20|1,21|\uFEFFx,y|2,1013", 4},
           {"t,temp|0,20|1,21|# t,pressure|2,1013|3,1014", 4},
           {"t,temp|0,20|%time, pressure (hPa)|2,1013", 3},
           {"t temp|0 20|# t pressure|2 1013", 3},
           {"name,x|a,20|#name,y|c,1013", 3},
           {"t,temp|0,20|t,error|2,1013", 3},
           {"t,temp|0,20|\uFEFFt,400|2,1013", 3},
           {"t,a|0,1|t,a,b|2,3,4|3,4,5|4,5,6", 3},
           {"x,y|0,1|1,2||t,a,b|2,3,4|3,4,5|4,5,6", 5},
           {"t,a,b|0,1,2|t,a|2,3", 3},
           {"t,a,b|0,1,2|t,a|2,3|3,4|4,5|5,6", 3},
           {"Run 1|t,a|0,1||Run 2|by Kim||t,b|2,3", 8},
           {"Run 1|t,a|0,1||Run 2|t,b,c|2,3,4|3,4,5", 6},
           {"t,v|s,V|0,1|t,v|ms,mV|2,3", 5},
           {"0,1|1,2||t,v|2,3", 4},
           {"# t a|0 1|# t b|2 3", 3},
           {"name,x|a,1|b,2||name,y|c,3", 5},
           {"name,x|a,1|name,x,y|c,3,4|d,5,6", 3},
           {"date,a|2026-01-01,1|date,b|2026-01-02,2", 3},
           {"t,400,410|0,1,2|t,401,411|1,3,4", 3},
       }) {
    for (const ReadHint hint : {ReadHint::table, ReadHint::resample})
      EXPECT_THAT(error_of(lines_of(text), {{}, hint}),
                  HasSubstr(fmt::format("line {}: it is a header", line)))
          << text;
  }
}

TEST(CsvJoined, SpectraOnOtherKnotsAreAnError) {
  for (const std::string text :
       {",900,902,904|0,1,5,2|,901,903,905|0,2,2,2", "id,900,902|a,1,2|id,901,903,905|b,1,2,3|c,3,2,1"})
    EXPECT_THAT(error_of(lines_of(text), {{}, ReadHint::regrid}), HasSubstr("line 3: it is a header"))
        << text;
  EXPECT_THAT(kept(",900,902,904|a,1,5,2|,1,2,3", {{}, ReadHint::regrid}), ElementsAre(2, 3));
}

TEST(CsvJoined, AnotherHeaderIsFoundInAnyBlock) {
  for (const bool newest_first : {false, true}) {
    for (const int line : {65'536, 65'537, 100'000}) {
      std::string text = "time,a,bbbbbbbb\n";
      for (int row = 2; row < 140'000; ++row)
        text += row == line ? "time,a,cccccccc\n"
                            : fmt::format("{:08},1,2000\n", newest_first ? 140'000 - row : row);
      EXPECT_THAT(error_of(text), HasSubstr(fmt::format("line {}: it is a header", line)));
    }
  }
}

TEST(CsvJoined, TheSameTitleHeaderAndUnitsAreSkipped) {
  for (const std::string top : {"Logger 2|Rate,100|t,v|s,V|", "Logger 2||Time (ms) Load (N)|---- ----|"}) {
    const std::string mark = top.ends_with("V|") ? "," : " ";
    const std::string text = fmt::format("{0}0{1}1|{0}1{1}2", top, mark);
    EXPECT_THAT(kept(text), ElementsAre(5, 10)) << top;
    EXPECT_EQ(read(lines_of(text), kConvert).warnings, "");
  }
}

TEST(CsvJoined, ARowOfWordsIsDataWithAWarning) {
  for (const std::string row : {"y,low,high", "y,pending,unknown", "a,low,high", "time,low,high"}) {
    const std::string text = "name,a,b|x,1,2|" + row + "|z,3,4";
    ASSERT_THAT(kept(text), ElementsAre(2, 3, 4)) << row;
    EXPECT_THAT(plain(lines_of(text), kConvert), HasSubstr(",,\nz,3,4")) << row;
  }
  for (const std::string text : {"name,x|a,20|b,21|id,y|c,1013|d,1014", "t,temp|0,20|1,21|x,y|2,1013"})
    EXPECT_THAT(read(lines_of(text), kConvert).warnings,
                testing::ContainsRegex("line 4.*header of a joined file"))
        << text;
  EXPECT_THAT(read(lines_of("name,a,b|x,1,2|y,low,5|z,3,4"), kConvert).warnings,
              testing::Not(HasSubstr("joined")));
}

TEST(CsvJoined, StrayWordsAndTotalsAreNoHeader) {
  EXPECT_THAT(kept("name,x,y|a,1,2|b,ERR,OVER|name,3,4|c,lost,lost|d,<0.1,#DIV/0!|e,1,2|f,1,2|g,1,2"),
              ElementsAre(2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT(kept("t,v|0,1|ERROR,timeout|1,2|2,3|3,4|Statistic,Value|Mean,2.5"), ElementsAre(2, 4, 5, 6));
  EXPECT_THAT(kept("t,v|0,1|1,2|End,Data"), ElementsAre(2, 3));
}

}  // namespace
}  // namespace sig::test
