// What every transform does with events, queries and buffers in flight, tried on sigresample.

#include "elements/transform/transform.h"

#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include <numeric>
#include <random>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "kernels/base/error.h"
#include "tests/elements/deferred.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kOneHertz = "application/x-signal,type=f64,columns=1,timing=regular,rate=1/1";

class Transforms : public testing::TestWithParam<std::string> {
 protected:
  static void SetUpTestSuite() { register_element(nullptr, DeferredResample::kind()); }

  void SetUp() override {
    try {
      if (GetParam() == "cuda") make_cuda_backend(0, 1);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  static std::string element(const std::string& properties) {
    // A harness is live, and small live jobs are never in flight.
    return (GetParam() == "deferred" ? "sigdeferred live=no " : "sigresample backend=" + GetParam() + " ") +
           properties;
  }

  void open(const std::string& properties, const char* caps = kOneHertz, const char* before = "") {
    harness_.reset(gst_harness_new_parse((before + element(properties)).c_str()));
    gst_harness_set_src_caps_str(harness(), caps);
  }
  [[nodiscard]] GstHarness* harness() const { return harness_.get(); }

  GstFlowReturn push(const std::vector<double>& values, std::optional<int64_t> offset = {},
                     std::optional<int64_t> pts = {}, bool is_discont = false) {
    GstBuffer* buffer = gst_buffer_new_memdup(values.data(), values.size() * sizeof(double));
    if (offset) GST_BUFFER_OFFSET(buffer) = *offset;
    if (pts) GST_BUFFER_PTS(buffer) = *pts;
    if (is_discont) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    return gst_harness_push(harness(), buffer);
  }

  void push_event(GstEvent* event) { EXPECT_TRUE(gst_harness_push_event(harness(), event)); }

  void push_segment() {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    push_event(gst_event_new_segment(&segment));
  }

  // The values of the buffers that have come out, without waiting.
  std::vector<double> arrived() {
    std::vector<double> values;
    while (auto buffer = own(gst_harness_try_pull(harness()))) {
      const Bytes bytes = map_bytes(std::move(buffer));
      std::ranges::copy(bytes.as<const double>(), std::back_inserter(values));
    }
    return values;
  }

 private:
  std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness_{nullptr, gst_harness_teardown};
};

TEST_P(Transforms, AResultLeavesWithoutWaitingForTheNextBuffer) {
  open("rate=2 method=linear");
  ASSERT_EQ(push({0, 2}, 10, 5 * GST_SECOND), GST_FLOW_OK);
  auto buffer = own(gst_harness_pull(harness()));
  ASSERT_TRUE(buffer);
  const Schema schema = from_caps(own(gst_pad_get_current_caps(harness()->sinkpad)).get());
  EXPECT_EQ(time_of(schema, to_rows(schema, buffer.get(), 0), 0), 10 * GST_SECOND);
  EXPECT_EQ(GST_BUFFER_PTS(buffer.get()), 5 * GST_SECOND);
  EXPECT_EQ(GST_BUFFER_DURATION(buffer.get()), 1500 * GST_MSECOND);
  EXPECT_THAT(map_bytes(std::move(buffer)).as<const double>(), ElementsAre(0, 1, 2));
}

TEST_P(Transforms, RowsThatWereGatheredLeaveWithoutMoreInput) {
  open("rate=1 method=linear");
  std::vector<double> wanted(500);
  std::iota(wanted.begin(), wanted.end(), 0);
  for (const double value : wanted) ASSERT_EQ(push({value}), GST_FLOW_OK);
  std::vector<double> got;
  while (got.size() < wanted.size()) {
    const Bytes values = map_bytes(own(gst_harness_pull(harness())));
    std::ranges::copy(values.as<const double>(), std::back_inserter(got));
  }
  EXPECT_EQ(got, wanted);
}

TEST_P(Transforms, RowsThatWaitLeaveTheirPoolItsBuffers) {
  constexpr guint kBytes = sizeof(int64_t) + 100'000 * sizeof(double);
  open("rate=1 method=linear", "application/x-signal,type=f64,columns=100000,timing=stamped",
       "sigconvert ! ");
  const auto pool =
      std::unique_ptr<GstBufferPool, void (*)(gpointer)>(gst_buffer_pool_new(), gst_object_unref);
  GstStructure* config = gst_buffer_pool_get_config(pool.get());
  gst_buffer_pool_config_set_params(config, nullptr, kBytes, 1, 1);
  ASSERT_TRUE(gst_buffer_pool_set_config(pool.get(), config) && gst_buffer_pool_set_active(pool.get(), TRUE));
  GstBufferPoolAcquireParams at_once{};
  at_once.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT;
  for (int64_t time = 0; time < 5'000'000'000; time += GST_SECOND) {
    GstBuffer* buffer = nullptr;
    ASSERT_EQ(gst_buffer_pool_acquire_buffer(pool.get(), &buffer, &at_once), GST_FLOW_OK);
    gst_buffer_memset(buffer, 0, 0, kBytes);
    gst_buffer_fill(buffer, 0, &time, sizeof time);
    ASSERT_EQ(gst_harness_push(harness(), buffer), GST_FLOW_OK);
  }
  gst_buffer_pool_set_active(pool.get(), FALSE);
}

TEST_P(Transforms, EosGapAndANewSegmentFlushTheLookAhead) {
  open("rate=1 method=spline");
  push({1, 2});
  push_event(gst_event_new_gap(2 * GST_SECOND, GST_SECOND));
  EXPECT_THAT(arrived(), ElementsAre(1, 2));
  push({3});
  push_segment();
  EXPECT_THAT(arrived(), ElementsAre(3));
  push({4});
  push_event(gst_event_new_eos());
  EXPECT_THAT(arrived(), ElementsAre(4));
}

TEST_P(Transforms, DrainWaitsForWorkButKeepsTheLookAhead) {
  open("rate=1 method=spline");
  push(std::vector<double>(100, 1));
  gst_pad_peer_query(harness()->srcpad, own(gst_query_new_drain()).get());
  EXPECT_EQ(arrived().size(), 100 - 67);
}

TEST_P(Transforms, AStoppedElementAnswersNoAllocationQuery) {
  open("rate=1 method=linear");
  const auto is_answered = [&] {
    const auto caps = own(gst_caps_from_string(kOneHertz));
    return gst_pad_peer_query(harness()->srcpad, own(gst_query_new_allocation(caps.get(), FALSE)).get());
  };
  EXPECT_TRUE(is_answered());
  gst_element_set_state(harness()->element, GST_STATE_READY);
  EXPECT_FALSE(is_answered());
}

TEST_P(Transforms, DiscontStartsANewSignal) {
  open("rate=2 method=linear");
  push({0, 2});
  push({10, 12}, 5, {}, true);
  push_event(gst_event_new_eos());
  std::vector<bool> disconts;
  std::vector<double> values;
  while (auto buffer = own(gst_harness_try_pull(harness()))) {
    disconts.push_back(GST_BUFFER_IS_DISCONT(buffer.get()));
    const Bytes bytes = map_bytes(std::move(buffer));
    std::ranges::copy(bytes.as<const double>(), std::back_inserter(values));
  }
  EXPECT_THAT(values, ElementsAre(0, 1, 2, 2, 10, 11, 12, 12));
  EXPECT_THAT(disconts, ElementsAre(true, false, true, false));
}

TEST_P(Transforms, AFlushForgetsTheLookAhead) {
  open("rate=1 method=spline");
  push({1, 2, 3}, 100);
  push_event(gst_event_new_flush_start());
  EXPECT_EQ(push({4}), GST_FLOW_FLUSHING);
  push_event(gst_event_new_flush_stop(TRUE));
  push_segment();
  push({7, 8}, 0);
  push_event(gst_event_new_eos());
  EXPECT_THAT(arrived(), ElementsAre(7, 8));
}

TEST_P(Transforms, AnEventThatMeetsAStopDownstreamIsNoFailure) {
  open("rate=1 method=linear");
  gst_pad_set_active(harness()->sinkpad, FALSE);
  push({1, 2});
  push_segment();
  EXPECT_EQ(push({3}), GST_FLOW_FLUSHING);
}

TEST_P(Transforms, NewCapsFinishTheOldStreamFirst) {
  open("rate=1 method=spline");
  push({1, 2});
  gst_harness_set_src_caps_str(harness(), "application/x-signal,type=f64,columns=2,timing=regular,rate=1/1");
  EXPECT_THAT(arrived(), ElementsAre(1, 2));
  push({3, 4});
  push_event(gst_event_new_eos());
  EXPECT_THAT(arrived(), ElementsAre(3, 4));
  EXPECT_EQ(from_caps(own(gst_pad_get_current_caps(harness()->sinkpad)).get()).columns, 2);
}

TEST_P(Transforms, LatencyIncludesTheLookAhead) {
  open("rate=5 method=spline", "application/x-signal,type=f32,columns=1,timing=regular,rate=100/1");
  gst_harness_set_upstream_latency(harness(), 7 * GST_MSECOND);
  EXPECT_NEAR(gst_harness_query_latency(harness()), 357 * GST_MSECOND, 1);
}

TEST_P(Transforms, AnAllocatorIsProposedOnlyForWorkInFlight) {
  open("rate=1 method=linear");
  const auto allocator = ask_allocator(harness()->srcpad, own(gst_caps_from_string(kOneHertz)).get());
  ASSERT_EQ(allocator != nullptr, GetParam() != "cpu");
  const Bytes bytes = allocate_from(allocator.get(), sizeof(double));
  bytes.as<double>()[0] = 5;
  GstBuffer* buffer = gst_buffer_new();
  gst_buffer_append_memory(buffer, wrap_bytes(bytes));
  EXPECT_THAT(map_bytes(own(gst_harness_push_and_pull(harness(), buffer))).as<const double>(),
              ElementsAre(5));
}

TEST_P(Transforms, BadBuffersAndCapsAreErrorsOnTheBus) {
  const auto error_of = [](const std::string& caps, const std::string& bytes,
                           const std::string& properties = "") {
    Launch launch("appsrc name=in ! " + element("rate=1 method=linear " + properties) +
                  " ! fakesink name=out");
    launch.set_caps(caps);
    launch.set_state(GST_STATE_PLAYING);
    launch.push(bytes);
    launch.end_input();
    return launch.finish().errors;
  };
  EXPECT_THAT(error_of(kOneHertz, "123"), HasSubstr("3 bytes does not hold whole rows of 8"));
  EXPECT_THAT(error_of("application/x-signal,type=f64,columns=1", "12345678"), HasSubstr("timing="));
  EXPECT_THAT(error_of("application/x-signal,type=f64,columns=1,timing=regular", "12345678"),
              HasSubstr("rate"));
  EXPECT_THAT(error_of(std::string(kOneHertz) + ",utc-offset=86400", "12345678"), HasSubstr("'utc-offset'"));
  // This one comes from a job in flight, and may do so after upstream has finished.
  EXPECT_THAT(error_of(kOneHertz, raw_of<double>({1, NAN}), "output-type=i16"), HasSubstr("is missing"));
}

TEST_P(Transforms, NoRowsFollowAFailure) {
  open("rate=2 method=spline");
  EXPECT_EQ(push({0, 1, 2}), GST_FLOW_OK);
  EXPECT_EQ(gst_harness_push(harness(), gst_buffer_new_memdup("123", 3)), GST_FLOW_ERROR);
  push_event(gst_event_new_eos());
  EXPECT_THAT(arrived(), ElementsAre());
}

TEST_P(Transforms, AFailureDownstreamAfterEosIsAnError) {
  const Outcome outcome =
      run("sigtestsrc num-buffers=1 rows-per-buffer=10 ! " + element("rate=100 method=spline") +
          " ! valve ! capsfilter caps=application/x-signal ! tee name=out allow-not-linked=false");
  EXPECT_THAT(outcome.errors, HasSubstr("stream"));
}

TEST_P(Transforms, ASeekStartsAtItsRowAndTheElementCanBeUsedAgain) {
  const Scratch scratch;
  Launch launch("filesrc location=" + scratch.write("in.raw", raw_of(counting<double>(100))) +
                " ! sigrawparse type=f64 input-rate=10 ! " + element("name=it rate=20 method=linear") +
                " ! fakesink name=out");
  for (int round = 0; round < 2; ++round) {
    launch.preroll();
    gint64 rows = 0;
    EXPECT_TRUE(gst_pad_query_duration(launch.pad("it", "src"), GST_FORMAT_DEFAULT, &rows));
    EXPECT_EQ(rows, 200);
    ASSERT_TRUE(
        gst_element_seek_simple(launch.pipeline(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 9800 * GST_MSECOND));
    const Outcome outcome = launch.finish();
    EXPECT_THAT(outcome.values<double>(), ElementsAre(98, 98.5, 99, 99));
    EXPECT_EQ(outcome.rows.at(0).pts, 9800 * GST_MSECOND);
    gint64 position = 0;
    EXPECT_TRUE(gst_pad_query_position(launch.pad("it", "src"), GST_FORMAT_TIME, &position));
    EXPECT_EQ(position, 10 * GST_SECOND);
    launch.set_state(GST_STATE_READY);
  }
}

TEST_P(Transforms, StateChangesAndSeeksUnderLoadLoseNothing) {
  const Scratch scratch;
  const std::vector<float> ramp = counting<float>(3'000'000);
  Launch launch("filesrc location=" + scratch.write("in.raw", raw_of(ramp)) +
                " ! sigrawparse type=f32 input-rate=1000 ! " + element("rate=1000 method=linear") +
                " ! queue max-size-buffers=1 ! fakesink name=out");
  std::mt19937 engine(1);
  for (int i = 0; i < 60; ++i) {
    launch.set_state(std::array{GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PLAYING}[engine() % 3]);
    if (engine() % 2 == 0) continue;
    launch.preroll();
    gst_element_seek_simple(launch.pipeline(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                            static_cast<gint64>(engine() % 3000) * GST_SECOND);
  }
  launch.set_state(GST_STATE_NULL);
  EXPECT_TRUE(launch.finish().values<float>() == ramp);
}

INSTANTIATE_TEST_SUITE_P(On, Transforms, testing::Values("cpu", "deferred", "cuda"),
                         [](const auto& named) { return named.param; });

TEST(Negotiation, TheRateAndTheTypeComeFromDownstream) {
  const Outcome outcome =
      run("sigtestsrc num-buffers=1 rows-per-buffer=100 ! sigresample method=linear ! "
          "application/x-signal,rate=250/1,type=f64 ! fakesink name=out");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_EQ(outcome.values<double>().size(), 25 * 8);
}

TEST(Negotiation, TheRateComesThroughElementsThatKeepIt) {
  const Outcome outcome =
      run("sigtestsrc num-buffers=1 rows-per-buffer=100 ! sigresample method=linear ! sigregrid count=3 ! "
          "sigconvert ! application/x-signal,rate=250/1,type=f64,columns=3 ! fakesink name=out");
  EXPECT_EQ(outcome.errors, "");
  EXPECT_EQ(outcome.values<double>().size(), 25 * 3);
}

TEST(Negotiation, RefusedCapsAreNamed) {
  const Outcome outcome = run(
      "sigtestsrc num-buffers=1 ! sigresample rate=3 ! application/x-signal,rate=2/1 ! fakesink name=out");
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("3/1.*downstream takes only.*2/1"));
}

TEST(Negotiation, BytesWithNoCapsAreToldOfTheParsers) {
  const Scratch scratch;
  const Outcome outcome =
      run("filesrc location=" + scratch.write("in.csv", "1,2\n") + " ! sigconvert ! fakesink name=out");
  EXPECT_THAT(outcome.errors, HasSubstr("sigcsvparse"));
}

TEST(Negotiation, BadCapsAreReportedOnce) {
  Launch launch("appsrc name=in ! sigconvert ! fakesink name=out");
  launch.set_caps("application/x-signal,type=f64,columns=1");
  launch.set_state(GST_STATE_PLAYING);
  launch.push("12345678");
  // The source's own error comes after its last try.
  const Outcome outcome =
      launch.wait_until([](const Outcome& so_far) { return std::ranges::count(so_far.errors, '\n') >= 2; });
  EXPECT_THAT(outcome.errors, HasSubstr("timing="));
  EXPECT_EQ(outcome.errors.find("timing="), outcome.errors.rfind("timing="));
}

TEST(Negotiation, StampedRowsWithNoTargetAreAnError) {
  const Outcome outcome = run("sigtestsrc num-buffers=1 stamped=true ! sigresample ! fakesink name=out");
  EXPECT_THAT(outcome.errors, HasSubstr("'rate'"));
}

TEST(Messages, NamePropertiesAndGiveTheirPartsAsFields) {
  const Scratch scratch;
  const Outcome outcome = run("filesrc location=" + scratch.write("in.csv", "t,v\n0,1\n1,2\n1,3\n2,4\n") +
                              " ! sigcsvparse ! sigresample rate=1 ! fakesink name=out");
  EXPECT_THAT(outcome.warnings,
              testing::AllOf(HasSubstr("in.csv: line 4: "), HasSubstr("(see 'duplicates')")));
  EXPECT_THAT(outcome.details,
              testing::ContainsRegex(
                  R"(code=.string.repaired, source=.*in.csv, place=.*line.+4., options=.string.duplicates)"));
}

TEST(Negotiation, AFileBehindACapsFilterCountsRowsAndNotBytes) {
  const Scratch scratch;
  const Outcome outcome =
      run("filesrc blocksize=16 location=" + scratch.write("in.raw", raw_of<double>({0, 1, 2, 3})) + " ! " +
          kOneHertz + " ! sigresample rate=1 method=linear ! fakesink name=out");
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 1, 2, 3));
}

TEST(Caps, EveryFieldSurvivesText) {
  Schema schema;
  schema.type = {Scalar::i16, 2};
  schema.columns = 3;
  schema.time.timing = Timing::regular;
  schema.time.rate = Rational(5'000'000'001, 7);
  schema.time.origin = -1'760'000'000'000'000'001;
  schema.time.tick_exp = -12;
  schema.names = {"", "a, \"b\"", "läuft\n;="};
  schema.side = {{"t", ColumnType::time, 0}, {"x,y", ColumnType::text, 3}};
  schema.time.utc_offset = -3600;
  schema.notes = {{"csv-separator", ","}};
  schema.types = {ColumnType::i64, ColumnType::number, ColumnType::whole};
  schema.is_kept = {true, false, true};
  schema.time.zone = "Europe/Berlin";
  schema.time.has_day = schema.has_header = false;
  schema.is_live = true;
  const auto text = own(gst_caps_to_string(to_caps(schema).get()));
  EXPECT_TRUE(from_caps(own(gst_caps_from_string(text.get())).get()) == schema);
}

}  // namespace
}  // namespace sig::test
