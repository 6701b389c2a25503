// Numbers, missing cells, text, and the flags that choose columns and rows.
#include <fmt/format.h>

#include <cmath>

#include "formats/csv/csv.h"
#include "kernels/base/error.h"
#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<double> values(const std::string& text, const Flags& flags = {}) {
  return values_of<double>(read(text, {flags}).buffers);
}

TEST(CsvColumns, ThousandsMarksBeyondDoubtAreRead) {
  for (const std::string cell :
       {"1.234.567,5", "1,234,567.5", "1 234 567,5", "1\u00A0234\u202F567,5", "1'234'567.5"}) {
    const Read got = read("t;v\n0;" + cell + "\n");
    EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(1234567.5)) << cell;
    EXPECT_EQ(got.warnings, "");
  }
  const Read got = read("t,v\n0,\"1,234.5\"\n1,\"2,500\"\n2,7\n");
  EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(1234.5, 2500, 7));
  EXPECT_EQ(got.warnings, "");
}

TEST(CsvColumns, OtherCellsSettleADoubtfulMark) {
  EXPECT_THAT(values("t;v\n0;1,250\n1;0,5\n"), ElementsAre(1.25, 0.5));
  EXPECT_EQ(read("t;a;b\n0;1,250;0,5\n").warnings, "");
  EXPECT_EQ(read("t\tv\n0\t1.250\n1\t2.500\n").warnings, "");
  EXPECT_THAT(values("t;a;b\n0;0.5;0,25\n1;1.250;2,500\n"), ElementsAre(0.5, 0.25, 1.25, 2.5));
}

TEST(CsvColumns, ADoubtfulMarkIsNeverReadSilently) {
  for (const std::string text :
       {"t;v\n0;7\n1;1.250\n", "t;v\n0;7\n1;1,250\n", "t\tv\n0\t7\n1\t1.250\n", "t;v\n0;0,5\n1;1.250\n",
        "t;a;b\n0;0,5;7\n1;2;1.250\n", "t,v\n0,0.5\n1,\"1,250\"\n"}) {
    EXPECT_THAT(read(text).warnings, AllOf(HasSubstr("line 3"), HasSubstr("--decimal"))) << text;
  }
  EXPECT_THAT(error_of("t,v\n0,7\n1,\"1,250\"\n"), AllOf(HasSubstr("line 3"), HasSubstr("--decimal")));
  EXPECT_THAT(values("t;v\n0;1.250\n1;1,250\n", {{"decimal", "comma"}}), ElementsAre(1250, 1.25));
  EXPECT_THAT(values("t;v\n0;1.250\n1;1,250\n", {{"decimal", "point"}}), ElementsAre(1.25, 1250));
  EXPECT_EQ(read("t;v\n0;1.250\n", {{{"decimal", "comma"}}}).warnings, "");
}

