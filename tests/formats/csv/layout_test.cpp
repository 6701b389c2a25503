// Separators, headers, encodings, and rows of the wrong length.
#include <fmt/format.h>

#include "tests/formats/csv/support.h"

namespace sig::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kClean = "time,load\n10,2.5\n11,-3\n13,0.25\n";

// For text of one- and two-byte UTF-8 characters.
std::string wide(const std::string& text, size_t unit, bool big_endian) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    std::string character(unit, '\0');
    int code = static_cast<unsigned char>(text[i]);
    if (code >= 0x80) code = (code & 0x1F) << 6 | (text[++i] & 0x3F);
    character[0] = static_cast<char>(code);
    character[1] = static_cast<char>(code >> 8);
    if (big_endian) std::ranges::reverse(character);
    bytes += character;
  }
  return bytes;
}

TEST(CsvLayout, EveryWayOfSavingGivesTheCleanTable) {
  for (const std::string& saved : {
           kClean,
           "time;load\n10;2,5\n11;-3\n13;0,25\n"s,
           "time;load\n10;2.5\n11;-3\n13;0.25\n"s,
           "time\tload\n10\t2,5\n11\t-3\n13\t0,25\n"s,
           "time|load\n10|2.5\n11|-3\n13|0.25\n"s,
           "  time   load\n    10    2.5\n    11 \t -3  \n    13   0.25\n"s,
           "time load\n10 2,5\n11 -3\n13 0,25\n"s,
           "time, load \n10, 2.5\n11 , -3\n13, 0.25 \n"s,
           "\"time\",\"load\"\n\"10\",\"2.5\"\n\"11\",\"-3\"\n\"13\",\"0.25\"\n"s,
           "time,load\n10,\"2,5\"\n11,-3\n13,\"0,25\"\n"s,
           "\xEF\xBB\xBFtime,load\r\n10,2.5\r\n11,-3\r\n13,0.25"s,
           "time,load\r10,2.5\r11,-3\n13,0.25\r\n\x1A"s,
           "time,load,\n10,2.5,\n11,-3\n13,0.25,,\n,,\n\n  \n"s,
           "time,load\n10,2.5\n11,-3\n13,0.25\n\0\0\0\0"s,
           "Bench test\n\ntime,load\n\n10,2.5\n,\n11,-3\n13,0.25\n"s,
           "Bench test,\n,\ntime,load\n10,2.5\n11,-3\n13,0.25\n"s,
           "sep=;\ntime;load\n10;2,5\n11;-3\n13;0,25\n"s,
           "Rate,100\nGain,2\nRange,5\nFilter,50\nSerial,7\ntime,load\n10,2.5\n11,-3\n13,0.25\n"s,
           "Operator,Kim\nDate,2026-03-14\ntime,load\n10,2.5\n11,-3\n13,0.25\n"s,
           "2026-03-14,10:00\n\ntime,load\n10,2.5\n11,-3\n13,0.25\n"s,
           "Clock,Sensor\ntime,load\n10,2.5\n11,-3\n13,0.25\n"s,
           "time,load\ns,kN\n10,2.5\n11,-3\n13,0.25\n"s,
           "time,load\n[s],[stone]\n,Avg\n10,2.5\n11,-3\n13,0.25\n"s,
           "time load\n---- ----\n10 2.5\n11 -3\n13 0.25\n"s,
           "# rig 1, 2, 3, 4\n# time,load\n10,2.5\n# paused\n#11,9\n11,-3\n13,0.25\n"s,
           "% two words\n% time load\n% s N\n10 2.5\n11 -3\n13 0.25\n"s,
           "# Columns: time load\n10 2.5\n11 -3\n13 0.25\n"s,
           "# time load\n10,2.5\n11,-3\n13,0.25\n"s,
           "#\ttime\tload\n10\t2.5\n11\t-3\n13\t0.25\n"s,
           "time,load\n10,2.5\ntime,load\n11,-3\n\xEF\xBB\xBFtime,load\n13,0.25\n"s,
           "time,load\n13,0.25\n11,-3\n10,2.5\n"s,
           "load,time\n+2.5,1E1\n\u22123,11\n2.5D-01,13\n"s,
           "\xFF\xFE" + wide(kClean, 2, false),
           "\xFE\xFF" + wide(kClean, 2, true),
           wide(kClean, 2, false),
           "\xFF\xFE\0\0"s + wide(kClean, 4, false),
       }) {
    SCOPED_TRACE(saved);
    EXPECT_EQ(plain(saved), kClean);
    EXPECT_EQ(read(saved).warnings, "");
  }
}

