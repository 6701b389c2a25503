// Video, reverse audio and new caps with jobs in flight, as on a GPU.

#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include <array>
#include <vector>

#include "elements/core/buffer.h"
#include "elements/transform/transform.h"
#include "library/operations/regrid.h"
#include "library/operations/resample.h"
#include "tests/deferred_backend.h"

namespace sig::test {
namespace {

template <class Verb>
class InFlight : public TransformOf<Verb> {
 public:
  using TransformOf<Verb>::TransformOf;

  static void add(const char* name) {
    ElementKind kind;
    kind.name = kind.title = kind.klass = kind.description = name;
    kind.properties = Verb::properties();
    kind.sink_caps = kind.source_caps = rows_or_any_audio() + "; " + kGrayVideoCaps;
    kind.make = make_transform<InFlight>;
    register_element(nullptr, Transform::complete(std::move(kind)));
  }

 private:
  [[nodiscard]] std::unique_ptr<Backend> make_backend(const Settings& /*settings*/,
                                                      const Schema& /*input*/) const override {
    return std::make_unique<DeferredBackend>();
  }
};

class MediaInFlight : public testing::Test {
 protected:
  static constexpr const char* kFrames = "video/x-raw,format=GRAY8,width=4,height=2,framerate=25/1";

  static void SetUpTestSuite() {
    InFlight<RegridOperation>::add("sigregridinflight");
    InFlight<ResampleOperation>::add("sigresampleinflight");
  }

  GstHarness* open(const std::string& element, const char* caps) {
    harness_.reset(gst_harness_new_parse((element + " live=no").c_str()));
    gst_harness_set_src_caps_str(harness_.get(), caps);
    return harness_.get();
  }

 private:
  std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness_{nullptr, gst_harness_teardown};
};

TEST_F(MediaInFlight, FramesOfTheOfferedPoolAreReadInPlaceAndComeBack) {
  GstHarness* harness = open("sigregridinflight grid=3,2,1,0", kFrames);
  const auto caps = own(gst_caps_from_string(kFrames));
  const auto query = own(gst_query_new_allocation(caps.get(), TRUE));
  ASSERT_TRUE(gst_pad_peer_query(harness->srcpad, query.get()));
  EXPECT_TRUE(gst_query_find_allocation_meta(query.get(), SIG_VIDEO(gst_video_meta_api_get_type)(), nullptr));
  ASSERT_EQ(gst_query_get_n_allocation_pools(query.get()), 1);
  GstBufferPool* offered = nullptr;
  gst_query_parse_nth_allocation_pool(query.get(), 0, &offered, nullptr, nullptr, nullptr);
  const auto pool = own(offered);
  // With two frames, each must come back without waiting for later ones.
  GstStructure* config = gst_buffer_pool_get_config(offered);
  gst_buffer_pool_config_set_params(config, caps.get(), 8, 2, 2);
  ASSERT_TRUE(gst_buffer_pool_set_config(offered, config) && gst_buffer_pool_set_active(offered, TRUE));

  for (uint8_t i = 0; i < 50; ++i) {
    GstBuffer* frame = nullptr;
    ASSERT_EQ(gst_buffer_pool_acquire_buffer(offered, &frame, nullptr), GST_FLOW_OK);
    const std::array<uint8_t, 8> pixels = {i, 1, 2, 3, 4, 5, 6, 7};
    gst_buffer_fill(frame, 0, pixels.data(), pixels.size());
    frame->pts = i % 2 == 0 ? i : GST_CLOCK_TIME_NONE;
    ASSERT_EQ(gst_harness_push(harness, frame), GST_FLOW_OK);
  }
  for (uint8_t i = 0; i < 50; ++i) {
    auto frame = own(gst_harness_pull(harness));
    EXPECT_EQ(frame->pts, i % 2 == 0 ? i : GST_CLOCK_TIME_NONE);
    EXPECT_THAT(map_bytes(std::move(frame)).as<const uint8_t>(),
                testing::ElementsAre(3, 2, 1, i, 7, 6, 5, 4));
  }
  gst_buffer_pool_set_active(offered, FALSE);
}

TEST_F(MediaInFlight, ARampPlaysInReverse) {
  GstHarness* harness = open("sigresampleinflight rate=2000 method=linear",
                             "audio/x-raw,format=F64LE,layout=non-interleaved,channels=1,rate=1000");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.rate = -1;
  segment.stop = GST_SECOND;
  gst_harness_push_event(harness, gst_event_new_segment(&segment));
  for (int first = 998; first >= 0; first -= 2) {
    const std::array<double, 2> samples = {first + 0.0, first + 1.0};
    GstBuffer* buffer = gst_buffer_new_memdup(samples.data(), sizeof samples);
    buffer->pts = first * GST_MSECOND;
    ASSERT_EQ(gst_harness_push(harness, buffer), GST_FLOW_OK);
  }
  gst_harness_push_event(harness, gst_event_new_eos());
  int64_t left = 2000;
  while (auto buffer = own(gst_harness_try_pull(harness))) {
    const GstClockTime pts = buffer->pts;
    const Bytes bytes = map_bytes(std::move(buffer));
    const auto samples = bytes.as<const double>();
    left -= std::ssize(samples);
    EXPECT_EQ(pts, left * GST_MSECOND / 2);
    for (int64_t i = 0; i < std::ssize(samples); ++i)
      EXPECT_EQ(samples[i], std::min((left + i) / 2.0, 999.0));
  }
  EXPECT_EQ(left, 0);
}

// Downstream is slow, so small buffers are gathered, and results are in flight when the caps change.
TEST_F(MediaInFlight, AudioFollowsCapsThatChangeAgainSoon) {
  constexpr int kBlock = 441;
  for (const std::string between : {"", "! identity"}) {
    SCOPED_TRACE(between);
    const std::string line =
        "sigresampleinflight live=no " + between + " ! capsfilter name=caps caps=audio/x-raw,rate=44100";
    const std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness(gst_harness_new_parse(line.c_str()),
                                                                     gst_harness_teardown);
    gst_harness_set_src_caps_str(harness.get(),
                                 "audio/x-raw,format=F32LE,layout=interleaved,channels=1,rate=44100");
    const auto filter = own(gst_bin_get_by_name(GST_BIN(harness->element), "caps"));
    const GstPadProbeCallback dawdle = [](GstPad*, GstPadProbeInfo*, gpointer) {
      g_usleep(1000);
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, dawdle, nullptr, nullptr);
    const std::vector<float> samples(kBlock, 1);
    GstClockTime pts = 0;
    for (const char* caps : {"audio/x-raw,rate=44100", "audio/x-raw,rate=8000", "audio/x-raw,rate=44100"}) {
      gst_util_set_object_arg(G_OBJECT(filter.get()), "caps", caps);
      for (int i = 0; i < 20; ++i, pts += 10 * GST_MSECOND) {
        GstBuffer* buffer = gst_buffer_new_memdup(samples.data(), kBlock * sizeof(float));
        buffer->pts = pts;
        ASSERT_EQ(gst_harness_push(harness.get(), buffer), GST_FLOW_OK);
      }
    }
    gst_harness_push_event(harness.get(), gst_event_new_eos());
    double end = 0;
    while (const auto buffer = own(gst_harness_try_pull(harness.get()))) {
      EXPECT_NEAR(static_cast<double>(buffer->pts), end, 3);
      end = static_cast<double>(buffer->pts + buffer->duration);
    }
    EXPECT_NEAR(end, static_cast<double>(pts), 1e9 / 44100);
  }
}

}  // namespace
}  // namespace sig::test
