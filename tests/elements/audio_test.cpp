// sigresample and sigconvert on audio/x-raw.

#include <gmock/gmock.h>
#include <gst/check/gstharness.h>

#include "elements/core/buffer.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string audio(int rate, const std::string& format = "F32LE", const std::string& rest = "channels=1") {
  return "audio/x-raw,layout=interleaved,format=" + format + ",rate=" + std::to_string(rate) + "," + rest;
}

Owned<GstCaps> caps_of(const std::string& text) { return own(gst_caps_from_string(text.c_str())); }

template <class T>
GstBuffer* buffer_of(const std::vector<T>& values, GstClockTime pts = GST_CLOCK_TIME_NONE, guint flags = 0) {
  GstBuffer* buffer = gst_buffer_new_memdup(values.data(), values.size() * sizeof(T));
  GST_BUFFER_PTS(buffer) = pts;
  GST_BUFFER_FLAG_SET(buffer, flags);
  return buffer;
}

template <class T>
std::vector<T> samples_of(const std::vector<Owned<GstBuffer>>& buffers) {
  std::vector<T> samples;
  for (const auto& buffer : buffers) {
    const Bytes bytes = map_bytes(own(gst_buffer_ref(buffer.get())));
    std::ranges::copy(bytes.as<const T>(), std::back_inserter(samples));
  }
  return samples;
}

class Audio : public testing::Test {
 protected:
  void open(const std::string& element, const std::string& in, const std::string& out) {
    harness_.reset(gst_harness_new_parse((element + " backend=cpu").c_str()));
    gst_harness_set_sink_caps_str(harness(), out.c_str());
    gst_harness_set_src_caps_str(harness(), in.c_str());
  }
  [[nodiscard]] GstHarness* harness() const { return harness_.get(); }

  void push(GstBuffer* buffer) { ASSERT_EQ(gst_harness_push(harness(), buffer), GST_FLOW_OK); }
  void push_ones(size_t count, GstClockTime pts, guint flags = 0) {
    push(buffer_of(std::vector<float>(count, 1), pts, flags));
  }
  void push_event(GstEvent* event) { EXPECT_TRUE(gst_harness_push_event(harness(), event)); }

  std::vector<Owned<GstBuffer>> arrived() {
    std::vector<Owned<GstBuffer>> buffers;
    while (auto buffer = own(gst_harness_try_pull(harness()))) buffers.push_back(std::move(buffer));
    return buffers;
  }
  std::vector<Owned<GstBuffer>> finish() {
    push_event(gst_event_new_eos());
    return arrived();
  }

  [[nodiscard]] bool gives(const std::string& caps) const {
    return gst_caps_is_equal(own(gst_pad_get_current_caps(harness()->sinkpad)).get(), caps_of(caps).get());
  }

  // The buffers are one signal of `count` samples that starts at `pts`.
  static void expect_signal(const std::vector<Owned<GstBuffer>>& buffers, GstClockTime pts, int rate,
                            uint64_t count) {
    const uint64_t first = gst_util_uint64_scale_round(pts, rate, GST_SECOND);
    uint64_t done = 0;
    for (const auto& buffer : buffers) {
      EXPECT_EQ(buffer->offset, first + done);
      EXPECT_EQ(buffer->pts, pts + gst_util_uint64_scale_round(done, GST_SECOND, rate));
      done += gst_buffer_get_size(buffer.get()) / sizeof(float);
      EXPECT_EQ(buffer->offset_end, first + done);
      EXPECT_EQ(buffer->pts + buffer->duration, pts + gst_util_uint64_scale_round(done, GST_SECOND, rate));
    }
    EXPECT_EQ(done, count);
  }

 private:
  std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness_{nullptr, gst_harness_teardown};
};

TEST_F(Audio, OtherFieldsPassThroughAndAMaskIsAdded) {
  open("sigresample", audio(44100, "S16LE", "channels=70,note=kept"), "audio/x-raw,rate=48000");
  EXPECT_TRUE(gives(audio(48000, "S16LE", "channels=70,note=kept,channel-mask=(bitmask)0")));
  open("sigresample rate=8k", audio(44100, "F64LE", "channels=3,channel-mask=(bitmask)0xb"), "audio/x-raw");
  EXPECT_TRUE(gives(audio(8000, "F64LE", "channels=3,channel-mask=(bitmask)0xb")));
}

TEST_F(Audio, CapsQueriesFreeOnlyTheRate) {
  open("sigresample", audio(100), audio(200));
  const auto any_rate = caps_of("audio/x-raw,layout=interleaved,format=F32LE,channels=1,rate=[1,2147483647]");
  for (GstPad* pad : {harness()->srcpad, harness()->sinkpad})
    EXPECT_TRUE(gst_caps_is_equal(own(gst_pad_peer_query_caps(pad, nullptr)).get(), any_rate.get()));
  const auto first = own(gst_caps_fixate(gst_pad_peer_query_caps(harness()->srcpad, nullptr)));
  EXPECT_TRUE(gst_caps_is_equal(first.get(), caps_of(audio(200)).get()));
}

TEST_F(Audio, TheNearestAllowedRateIsTaken) {
  open("sigresample", audio(44100), "audio/x-raw,rate=8000;audio/x-raw,rate=[48000,96000]");
  EXPECT_TRUE(gives(audio(48000)));
}

TEST_F(Audio, EqualRatesPassTheSameBuffersWithNoLatency) {
  open("sigresample", audio(100), "audio/x-raw");
  GstBuffer* buffer = buffer_of<float>({1, 2, 3}, 7);
  push(buffer);
  EXPECT_EQ(own(gst_harness_try_pull(harness())).get(), buffer);
  EXPECT_EQ(gst_harness_query_latency(harness()), 0);
}

