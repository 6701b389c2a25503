#include <fmt/format.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <random>

#include "elements/core/element.h"
#include "elements/core/private_query.h"
#include "elements/formats/buffer_size.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Rows of two i32 that count up, at 3 Hz: no step is a whole number of nanoseconds.
class Parser : public testing::Test {
 protected:
  static constexpr const char* kParse = "sigrawparse name=parse type=i32 columns=2 input-rate=3";

  std::string file(int64_t rows) {
    return "filesrc name=file location=" + scratch.write("in.raw", raw_of(counting<int32_t>(2 * rows)));
  }
  static std::string line(const std::string& source, const std::string& rest = "") {
    return fmt::format("{} ! {} {} ! fakesink name=out", source, kParse, rest);
  }
  static bool seek(const Launch& launch, int64_t start, int64_t stop = -1,
                   GstSeekFlags flags = GST_SEEK_FLAG_FLUSH) {
    return gst_element_seek(launch.pipeline(), 1, GST_FORMAT_TIME, flags, GST_SEEK_TYPE_SET, start,
                            GST_SEEK_TYPE_SET, stop);
  }
  static bool has_rows(const Outcome& outcome) { return !outcome.rows.empty(); }

  Scratch scratch;
  const int64_t buffer_rows = static_cast<int64_t>(buffer_bytes_for(false)) / 8;  // More with more cores.
};

struct Descriptor {
  int number = -1;
  ~Descriptor() { close(number); }
};

TEST_F(Parser, AnyWayInGivesTheSameBuffers) {
  for (const char* way :
       {"", "! identity", "! queue", "blocksize=1001 ! queue", "blocksize=9000000 ! queue"}) {
    SCOPED_TRACE(way);
    const Outcome got = run(line(file(2 * buffer_rows + 1000) + " " + way));
    EXPECT_EQ(got.errors + got.warnings + got.summary, "");
    EXPECT_TRUE(got.values<int32_t>() == counting<int32_t>(4 * buffer_rows + 2000));
    ASSERT_EQ(got.rows.size(), 3U);
    EXPECT_EQ(got.rows[1].offset, buffer_rows);
    EXPECT_EQ(got.rows[1].pts, (buffer_rows * GST_SECOND + 1) / 3);
    EXPECT_FALSE(got.schema->is_live);
  }
}

