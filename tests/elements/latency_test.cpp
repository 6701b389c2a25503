// The answer to the LATENCY query, against how long rows are really held back.

#include <gst/check/gstharness.h>
#include <gtest/gtest.h>

#include <random>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "tests/support.h"

namespace sig::test {
namespace {

constexpr int64_t kStep = 1'000'000;

// The method, the output rate for rows at 1 kHz, and the timing: regular, stamped or jittered.
using Case = std::tuple<std::string, int, std::string>;

class Latency : public testing::TestWithParam<Case> {};

TEST_P(Latency, NoRowIsLaterThanReportedAndTheReportIsClose) {
  const auto& [method, rate, timing] = GetParam();
  const std::string line =
      "sigresample live=yes backend=cpu method=" + method + " rate=" + std::to_string(rate);
  const std::unique_ptr<GstHarness, void (*)(GstHarness*)> harness(gst_harness_new_parse(line.c_str()),
                                                                   gst_harness_teardown);
  const std::string caps = "application/x-signal,type=f32,columns=1,timing=";
  gst_harness_set_src_caps_str(harness.get(),
                               (caps + (timing == "regular" ? "regular,rate=1000/1" : "stamped")).c_str());

  std::mt19937 random(1);
  std::optional<Schema> schema;
  int64_t worst = 0;
  int64_t reported = 0;
  int64_t most_over = 0;
  int64_t rows_out = 0;
  constexpr int64_t kRows = 4000;
  for (int64_t row = 0; row < kRows; ++row) {
    const int64_t now =
        row * kStep + (timing == "jittered" ? static_cast<int64_t>(random() % (kStep / 2)) : 0);
    Rows rows;
    rows.count = 1;
    rows.offset = row;
    rows.pts = now;
    rows.values = bytes_of<float>({static_cast<float>(row % 7)});
    if (timing != "regular") rows.times = bytes_of<int64_t>({now});
    ASSERT_EQ(gst_harness_push(harness.get(), to_buffer(rows).release()), GST_FLOW_OK);

    while (const auto buffer = own(gst_harness_try_pull(harness.get()))) {
      if (!schema) schema = from_caps(own(gst_pad_get_current_caps(harness->sinkpad)).get());
      const Rows out = to_rows(*schema, buffer.get(), 0);
      ASSERT_NEAR(out.pts.value(), time_of(*schema, out, 0).to_double(), 1);
      rows_out += out.count;
      reported = static_cast<int64_t>(gst_harness_query_latency(harness.get()));
      worst = std::max(worst, now - *out.pts);
      most_over = std::max(most_over, now - *out.pts - reported);
    }
  }
  EXPECT_GT(rows_out, kRows * rate / 1000 / 2);
  EXPECT_EQ(most_over, 0) << "the last report was " << reported;
  EXPECT_LE(reported, worst + worst / 2 + 2 * kStep);
}

std::string name_of_case(const testing::TestParamInfo<Case>& named) {
  const auto& [method, rate, timing] = named.param;
  return method + "_" + timing + "_" + std::to_string(rate);
}

INSTANTIATE_TEST_SUITE_P(Of, Latency,
                         testing::Combine(testing::Values("previous", "nearest", "linear", "pchip", "spline",
                                                          "mean", "max", "sinc"),
                                          testing::Values(130, 1000, 2700),
                                          testing::Values("regular", "stamped", "jittered")),
                         name_of_case);

}  // namespace
}  // namespace sig::test
