#include "tests/formats/binary_test.h"

namespace sig::test::binary {
namespace {

using testing::StartsWith;

TEST(Load, TakesFormatAndTypeFromTheExtensionInAnyCase) {
  Scratch scratch;
  Notes notes;
  const Table table =
      load_table(scratch.write("grid.CF32", raw_of<float>({1, 2, 3, 4})), ReadHint::table, notes);
  EXPECT_EQ(table.schema, schema_of("cf32"));
  EXPECT_EQ(values_of<float>(table.rows), counting<float>(4, 1));
}

TEST(Load, ScanHandsOnEveryRowInOrderAndKeepsNone) {
  Scratch scratch;
  Notes notes;
  const std::vector<float> values = counting<float>(3'000'000, 0);
  std::vector<float> seen;
  std::vector<std::weak_ptr<const void>> owners;
  scan_table(scratch.write("long.f32", raw_of<float>(values)), ReadHint::table, notes,
             [&](const Schema& schema, const Rows& rows) {
               EXPECT_EQ(schema, schema_of("f32"));
               EXPECT_TRUE(std::ranges::all_of(owners, [](const auto& owner) { return owner.expired(); }));
               owners.emplace_back(rows.values.owner);
               std::ranges::copy(rows.values.as<const float>(), std::back_inserter(seen));
             });
  EXPECT_GT(owners.size(), 1);
  EXPECT_TRUE(seen == values);
}

TEST(Load, ErrorsAndWarningsStartWithThePath) {
  Scratch scratch;
  Notes notes;
  const auto expect_error = [&](const std::string& path, const std::string& cause) {
    EXPECT_THAT(error_of([&] { load_table(path, ReadHint::table, notes); }), StartsWith(path + ": " + cause));
  };
  expect_error(scratch.path("grid.doc"), "the extension names no format");
  expect_error(scratch.path("grid"), "the extension names no format");
  expect_error(scratch.path("absent.npy"), "No such file");
  expect_error(scratch.write("empty.f64", ""), "there are no rows");
  expect_error(scratch.write("grid.raw", "abcd"), "raw input needs a sample type");
  std::filesystem::create_directory(scratch.path("folder.npy"));
  expect_error(scratch.path("folder.npy"), "Is a directory");

  const Writing array(".npy", schema_of("u8"), {rows_of<uint8_t>({1})});
  const std::string path = scratch.write("two.npy", array.sink.bytes + array.sink.bytes);
  load_table(path, ReadHint::table, notes);
  EXPECT_THAT(notes.warnings, StartsWith(path + ": more bytes follow"));
}

}  // namespace
}  // namespace sig::test::binary
