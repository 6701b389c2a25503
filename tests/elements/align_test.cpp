// sigalign's pads, and what sigalign and sigresample do by the clock.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

constexpr int64_t kMs = 1'000'000;
constexpr int64_t kEpoch = 1'760'000'000'000 * kMs;

std::string source(const std::string& name, int columns = 1) {
  return " appsrc format=time caps=application/x-signal,type=f64,timing=stamped,columns=" +
         std::to_string(columns) + " name=" + name;
}

std::string two_inputs(const std::string& properties, const std::string& sink = "") {
  return "sigalign name=align method=linear " + properties + " ! fakesink name=out " + sink + source("a") +
         " ! align.sink_0" + source("b") + " ! align.sink_1";
}

// An error that comes before a sink has prerolled keeps the pipeline from playing.
constexpr const char* kNoPreroll = "async=false";

void push(const Launch& launch, const char* name, const std::vector<int64_t>& ms,
          const std::vector<double>& values, GstClockTime pts = GST_CLOCK_TIME_NONE) {
  std::vector<int64_t> times = ms;
  for (int64_t& time : times) time = kEpoch + time * kMs;
  const size_t time_bytes = times.size() * sizeof(int64_t);
  const auto buffer = own(gst_buffer_new_and_alloc(time_bytes + values.size() * sizeof(double)));
  gst_buffer_fill(buffer.get(), 0, times.data(), time_bytes);
  gst_buffer_fill(buffer.get(), time_bytes, values.data(), values.size() * sizeof(double));
  GST_BUFFER_PTS(buffer.get()) = pts;
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(launch.element(name), "push-buffer", buffer.get(), &flow);
}

void end(const Launch& launch, const char* name) {
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(launch.element(name), "end-of-stream", &flow);
}

std::vector<double> wait_for_cells(Launch& launch, size_t count) {
  return launch.wait_until([&](const Outcome& so_far) { return so_far.values<double>().size() >= count; })
      .values<double>();
}

guint64 stat(gpointer object, const char* field) {
  GstStructure* stats = nullptr;
  g_object_get(object, "stats", &stats, nullptr);
  guint64 value = G_MAXUINT64;
  gst_structure_get_uint64(own(stats).get(), field, &value);
  return value;
}

// Until the queue has been full for a while.
void wait_until_held_back(GstElement* queue) {
  for (int full = 0; full < 20;) {
    guint level = 0;
    g_object_get(queue, "current-level-buffers", &level, nullptr);
    full = level > 0 ? full + 1 : 0;
    g_usleep(10'000);
  }
}

TEST(Sigalign, TakesAPadsOffsetFromALaunchLine) {
  Launch launch(two_inputs("rate=100 sink_1::time-offset=-10ms"));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 20}, {0, 2});
  push(launch, "b", {10, 10, 30}, {4, 6, 7});
  end(launch, "a");
  end(launch, "b");
  const Outcome outcome = launch.finish();
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 5, 1, 6, 2, 7));
  EXPECT_THAT(outcome.warnings, HasSubstr("input 2: row 2"));
  EXPECT_EQ(outcome.rows.front().pts, 0);
  EXPECT_EQ(stat(launch.element("align"), "rows-in"), 5);
  EXPECT_EQ(stat(launch.element("align"), "rows-out"), 3);
  EXPECT_EQ(stat(launch.pad("align", "sink_0"), "duplicate"), 0);
  EXPECT_EQ(stat(launch.pad("align", "sink_1"), "duplicate"), 1);
}

TEST(Sigalign, RefusesAnOffsetThatIsNoDuration) {
  // No caps ever come.
  const Outcome outcome = run("sigalign name=a sink_0::time-offset=soon ! fakesink name=out appsrc ! a.");
  EXPECT_THAT(outcome.errors, HasSubstr("'time-offset' takes a duration"));
  EXPECT_TRUE(outcome.usage_error);
}

TEST(Sigalign, LiveRowsGoOutWithoutAStalledInput) {
  Launch launch(two_inputs("rate=100 live=yes wait=20ms"));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10}, {0, 1});
  const auto nan = IsNan();
  EXPECT_THAT(wait_for_cells(launch, 4), ElementsAre(0, nan, 1, nan));
  push(launch, "b", {20, 30}, {7, 8});
  EXPECT_THAT(wait_for_cells(launch, 8), ElementsAre(0, nan, 1, nan, nan, 7, nan, 8));
  EXPECT_GE(stat(launch.element("align"), "latency"), 20 * kMs);
}

