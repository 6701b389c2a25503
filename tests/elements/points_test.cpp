// sigknn and sigdeform. Their maths is tested in tests/kernels.

#include <gmock/gmock.h>

#include <thread>

#include "elements/kinds.h"
#include "elements/sigdeform.h"
#include "kernels/base/error.h"
#include "tests/elements/deferred.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr const char* kMotion = "r00,r01,r02,r10,r11,r12,r20,r21,r22,tx,ty,tz";
constexpr const char* kSame = "1,0,0,0,1,0,0,0,1";
constexpr const char* kFourPoints = "x,y,z\n0,0,0\n1,0,0\n0,1,0\n0,0,1\n";

// Each node lifts its points by `lift`. `places` are cells of x, y, z or of point.
std::string graph_of(double lift,
                     const std::vector<std::string>& places = {"0,0,0", "1,0,0", "0,1,0", "0,0,1"}) {
  std::string text =
      fmt::format("{},{}\n", places[0].find(',') == std::string::npos ? "point" : "x,y,z", kMotion);
  for (const std::string& place : places) text += fmt::format("{},{},0,0,{}\n", place, kSame, lift);
  return text;
}

class Points : public testing::Test {
 protected:
  [[nodiscard]] Outcome through(const std::string& input, const std::string& element) const {
    return run(fmt::format("filesrc location={} ! sigcsvparse ! {} ! fakesink name=out",
                           scratch_.write("in.csv", input), element));
  }
  [[nodiscard]] Outcome knn(const std::string& input, const std::string& reference,
                            const std::string& more = "") const {
    return through(input, fmt::format("sigknn reference={} {}", scratch_.write("ref.csv", reference), more));
  }
  [[nodiscard]] Outcome deform(const std::string& input, const std::string& graph,
                               const std::string& more = "") const {
    return through(input, fmt::format("sigdeform graph={} {}", scratch_.write("graph.csv", graph), more));
  }

  Scratch scratch_;
};

TEST_F(Points, KnnTakesXyzByNameAndPassesTimeAndTextThrough) {
  const Outcome outcome = knn("time,name,Z,Y,X,weight,note\n2,a,0,4,3,9,p\n1,b,1,0,0,9,q\n",
                              "x [m],y [m],z [m],red\nNaN,0,0,1\n0,0,0,200\n0,0,1,7\n", "k=3");
  EXPECT_THAT(outcome.values<double>(),
              ElementsAre(1, 2, -1, 5, std::sqrt(26), IsNan(), 2, 1, -1, 0, 1, IsNan()));
  EXPECT_THAT(outcome.times(), ElementsAre(2'000'000'000, 1'000'000'000));
  ASSERT_TRUE(outcome.schema);
  EXPECT_THAT(outcome.schema->names,
              ElementsAre("index1", "index2", "index3", "distance1", "distance2", "distance3"));
  EXPECT_EQ(outcome.schema->side.at(1).before, 0);
  EXPECT_EQ(outcome.schema->side.at(2).before, 6);
  EXPECT_EQ((*outcome.rows.at(0).carried)[3], "q");
  EXPECT_THAT(outcome.summary,
              AllOf(HasSubstr("exact by"), HasSubstr("backend cpu"), HasSubstr("1 reference row missing")));
}

TEST_F(Points, KnnCountsRowsAsTheFileHasThem) {
  EXPECT_THAT(knn("1,0\n2,0\n3,0\n", "3,0\n2,0\n1,0\n").values<double>(), ElementsAre(2, 0, 1, 0, 0, 0));
  EXPECT_THAT(knn("a\n7\n", "time,a\n3,7\n2,8\n1,9\n").values<double>(), ElementsAre(0, 0));
  EXPECT_THAT(knn("a\n7\n", "time,a\n1,9\n,8\n3,7\n").errors, HasSubstr("has 2 dimensions"));
  EXPECT_THAT(knn("1,1\n", "a,b\n0,0\n,\n1,1\n").warnings,
              HasSubstr("ref.csv: line 3: an empty row is skipped, and is not counted"));
}

TEST_F(Points, TheRatioTestNeedsNoSecondColumn) {
  const std::string queries = "a\n0.25\n0.5\nNaN\n";
  EXPECT_THAT(knn(queries, "a\n0\n1\n", "match-ratio=1").values<double>(),
              ElementsAre(0, 0.25, -1, 0.5, -1, IsNan()));
  EXPECT_THAT(knn("a\n0.5\n", "a\n0\n1\n", "k=2 match-ratio=0.7").values<double>(),
              ElementsAre(-1, 1, 0.5, 0.5));
  EXPECT_THAT(knn("a\n0.5\n", "a\n0\n", "match-ratio=0.7").values<double>(), ElementsAre(-1, 0.5));
}

