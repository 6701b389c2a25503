// libgst-sig-app, on host memory.

#include "tests/elements/app.h"

#include <gmock/gmock.h>

namespace sig::test::app {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* kTwoColumns = "type=f32,columns=2,timing=none";

std::vector<std::string> strings_of(const char* const* list) {
  std::vector<std::string> strings;
  while (list != nullptr && *list != nullptr) strings.emplace_back(*list++);
  return strings;
}

TEST(App, WrapsMemoryUntilItsLastReaderIsFreed) {
  std::array<float, 4> cells = {1, 2, 3, 4};
  std::atomic<int> releases = 0;
  const auto caps = caps_of(kTwoColumns);
  Content content = content_of(
      caps.get(), Input{.data = cells.data(), .shape = {2, 2}, .releases = &releases}.buffer(caps).get());
  EXPECT_EQ(sig_app_rows_values(content.get())->data, cells.data());
  EXPECT_EQ(sig_app_rows_times(content.get()), nullptr);
  EXPECT_EQ(sig_app_rows_names(content.get()), nullptr);
  EXPECT_EQ(sig_app_rows_text(content.get()), nullptr);
  EXPECT_EQ(releases, 0);
  content.reset();
  EXPECT_EQ(releases, 1);
}

TEST(App, AResultDoesNotHoldTheValuesOfItsInput) {
  std::array<float, 2> cells = {1, 2};
  const int64_t time = 7;
  std::atomic<int> releases = 0;
  const auto caps = caps_of("type=f32,columns=2,timing=stamped");
  std::vector<Owned<GstBuffer>> buffers;
  buffers.push_back(
      Input{.data = cells.data(), .shape = {1, 2}, .times = &time, .releases = &releases}.buffer(caps));
  Launch launch("appsrc name=in ! sigregrid count=3 ! fakesink name=out");
  const Outcome outcome = play(launch, caps, std::move(buffers));
  EXPECT_EQ(releases, 1);
  EXPECT_THAT(outcome.times(), ElementsAre(7));
  EXPECT_THAT(outcome.values<float>(), ElementsAre(1, 1.5, 2));
}

TEST(App, CopiesValuesThatAreStridedOrHaveNoRelease) {
  std::array<float, 6> cells = {1, 2, 3, 4, 5, 6};
  std::array<int64_t, 2> strides = {1, 3};
  std::atomic<int> releases = 0;
  const auto caps = caps_of(kTwoColumns);
  const auto unowned = Input{cells.data(), {3, 2}}.buffer(caps);
  const auto strided =
      Input{.data = cells.data(), .shape = {3, 2}, .strides = strides.data(), .releases = &releases}.buffer(
          caps);
  EXPECT_EQ(releases, 1);
  cells = {};
  EXPECT_THAT(floats_of(content_of(caps.get(), unowned.get())), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(floats_of(content_of(caps.get(), strided.get())), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(floats_of(content_of(caps.get(), Input{nullptr, {0, 2}}.buffer(caps).get())), ElementsAre());
}

TEST(App, ElementsGetItsTimesNamesAndText) {
  const std::array<const char*, 3> names = {"a,b", "é", nullptr};
  const std::array<const char*, 3> text_names = {"who", "note", nullptr};
  const std::array<const char*, 4> text = {"x", "", "y", "say \"hi\""};
  const std::array<int64_t, 2> times = {500, 1250};
  std::array<float, 4> cells = {1, 2, NAN, 4};
  const auto caps = caps_of("type=f32,columns=2,timing=stamped,tick-exp=-3", names.data(), text_names.data());
  std::vector<Owned<GstBuffer>> buffers;
  buffers.push_back(
      Input{.data = cells.data(), .shape = {2, 2}, .times = times.data(), .text = text.data()}.buffer(caps));

  const Scratch scratch;
  Launch launch("appsrc name=in ! sigcsvenc ! filesink location=" + scratch.path("out.csv"));
  EXPECT_EQ(play(launch, caps, std::move(buffers)).errors, "");
  launch.set_state(GST_STATE_NULL);
  EXPECT_EQ(scratch.read("out.csv"), "time,\"a,b\",é,who,note\n0.5,1,2,x,\n1.25,,4,y,\"say \"\"hi\"\"\"\n");
}

TEST(App, ReadsWhatAParserGives) {
  const Scratch scratch;
  Launch launch("filesrc location=" + scratch.write("in.csv", "t,label,v\n1,on,0.5\n2.5,off,7.5\n") +
                " ! sigcsvparse time=t ! sigconvert output-type=f32 ! appsink name=sink sync=false");
  launch.set_state(GST_STATE_PLAYING);
  GstSample* pulled = nullptr;
  g_signal_emit_by_name(launch.element("sink"), "try-pull-sample", 30 * GST_SECOND, &pulled);
  ASSERT_NE(pulled, nullptr);
  const Content content = content_of(gst_sample_get_caps(pulled), gst_sample_get_buffer(pulled));
  gst_sample_unref(pulled);
  launch.set_state(GST_STATE_NULL);
  ASSERT_THAT(floats_of(content), ElementsAre(0.5, 7.5));
  EXPECT_THAT(std::span(sig_app_rows_times(content.get()), 2), ElementsAre(1'000'000'000, 2'500'000'000));
  EXPECT_THAT(strings_of(sig_app_rows_names(content.get())), ElementsAre("v"));
  EXPECT_THAT(strings_of(sig_app_rows_text_names(content.get())), ElementsAre("label"));
  EXPECT_THAT(strings_of(sig_app_rows_text(content.get())), ElementsAre("on", "off"));
}

TEST(App, RegularRowsCountOnFromBufferToBuffer) {
  std::array<float, 2> cells = {1, 2};
  const auto caps = caps_of("type=f32,columns=1,timing=regular,rate=3/1,origin=10");
  std::vector<Owned<GstBuffer>> buffers(2);
  for (auto& buffer : buffers) buffer = Input{cells.data(), {2, 1}}.buffer(caps);
  Launch launch("appsrc name=in ! sigconvert ! fakesink name=out");
  EXPECT_EQ(play(launch, caps, std::move(buffers)).rows.at(1).offset, 2);

  const auto later = Input{cells.data(), {2, 1}}.buffer(caps);
  GST_BUFFER_OFFSET(later.get()) = 2;
  EXPECT_THAT(std::span(sig_app_rows_times(content_of(caps.get(), later.get()).get()), 2),
              ElementsAre(666'666'677, 1'000'000'010));
  GST_BUFFER_OFFSET(later.get()) = INT64_MAX / 2;
  EXPECT_EQ(sig_app_rows_times(content_of(caps.get(), later.get()).get()), nullptr);
}

TEST(App, FollowsCapsThatAreChanged) {
  std::array<float, 4> cells = {};
  const auto caps = caps_of(kTwoColumns);
  const auto buffer = Input{cells.data(), {2, 2}}.buffer(caps);
  gst_caps_set_simple(caps.get(), "columns", G_TYPE_INT, 4, nullptr);
  EXPECT_EQ(sig_app_rows_values(content_of(caps.get(), buffer.get()).get())->shape[1], 4);
}

void expect_error(const std::function<void()>& body, const char* cause) {
  EXPECT_THAT(body, ThrowsMessage<Error>(HasSubstr(cause)));
}

TEST(App, RefusesBadCaps) {
  const std::array<const char*, 2> one = {"a", nullptr};
  const std::array<const char*, 2> garbled = {"\xff", nullptr};
  expect_error([] { caps_of("type=f32,timing=none"); }, "column");
  expect_error([] { caps_of("type=f32,columns=[1,2],timing=none"); }, "one value for each field");
  expect_error([] { caps_of("type=f32,columns=1,timing=regular"); }, "rate");
  expect_error([] { call(sig_app_caps_new, "audio/x-raw", nullptr, nullptr); }, "application/x-signal");
  expect_error([&] { caps_of(kTwoColumns, one.data()); }, "1 names for 2 columns");
  expect_error([&] { caps_of(kTwoColumns, nullptr, garbled.data()); }, "UTF-8");
  EXPECT_EQ(sig_app_caps_new(nullptr, nullptr, nullptr, nullptr), nullptr);
}

TEST(App, RefusesBadRowsAndStillReleasesThem) {
  std::array<float, 4> cells = {};
  const std::array<const char*, 2> one = {"a", nullptr};
  std::atomic<int> releases = 0;
  const Input good{.data = cells.data(), .shape = {2, 2}, .releases = &releases};
  const auto refuses = [&](Input input, const Owned<GstCaps>& caps, const char* cause) {
    expect_error([&] { input.buffer(caps); }, cause);
    EXPECT_EQ(releases.exchange(0), 1) << cause;
  };
  refuses(good, nullptr, "caps are NULL");
  refuses(good, caps_of("type=f64,columns=2,timing=none"), "float32");
  refuses(good, caps_of("type=f32,columns=4,timing=none"), "(n, 4)");
  refuses(good, caps_of("type=f32,columns=2,timing=stamped"), "times must be given");
  refuses(good, caps_of(kTwoColumns, nullptr, one.data()), "text must be given");
  Input bad = good;
  bad.text = one.data();
  refuses(bad, caps_of(kTwoColumns, nullptr, one.data()), "a cell of text is NULL");
  bad = good;
  bad.device = kGpu;
  refuses(bad, caps_of(kTwoColumns), "GPU 0");

  const auto caps = caps_of(kTwoColumns);
  const auto part = own(gst_buffer_new_memdup(cells.data(), 12));
  expect_error([&] { content_of(caps.get(), part.get()); }, "whole rows");
  expect_error([&] { content_of(caps.get(), nullptr); }, "buffer is NULL");
  expect_error([&] { content_of(caps.get(), part.get(), {kDLOpenCL, 0}); }, "the CPU or a CUDA GPU");
}

}  // namespace
}  // namespace sig::test::app