TEST(Sigalign, GoesOnWhenAPadIsReleased) {
  Launch launch(two_inputs("rate=100 live=yes wait=1h span=common"));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10}, {0, 1});
  push(launch, "b", {-10, 0}, {4, 5});
  wait_for_cells(launch, 2);
  gst_element_release_request_pad(launch.element("align"), launch.pad("align", "sink_1"));
  push(launch, "a", {20}, {2});
  end(launch, "a");
  EXPECT_THAT(launch.finish().values<double>(), ElementsAre(0, 5, 1, IsNan(), 2, IsNan()));
}

TEST(Sigalign, StartsAnewAfterAFlushOfOnePad) {
  Launch launch(two_inputs("rate=100 live=yes wait=1h"));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {500, 501}, {1, 1});
  push(launch, "b", {500, 501}, {2, 2});
  wait_for_cells(launch, 2);
  gst_element_send_event(launch.element("a"), gst_event_new_flush_start());
  gst_element_send_event(launch.element("a"), gst_event_new_flush_stop(TRUE));
  push(launch, "a", {0, 1}, {3, 3});
  push(launch, "b", {0, 1}, {4, 4});
  EXPECT_THAT(wait_for_cells(launch, 2), ElementsAre(3, 4));
}

TEST(Sigalign, EndsWithTheCommonSpanThoughAnInputIsEndless) {
  const Outcome outcome =
      run("sigalign name=align rate=1000 ! fakesink name=out sigtestsrc rate=1000 columns=1 ! align. "
          "sigtestsrc rate=1000 columns=1 rows-per-buffer=50 num-buffers=2 ! align.");
  EXPECT_TRUE(outcome.ended) << outcome.errors;
  EXPECT_EQ(outcome.values<float>().size(), 2 * 100);
}

TEST(Sigalign, FailsWhenAnInputDoes) {
  Launch launch(
      "sigalign name=align ! fakesink name=out sigtestsrc ! align. appsrc name=in ! sigcsvparse ! align.");
  launch.set_state(GST_STATE_PLAYING);
  launch.end_input();
  EXPECT_THAT(launch.finish().errors, HasSubstr("no rows"));
}

TEST(Sigalign, KeepsTheLiveRowsFromBeforeABadBuffer) {
  Launch launch(two_inputs("rate=100 live=yes wait=1h", kNoPreroll));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10, 20}, {0, 1, 2});
  push(launch, "b", {0, 10}, {4, 5});
  wait_for_cells(launch, 4);
  push(launch, "b", {20}, {});
  const Outcome outcome = launch.wait_until([](const Outcome& so_far) { return so_far.ended; });
  EXPECT_THAT(outcome.errors, HasSubstr("sink_1: "));
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 4, 1, 5, 2, IsNan()));
}

TEST(Sigalign, KeepsTheLiveRowsFromBeforeAnErrorOfItsOwn) {
  Launch launch(two_inputs("rate=100 live=yes wait=1h strict=true", kNoPreroll));
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10, 20}, {0, 1, 2});
  push(launch, "b", {0, 10}, {4, 5});
  wait_for_cells(launch, 4);
  push(launch, "b", {5}, {6});
  const Outcome outcome = launch.wait_until([](const Outcome& so_far) { return so_far.ended; });
  EXPECT_THAT(outcome.errors, HasSubstr("input 2: row 3"));
  EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1) << outcome.errors;
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 4, 1, 5, 2, IsNan()));
}

TEST(Sigalign, KeepsTheLiveRowsFromBeforeAParserFails) {
  Launch launch(
      "sigalign name=align rate=100 method=linear live=yes wait=1h ! fakesink name=out async=false" +
      source("a") +
      " ! align.sink_0 appsrc name=in ! sigcsvparse live=yes strict=true time-unit=ms ! align.sink_1");
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10, 20}, {0, 1, 2});
  launch.push("t,y\n1760000000000,4\n1760000000010,5\n");
  wait_for_cells(launch, 4);
  launch.push("1760000000020,6,7\n");
  const Outcome outcome = launch.wait_until([](const Outcome& so_far) { return so_far.ended; });
  EXPECT_THAT(outcome.errors, HasSubstr("line 4"));
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 4, 1, 5, 2, IsNan()));
}