TEST_F(Points, EachBufferOfDescriptorsGetsTheScalarThatItNeeds) {
  std::vector<uint8_t> reference(size_t{50} * 20);
  for (size_t i = 0; i < reference.size(); ++i) reference[i] = i % 20 == 0 ? i / 5 : 0;
  std::string text;
  for (size_t i = 0; i < reference.size(); ++i)
    text += fmt::format("{}{}", reference[i], i % 20 == 19 ? '\n' : ',');
  Launch launch(fmt::format("appsrc name=in ! sigknn reference={} ! fakesink name=out",
                            scratch_.write("ref.csv", text)));
  launch.set_caps("application/x-signal,type=f64,columns=20,timing=none");
  launch.set_state(GST_STATE_PLAYING);
  for (const double first : {9.0, 8.5, 8.1, -3.0}) {
    std::vector<double> query(20);
    query[0] = first;
    launch.push(raw_of(query));
  }
  launch.end_input();
  EXPECT_THAT(launch.finish().values<double>(), ElementsAre(2, 1, 2, 0.5, 2, 8.1 - 8, 0, 3));
}

TEST_F(Points, ALargeKComesInBoundedBuffers) {
  std::string queries;
  for (int i = 0; i < 1200; ++i) queries += "1\n";
  const Outcome outcome = knn(queries, "0\n", "k=1024");
  EXPECT_EQ(outcome.values<double>().size(), 1200 * 2048);
  for (const Rows& rows : outcome.rows) EXPECT_LE(rows.values.size, 8 << 20);
}

TEST_F(Points, KnnSaysWhatItCannotAnswer) {
  EXPECT_TRUE(through("1\n", "sigknn").usage_error);
  EXPECT_THAT(knn("1,2\n", "1,2,3\n").errors,
              HasSubstr("ref.csv: the reference has 3 dimensions, but the input has 2"));
  EXPECT_THAT(knn("x,y,z\n1,2,a\n", "1,2\n").errors, HasSubstr("column 'z' is not read as numbers"));
  EXPECT_THAT(knn("1\n", "1\n", "output-type=u16").errors, HasSubstr("u16 cannot hold the indices -1 to 0"));
  std::string many;
  for (int i = 0; i < 128; ++i) many += fmt::format("{}\n", i);
  EXPECT_THAT(knn("130\n", many, "output-type=i8").values<int8_t>(), ElementsAre(127, 3));
  EXPECT_THAT(knn("130\n", many + "128\n", "output-type=i8").errors, HasSubstr("indices -1 to 128"));
  EXPECT_THAT(through("1\n", "sigknn reference=" + scratch_.write("ref.cf32", raw_of<float>({1, 2}))).errors,
              HasSubstr("ref.cf32: the samples are complex"));
  EXPECT_THAT(knn("a,b\n1,2\n", "b,a\n1,2\n").warnings, HasSubstr("in another order"));
  EXPECT_THAT(knn("0\n1e200\n", "3\n").errors, AllOf(HasSubstr("in.csv: row 1 "), HasSubstr("overflow")));
  EXPECT_THAT(knn("0\n", "-1e200\n3\n").errors, AllOf(HasSubstr("ref.csv: row 0 "), HasSubstr("overflow")));
}

TEST_F(Points, AGraphIsReadByNameOrByCount) {
  // Each node turns a quarter around z, and all lie on that axis.
  std::string shuffled = "TZ,ty,tx,label,R22,r21,r20,r12,r11,r10,r02,r01,r00,Z,Y,X\n";
  std::string bare;
  for (int z = 0; z < 4; ++z) {
    shuffled += fmt::format("4,0,0,node,1,0,0,0,0,1,0,-1,0,{},0,0\n", z);
    bare += fmt::format("0,0,{},0,-1,0,1,0,0,0,0,1,0,0,4\n", z);
  }
  for (const std::string& graph : {shuffled, bare}) {
    const Outcome outcome = deform("id,NX,ny,nz,z,y,x\n7,2,0,0,1,0,1\n", graph, "neighbours=1");
    EXPECT_THAT(outcome.values<double>(),
                testing::Pointwise(testing::DoubleNear(1e-15), {7, 0, 1, 0, 5, 1, 0}));
    EXPECT_THAT(outcome.summary, AllOf(HasSubstr("x, y, z with normals"), HasSubstr("backend cpu")));
  }
}

