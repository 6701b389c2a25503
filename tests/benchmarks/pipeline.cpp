// Whole pipelines through gst-launch-1.0, from host memory to host memory, beside pinned copies both ways at
// once.

#include <glib.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <sstream>

#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "kernels/base/threads.h"
#include "kernels/plan/grid.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/kernels/reference.h"
#include "tests/scratch.h"

#ifdef SIG_HAS_CUDA
#include "kernels/cuda/runtime.h"
#endif

namespace sig::benchmark {
namespace {

constexpr int64_t kBufferRows = 1024;
constexpr int64_t kBufferBytes = kBufferRows * kKnots * sizeof(float);

std::string source(int64_t buffers, bool is_pageable) {
  return fmt::format(
      "sigtestsrc waveform=noise columns={} rows-per-buffer={} repeat=4 num-buffers={} pageable={}", kKnots,
      kBufferRows, buffers, is_pageable);
}

// As many points as knots, so that both directions of the bus carry the same.
std::string regrid(int in_flight) {
  return fmt::format(
      "sigregrid method=spline grid=0.5:1023.5:1 outside=extrapolate backend=cuda in-flight={}", in_flight);
}

// It gives nearly as many rows as it takes.
constexpr const char* kResample = " ! sigresample method=spline ratio=1001/1000 backend=cuda";
constexpr const char* kThroughHost = " ! identity drop-allocation=true";

std::string launch(const std::string& line, const std::vector<std::string>& more = {}) {
  std::vector<std::string> words = {"gst-launch-1.0"};
  std::istringstream text(line);
  for (std::string word; text >> word;) words.push_back(word);
  words.insert(words.end(), more.begin(), more.end());
  return output_of(words);
}

// From PLAYING to the end, by gst-launch's own clock, so the start of the process and of CUDA is left out.
double seconds_of(const std::string& line) {
  std::vector<double> seconds;
  for (int i = 0; i < 3; ++i) {
    const std::string output = launch(line + " ! fakesink");
    const size_t start = output.find("after 0:00:");
    if (start == std::string::npos) throw Error("gst-launch-1.0 gave no time under a minute: {}", output);
    seconds.push_back(std::stod(output.substr(start + 11)));
  }
  std::ranges::sort(seconds);
  return seconds[1];
}

double pipeline_speed(int in_flight, bool is_pageable, const std::string& more = "") {
  constexpr int64_t kBytes = int64_t{32} << 30;
  return kBytes / seconds_of(source(kBytes / kBufferBytes, is_pageable) + " ! " + regrid(in_flight) + more) /
         1e9;
}

constexpr int64_t kBuffers = 12;

// The first `count` values.
template <class T = float>
std::vector<T> result_of(const std::string& line, size_t count = kBuffers * kBufferRows * kKnots) {
  const test::Scratch scratch;
  launch(line + " ! filesink", {"location=" + scratch.path("rows.raw")});
  std::vector<T> values(count);
  if (!std::ifstream(scratch.path("rows.raw"))
           .read(reinterpret_cast<char*>(values.data()), count * sizeof(T)))
    throw Error("the pipeline gave fewer than {} values", count);
  return values;
}

void check_pipeline(bool is_pageable) {
  const std::vector<float> input = result_of(source(kBuffers, is_pageable));
  const std::vector<float> output = result_of(source(kBuffers, is_pageable) + " ! " + regrid(3));
  const RegridPlan plan(Scalar::f32, {Method::spline, Ends::natural, Outside::extrapolate},
                        spread(kKnots, 0, kKnots - 1), 0, spread(kKnots, 0.5, kKnots - 0.5));
  for (int64_t row = kBuffers * kBufferRows - 1; row >= 0; row -= 101) {
    check_row(plan, &input[row * kKnots], &output[row * kKnots]);
  }
}

double duplex_speed() {
#ifdef SIG_HAS_CUDA
  constexpr size_t kBytes = 256 << 20;
  constexpr int kCopies = 8;
  const cuda::CudaStream queues[2];
  cuda::DeviceMemory device[2];
  const Bytes host[2] = {cuda::allocate_pinned(0, kBytes), cuda::allocate_pinned(0, kBytes)};
  fill_with_noise(host[0].as<float>().data(), kBytes / sizeof(float));
  const auto both_ways = [&] {
    for (int i = 0; i < kCopies; ++i) {
      queues[0].copy(device[0].reserve<std::byte>(kBytes), host[0].data, kBytes);
      queues[1].copy(host[1].data, device[1].reserve<std::byte>(kBytes), kBytes);
    }
    for (const cuda::CudaStream& queue : queues) queue.wait();
  };
  return kCopies * kBytes / median_seconds(both_ways) / 1e9;
#else
  throw UsageError("this build has no CUDA");
#endif
}

void end_to_end(const Report& report, bool is_pageable) {
  make_cuda_backend(0, 1);
  g_setenv("GST_PLUGIN_PATH", SIG_PLUGIN_DIR, FALSE);
  check_pipeline(is_pageable);
  const double ours = pipeline_speed(3, is_pageable);
  if (is_pageable) {
    report({"regrid spline from pageable memory", ours, "pinned copies", duplex_speed(), "GB/s each way",
            0.45, 0.70});
    return;
  }
  report({"regrid spline, host to host", ours, "pinned copies", duplex_speed(), "GB/s each way", 0.85, 0.97});
  report({"regrid spline, host to host",
          ours,
          "in-flight=1",
          pipeline_speed(1, false),
          "GB/s each way",
          1.6,
          {}});
}

void two_elements(const Report& report) {
  make_cuda_backend(0, 1);
  g_setenv("GST_PLUGIN_PATH", SIG_PLUGIN_DIR, FALSE);
  const std::string first = source(kBuffers, false) + " ! " + regrid(3);
  const std::vector<float> input = result_of(first);
  const std::vector<float> output = result_of(first + kResample);
  std::vector<test::Real> knots(kBuffers * kBufferRows);
  std::iota(knots.begin(), knots.end(), 0);
  for (int64_t column = 0; column < kKnots; column += 101) {
    std::vector<test::Real> values;
    for (int64_t i = column; i < std::ssize(input); i += kKnots) values.push_back(input[i]);
    const test::Reference reference(knots, values, Method::spline);
    for (int64_t row = 0; row < std::ssize(knots); ++row) {
      if (!(std::abs(output[row * kKnots + column] - reference.at(knots[row] * 1000 / 1001)) <= 2e-6))
        throw Error("row {}, column {} is wrong", row, column);
    }
  }
  const char* workload = "regrid spline, then resample spline";
  const double ours = pipeline_speed(3, false, kResample);
  report({workload, ours, "E1", pipeline_speed(3, false), "GB/s each way", 0.85, 1.0});
  report({workload,
          ours,
          "the same through the host",
          pipeline_speed(3, false, std::string(kThroughHost) + kResample),
          "GB/s each way",
          {},
          {}});
}

constexpr int64_t kWidth = 2048;
constexpr int64_t kHeight = 1024;
constexpr int64_t kLineBytes = kWidth * sizeof(uint16_t);

// videotestsrc would be the bottleneck. This sends four frames of noise again and again, and sigconvert only
// relabels them. On the GPU it proposes pinned memory, as sigregrid does to a camera.
std::string camera(int64_t frames, const char* backend, bool is_pageable) {
  return fmt::format(
      "sigtestsrc waveform=noise type=u16 amplitude=15000 bias=32000 columns={0} rows-per-buffer={1} "
      "repeat=4 "
      "num-buffers={2} pageable={3} ! sigconvert backend={4} ! video/x-raw,height={1}",
      kWidth, kHeight, frames, is_pageable, backend);
}

// In millions of lines a second.
double video_speed(int64_t frames, const char* backend, bool is_pageable, int threads = 0) {
  g_setenv("GST_PLUGIN_PATH", SIG_PLUGIN_DIR, FALSE);
  const std::string element =
      fmt::format(" ! sigregrid method=spline grid=0.25:2047.25:1 outside=extrapolate backend={} threads={}",
                  backend, threads);
  const std::string few = camera(6, backend, is_pageable);
  const auto input = result_of<uint16_t>(few, 6 * kHeight * kWidth);
  const auto output = result_of<uint16_t>(few + element, input.size());
  std::vector<test::Real> knots(kWidth);
  std::iota(knots.begin(), knots.end(), 0);
  for (int64_t first = 0; first < std::ssize(input); first += 101 * kWidth) {
    const test::Reference reference(knots, {&input[first], &input[first] + kWidth}, Method::spline);
    for (int64_t x = 0; x < kWidth; ++x) {
      if (!(std::abs(output[first + x] - reference.at(knots[x] + 0.25, Outside::extrapolate)) < 0.55))
        throw Error("line {}, pixel {} is wrong", first / kWidth, x);
    }
  }
  return static_cast<double>(frames * kHeight) / seconds_of(camera(frames, backend, is_pageable) + element) /
         1e6;
}

constexpr const char* kVideoWorkload = "regrid spline of GRAY16 frames, 2048 x 1024";

void video_on_gpu(const Report& report) {
  make_cuda_backend(0, 1);
  for (const bool is_pageable : {false, true}) {
    report({fmt::format("{}, from {} memory", kVideoWorkload, is_pageable ? "pageable" : "pinned"),
            video_speed(8192, "cuda", is_pageable),
            "pinned copies",
            duplex_speed() * 1e3 / kLineBytes,
            "Mline/s",
            {},
            {}});
  }
}

void video_on_cpu(const Report& report) {
  constexpr int64_t kLines = 16 * kHeight;
  const int cores = cpu::Threads(0).count();
  for (const int threads : {1, cores}) {
    report({fmt::format("{}, {}", kVideoWorkload, counted(threads, "thread", "threads")),
            video_speed(int64_t{1024} * threads, "cpu", false, threads),
            "a copy on all cores",
            kLines / parallel_copy_seconds(2 * kLines * kLineBytes) / 1e6,
            "Mline/s",
            {},
            {}});
  }
}

}  // namespace

std::vector<Workload> pipeline_workloads() {
  return {{"E1", [](const Report& report) { end_to_end(report, false); }},
          {"E2", [](const Report& report) { end_to_end(report, true); }},
          {"E3", two_elements},
          {"V1", video_on_gpu},
          {"V2", video_on_cpu}};
}

}  // namespace sig::benchmark
