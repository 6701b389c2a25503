// Whole jobs from file to file. This program is built without GStreamer.

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <map>

#include "formats/load.h"
#include "kernels/base/error.h"
#include "kernels/run/backend_choice.h"
#include "kernels/run/runner.h"
#include "library/operations/convert.h"
#include "library/operations/deform.h"
#include "library/operations/knn.h"
#include "library/operations/regrid.h"
#include "library/operations/resample.h"
#include "tests/deferred_backend.h"
#include "tests/scratch.h"

#if __has_include(<gst/gst.h>)
#error "GStreamer's headers are in reach of the library"
#endif

namespace sig::test {
namespace {

using Flags = std::map<std::string, Property::Value>;

class FileWriter : public RowSink, private ByteSink {
 public:
  FileWriter(const std::string& path, Reporter& reporter)
      : file_format_(*file_format_of(path)), file_(path, std::ios::binary), context_{*this, reporter} {}

  void set_schema(const Schema& schema) override {
    schema_ = schema;
    if (!writer_)
      writer_ = file_format_.make_writer(Settings(file_format_.write_properties), schema, context_);
  }
  void push(Rows rows) override { writer_->write(schema_, rows); }
  void finish() {
    writer_->finish();
    file_.close();
  }

 private:
  void write(Bytes bytes) override {
    file_.write(bytes.as<const char>().data(), std::ssize(bytes.as<char>()));
  }
  [[nodiscard]] bool can_rewrite() const override { return true; }
  void rewrite_start(Bytes bytes) override {
    file_.seekp(0);
    write(bytes);
    file_.seekp(0, std::ios::end);
  }

  const FileFormat& file_format_;
  std::ofstream file_;
  WriteContext context_;
  Schema schema_;
  std::unique_ptr<Writer> writer_;
};

class FileJob : public testing::TestWithParam<std::string>, private Caller {
 protected:
  void SetUp() override {
    try {
      if (GetParam() == "cuda") make_cuda_backend(0, 1);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  // Returns the path of the result.
  template <class Verb>
  std::string run(const std::string& input, const Flags& flags, const std::string& output_name = "out.csv") {
    std::vector<Property> properties = Verb::properties();
    std::ranges::move(common_properties(), std::back_inserter(properties));
    settings_ = Settings(properties);
    for (const auto& [name, value] : flags) settings_.set(name, value);
    Verb operation(*this);
    operation.check(settings_);

    std::string output = scratch_.write(output_name, "");
    HeldWarnings warnings;
    FileWriter writer(output, warnings);
    JobQueue jobs;
    std::unique_ptr<Runner> runner;
    const auto take = [&](const Schema& schema, const Rows& rows) {
      if (!runner) {
        const RowCost cost = operation.prepare(settings_, schema, warnings).value_or(RowCost{});
        runner = std::make_unique<Runner>(
            make_backend(cost), jobs, writer, warnings, schema, Runner::Options{},
            [&](const StreamContext& context) { return operation.start(settings_, schema, context); });
      }
      runner->feed(rows);
    };
    const FileFormat& format = *file_format_of(input);
    scan_again(input, format, Settings(format.read_properties), operation.hint().value_or(ReadHint::table),
               take);
    runner->finish();
    runner->stream().report();
    writer.finish();
    EXPECT_THAT(warnings.warnings, testing::IsEmpty());
    return output;
  }

  std::string file(const std::string& name, const std::string& text) { return scratch_.write(name, text); }
  static std::string text_of(const std::string& path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  [[nodiscard]] Settings current_settings() const override { return settings_; }

  std::unique_ptr<Backend> make_backend(const RowCost& cost) {
    if (GetParam() == "deferred") return std::make_unique<DeferredBackend>();
    settings_.set("backend", GetParam());
    return choose_backend(settings_, cost, std::nullopt);
  }

  Scratch scratch_;
  Settings settings_{{}};
};

INSTANTIATE_TEST_SUITE_P(On, FileJob, testing::Values("cpu", "deferred", "cuda"),
                         [](const auto& named) { return named.param; });

TEST_P(FileJob, ResamplesATableOfManyBuffers) {
  std::string table = "t_s,v\n";
  std::string wanted = table;
  for (int64_t row = 0; row <= 600'000; ++row) {
    wanted += fmt::format("{},{}\n", row, 3 * row);
    if (row % 2 == 0) table += fmt::format("{},{}\n", row, 3 * row);
  }
  EXPECT_TRUE(text_of(run<ResampleOperation>(file("in.csv", table), {{"rate", std::string("1")}})) == wanted);
}

TEST_P(FileJob, RegridsAnArrayThatItConverted) {
  const std::string array = run<ConvertOperation>(file("in.csv", "a,b\n0,4\n2,8\n"), {}, "rows.npy");
  EXPECT_EQ(text_of(run<RegridOperation>(array, {{"count", int64_t{3}}})), "0,2,4\n2,5,8\n");
}

TEST_P(FileJob, FindsNeighbours) {
  const Flags flags = {{"reference", file("reference.csv", "x,y\n0,0\n10,10\n")}};
  EXPECT_EQ(text_of(run<KnnOperation>(file("in.csv", "x,y\n13,14\n0,1\n"), flags)),
            "index1,distance1\n1,5\n0,1\n");
}

TEST_P(FileJob, DeformsPoints) {
  std::string graph = "x,y,z,r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz\n";
  for (const char* node : {"0,0,0", "4,0,0"}) graph += fmt::format("{},1,0,0,0,1,0,0,0,1,0,0,2\n", node);
  const Flags flags = {{"graph", file("graph.csv", graph)}, {"neighbours", int64_t{1}}};
  EXPECT_EQ(text_of(run<DeformOperation>(file("in.csv", "x,y,z\n1,0,0\n"), flags)), "x,y,z\n1,0,2\n");
}

}  // namespace
}  // namespace sig::test