TEST_F(Parser, FillsLargerBuffersOfTheProposedMemory) {
  for (const char* way : {"", " ! queue"}) {
    Launch launch(line(file(600'000) + way));
    launch.propose_allocator();
    const Outcome got = launch.finish();
    ASSERT_EQ(got.rows.size(), 2U);
    EXPECT_EQ(got.rows[0].values.size, 4U << 20U);
    EXPECT_TRUE(Launch::is_proposed(got.rows[0].values));
  }
}

TEST_F(Parser, APipeIsLiveAndItsRowsDoNotWait) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Descriptor reading{ends[0]};
  Launch launch(line(fmt::format("fdsrc fd={} ! queue", ends[0])));
  launch.set_state(GST_STATE_PLAYING);
  {
    const Descriptor writing{ends[1]};
    ASSERT_EQ(write(ends[1], raw_of<int32_t>({7, 8, 9}).data(), 12), 12);
    const Outcome got = launch.wait_until(has_rows);
    EXPECT_THAT(got.values<int32_t>(), ElementsAre(7, 8));
    EXPECT_EQ(got.summary, "live\n");
    EXPECT_TRUE(got.schema->is_live);
  }
  EXPECT_THAT(launch.finish().warnings, HasSubstr("row 2"));
}

TEST_F(Parser, ASocketIsLive) {
  const Descriptor server{socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(server.number, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(server.number, 1), 0);
  ASSERT_EQ(getsockname(server.number, reinterpret_cast<sockaddr*>(&address), &size), 0);
  Launch launch(line(fmt::format("tcpclientsrc host=127.0.0.1 port={} ! queue", ntohs(address.sin_port))));
  launch.set_state(GST_STATE_PLAYING);
  const Descriptor client{accept(server.number, nullptr, nullptr)};
  ASSERT_EQ(write(client.number, "12345678", 8), 8);
  EXPECT_EQ(launch.wait_until(has_rows).summary, "live\n");
}

TEST_F(Parser, LiveFollowsUpstreamUnlessItIsSet) {
  const auto summary = [](const std::string& source, const std::string& live) {
    Launch launch(line("appsrc name=in " + source, "live=" + live));
    launch.set_state(GST_STATE_PLAYING);
    launch.push("12345678");
    launch.end_input();
    return launch.finish().summary;
  };
  EXPECT_EQ(summary("", "auto"), "");
  EXPECT_EQ(summary("", "yes"), "live\n");
  EXPECT_EQ(summary("is-live=true", "auto"), "live\n");
  EXPECT_EQ(summary("is-live=true", "no"), "");
  EXPECT_EQ(run(line("filesrc location=/dev/zero num-buffers=1")).summary, "live\n");
}

TEST_F(Parser, LiveRowsKeepThePipelinesTimeWhateverTheirStampsSay) {
  Launch launch("appsrc name=in ! sigcsvparse name=parse live=yes ! fakesink name=out sync=true");
  launch.set_state(GST_STATE_PLAYING);
  size_t count = 0;
  for (const char* text : {"t,v\n1760000000,1\n", "1860000000,2\n", "?\n5,3\n", "1760086400,4\n"}) {
    launch.push(text);
    ++count;
    launch.wait_until([&](const Outcome& so_far) { return so_far.rows.size() == count; });
    gst_element_get_state(launch.pipeline(), nullptr, nullptr, 30 * GST_SECOND);
  }
  const auto query = own(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_query(launch.pad("parse", "src"), query.get()));
  gboolean live = FALSE;
  GstClockTime least = 1;
  gst_query_parse_latency(query.get(), &live, &least, nullptr);
  EXPECT_TRUE(live);
  EXPECT_EQ(least, 0U);

  launch.end_input();
  const Outcome got = launch.finish();
  EXPECT_TRUE(std::ranges::is_sorted(got.rows, {}, &Rows::pts));
  EXPECT_GT(got.rows.back().pts, 0);
  EXPECT_LE(got.rows.back().pts, gst_element_get_current_running_time(launch.pipeline()));
  const Stats stats = Element::of(launch.element("parse")).stats();
  EXPECT_EQ(stats.rows_out, 4U);
  EXPECT_EQ(stats.garbled, 1U);
}

TEST_F(Parser, LiveRowsTakeTheTimeAndTheLatencyOfALiveSource) {
  Launch launch(
      "sigtestsrc is-live=true rate=100 rows-per-buffer=2 columns=1 num-buffers=3 origin=1760000000s "
      "! "
      "sigrawparse name=parse type=f32 ! fakesink name=out sync=true");
  const Outcome got = launch.finish();
  ASSERT_EQ(got.values<float>().size(), 6U);
  const auto query = own(gst_query_new_latency());
  ASSERT_TRUE(gst_pad_query(launch.pad("parse", "src"), query.get()));
  GstClockTime least = 0;
  gst_query_parse_latency(query.get(), nullptr, &least, nullptr);
  EXPECT_EQ(least, 20 * GST_MSECOND);
  EXPECT_GE(got.rows.back().pts, 40 * GST_MSECOND);
  EXPECT_LE(got.rows.back().pts, gst_element_get_current_running_time(launch.pipeline()) - least);
}

TEST_F(Parser, LeavesTheRowsOfOneReadHeapedForDejitter) {
  for (const std::string element : {"sigresample", "sigalign"}) {
    for (const bool dejitter : {false, true}) {
      Launch launch(
          fmt::format("appsrc name=in ! sigrawparse type=f32 live=yes time=arrival ! tee name=rows "
                      "rows. ! identity ! {} rate=1 dejitter={} ! fakesink async=false "
                      "rows. ! fakesink name=out async=false",
                      element, dejitter));
      launch.set_state(GST_STATE_PLAYING);
      launch.push(raw_of<float>({1, 2}));
      const std::vector<int64_t> times = launch.wait_until(has_rows).times();
      EXPECT_EQ(times.at(1) - times.at(0), dejitter ? 1 : 1000) << element;
    }
  }
}

TEST_F(Parser, HoldsUpstreamBackWhileDownstreamWaits) {
  Launch launch(line("fakesrc name=in sizetype=fixed sizemax=65536 num-buffers=1000"));
  launch.preroll();
  // Upstream runs on in its own thread. Unchecked, it would reach its end within these rounds.
  for (int round = 0; round < 5; ++round) run(line("fakesrc sizetype=fixed sizemax=65536 num-buffers=200"));
  gint64 sent = 0;
  ASSERT_TRUE(gst_element_query_position(launch.element("in"), GST_FORMAT_BYTES, &sent));
  EXPECT_THAT(sent, testing::AllOf(testing::Gt(0), testing::Le(6 << 20)));
}

TEST_F(Parser, ErrorsNameTheFile) {
  for (const std::string way : {"", " ! queue"}) {
    EXPECT_THAT(run(line(file(0) + way)).errors, HasSubstr("in.raw: there are no rows"));
    EXPECT_THAT(run(file(5) + way + " ! signpyparse ! fakesink").errors,
                HasSubstr("in.raw: this is not an npy file"));
    // From an element further down.
    EXPECT_THAT(run(file(5) + way + " ! sigrawparse type=u8 ! sigrawenc stamped=true ! fakesink").errors,
                HasSubstr("in.raw: 'stamped' needs"));
  }
}

TEST_F(Parser, AFileThatShrinksIsAnErrorAndGivesNoInventedRows) {
  Launch launch(line(file(2 * buffer_rows + 1000)));
  launch.preroll();
  const int64_t left = 16 * buffer_rows + 4000;
  std::filesystem::resize_file(scratch.path("in.raw"), left);
  const Outcome got = launch.finish();
  EXPECT_THAT(got.errors, HasSubstr(fmt::format("{} of the {} bytes", left, left + 4000)));
  EXPECT_TRUE(got.values<int32_t>() == counting<int32_t>(4 * buffer_rows));
}

TEST_F(Parser, WrongSettingsAreUsageErrors) {
  EXPECT_TRUE(run(file(1) + " ! sigrawparse ! fakesink").usage_error);
  EXPECT_TRUE(run(file(1) + " ! signpyparse input-rate=0 ! fakesink").usage_error);
}

TEST_F(Parser, AFailureDownstreamIsAnError) {
  for (const std::string way : {"", " ! queue"}) {
    EXPECT_NE(run(file(5) + way + " ! " + kParse).errors, "");
    EXPECT_NE(run(line(file(5) + way, "! application/x-signal,columns=3")).errors, "");
    EXPECT_NE(run(line(file(4 * buffer_rows) + way, "! identity error-after=2")).errors, "");
  }
}

TEST_F(Parser, EndsWhenDownstreamHasEnough) {
  const Outcome got = run(line("fakesrc sizetype=fixed sizemax=65536", "! identity eos-after=2"));
  EXPECT_TRUE(got.ended);
  EXPECT_EQ(got.errors, "");
}

TEST_F(Parser, AsksWhatTheRowsAreFor) {
  std::string header = "{'descr':'|u1','fortran_order':False,'shape':(3,)}";
  header =
      std::string("\x93NUMPY\1\0", 8) + raw_of<uint16_t>({static_cast<uint16_t>(header.size())}) + header;
  Launch launch("filesrc location=" + scratch.write("a.npy", header + "abc") +
                " ! signpyparse ! fakesink name=out");
  EXPECT_EQ(launch.finish().schema->columns, 1);
  launch.set_state(GST_STATE_READY);
  const GstPadProbeCallback answer = [](GstPad*, GstPadProbeInfo* info, gpointer) {
    auto* hints = parse_query<HintsQuery>(GST_PAD_PROBE_INFO_QUERY(info));
    if (hints != nullptr) hints->hint = ReadHint::regrid;
    return hints != nullptr ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(launch.pad("out", "sink"), GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, nullptr, nullptr);
  EXPECT_EQ(launch.finish().schema->columns, 3);
}

TEST_F(Parser, AnswersDurationPositionAndSeeking) {
  Launch launch(line(file(30)));
  launch.finish();
  for (const auto& [unit, whole] : {std::pair<GstFormat, gint64>{GST_FORMAT_DEFAULT, 30},
                                    {GST_FORMAT_TIME, 10 * GST_SECOND},
                                    {GST_FORMAT_BYTES, 240}}) {
    gint64 duration = 0;
    gint64 position = 0;
    gst_pad_query_duration(launch.pad("parse", "src"), unit, &duration);
    gst_pad_query_position(launch.pad("parse", "src"), unit, &position);
    EXPECT_EQ(duration, whole);
    EXPECT_EQ(position, whole);
    const auto query = own(gst_query_new_seeking(unit));
    gboolean seekable = FALSE;
    ASSERT_TRUE(gst_pad_query(launch.pad("parse", "src"), query.get()));
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
    EXPECT_EQ(seekable, unit == GST_FORMAT_TIME);
  }
}

TEST_F(Parser, SeeksToTheRowsFromStartUpToStop) {
  Launch launch(line(file(30)));
  launch.preroll();
  ASSERT_TRUE(seek(launch, 666'666'667, 2 * GST_SECOND));
  Outcome got = launch.finish();
  EXPECT_EQ(got.values<int32_t>(), counting<int32_t>(8, 4));
  EXPECT_EQ(got.rows.at(0).offset, 2);
  EXPECT_EQ(got.rows.at(0).pts, 666'666'667);

  ASSERT_TRUE(seek(launch, 9 * GST_SECOND + 1));
  EXPECT_EQ(launch.finish().values<int32_t>(), counting<int32_t>(4, 56));
  ASSERT_TRUE(seek(launch, 99 * GST_SECOND));
  got = launch.finish();
  EXPECT_EQ(got.errors, "");
  EXPECT_TRUE(got.rows.empty());
}

TEST_F(Parser, RefusesSeeksThatItCannotDo) {
  const auto refused = [](const std::string& text, GstSeekFlags flags) {
    Launch launch(text);
    launch.preroll();
    return !seek(launch, GST_SECOND, -1, flags) && launch.finish().values<int32_t>().size() == 60;
  };
  EXPECT_TRUE(refused(line(file(30)), GST_SEEK_FLAG_NONE));
  EXPECT_TRUE(refused(line(file(30) + " ! queue"), GST_SEEK_FLAG_FLUSH));
  EXPECT_TRUE(refused(file(30) + " ! sigrawparse type=i32 ! fakesink name=out", GST_SEEK_FLAG_FLUSH));
}

TEST_F(Parser, AFlushDropsHalfARow) {
  Launch launch(line("appsrc name=in", "live=yes"));
  launch.set_state(GST_STATE_PLAYING);
  launch.push(raw_of<int32_t>({1, 2, 3}));
  launch.wait_until(has_rows);
  gst_element_send_event(launch.element("in"), gst_event_new_flush_start());
  gst_element_send_event(launch.element("in"), gst_event_new_flush_stop(TRUE));
  launch.push(raw_of<int32_t>({5, 6}));
  launch.end_input();
  EXPECT_THAT(launch.finish().values<int32_t>(), ElementsAre(5, 6));
}

TEST_F(Parser, SurvivesStateChangesAndSeeksAtAnyMoment) {
  std::mt19937 random(1);
  for (const char* way : {"", " ! queue"}) {
    Launch launch(line(file(400'000) + way));
    for (int round = 0; round < 300; ++round) {
      launch.set_state(static_cast<GstState>(GST_STATE_NULL + random() % 4));
      if (random() % 2 == 0) g_usleep(random() % 500);
      if (random() % 2 == 0) seek(launch, random() % 100'000 * GST_SECOND);
      ASSERT_EQ(launch.wait_until([](const Outcome&) { return true; }).errors, "");
    }
    launch.set_state(GST_STATE_READY);
    EXPECT_TRUE(launch.finish().values<int32_t>() == counting<int32_t>(800'000));
  }
}

}  // namespace
}  // namespace sig::test
