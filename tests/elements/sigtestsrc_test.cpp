#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include <cmath>
#include <numbers>
#include <set>

#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;

std::string line(const std::string& properties) {
  return "sigtestsrc " + properties + " ! fakesink name=out";
}

TEST(Sigtestsrc, MakesRegularRowsOfF32ByDefault) {
  Launch launch(line("num-buffers=3"));
  const Outcome got = launch.finish();
  EXPECT_EQ(got.schema->type.name(), "f32");
  EXPECT_EQ(got.schema->columns, 8);
  EXPECT_EQ(got.schema->time.timing, Timing::regular);
  EXPECT_EQ(got.schema->time.rate, 1000);
  ASSERT_EQ(got.rows.size(), 3U);
  EXPECT_EQ(got.rows[2].offset, 2048);
  EXPECT_EQ(got.rows[2].pts, 2048 * GST_MSECOND);
  EXPECT_EQ(got.rows[2].duration, 1024 * GST_MSECOND);
  gint64 rows = 0;
  gst_pad_peer_query_duration(launch.pad("out", "sink"), GST_FORMAT_DEFAULT, &rows);
  EXPECT_EQ(rows, 3072);

  launch.set_state(GST_STATE_READY);
  EXPECT_EQ(launch.finish().values<float>(), got.values<float>());
}

TEST(Sigtestsrc, SineFollowsTheStamps) {
  constexpr int64_t kOrigin = 1'760'000'000'000'000'000;
  const Outcome got = run(line("num-buffers=1 type=cf64 columns=3 frequency=7 amplitude=2 jitter=1 origin=" +
                               std::to_string(kOrigin) + "ns"));
  const auto values = got.values<double>();
  const auto times = got.times();
  ASSERT_EQ(values.size(), 1024U * 6);
  for (size_t cell = 0; cell < values.size() / 2; ++cell) {
    const double angle = 2 * std::numbers::pi * (7e-9 * (times[cell / 3] - kOrigin) + cell % 3 / 3.0);
    ASSERT_NEAR(values[2 * cell], 2 * std::cos(angle), 1e-12);
    ASSERT_NEAR(values[2 * cell + 1], 2 * std::sin(angle), 1e-12);
  }
  EXPECT_LT(got.rows[0].pts, GST_MSECOND);
}

TEST(Sigtestsrc, HasOtherWaveformsAndSaturatesIntegers) {
  const auto values = [](const std::string& properties) {
    return run(line("num-buffers=1 rows-per-buffer=3 rate=5 columns=2 type=u8 " + properties))
        .values<uint8_t>();
  };
  EXPECT_THAT(values("waveform=ramp amplitude=1000 bias=-0.6"), ElementsAre(0, 0, 199, 200, 255, 255));
  EXPECT_THAT(values("waveform=constant amplitude=4"), ElementsAre(4, 4, 4, 4, 4, 4));
  EXPECT_THAT(values("waveform=square frequency=2 bias=5"), ElementsAre(6, testing::_, 6, 4, 4, 6));
}

TEST(Sigtestsrc, RowsDependOnTheSeedAndNotOnTheBuffers) {
  for (const std::string kind : {"", "waveform=noise", "waveform=noise jitter=0.5 dropouts=0.1"}) {
    const Outcome whole = run(line(kind + " num-buffers=1 rows-per-buffer=700"));
    const Outcome cut = run(line(kind + " num-buffers=20 rows-per-buffer=35"));
    EXPECT_EQ(whole.values<float>(), cut.values<float>()) << kind;
    EXPECT_EQ(whole.times(), cut.times()) << kind;
    const Outcome other = run(line(kind + " num-buffers=1 rows-per-buffer=700 seed=1"));
    EXPECT_EQ(other.values<float>() == whole.values<float>(), kind.empty());
  }
}

TEST(Sigtestsrc, JitterAndDropoutsKeepTheirBounds) {
  const Outcome got = run(line("num-buffers=20 columns=1 jitter=0.25 dropouts=0.2 dropout-rows=4"));
  const auto times = got.times();
  EXPECT_NEAR(times.size(), 0.8 * 20 * 1024, 400);
  EXPECT_EQ(times.size() % 4, 0U);
  EXPECT_TRUE(std::ranges::is_sorted(times));
  std::set<int64_t> delays;
  for (const int64_t time : times) delays.insert(time % 1'000'000);
  EXPECT_THAT(*delays.rbegin(), testing::AllOf(testing::Gt(240'000), testing::Lt(250'000)));
  EXPECT_EQ(got.rows[1].offset, got.rows[0].count);
}

TEST(Sigtestsrc, RepeatsMemoryAtNewTimes) {
  const Outcome got = run(line("num-buffers=5 repeat=2 stamped=true"));
  ASSERT_EQ(got.rows.size(), 5U);
  EXPECT_NE(got.rows[0].values.data, got.rows[1].values.data);
  EXPECT_EQ(got.rows[4].values.data, got.rows[0].values.data);
  EXPECT_EQ(got.rows[3].values.data, got.rows[1].values.data);
  EXPECT_EQ(got.rows[4].offset, 4096);
  EXPECT_EQ(got.times().back(), 5119'000'000);
}

TEST(Sigtestsrc, UsesTheProposedMemoryUnlessPageable) {
  for (const bool pageable : {false, true}) {
    Launch launch(line(pageable ? "num-buffers=1 pageable=true" : "num-buffers=1"));
    launch.propose_allocator();
    EXPECT_EQ(Launch::is_proposed(launch.finish().rows.at(0).values), !pageable);
  }
}

TEST(Sigtestsrc, LiveBuffersLeaveWhenTheClockReachesTheirEnd) {
  for (const auto& [description, length] : {std::pair{"sigtestsrc is-live=true rate=200", 10 * GST_MSECOND},
                                            {"sigtestsrc is-live=true rows-per-buffer=1", GST_MSECOND}}) {
    const std::unique_ptr<GstHarness, decltype(&gst_harness_teardown)> harness(
        gst_harness_new_parse(description), gst_harness_teardown);
    gst_harness_play(harness.get());
    EXPECT_EQ(gst_harness_query_latency(harness.get()), length);
    for (guint sent = 0; sent < 3; ++sent) {
      ASSERT_TRUE(gst_harness_wait_for_clock_id_waits(harness.get(), 1, 30));
      EXPECT_EQ(gst_harness_buffers_received(harness.get()), sent);
      ASSERT_TRUE(gst_harness_crank_single_clock_wait(harness.get()));
      const auto buffer = own(gst_harness_pull(harness.get()));
      EXPECT_EQ(GST_BUFFER_PTS(buffer.get()), sent * length);
      EXPECT_EQ(gst_element_get_current_clock_time(harness->element), (sent + 1) * length);
    }
  }
}

TEST(Sigtestsrc, WrongSettingsAreUsageErrors) {
  EXPECT_TRUE(run(line("rate=0")).usage_error);
  EXPECT_TRUE(run(line("rate=2G jitter=0.1")).usage_error);
}

}  // namespace
}  // namespace sig::test