TEST(CsvLayout, RowsAboveARepeatedHeaderAreKept) {
  EXPECT_EQ(plain("s,t,v\na,0,1\nb,1,2\n\ns,t,v\nc,2,3\n"), "t,s,v\n0,a,1\n1,b,2\n2,c,3\n");
}

TEST(CsvLayout, AHeaderMayHaveANumberForAName) {
  EXPECT_EQ(plain("site,t,00060\n5s,20d,14n\na,0,1\n"), "t,site,00060\n0,a,1\n");
  EXPECT_THAT(read("# 400 410\n1 2\n", {{}, ReadHint::regrid}).schema.names, ElementsAre("400", "410"));
}

TEST(CsvLayout, NamesBetweenSpacesKeepTheirUnits) {
  EXPECT_EQ(plain("Time (ms) Speed [m / s]\n1 2\n3 4\n"), "Time (ms),Speed [m / s]\n1,2\n3,4\n");
  EXPECT_EQ(plain("time   wind speed   air pressure\n1 2 3\n4 5 6\n"),
            "time,wind speed,air pressure\n1,2,3\n4,5,6\n");
}

TEST(CsvLayout, EncodingsBecomeUtf8) {
  EXPECT_THAT(read("t;H\xF6he \xB5m\xB2\n0;1\n").schema.names, ElementsAre("Höhe µm²"));
  EXPECT_THAT(read("\xFF\xFE" + wide("t\tĊč°\n0\t1\n", 2, false)).schema.names, ElementsAre("Ċč°"));
  EXPECT_THAT(read("t;\xB3\xF3"
                   "d\x9F\n0;1\n",
                   {{{"encoding", "windows-1250"}}})
                  .schema.names,
              ElementsAre("łódź"));
  EXPECT_THAT(
      read("t;\xF2\xE5\xEC\xEF\xE5\xF0\xE0\xF2\xF3\xF0\xE0 \xE2\xEE\xE7\xE4\xF3\xF5\xE0\n0;1\n").schema.names,
      ElementsAre("температура воздуха"));
  EXPECT_EQ(plain("t,é,v\n0,\xE9,1\n"), "t,é,v\n0,é,1\n");
  EXPECT_THAT(read("t,v\n0,1\n1,\xFF\n", {{{"encoding", "utf-8"}}}).warnings,
              AllOf(HasSubstr("line 3"), HasSubstr("--encoding")));
}

TEST(CsvLayout, TheEncodingFlagComesBeforeTheFirstBytes) {
  const auto names = [](const std::string& bytes, const std::string& encoding) {
    return read(bytes, {{{"encoding", encoding}}}).schema.names;
  };
  EXPECT_THAT(names("t;\xC3\xA4\n0;1\n", "windows-1252"), ElementsAre("Ã¤"));
  for (const bool big : {false, true}) {
    // With no BOM and no Latin letter at the start, only the flag tells.
    EXPECT_THAT(names(wide("Ċč;t\n1;0\n", 2, big), big ? "utf-16be" : "utf-16le"), ElementsAre("Ċč"));
    EXPECT_THAT(names(wide("Ċč;t\n1;0\n", 4, big), big ? "utf-32be" : "utf-32le"), ElementsAre("Ċč"));
    // The file gives the byte order that the flag leaves open.
    EXPECT_THAT(names(wide("t;Ċč\n0;1\n", 2, big), "utf-16"), ElementsAre("Ċč"));
    EXPECT_THAT(names((big ? "\xFE\xFF" : "\xFF\xFE") + wide("Ċč;t\n1;0\n", 2, big), "utf-16"),
                ElementsAre("Ċč"));
  }
}