TEST_F(Points, NodesMayBeRowsOfTheInputOrOfAFile) {
  // Only the node in row 1 lifts, and a point takes its nearest node alone.
  const std::string graph = fmt::format("point,{0}\n1,{1},0,0,5\n0,{1},0,0,0\n", kMotion, kSame);
  const std::string input = "0,0,0\n9,0,0\n1,0,0\n";
  EXPECT_THAT(deform(input, graph, "neighbours=1").values<double>(), ElementsAre(0, 0, 0, 9, 0, 5, 1, 0, 0));
  EXPECT_THAT(deform(input, graph, "neighbours=1 points=" + scratch_.write("p.csv", "9,0,0\n0,0,0\n"))
                  .values<double>(),
              ElementsAre(0, 0, 5, 9, 0, 0, 1, 0, 5));
}

TEST_F(Points, ABadGraphIsNamedWithItsLine) {
  const auto error = [&](const std::string& graph, const std::string& input = kFourPoints) {
    return deform(input, graph).errors;
  };
  EXPECT_THAT(error(graph_of(1, {"0", "1", "4", "2"})),
              HasSubstr("graph.csv: line 4: point 4 is out of range, since the input has 4 rows"));
  EXPECT_THAT(error(graph_of(1, {"0", "1.5", "3", "2"})),
              HasSubstr("graph.csv: line 3: point 1.5 is no row"));
  EXPECT_THAT(error(graph_of(1, {"-1", "1", "3", "2"})), HasSubstr("line 2: point -1 is no row"));
  EXPECT_THAT(error(graph_of(1, {"0", "1", "2", "3"}), "0,0,0\n1,NaN,0\n0,1,0\n0,0,1\n"),
              HasSubstr("line 3: point 1 of the input has a missing"));
  EXPECT_THAT(error(graph_of(1, {"0,0,0", "1,,0", "0,1,0", "0,0,1"})),
              HasSubstr("line 3: column 'y' is missing"));
  EXPECT_THAT(error(graph_of(1, {"0", "1", "2"})), HasSubstr("3 nodes, but neighbours=3 needs 4"));
  EXPECT_THAT(error(kFourPoints), HasSubstr("no column of numbers named r00"));
  EXPECT_THAT(error("1,2,3\n"), HasSubstr("15 or 13 columns"));
  EXPECT_THAT(error(graph_of(1), "1,2\n"), HasSubstr("needs 3 columns"));

  const std::string flattening = graph_of(1) + "1,1,1,1,2,3,4,5,6,7,8,9,0,0,0\n";
  EXPECT_EQ(error(flattening), "");
  EXPECT_THAT(error(flattening, "x,y,z,nx,ny,nz\n0,0,0,0,0,1\n"),
              HasSubstr("line 6: the matrix is singular"));
  EXPECT_TRUE(through("1\n", "sigdeform").usage_error);
}

class DeferredDeform : public Deform {
 public:
  using Deform::Deform;

 private:
  [[nodiscard]] std::unique_ptr<Backend> make_backend(const Settings& /*settings*/,
                                                      const Schema& /*input*/) const override {
    return std::make_unique<DeferredBackend>();
  }
};

class Replacing : public testing::TestWithParam<std::string> {
 protected:
  static void SetUpTestSuite() {
    ElementKind kind = sigdeform_kind();
    kind.name = "sigdeferreddeform";
    kind.make = make_transform<DeferredDeform>;
    register_element(nullptr, std::move(kind));
  }

