#include "kernels/deform/deformer.h"

#include "kernels/base/threads.h"
#include "tests/kernels/harness.h"

namespace sig::test {
namespace {

using testing::HasSubstr;

// 1000 points on the x axis, of which about 100 may wait. The node in the last row lifts those nearest to it.
class WaitingForNodes : public testing::Test {
 protected:
  WaitingForNodes() {
    auto table = std::make_shared<NodeTable>();
    table->path = "graph.csv";
    table->neighbours = 1;
    table->add(schema_of({}, 13), rows_of(schema_of({}, 13), {0,   1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0,  //
                                                              999, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1}));
    options_.table = table;
    options_.usual_held = 2000;
    options_.most_held = 4000;
  }

  [[nodiscard]] Rows points(double first = 0, double last = 999) const {
    std::vector<Real> cells(3000);
    for (size_t row = 0; row < 1000; ++row) cells[3 * row] = row;
    cells[0] = first;
    cells[2997] = last;
    return rows_of(schema_, cells);
  }
  void let_file_hold(const Rows& rows) {
    options_.read_ahead = [this, rows](const NodeTable& table) {
      NodePlaces places(table);
      places.take(schema_, {}, rows, 0);
      return places;
    };
  }
  std::unique_ptr<Collector> run(int64_t count = 1000) {
    auto collector = std::make_unique<Collector>(make_cpu_backend(1));
    Deformer stream(collector->context(), schema_, options_);
    collector->run(stream, schema_, slice(schema_, points(), 0, count), 50);
    return collector;
  }

