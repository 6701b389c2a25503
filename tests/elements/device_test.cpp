// Values that stay on the GPU between elements, and small buffers that are gathered for it.

#include <gmock/gmock.h>

#include <atomic>

#include "elements/core/device_memory.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/run/batch.h"
#include "tests/elements/support.h"

namespace sig::test {
namespace {

using testing::ElementsAre;

constexpr const char* kRegrid = " ! sigregrid name=first backend=cuda method=spline count=100 ";

class Device : public testing::Test {
 protected:
  void SetUp() override {
    try {
      make_cuda_backend(0, 1);
    } catch (const UsageError& error) {
      GTEST_SKIP() << error.what();
    }
  }

  // The bits that reach "out". Counts the buffers that leave "first" on the device.
  std::vector<uint32_t> bits_of(const std::string& line) {
    on_device_ = 0;
    Launch launch(line);
    const auto count = [](GstPad*, GstPadProbeInfo* info, gpointer total) {
      GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
      if (device_bytes_of(buffer).size > 0) ++*static_cast<std::atomic<int>*>(total);
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(launch.pad("first", "src"), GST_PAD_PROBE_TYPE_BUFFER, count, &on_device_, nullptr);
    const Outcome outcome = launch.finish();
    EXPECT_EQ(outcome.errors, "") << line;
    EXPECT_FALSE(outcome.rows.empty()) << line;
    return outcome.values<uint32_t>();
  }

  // `identity` can keep the offer of the device from the element before it.
  void expect_same_bits(const std::string& before, const std::string& after, bool stays) {
    const std::vector<uint32_t> wanted = bits_of(before + " ! identity drop-allocation=true ! " + after);
    EXPECT_EQ(on_device_, 0);
    EXPECT_TRUE(bits_of(before + " ! queue ! " + after) == wanted) << before << " ! " << after;
    EXPECT_EQ(on_device_ > 0, stays) << before << " ! " << after;
  }

  static std::string source(const std::string& more = "") {
    return "sigtestsrc waveform=noise columns=128 num-buffers=9 " + more;
  }

  std::atomic<int> on_device_ = 0;
};

TEST_F(Device, ValuesStayOnItWithTheSameBits) {
  for (const char* rows :
       {"", "rows-per-buffer=300 jitter=0.3", "rows-per-buffer=7", "jitter=0.9 dropouts=0.01"}) {
    for (const std::string next :
         {"sigresample rate=1100 method=linear", "sigresample rate=1100 method=spline",
          "sigresample rate=700 method=pchip", "sigregrid count=50", "sigconvert output-type=f64"})
      expect_same_bits(source(rows) + kRegrid, next + " backend=cuda ! fakesink name=out", true);
  }
}

TEST_F(Device, ElementsThatReadTheValuesGetThemOnTheHost) {
  for (const std::string next :
       {"sigresample backend=cuda rate=100 method=mean", "sigregrid backend=cpu count=9"})
    expect_same_bits(source() + kRegrid, next + " ! fakesink name=out", false);
}

TEST_F(Device, MissingCellsComeThroughTheHost) {
  expect_same_bits(source() + " ! sigregrid name=first backend=cuda grid=-1:100:1 outside=missing",
                   "sigresample backend=cuda rate=1100 method=spline ! fakesink name=out", false);
}

TEST_F(Device, AnyElementOnTheWayCanMapThem) {
  const std::vector<uint32_t> wanted = bits_of(source() + kRegrid + "! fakesink name=out");
  EXPECT_TRUE(bits_of(source() + kRegrid +
                      "! identity name=out ! sigregrid backend=cuda count=9 ! fakesink") == wanted);
  EXPECT_GT(on_device_, 0);
}

TEST_F(Device, ATeeKeepsThemThereOnlyIfAllBranchesAgree) {
  const std::string tee =
      source() + kRegrid +
      "! tee name=t ! queue ! sigregrid backend=cuda count=9 ! fakesink name=out t. ! queue ! ";
  const std::vector<uint32_t> wanted = bits_of(tee + "fakesink");
  EXPECT_EQ(on_device_, 0);
  EXPECT_TRUE(bits_of(tee + "sigregrid backend=cuda count=5 ! fakesink") == wanted);
  EXPECT_GT(on_device_, 0);
}

TEST_F(Device, SmallBuffersGiveTheBitsOfLargeOnes) {
  const auto line = [](const std::string& cut) {
    return "sigtestsrc columns=16 " + cut + kRegrid +
           "! sigresample backend=cuda method=spline rate=900 ! fakesink name=out";
  };
  EXPECT_TRUE(bits_of(line("rows-per-buffer=1 num-buffers=50000")) ==
              bits_of(line("rows-per-buffer=25000 num-buffers=2")));
}

Rows stamped_row(int64_t number) {
  Rows rows;
  rows.count = 1;
  rows.offset = number;
  rows.values = allocate_bytes(sizeof(double));
  rows.times = allocate_bytes(sizeof(int64_t));
  rows.values.as<double>()[0] = static_cast<double>(number) / 2;
  rows.pts = rows.times.as<int64_t>()[0] = 10 * number;
  rows.duration = 10;
  return rows;
}

TEST(Batch, JoinsRowsThatFollowOn) {
  Batch batch;
  for (const int64_t number : {4, 5, 6}) {
    ASSERT_TRUE(batch.fits(stamped_row(number)));
    batch.add(stamped_row(number), allocate_bytes);
  }
  EXPECT_FALSE(batch.fits(stamped_row(8)));
  const Rows rows = batch.take();
  EXPECT_TRUE(batch.is_empty());
  EXPECT_THAT(rows.values.as<double>(), ElementsAre(2, 2.5, 3));
  EXPECT_THAT(rows.times.as<int64_t>(), ElementsAre(40, 50, 60));
  EXPECT_EQ(std::tuple(rows.offset, rows.pts, rows.duration), std::tuple(4, 40, 30));
}

TEST(Batch, LeavesRowsWhosePtsWouldBeLost) {
  Schema schema;
  Rows rows = stamped_row(0);
  rows.times = {};
  EXPECT_FALSE(Batch::wants(schema, rows));
  rows.pts.reset();
  EXPECT_TRUE(Batch::wants(schema, rows));
}

}  // namespace
}  // namespace sig::test