TEST(CsvColumns, ADoubtfulMarkAfterTheFirstRowsIsNotSilent) {
  for (const std::string separator : {";", "\t", " "}) {
    std::string text = "t" + separator + "v\n";
    const auto add_rows = [&](int first, int end) {
      for (int i = first; i < end; ++i) text += fmt::format("{}{}999\n", 1'000'000 + i, separator);
    };
    add_rows(0, 100'000);
    const size_t late = text.size();
    add_rows(100'001, 100'100);
    for (const std::string cell : {"1,001", "1.001", "1,5", "1.5"}) {
      const Read got = read(std::string(text).insert(late, fmt::format("1100000{}{}\n", separator, cell)));
      const bool is_doubtful = cell.size() == 5;
      EXPECT_EQ(values_of<double>(got.buffers).at(100'000), is_doubtful ? 1.001 : 1.5) << separator << cell;
      EXPECT_EQ(got.warnings.find("line 100002") != std::string::npos, is_doubtful) << separator << cell;
    }
  }
  EXPECT_THAT(read("t;v\n0;998\n1;999\n2;1,000\n", {.access = Access::live_pipe(6)}).warnings,
              AllOf(HasSubstr("line 4"), HasSubstr("--decimal")));
}

TEST(CsvColumns, AMissingValueThatCouldHaveADecimalCommaBringsAWarning) {
  const std::string text = "t;v\n0;1,5\n1;-999,9\n2;9\n";
  EXPECT_THAT(read(text, {{{"missing", "off,-999,9"}}}).warnings,
              HasSubstr("--missing -999,9 is taken as two"));
  for (const std::string list : {"-999.9", "-999\\,9", "-999;9", "-999,-9"})
    EXPECT_EQ(read(text, {{{"missing", list}}}).warnings, "") << list;
  EXPECT_EQ(read("t,v\n0,1.5\n", {{{"missing", "-999,9"}}}).warnings, "");
}

TEST(CsvColumns, MissingCells) {
  const Read got =
      read("t,v\n0,1\n1,\n2,NaN\n3,n/a\n4,NULL\n5,-99.90\n6,off\n7,-inf\n", {{{"missing", "-99.9,off"}}});
  EXPECT_EQ(got.text(), "t,v\n0,1\n1,\n2,\n3,\n4,\n5,\n6,\n7,-inf\n");
  EXPECT_EQ(got.warnings, "");
  EXPECT_EQ(plain("t,v\n0,-99.9\n1,2\n", {{{"missing", "-99.9"}, {"type", "f32"}}}), "t,v\n0,\n1,2\n");
}

TEST(CsvColumns, StrayWordsAreMissingWithOneWarning) {
  const Read got = read("t,v\n0,1\n1,(2)\n2,3\n3,4s\n4,5\n");
  EXPECT_EQ(got.text(), "t,v\n0,1\n1,\n2,3\n3,\n4,5\n");
  EXPECT_THAT(got.warnings, HasSubstr("line 3 (the first of 2): '(2)' in column 'v'"));
  EXPECT_EQ(std::ranges::count(got.warnings, '\n'), 1);
}

TEST(CsvColumns, KindsGoByMostCells) {
  const Schema schema = read("a,t,b,c,d\n1,0,,x,1\nx,1,,y,2\n2,2,,3,3\n").schema;
  EXPECT_THAT(schema.names, ElementsAre("a", "b", "d"));
  EXPECT_THAT(schema.side,
              ElementsAre(SideColumn{"t", ColumnType::time, 1}, SideColumn{"c", ColumnType::text, 2}));
  EXPECT_THAT(error_of("t,s\n0,on\n1,off\n", {{{"time", "none"}, {"select", "s"}}}),
              HasSubstr("only text in column 's'"));
  EXPECT_TRUE(read("t,s\n0,on\n1,off\n").schema.has_placeholder);
}

TEST(CsvColumns, TextAndLongIdentifiersComeOutUnchanged) {
  const std::string text =
      "t,\"a \"\"note\"\"\",id,v\n0,\"x, \"\"y\"\"\",9007199254740993,1\n1,\"two\r\nlines\",007,2\n"
      "2,\" =1+1 \",12,3\n3,NA,,4\n4,日本,5,5\n";
  EXPECT_EQ(read(text).text(), text);
  EXPECT_THAT(read(text).schema.names, ElementsAre("v"));
  EXPECT_EQ(plain("t,s,v\n0,5\" disk,1\n1,\"a\" b,2\n"), "t,s,v\n0,\"5\"\" disk\",1\n1,\"\"\"a\"\" b\",2\n");
  EXPECT_EQ(plain("t,id,v\n0,72219013875,20000001\n", {{{"type", "f32"}}}),
            "t,id,v\n0,72219013875,20000000\n");
  EXPECT_EQ(plain("s,t,v\nred,0,1\n#f00,1,2\n# remark\n"), "t,s,v\n0,red,1\n1,#f00,2\n");
}

TEST(CsvColumns, LeadingZerosStayOnlyInAnIdentifier) {
  EXPECT_EQ(plain("t,site_no,heading\n0,0164,090\n"), "t,site_no,heading\n0,0164,90\n");
}

TEST(CsvColumns, NumbersThatAreCarriedAsTextBringAWarning) {
  for (const std::string cell : {"(0.5)", "0.5-", "12%", "21.5 °C", "$3"}) {
    EXPECT_THAT(read("t,a,b\n0,1," + cell + "\n").warnings, HasSubstr("column 'b' is carried as text"))
        << cell;
  }
  EXPECT_EQ(read("t,a,b,c\n0,1,FM-15,10.0.0.1\n").warnings, "");
}

TEST(CsvColumns, Select) {
  const std::string text = "t,ax [g],ay [g],\"a,b\",a*,s\n0,1,2,3,4,x\n";
  const auto selected = [&](const std::string& list) { return plain(text, {{{"select", list}}}); };
  EXPECT_EQ(selected("a? [g]"), "t,ax [g],ay [g]\n0,1,2\n");
  EXPECT_EQ(selected("s,#3"), "t,ay [g],s\n0,2,x\n");
  EXPECT_EQ(selected("a,b;AX*"), "t,ax [g],\"a,b\"\n0,1,3\n");
  EXPECT_EQ(selected("a\\,b,a\\*"), "t,\"a,b\",a*\n0,3,4\n");
  EXPECT_THAT(error_of(text, {{{"select", "az"}}}),
              AllOf(HasSubstr("--select"), HasSubstr("'az'"), HasSubstr("'ay [g]'")));
  EXPECT_THAT(error_of(text, {{{"select", "#7"}}}), HasSubstr("--select"));
}

TEST(CsvColumns, Where) {
  const std::string text = "t,kind,id,v\n0,a=1,1.0,5\n9,b,1,open\n1,a=1,2,6\n8,c,1,shut\n7,b,2,shut\n";
  const auto kept = [&](const std::string& list) {
    return plain(text, {{{"where", list}, {"select", "id"}}});
  };
  EXPECT_EQ(plain(text, {{{"where", "kind=a\\=1"}}}), "t,kind,id,v\n0,a=1,1,5\n1,a=1,2,6\n");
  EXPECT_EQ(kept("kind=a=1;id=1"), "t,id\n0,1\n");
  EXPECT_EQ(kept("kind=b;kind=c"), "t,id\n7,2\n8,1\n9,1\n");
  EXPECT_THAT(error_of(text, {{{"where", "id=3"}, {"select", "id"}}}), HasSubstr("--where"));
}

TEST(CsvColumns, FlagsThatNoFileCouldSatisfyAreUsageErrors) {
  for (const auto& flag : Flags{{"type", "i16"},
                                {"input-rate", "0"},
                                {"separator", "ab"},
                                {"decimal", ";"},
                                {"where", "id"},
                                {"encoding", "none-such"},
                                {"timezone", "Mars/Olympus"},
                                {"time-format", "YYYY"}}) {
    EXPECT_THROW(csv_format().check_read(read_settings({flag})), UsageError) << flag.first;
  }
}

}  // namespace
}  // namespace sig::test