TEST(CsvLayout, WideTextNeedsNoBom) {
  for (const size_t unit : {2, 4}) {
    for (const bool big : {false, true}) {
      EXPECT_THAT(read(wide("Länge;t\n1;0\n", unit, big)).schema.names, ElementsAre("Länge"));
      EXPECT_EQ(plain(wide(kClean, unit, big), {{}, ReadHint::resample, Access::live_pipe(1)}), kClean);
    }
  }
}

TEST(CsvLayout, Windows1252MayFirstShowInALaterBlock) {
  std::string text = "t,note,v\n";
  for (int row = 0; row < 100'000; ++row) text += std::to_string(row) + ",plain,1\n";
  EXPECT_TRUE(plain(text + "100000,L\xE4nge \xB5m,1\n") == text + "100000,Länge µm,1\n");
}

TEST(CsvLayout, NoHeader) {
  const Read got = read("Bench test\n1,5.5\n2,4\n");
  EXPECT_TRUE(got.schema.names.empty());
  EXPECT_EQ(got.text(), "1,5.5\n2,4\n");
  EXPECT_EQ(got.text({{"style", "plain"}}), "time,column1\n1,5.5\n2,4\n");
  EXPECT_EQ(read("1,on,5\n2,off,4\n").text(), "1,on,5\n2,off,4\n");
}

TEST(CsvLayout, OneColumn) {
  const How how = {{}, ReadHint::table};
  EXPECT_EQ(plain("air pressure\n1.5\n2\n", how), "air pressure\n1.5\n2\n");
  EXPECT_EQ(plain("time\n1.5\n2\n", how), "time\n1.5\n2\n");
  EXPECT_THAT(error_of("load\n1,5\n2,25\n", how), HasSubstr("--decimal"));
  EXPECT_EQ(plain("load\n1,5\n2,25\n", {{{"decimal", ","}}, ReadHint::table}), "load\n1.5\n2.25\n");
}

TEST(CsvLayout, TwoNamesKeepTwoColumnsOfIntegersApart) {
  const How how = {{}, ReadHint::table};
  for (const std::string header : {"n, value\n", "n,V\n", "n, V\n"}) {
    const Read got = read(header + "0,15\n1,17\n2,21\n3", how);
    EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(0, 15, 1, 17, 2, 21)) << header;
    EXPECT_THAT(got.warnings, HasSubstr("line 5"));
  }
  EXPECT_THAT(error_of("n, value\n0,15\n1\n2,21\n", how), HasSubstr("line 3: it has 1 cell"));
}

TEST(CsvLayout, ALabelThatEndsInANumberKeepsItsComma) {
  const How how = {{}, ReadHint::table};
  for (const std::string header : {"name,count\n", "room name,count\n", "Floor 2\n\nname,V\n"}) {
    for (const std::string label : {"Room 1", "0 days 00:00:01", "15 Okt 2024 10:00:00"}) {
      const Read got = read(fmt::format("{}{},17\n{},250\n", header, label, label), how);
      EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(17, 250)) << header << label;
      EXPECT_EQ(got.warnings, "");
    }
  }
  EXPECT_THAT(values_of<double>(read("day,count\n2024 123,17\n2024 124,5\n", how).buffers),
              ElementsAre(17, 5));
  for (const std::string header : {"", "name, count\n"})
    EXPECT_THAT(read(header + "Room 1,17\nRoom 2,20\n", how).warnings, HasSubstr("--separator")) << header;
}

