// libgst-sig-app, on an application's CUDA memory.

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "elements/core/device_memory.h"
#include "kernels/cuda/runtime.h"
#include "tests/elements/app.h"

namespace sig::test::app {
namespace {

class AppOnDevice : public testing::Test {
 protected:
  static constexpr int64_t kColumns = 37;
  static constexpr int64_t kRows = 1200;

  void SetUp() override {
    if (const Message reason = cuda::why_unusable(0); !reason.empty()) GTEST_SKIP() << reason.markup();
    stream_.emplace();
    caps_ = caps_of(fmt::format("type=f32,columns={},timing=stamped", kColumns));
    std::mt19937 random(1);
    for (float& cell : cells_) cell = std::uniform_real_distribution<float>(-1, 1)(random);
    for (int64_t row = 0; row < kRows; ++row)
      times_[row] = row * 1'000'000 + static_cast<int64_t>(random() % 300'000);
  }

  void upload() {
    memory_.assign(cells_, *stream_);
    stream_->wait();
  }

  // Holds the stream up for long enough that work which is not ordered with it comes first.
  void stall() {
    const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
    cuda::check(cudaLaunchHostFunc(stream_->get(), sleep, nullptr), "wait");
  }

  Input input(DLDevice device, int64_t first = 0, int64_t count = kRows) {
    float* data = device.device_type == kDLCPU ? cells_.data() : memory_.get<float>();
    return {data + first * kColumns, {count, kColumns}, device,         nullptr,
            &times_[first],          nullptr,           stream_->get(), &releases_};
  }

  // Pushes the rows in buffers of many sizes and alignments. Counts the results that are not on the GPU.
  Outcome through(const std::string& elements, DLDevice device) {
    std::vector<Owned<GstBuffer>> buffers;
    for (int64_t first = 0, count = 1; first < kRows; first += count, count = count * 7 % 151)
      buffers.push_back(input(device, first, std::min(count, kRows - first)).buffer(caps_));
    const auto pushed = std::ssize(buffers);
    Launch launch("appsrc name=in ! " + elements + " ! appsink name=out sync=false wait-on-eos=false");
    if (device.device_type == kDLCUDA) sig_app_request_device(launch.pad("out", "sink"), 0);
    const auto count = [](GstPad*, GstPadProbeInfo* info, gpointer total) {
      if (device_bytes_of(GST_PAD_PROBE_INFO_BUFFER(info)).size == 0)
        ++*static_cast<std::atomic<int>*>(total);
      return GST_PAD_PROBE_OK;
    };
    on_host_ = releases_ = 0;
    gst_pad_add_probe(launch.pad("out", "sink"), GST_PAD_PROBE_TYPE_BUFFER, count, &on_host_, nullptr);
    Outcome outcome = play(launch, caps_, std::move(buffers));
    launch.set_state(GST_STATE_NULL);
    EXPECT_EQ(releases_, pushed) << elements;
    return outcome;
  }

  // Returns whether all results stayed on the GPU.
  bool expect_bits_of_host_rows(const std::string& elements) {
    upload();
    const Outcome wanted = through(elements, kCpu);
    const Outcome got = through(elements, kGpu);
    EXPECT_EQ(got.errors, "") << elements;
    EXPECT_FALSE(got.rows.empty()) << elements;
    EXPECT_TRUE(got.values<uint32_t>() == wanted.values<uint32_t>()) << elements;
    return on_host_ == 0;
  }

  std::optional<cuda::CudaStream> stream_;
  cuda::DeviceMemory memory_;
  Owned<GstCaps> caps_;
  std::vector<float> cells_ = std::vector<float>(kRows * kColumns);
  std::vector<int64_t> times_ = std::vector<int64_t>(kRows);
  std::atomic<int> releases_ = 0;
  std::atomic<int> on_host_ = 0;
};

TEST_F(AppOnDevice, GivesTheBitsOfHostRowsWithOrWithoutMissingCells) {
  for (const bool has_missing : {false, true}) {
    for (int64_t row = 0; has_missing && row < kRows; ++row) {
      if (row % 290 == 200) cells_[row * kColumns + row % kColumns] = NAN;
      if (row >= 500 && row < 700) cells_[row * kColumns + 3] = NAN;
    }
    for (const char* elements :
         {"sigregrid backend=cuda count=50", "sigregrid backend=cuda count=50 method=spline",
          "sigregrid backend=cuda count=50 method=pchip ! queue", "sigconvert backend=cuda output-type=f64",
          "sigresample backend=cuda rate=1100 method=linear",
          "sigresample backend=cuda rate=1100 method=spline max-gap=none"})
      EXPECT_TRUE(expect_bits_of_host_rows(elements)) << elements;
    for (const char* elements :
         {"sigregrid backend=cpu count=50", "sigresample backend=cuda rate=100 method=mean",
          "sigresample backend=cuda rate=500 method=sinc",
          "sigconvert backend=cuda output-type=f64 ! sigresample backend=cuda rate=900 method=spline"})
      expect_bits_of_host_rows(elements);
  }
}

TEST_F(AppOnDevice, AnInputWithNoValueIsAnError) {
  std::ranges::fill(cells_, NAN);
  upload();
  EXPECT_THAT(through("sigregrid backend=cuda count=50", kGpu).errors, testing::HasSubstr("every cell"));
}

TEST_F(AppOnDevice, ReadsValuesAfterTheWorkOnTheStream) {
  upload();
  const std::string regrid = "appsrc name=in ! sigregrid backend=cuda count=37 ! fakesink name=out";
  cuda::DeviceMemory late;
  for (const bool is_copied : {false, true}) {
    const size_t size = cells_.size() * sizeof(float);
    Input given = input(kGpu);
    given.data = late.reserve<float>(cells_.size());
    given.releases = is_copied ? nullptr : &releases_;
    const auto fill_late = [&] {
      stream_->clear(given.data, size);
      stall();
      stream_->copy(given.data, memory_.get<float>(), size);
      auto buffer = given.buffer(caps_);
      if (is_copied) stream_->clear(given.data, size);
      return buffer;
    };
    EXPECT_TRUE(floats_of(content_of(caps_.get(), fill_late().get())) == cells_);
    Launch launch(regrid);
    launch.set_state(GST_STATE_READY);
    std::vector<Owned<GstBuffer>> buffers;
    buffers.push_back(fill_late());
    EXPECT_THAT(play(launch, caps_, std::move(buffers)).values<float>(),
                testing::Pointwise(testing::FloatNear(1e-6F), cells_));
  }
}

TEST_F(AppOnDevice, MemoryIsReleasedOnlyAfterTheWorkOnTheStream) {
  upload();
  stall();
  input(kGpu).buffer(caps_);
  EXPECT_EQ(cudaStreamQuery(stream_->get()), cudaSuccess);

  Content content = content_of(caps_.get(), input(kGpu).buffer(caps_).get(), kGpu, stream_->get());
  EXPECT_EQ(sig_app_rows_values(content.get())->data, memory_.get<float>());
  stall();
  EXPECT_EQ(releases_, 1);
  content.reset();
  EXPECT_EQ(cudaStreamQuery(stream_->get()), cudaSuccess);
  EXPECT_EQ(releases_, 2);
}

TEST_F(AppOnDevice, CopiesPitchedRowsAndUploadsHostRows) {
  upload();
  std::array<int64_t, 2> strides = {2 * kColumns, 1};
  Input pitched = input(kGpu, 0, 2);
  pitched.strides = strides.data();
  std::vector<float> wanted(cells_.begin(), cells_.begin() + 3 * kColumns);
  wanted.erase(wanted.begin() + kColumns, wanted.begin() + 2 * kColumns);
  EXPECT_EQ(floats_of(content_of(caps_.get(), pitched.buffer(caps_).get())), wanted);

  const Content content = content_of(caps_.get(), input(kCpu).buffer(caps_).get(), kGpu, stream_->get());
  const DLTensor* values = sig_app_rows_values(content.get());
  EXPECT_EQ(values->device.device_type, kDLCUDA);
  std::vector<float> got(cells_.size());
  EXPECT_EQ(cudaMemcpy(got.data(), values->data, got.size() * sizeof(float), cudaMemcpyDeviceToHost),
            cudaSuccess);
  EXPECT_TRUE(got == cells_);
}

}  // namespace
}  // namespace sig::test::app
