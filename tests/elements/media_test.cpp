// Video and reverse audio with jobs in flight, as on a GPU.

#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include <array>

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

}  // namespace
}  // namespace sig::test