TEST(CsvLayout, SpacesStillSeparateDecimalCommas) {
  for (const std::string text : {"name load\na 1,5\nb 2,5\n", "Bench, run A\n\nt v\n1 1,5\n2 2,5\n",
                                 "Time,s Load,kN\n0,5 1,5\n1,5 2,5\n"}) {
    const Read got = read(text, {{}, ReadHint::table});
    EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(1.5, 2.5)) << text;
    EXPECT_EQ(got.warnings, "");
  }
  for (const std::string text :
       {"Time [s]   Load,kN\n0   1,5\n1   2,5\n", "Sample Load,kN\na 1,5\nb 2,5\n",
        "Name Time,s Load,kN\na 0,5 1,5\nb 1,5 2,5\n", "# Bench 4,run A\n0 1,5\n1 2,5\n"})
    EXPECT_EQ(values_of<double>(read(text, {{}, ReadHint::table}).buffers).back(), 2.5) << text;
}

TEST(CsvLayout, AJoinedHeaderOfNumbersIsNoRow) {
  const How how = {{}, ReadHint::regrid};
  for (const std::string label : {"name", ""}) {
    const std::string first = label + ",900,902.5\na,1,2\n";
    const Read got = read(first + label + ",900,902.5\nb,3,4\n", how);
    EXPECT_THAT(values_of<double>(got.buffers), ElementsAre(1, 2, 3, 4)) << label;
    EXPECT_EQ(got.warnings, "");
    EXPECT_THAT(error_of(first + label + ",902.5,900\nb,3,4\n", how),
                HasSubstr("line 3: it repeats the header"));
  }
  EXPECT_THAT(error_of("name,900,902\na,1,2\nname,901,903\nb,3,4\n", how),
              HasSubstr("line 3: it is a header that differs"));
  EXPECT_EQ(read(",900,902\na,1,2\n,3,4\n", how).warnings, "");
}

TEST(CsvLayout, AJoinedHeaderInAnotherOrderIsAnError) {
  EXPECT_THAT(error_of("# t a b\n0 1 10\n1 2 20\n# t b a\n2 30 3\n"),
              HasSubstr("line 4: it repeats the header"));
  EXPECT_EQ(read("# t a b\n0 1 10\n# t a b\n# a b\n1 2 20\n").warnings, "");
  for (const std::string header : {"t,b,a", "\uFEFFa,t,b"}) {
    EXPECT_THAT(error_of("t,a,b\n0,1,10\n1,2,20\n" + header + "\n2,30,3\n"),
                HasSubstr("line 4: it repeats the header (line 1) with its columns in another order"));
  }
}

TEST(CsvLayout, FlagsOverrideWhatIsFound) {
  EXPECT_EQ(plain("1,2\n3,4\nt,v\n5,6\n", {{{"skip", int64_t{2}}}}), "t,v\n5,6\n");
  EXPECT_EQ(plain("7,8\n1,2\n", {{{"header", "yes"}}, ReadHint::table}), "7,8\n1,2\n");
  EXPECT_EQ(plain("a,8\nb,2\n", {{{"header", "no"}}, ReadHint::regrid}), "carried1,column1\na,8\nb,2\n");
  EXPECT_EQ(plain("t:v\n1:20\n", {{{"separator", ":"}}}), "t,v\n1,20\n");
}

TEST(CsvLayout, RegridTakesAFirstRowWithAWordAsItsHeader) {
  const How how = {{}, ReadHint::regrid};
  EXPECT_THAT(read("id,400,410\na,1,2\nb,3,4\n", how).schema.names, ElementsAre("400", "410"));
  EXPECT_THAT(read("Scan 4\n\nid;400,5;410\n7;1,5;2\n", how).schema.names, ElementsAre("id", "400.5", "410"));
  EXPECT_THAT(read(",400,410\n0,1,2\n1,3,4\n", how).schema.names, ElementsAre("", "400", "410"));
  EXPECT_THAT(read("Gain,2,,\nid,400,410,420\na,1,2,3\n", how).schema.names,
              ElementsAre("400", "410", "420"));
  EXPECT_EQ(plain("id,400,410\n#1,1,2\n#2,3,4\n", how), "id,400,410\n\"#1\",1,2\n\"#2\",3,4\n");
  const Read numbers = read("400,410\n401,NaN\n", how);
  EXPECT_EQ(numbers.schema.time.timing, Timing::none);
  EXPECT_EQ(numbers.text(), "400,410\n401,\n");
  EXPECT_EQ(read("id;400,5;410\na;1,5;2\n", how).text(), "id;400,5;410\na;1,5;2\n");
}