  void SetUp() override {
    try {
      if (GetParam() == "cuda") make_cuda_backend(0, 1);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  void open(const std::string& graph, const std::string& more = "") {
    launch_ = std::make_unique<Launch>(
        fmt::format("appsrc name=in ! {} name=deform graph={} {} ! fakesink name=out",
                    GetParam() == "deferred" ? "sigdeferreddeform" : "sigdeform backend=" + GetParam(),
                    scratch_.write("graph.csv", graph), more));
    launch_->set_caps("application/x-signal,type=f32,columns=3,timing=none");
    launch_->set_state(GST_STATE_PLAYING);
  }
  // Points on the x axis. Waits until they have come out.
  void pass(const std::vector<float>& along) {
    push(along);
    launch_->wait_until(
        [&](const Outcome& now) { return now.rows.size() == pushed_ || !now.errors.empty(); });
  }
  void push(const std::vector<float>& along) {
    std::vector<float> points;
    for (const float x : along) points.insert(points.end(), {x, 0, 0});
    launch_->push(raw_of(points));
    ++pushed_;
  }
  void replace(const std::string& graph) {
    g_object_set(launch_->element("deform"), "graph", scratch_.write("graph.csv", graph).c_str(), nullptr);
  }
  Outcome finish() {
    launch_->end_input();
    return launch_->finish();
  }
  static std::vector<float> lifts(const std::vector<Rows>& buffers) {
    const std::vector<float> values = values_of<float>(buffers);
    std::vector<float> heights;
    for (size_t i = 2; i < values.size(); i += 3) heights.push_back(values[i]);
    return heights;
  }

  Scratch scratch_;
  std::unique_ptr<Launch> launch_;
  size_t pushed_ = 0;
};

TEST_P(Replacing, TheFileIsReadWhenItsPathIsSetAgain) {
  open(graph_of(1));
  pass({0, 1});
  static_cast<void>(scratch_.write("graph.csv", graph_of(7)));
  pass({0});
  replace(graph_of(2));
  static_cast<void>(scratch_.write("graph.csv", "half writ"));
  pass({0, 1});
  const Outcome outcome = finish();
  EXPECT_THAT(lifts(outcome.rows), ElementsAre(1, 1, 1, 2, 2));
  EXPECT_EQ(outcome.warnings, "");
  EXPECT_THAT(outcome.summary, HasSubstr("graph replaced 1 time"));
}

TEST_P(Replacing, PropertiesThatAreSetTogetherCountTogether) {
  open(graph_of(1));
  pass({0});
  g_object_set(launch_->element("deform"), "graph",
               scratch_.write("two.csv", graph_of(2, {"0", "1"})).c_str(), "points",
               scratch_.write("points.csv", kFourPoints).c_str(), "neighbours", 1, nullptr);
  pass({0});
  const Outcome outcome = finish();
  EXPECT_THAT(lifts(outcome.rows), ElementsAre(1, 2));
  EXPECT_EQ(outcome.warnings, "");
}

TEST_P(Replacing, ABadGraphLeavesTheOldOne) {
  open(graph_of(1));
  pass({0});
  replace(graph_of(2, {"0,0,0"}));
  pass({0});
  replace(graph_of(3));
  pass({0});
  const Outcome outcome = finish();
  EXPECT_THAT(lifts(outcome.rows), ElementsAre(1, 1, 3));
  EXPECT_THAT(outcome.warnings, AllOf(HasSubstr("the graph is not replaced"), HasSubstr("has 1 node")));

  pushed_ = 0;
  open(graph_of(1), "strict=true");
  pass({0});
  replace("");
  pass({0});
  EXPECT_THAT(finish().errors, HasSubstr("the graph is not replaced"));
}

TEST_P(Replacing, NodesInRowsThatHaveGoneByServeOnlyIfTheyWereNodes) {
  open(graph_of(1, {"0", "1", "2", "4"}));
  push({0, 1, 2});
  pass({3, 4});
  replace(graph_of(2, {"4", "2", "1", "0"}));
  pass({5});
  replace(graph_of(3, {"0", "1", "2", "3"}));
  pass({6});
  replace(graph_of(4, {"0", "1", "2", "8"}));
  push({7});
  pass({8});
  const Outcome outcome = finish();
  EXPECT_THAT(lifts(outcome.rows), ElementsAre(1, 1, 1, 1, 1, 2, 2, 4, 4));
  EXPECT_THAT(outcome.warnings,
              AllOf(HasSubstr("line 5: point 3 of the input has gone by"), HasSubstr("'points'")));
}

TEST_P(Replacing, NoBufferGetsTwoGraphs) {
  open(graph_of(0));
  pass({0});
  // Each buffer takes two jobs.
  for (int i = 0; i < 3; ++i) push(std::vector<float>(700'000, 0.25));
  std::jthread setter([&](const std::stop_token& stop) {
    for (int lift = 1; !stop.stop_requested(); ++lift) replace(graph_of(lift));
  });
  const std::vector<float> heights = lifts(finish().rows);
  ASSERT_EQ(heights.size(), 2'100'001);
  EXPECT_TRUE(std::ranges::is_sorted(heights));
  for (size_t first = 1; first < heights.size(); first += 700'000)
    EXPECT_EQ(heights[first], heights[first + 699'999]);
}

INSTANTIATE_TEST_SUITE_P(On, Replacing, testing::Values("cpu", "deferred", "cuda"),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace sig::test