TEST_F(Audio, TimeIsACountFromTheFirstPtsWhateverJitterAndOffsetsSay) {
  open("sigresample", audio(44100), audio(48000));
  constexpr GstClockTime kStart = 3 * GST_SECOND + 12'345;
  for (uint64_t i = 0; i < 30; ++i) {
    GstBuffer* buffer = buffer_of(std::vector<float>(101, 1), kStart + i * 2'290'249 + i % 3 * GST_MSECOND);
    GST_BUFFER_OFFSET(buffer) = 44 + i * i;
    push(buffer);
  }
  EXPECT_GT(gst_harness_query_latency(harness()), 0);
  const auto buffers = finish();
  expect_signal(buffers, kStart, 48000, 3298);
  EXPECT_THAT(samples_of<float>(buffers), testing::Each(testing::FloatNear(1, 2e-6)));
}

TEST_F(Audio, ADiscontOrAJumpInTimeStartsANewSignal) {
  for (const bool is_flagged : {true, false}) {
    open("sigresample", audio(300), audio(200));
    push_ones(10, 0);
    const GstClockTime later = is_flagged ? 35 * GST_MSECOND : GST_SECOND;
    push_ones(4, later, is_flagged ? GST_BUFFER_FLAG_DISCONT : 0);
    auto before = finish();
    const auto split = std::ranges::find_if(before.begin() + 1, before.end(),
                                            [](const auto& one) { return GST_BUFFER_IS_DISCONT(one.get()); });
    const std::vector after(std::make_move_iterator(split), std::make_move_iterator(before.end()));
    before.erase(split, before.end());
    expect_signal(before, 0, 200, 7);
    expect_signal(after, later, 200, 3);
  }
}

TEST_F(Audio, AGapEventGivesOutWhatWasHeld) {
  open("sigresample", audio(100), audio(250));
  push_ones(10, 0);
  push_event(gst_event_new_gap(100 * GST_MSECOND, 10 * GST_MSECOND));
  expect_signal(arrived(), 0, 250, 25);
  push_ones(3, 110 * GST_MSECOND);
  expect_signal(finish(), 110 * GST_MSECOND, 250, 8);
}

TEST_F(Audio, OnlySilenceKeepsTheGapFlag) {
  open("sigresample method=linear", audio(100), audio(200));
  push_ones(10, 0);
  for (int i = 0; i < 3; ++i)
    push(buffer_of(std::vector<float>(10), GST_CLOCK_TIME_NONE, GST_BUFFER_FLAG_GAP));
  std::vector<bool> flags;
  for (const auto& buffer : arrived())
    flags.push_back(GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_BUFFER_FLAG_GAP));
  EXPECT_THAT(flags, ElementsAre(false, false, true, true));
}

TEST_F(Audio, ASeekForgetsWhatWasHeld) {
  open("sigresample", audio(100), audio(250));
  push(buffer_of(std::vector<float>(10, 9), 5 * GST_SECOND));
  push_event(gst_event_new_flush_start());
  push_event(gst_event_new_flush_stop(TRUE));
  arrived();
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  push_event(gst_event_new_segment(&segment));
  push_ones(4, GST_SECOND);
  const auto buffers = finish();
  expect_signal(buffers, GST_SECOND, 250, 10);
  EXPECT_THAT(samples_of<float>(buffers), testing::Each(testing::FloatNear(1, 2e-6)));
}

TEST_F(Audio, ANewRateDownstreamIsFollowed) {
  open("sigresample", audio(100), audio(100));
  push_ones(10, 0);
  EXPECT_EQ(samples_of<float>(arrived()).size(), 10);
  gst_harness_set_sink_caps_str(harness(), audio(300).c_str());
  push_ones(390, 100 * GST_MSECOND);
  EXPECT_TRUE(gives(audio(300)));
  // The old rate goes on for the filter's latency, about a second here.
  gst_harness_set_sink_caps_str(harness(), audio(100).c_str());
  push_ones(400, 4 * GST_SECOND);
  GstClockTime end = 100 * GST_MSECOND;
  for (const auto& buffer : finish()) {
    EXPECT_NEAR(buffer->pts, end, 1);
    end = buffer->pts + buffer->duration;
  }
  EXPECT_EQ(end, 8 * GST_SECOND);
  EXPECT_TRUE(gives(audio(100)));
}

TEST_F(Audio, TwentyFourBitsAreSignedWhateverTheTopByteHolds) {
  open("sigconvert", audio(100, "S24_32LE"), "application/x-signal");
  push(buffer_of<uint32_t>({0x00ffffff, 0xff800000, 0x557fffff}));
  EXPECT_THAT(samples_of<int32_t>(finish()), ElementsAre(-1, -8'388'608, 8'388'607));
  open("sigconvert", audio(100, "S24LE"), audio(100, "F64LE"));
  push(buffer_of<uint8_t>({1, 2, 3, 0xfe, 0xff, 0xff}));
  EXPECT_THAT(samples_of<double>(finish()), ElementsAre(0x030201, -2));
}

TEST_F(Audio, ARateDownstreamReachesAResamplerOfRows) {
  open("sigconvert ! sigresample ! sigconvert", audio(100, "S8"), "audio/x-raw,rate=200");
  push(buffer_of<int8_t>({-5, -5}));
  EXPECT_THAT(samples_of<int8_t>(finish()), ElementsAre(-5, -5, -5, -5));
}

TEST(AudioErrors, ARateMustBeWhole) {
  EXPECT_THAT(run("audiotestsrc num-buffers=1 ! sigresample rate=100.5 ! fakesink name=sink").errors,
              HasSubstr("audio needs a whole rate"));
}

}  // namespace
}  // namespace sig::test
