#include <bit>

#include "tests/formats/binary_test.h"

namespace sig::test::binary {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string big_endian(auto value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  return {bytes.rbegin(), bytes.rend()};
}

// An element before the vertices, a list among their properties, and faces.
std::string mesh_header(const std::string& encoding, const std::string& end = "\n") {
  std::string text;
  for (const std::string& line : std::vector<std::string>{
           "ply", "format " + encoding + " 1.0", "comment caf\xE9, \"a\\b\"", "obj_info scanner 7",
           "element camera 1", "property float32 focus", "element vertex 2", "property float x",
           "property list uint8 short seen", "property uint label", "element nothing 0", "element face 1",
           "property list uchar int vertex_indices", "end_header"}) {
    text += line + end;
  }
  return text;
}

std::string text_mesh(const std::string& end = "\n") {
  return mesh_header("ascii", end) + "35.0" + end + "0.5 2 -7  8 4000000001" + end + "-1.25 0 3" + end +
         "3 0 1 1 " + end;
}

std::string binary_mesh() {
  return mesh_header("binary_big_endian") + big_endian(35.0F) + big_endian(0.5F) + "\2" +
         big_endian(int16_t{-7}) + big_endian(int16_t{8}) + big_endian(4'000'000'001U) + big_endian(-1.25F) +
         '\0' + big_endian(3U) + "\3" + big_endian(0) + big_endian(1) + big_endian(1);
}

// Reads a PLY file into a PLY writer.
struct Copy {
  explicit Copy(const std::string& bytes, Access access = {}, bool with_chunks = true)
      : source(bytes, access) {
    const FileFormat& ply = *file_format_of("a.ply");
    std::unique_ptr<Writer> writer;
    ReadContext context{source, notes, ReadHint::table, allocate_bytes, [] { return 16; }};
    if (with_chunks) context.pass_on = [&](const PassthroughChunk& chunk) { writer->write_chunk(chunk); };
    const auto reader = ply.make_reader(Settings(ply.read_properties), context);
    const Schema schema = reader->open();
    writer = ply.make_writer(Settings(ply.write_properties), schema, {sink, notes});
    while (const auto rows = reader->next()) writer->write(schema, *rows);
    writer->finish();
  }

  Notes notes;
  MemorySource source;
  MemorySink sink;
};

std::string error_in(const std::string& extension, const std::string& bytes, const Options& options = {},
                     Access access = {}) {
  return error_of([&] { Reading(extension, bytes, options, access).rows(); });
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(Ply, GivesTheVerticesExactlyAndIsWrittenAsRead) {
  for (const std::string& file : {text_mesh(), text_mesh("\r\n"), text_mesh("\r"), binary_mesh()}) {
    for (const Access& access : every_access()) {
      const Reading reading(".ply", file, {}, access);
      EXPECT_THAT(reading.schema.names, ElementsAre("x", "label"));
      EXPECT_THAT(reading.values<double>(), ElementsAre(0.5, 4'000'000'001, -1.25, 3));
      const Copy copy(file, access);
      EXPECT_EQ(copy.sink.bytes, file);
      EXPECT_EQ(copy.notes.warnings, "");
    }
  }
}

TEST(Ply, ABinaryFileCutAtAnyByteIsAnError) {
  const std::string file = binary_mesh();
  for (size_t size = 0; size < file.size(); ++size) {
    for (const Access& access : {Access::file(), Access::pipe()})
      EXPECT_NE(error_in(".ply", file.substr(0, size), {}, access), "no error") << size;
  }
  EXPECT_THAT(error_in(".ply", file.substr(0, file.size() - 1)),
              HasSubstr("element 'face' 1 of 1: the file is cut off"));
}

TEST(Ply, ErrorsGiveThePlace) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"vertex 2", "vertex 9000000000000000000", "line 7: the header claims"},
      {"vertex 2", "vertex -2", "line 7: element 'vertex' needs one count"},
      {"vertex 2", "vertex 0", "line 7: there are no rows"},
      {"element vertex", "element point", "no element 'vertex'"},
      {"uint label", "int64 label", "line 10: 'int64' is no PLY type"},
      {"ascii", "utf8", "line 2: the format 'utf8'"},
      {"end_header\n", "", "line 14: '35.0' is no keyword"},
      {"-1.25", "-1,25", "line 17, element 'vertex' 2 of 2: '-1,25' is no float"},
      {"-1.25", "1e39", "'1e39' is no float"},
      {"-1.25 0 3", "-1.25 0 -3", "'-3' is no uint"},
      {"-1.25 0 3", "-1.25 0 3 4", "line 17, element 'vertex' 2 of 2: '4' is a value too many"},
      {"3 0 1 1 ", "3 0 1", "line 18, element 'face' 1 of 1: too few values"},
      {"3 0 1 1 \n", "", "line 17, element 'face' 1 of 1: the file is cut off"},
  };
  for (const auto& [from, to, message] : cases)
    EXPECT_THAT(error_in(".ply", replaced(text_mesh(), from, to)), HasSubstr(message));
  EXPECT_THAT(Copy(text_mesh() + "3 1 1 0\n").notes.warnings, HasSubstr("more data follows"));
}

TEST(Ply, FacesNeverOutliveTheirRows) {
  EXPECT_THAT(error_of([] { Copy(text_mesh(), {}, false); }), HasSubstr("did not arrive"));
  Schema schema = Reading(".ply", replaced(text_mesh(), "property list uint8 short seen\n", "")).schema;
  const Rows row = rows_of<double>({1, 2}, 2);
  EXPECT_THAT(error_of([&] { Writing(".ply", schema, {row}); }), HasSubstr("no longer the 2 vertices"));
  EXPECT_THAT(error_of([&] { Writing(".ply", schema, {row, row}); }), HasSubstr("no longer the 2 vertices"));
  schema.has_new_rows = true;
  EXPECT_THAT(
      Writing(".ply", schema, {row}).sink.bytes,
      testing::EndsWith("element vertex 1\nproperty double x\nproperty double label\nend_header\n1 2\n"));
}

TEST(Ply, AValueThatDoesNotFitIsToldOf) {
  const Schema schema =
      Reading(".ply", "ply\nformat ascii 1.0\nelement vertex 3\nproperty uchar x\nend_header\n1\n2\n3\n")
          .schema;
  const Writing writing(".ply", schema, {rows_of<float>({1, 2.75, 300})});
  EXPECT_THAT(writing.sink.bytes, testing::EndsWith("\n1\n3\n255\n"));
  EXPECT_THAT(writing.notes.warnings,
              HasSubstr("1 value is rounded to fit an integer property, first at row 2"));
  EXPECT_THAT(writing.notes.warnings,
              HasSubstr("1 value is clipped to fit an integer property, first at row 3"));
  EXPECT_THAT(error_of([&] {
                Writing(".ply", schema, {rows_of<float>({1, NAN, 3})});
              }),
              HasSubstr("cannot be missing"));
}

TEST(Ply, NamesCannotBreakTheHeader) {
  Schema schema = schema_of("i16", 5);
  schema.names = {"a b", "a_b", "x\nend_header", "", "\xC2\xB5m"};
  const Writing writing(".ply", schema, {rows_of<int16_t>({1, 2, 3, 4, -5}, 5)});
  const Reading reading(".ply", writing.sink.bytes);
  EXPECT_THAT(reading.schema.names, ElementsAre("a_b", "a_b_2", "x_end-header", "column4", "__m"));
  EXPECT_THAT(reading.values<float>(), ElementsAre(1, 2, 3, 4, -5));
  EXPECT_THAT(writing.notes.warnings, HasSubstr("column 1 is written as 'a_b', and 3 more"));
}

template <class T>
std::string vector_of(const std::vector<T>& cells) {
  const auto size = static_cast<int32_t>(cells.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) +
         std::string(reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(T));
}

Options variant(const char* name) { return {{"variant", std::string(name)}}; }

TEST(Vecs, ReadsEachVariant) {
  for (const Access& access : every_access()) {
    EXPECT_THAT(
        Reading(".fvecs", vector_of<float>({1.5, 2}) + vector_of<float>({3, -4}), variant("fvecs"), access)
            .values<float>(),
        ElementsAre(1.5, 2, 3, -4));
    EXPECT_THAT(
        Reading(".bvecs", vector_of<uint8_t>({255}) + vector_of<uint8_t>({7}), variant("bvecs"), access)
            .values<uint8_t>(),
        ElementsAre(255, 7));
    EXPECT_THAT(
        Reading(".ivecs", vector_of<int32_t>({-1, INT32_MAX}), variant("ivecs"), access).values<int32_t>(),
        ElementsAre(-1, INT32_MAX));
    EXPECT_THAT(Reading(".sift",
                        "\xEF\xBB\xBF"
                        "2 3\r\n1.5 2 3 -0.5\r\n 1 2\r\n 3\r\n\r\n9 8 7 6 4 5 255",
                        variant("sift"), access)
                    .values<uint8_t>(),
                ElementsAre(1, 2, 3, 4, 5, 255));
  }
}

TEST(Vecs, ErrorsGiveThePlace) {
  const std::string two = vector_of<float>({1, 2});
  EXPECT_THAT(error_in(".fvecs", two + vector_of<float>({1, 2, 3}), variant("fvecs")),
              HasSubstr("row 2, at byte 12: the dimension is 3"));
  EXPECT_THAT(error_in(".fvecs", two + two.substr(0, 9), variant("fvecs")),
              HasSubstr("row 2, at byte 12: the file is cut off"));
  EXPECT_THAT(error_in(".fvecs", "text, not vectors", variant("fvecs")),
              HasSubstr("the limit is 1 to 16777216"));
  const std::vector<std::array<std::string, 2>> cases = {
      {"2 2\n1.5 2 3 4\n1 2\n", "line 3, keypoint 2 of 2: the file is cut off"},
      {"2 2\n1.5 2 3 4\n1\n1.5 2 3 4\n1 2\n", "line 4, keypoint 1 of 2: '1.5' is no whole number"},
      {"2 2\n1.5 2 3 4\n1 2 3\n1.5 2 3 4\n1 2\n", "line 3, keypoint 1 of 2: the descriptor does not have"},
      {"2 2\n1.5 2 3 4\n1 2\n3\n1.5 2 3 4\n1 2\n", "line 4 does not hold a keypoint's"},
      {"1 2\n1.5 2 3 4\n1 256\n", "'256' is no whole number from 0 to 255"},
      {"1.5 2 3 4 1 2\n", "line 1: Lowe's SIFT text starts with"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_in(".sift", text, variant("sift")), HasSubstr(message));
}

TEST(Xyz, ACountOrARemarkOnTopIsNoRow) {
  for (const std::string top :
       {"", "2\n", "2\nframe 1\n", "2\n\n", "# from the scanner, at noon\n2\n", "//X Y Z\n2\n"}) {
    const Reading reading(".xyz", top + "1 2 3\n4 5 6\n", {}, {}, ReadHint::points);
    EXPECT_THAT(reading.values<double>(), ElementsAre(1, 2, 3, 4, 5, 6)) << top;
    EXPECT_EQ(reading.schema.time.timing, Timing::none);
    EXPECT_EQ(reading.notes.warnings, "");
  }
  const Reading cut(".xyz", "3\n1 2 3\n4 5 6\n", {}, {}, ReadHint::points);
  EXPECT_EQ(cut.values<double>().size(), 6);
  EXPECT_THAT(cut.notes.warnings, HasSubstr("line 1: it is taken as a count of 3 rows, but there are 2"));
  EXPECT_THAT(Reading(".xyz", "2\n4\n5\n", {}, {}, ReadHint::points).values<double>(), ElementsAre(2, 4, 5));
}

TEST(Xyz, PointsKeepTheirPlacesWhateverTheirTimes) {
  EXPECT_THAT(Reading(".csv", "time,x\n3,10\n2,20\n1,30\n", {}, {}, ReadHint::points).values<double>(),
              ElementsAre(10, 20, 30));
  EXPECT_EQ(Reading(".csv", "time,x\n1,10\n,20\n3,30\n", {}, {}, ReadHint::points).rows().at(0).count, 3);
}

}  // namespace
}  // namespace sig::test::binary