  Schema schema_ = schema_of({}, 3);
  DeformOptions options_;
};

TEST_F(WaitingForNodes, PastTheLimitTheFileIsReadAhead) {
  EXPECT_THAT([&] { run(); }, fails_with("past the limit"));
  let_file_hold(points());
  const std::vector<Real> got = reals_of(*run());
  ASSERT_EQ(got.size(), 3000);
  for (size_t row = 0; row < 1000; ++row) EXPECT_NEAR(got[3 * row + 2], row < 500 ? 0 : 1, 1e-15) << row;
}

TEST_F(WaitingForNodes, AFileThatIsNotTheInputIsFoundOut) {
  let_file_hold(points(-1));
  EXPECT_THAT([&] { run(); }, fails_with("past the limit"));
  let_file_hold(points(0, 998));
  EXPECT_THAT([&] { run(); }, fails_with("differ from those that came; give the file"));
  EXPECT_THAT(run(900)->notes.warnings, HasSubstr("ended before the row of the last node"));
}

TEST_F(WaitingForNodes, RowsDoNotVanishWithTheirStream) {
  Collector collector(make_cpu_backend(1));
  Deformer stream(collector.context(), schema_, options_);
  stream.feed(slice(schema_, points(), 0, 10));
  stream.flush();
  EXPECT_THAT([&] { stream.report(); }, fails_with("point 999 is out of range"));
}

TEST_F(WaitingForNodes, ASeekKeepsTheRowsNumbers) {
  Collector collector(make_cpu_backend(1));
  Deformer stream(collector.context(), schema_, options_);
  stream.feed(slice(schema_, points(), 0, 10));
  stream.reset();
  stream.feed(slice(schema_, points(), 998, 2));
  collector.land();
  EXPECT_THAT(reals_of(collector), testing::ElementsAre(998, 0, 1, 999, 0, 1));
}

TEST(Deformer, OnlyColumnsThatStayKeepTheirResiduals) {
  auto table = std::make_shared<NodeTable>();
  table->neighbours = 1;
  table->add(schema_of({}, 15), rows_of(schema_of({}, 15), {0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0,  //
                                                            0, 0, 9, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0}));
  table->graph = make_graph(table->motions, 1);
  Schema schema = schema_of({}, 7);
  schema.names = {"id", "x", "y", "z", "nx", "ny", "nz"};
  Rows rows = rows_of(schema, std::vector<Real>(14, 0x1p60));
  for (size_t cell = 0; cell < 14; ++cell) set_residual(rows, cell, 5);
  DeformOptions options;
  options.table = table;
  Collector collector(make_cpu_backend(1));
  Deformer stream(collector.context(), schema, options);
  collector.run(stream, schema, rows);
  ASSERT_EQ(collector.results.size(), 1);
  for (size_t cell = 0; cell < 14; ++cell) {
    EXPECT_EQ(residual_at(collector.results[0], cell), cell % 7 == 0 ? 5 : 0) << cell;
    EXPECT_EQ(residual_at(rows, cell), 5) << cell;
  }
}

TEST(AutoBackend, TakesTheGpuOnlyForWorkThatRepaysItsStart) {
  const RowCost long_search{1e-3, 160};
  EXPECT_TRUE(gpu_is_faster(long_search, 10'000, 1));
  EXPECT_FALSE(gpu_is_faster(long_search, 100, 1));
  EXPECT_FALSE(gpu_is_faster(long_search, std::nullopt, 1));
  EXPECT_FALSE(gpu_is_faster(deform_cost(schema_of({}, 3), 3), 10'000, 1));
  EXPECT_TRUE(gpu_is_faster(deform_cost(schema_of({}, 3), 3), 100'000'000, 1));
}

TEST(AutoBackend, GoesByTheGpuThatIsThere) {
  const GpuFigures slow_in_f64{8e12, 0.125e12, 0.2e12, 25e9};
  const GpuFigures narrow_bus{67e12, 33e12, 3e12, 0.8e9};
  const RowCost sinc = row_cost(Use::resample, Method::sinc, {Scalar::f32}, 1024);
  const RowCost wide_sinc = row_cost(Use::resample, Method::sinc, {Scalar::f64}, 1024);
  EXPECT_TRUE(gpu_is_faster(sinc, 10'000'000, 1, slow_in_f64));
  EXPECT_TRUE(gpu_is_faster(wide_sinc, 60'000, 1));
  EXPECT_FALSE(gpu_is_faster(wide_sinc, 60'000, 1, slow_in_f64));
  EXPECT_FALSE(gpu_is_faster(sinc, 10'000'000, 1, narrow_bus));
  EXPECT_GT(gpu_bytes_needed(row_cost(Use::resample, Method::sinc, {Scalar::f32}, 1 << 20)), 30e9);
  EXPECT_LT(gpu_bytes_needed(sinc), 1e9);
}

TEST(AutoBackend, LeavesLightWorkOnAFileToTheCpu) {
  RowCost cost = row_cost(Use::regrid, Method::spline, {Scalar::f32}, 1024);
  EXPECT_TRUE(gpu_is_faster(cost, 10'000'000, 1));
  cost.file_bytes = 4096;
  EXPECT_FALSE(gpu_is_faster(cost, 10'000'000, 1));
  cost = row_cost(Use::resample, Method::sinc, {Scalar::f32}, 1024);
  cost.file_bytes = 4096;
  EXPECT_TRUE(gpu_is_faster(cost, 250'000, 1));
  EXPECT_FALSE(gpu_is_faster(row_cost(Use::resample, Method::mean, {Scalar::f32}, 6), INT64_MAX, 1));
}

TEST(AutoBackend, TakesTheGpuForAVeryLongFileThatManyThreadsWouldSlow) {
  RowCost cost = row_cost(Use::regrid, Method::spline, {Scalar::f32}, 1024);
  cost.file_bytes = 4096;
  EXPECT_EQ(gpu_is_faster(cost, 2'500'000, 0), cpu::Threads(0).count() > 4);
  EXPECT_FALSE(gpu_is_faster(cost, 2'500'000, 4));
  EXPECT_FALSE(gpu_is_faster(cost, 1'000'000, 0));
  cost.is_scanned = row_cost(Use::resample, Method::sinc, {Scalar::f32}, 1024).is_scanned;
  EXPECT_FALSE(gpu_is_faster(cost, 2'500'000, 0));
}

}  // namespace
}  // namespace sig::test