TEST(CsvLayout, ConversionKeepsAHeaderOfKnots) {
  EXPECT_THAT(read("id,400,410,420\na,1,2,3\nb,3,4,5\n", {{}, ReadHint::table}).schema.names,
              ElementsAre("400", "410", "420"));
}

TEST(CsvLayout, AStrayWordInTheFirstRowMakesNoHeader) {
  EXPECT_EQ(plain("t,v\n0,FAULT\n1,2\n2,3\n"), "t,v\n0,\n1,2\n2,3\n");
  EXPECT_EQ(plain("v,t\nFAULT,0\n2,1\n3,2\n"), "t,v\n0,\n1,2\n2,3\n");
  EXPECT_EQ(plain("v,t\n#N/A,0\n2,1\n3,2\n"), "t,v\n0,\n1,2\n2,3\n");
}

TEST(CsvLayout, ARowOfTheWrongLengthIsAnError) {
  EXPECT_THAT(error_of("t,v\n0,1\n1,2\n2,3,4\n3,4\n"),
              HasSubstr("line 4: it has 3 cells, but the header (line 1) has 2"));
  EXPECT_THAT(error_of("t,a,b\n0,1\n1,2,3\n2,3,4\n"), HasSubstr("line 2: it has 2 cells"));
  EXPECT_THAT(error_of("0,1,2\n\n1,2\n2,3,4\n"), HasSubstr("line 3: it has 2 cells"));
  EXPECT_THAT(error_of("2\n0 1 2\n1 2 3\n"), HasSubstr("--skip 1"));
  EXPECT_THAT(error_of("t,v\n0,1\n1,2,3\n"), HasSubstr("line 3: it has 3 cells"));
  EXPECT_THAT(error_of("t,v\n0,1,5\n1,2,5\n"), HasSubstr("line 2: it has 3 cells"));
  EXPECT_THAT(error_of("t,a,b\n0,1\n1,2\n"), HasSubstr("line 2: it has 2 cells"));
  EXPECT_THAT(error_of("t,s,v\n0,a,1\n1,\"b,2\n2,c,3\n"),
              HasSubstr("line 3: it has a quote that is not closed"));
  EXPECT_THAT(error_of("t,s,v\n0,a,1\n1,\"b,2\n2,\"c,3\n"),
              HasSubstr("line 3: it has a quote that is not closed"));
}

TEST(CsvLayout, ALastRowThatIsCutShortOrATotalIsDropped) {
  for (const std::string last : {"14", "14\n\n# end\n", "Total,-0.25\n"}) {
    const Read got = read(kClean + last);
    EXPECT_EQ(got.text(), kClean);
    EXPECT_THAT(got.warnings, AllOf(HasSubstr("line 5"), HasSubstr("dropped")));
  }
}

TEST(CsvLayout, NoRowsIsAnError) {
  for (const std::string text : {"", "\n\n", "t,v\n", "t,v\ns,V\n", "no table\n", "# 1,2\n", "\xFF\xFE"}) {
    EXPECT_THAT(error_of(text), HasSubstr("no rows")) << text;
  }
  EXPECT_THAT(error_of(kClean, {{{"skip", int64_t{9}}}}), HasSubstr("--skip"));
}

TEST(CsvLayout, LinesAreCountedFromTheTopOfTheFile) {
  EXPECT_THAT(read("x\n\nt,s,v\r\n0,\"a\nb\",1\r\n# c\r1,c,2\n\n2,d,3\n", {{{"skip", int64_t{1}}}}).lines(),
              ElementsAre(4, 7, 9));
  EXPECT_THAT(read("t,v\n3,0\n2,0\n\n1,0\n").lines(), ElementsAre(5, 3, 2));
}

}  // namespace
}  // namespace sig::test