// The one case that takes the 10 s.
TEST(Sigalign, StartsWithoutASilentInputAndAddsItsColumnsLater) {
  Launch launch(
      "sigalign name=align rate=1 live=yes column-method=a.x,b.x=previous sink_0::prefix=a sink_1::prefix=b "
      "! "
      "fakesink name=out appsrc name=a ! sigcsvparse live=yes ! align.sink_0 "
      "appsrc name=in ! sigcsvparse live=yes ! align.sink_1");
  launch.set_state(GST_STATE_PLAYING);
  launch.push("t,x\n0,0\n2,2\n");
  EXPECT_THAT(wait_for_cells(launch, 3), ElementsAre(0, 0, 2));
  const Outcome early = launch.wait_until([](const Outcome& so_far) { return !so_far.warnings.empty(); });
  EXPECT_THAT(early.warnings, HasSubstr("input 1: it has sent nothing for 10 s"));
  EXPECT_THAT(early.schema.value_or(Schema{}).names, ElementsAre("x"));

  launch.end_input();
  const std::string late = "t,x\n3,30\n5,50\n";
  GstFlowReturn flow = GST_FLOW_OK;
  g_signal_emit_by_name(launch.element("a"), "push-buffer",
                        own(gst_buffer_new_memdup(late.data(), late.size())).get(), &flow);
  end(launch, "a");
  const Outcome outcome = launch.finish();
  const auto nan = IsNan();
  EXPECT_THAT(outcome.schema.value_or(Schema{}).names, ElementsAre("b.x", "a.x"));
  EXPECT_THAT(outcome.values<double>(), ElementsAre(0, 0, 2, nan, 30, nan, 30, nan, 50));
}

TEST(Sigalign, TakesAnEosThatIsSentToOneSourceAfterAnother) {
  for (const bool is_fast_first : {true, false}) {
    const std::string fast =
        " sigtestsrc rate=100 columns=1000 ! queue name=held max-size-buffers=1 ! align.sink_1";
    const std::string stalled = source("a") + " is-live=true ! align.sink_0";
    Launch launch("sigalign name=align ! fakesink name=out async=false" +
                  (is_fast_first ? fast + stalled : stalled + fast));
    launch.set_state(GST_STATE_PLAYING);
    push(launch, "a", {-kEpoch / kMs, 10 - kEpoch / kMs}, {0, 1});
    wait_for_cells(launch, 2002);
    wait_until_held_back(launch.element("held"));
    gst_element_send_event(launch.pipeline(), gst_event_new_eos());
    EXPECT_TRUE(launch.finish().ended);
  }
}

TEST(Wait, RowsGoOutWithoutALateColumnWhenNoMoreCome) {
  Launch launch(source("a", 2) +
                " ! sigresample name=resample rate=100 method=linear live=yes wait=20ms ! fakesink name=out");
  launch.set_state(GST_STATE_PLAYING);
  push(launch, "a", {0, 10}, {0, 5, 1, NAN});
  EXPECT_THAT(wait_for_cells(launch, 4), ElementsAre(0, 5, 1, IsNan()));
  EXPECT_THAT(launch.wait_until([](const Outcome& so_far) { return !so_far.warnings.empty(); }).warnings,
              HasSubstr("row 2: column 2 was late"));
  EXPECT_EQ(stat(launch.element("resample"), "missing"), 1);
  EXPECT_EQ(stat(launch.element("resample"), "stalls"), 1);
  EXPECT_EQ(stat(launch.element("resample"), "rows-out"), 2);
}

TEST(LivePts, FollowsTheInputsWhenTheSensorsClockDrifts) {
  Launch launch(source("a") + " ! sigresample rate=1 live=yes ! fakesink name=out");
  launch.set_state(GST_STATE_PLAYING);
  for (int64_t second = 0; second < 5; ++second) push(launch, "a", {1000 * second}, {0}, second * 900 * kMs);
  end(launch, "a");
  std::vector<int64_t> pts;
  for (const Rows& rows : launch.finish().rows) pts.push_back(rows.pts.value_or(-1) / kMs);
  EXPECT_THAT(std::vector(pts.end() - 3, pts.end()), ElementsAre(1800, 2700, 3600));
}

// A live appsrc that does not stamp its buffers gives the first one a PTS of 0.
TEST(LivePts, RunsOnWhenOnlyTheFirstBufferHasOne) {
  for (const std::string element : {"sigresample", "sigalign"}) {
    Launch launch(source("a") + " ! " + element + " rate=1 live=yes ! fakesink name=out");
    launch.set_state(GST_STATE_PLAYING);
    push(launch, "a", {0}, {0}, 0);
    for (int64_t second = 1; second < 5; ++second) push(launch, "a", {1000 * second}, {0});
    end(launch, "a");
    const Outcome outcome = launch.finish();
    ASSERT_FALSE(outcome.rows.empty()) << outcome.errors;
    EXPECT_EQ(outcome.rows.back().pts, 4000 * kMs) << element;
  }
}

}  // namespace
}  // namespace sig::test
