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
#include "kernels/cuda/runtime.h"
#include "kernels/plan/grid.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/kernels/reference.h"
#include "tests/scratch.h"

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
double pipeline_speed(int in_flight, bool is_pageable, const std::string& more = "") {
  constexpr int64_t kBytes = int64_t{32} << 30;
  std::vector<double> speeds;
  for (int i = 0; i < 3; ++i) {
    const std::string output =
        launch(source(kBytes / kBufferBytes, is_pageable) + " ! " + regrid(in_flight) + more + " ! fakesink");
    const size_t start = output.find("after 0:00:");
    if (start == std::string::npos) throw Error("gst-launch-1.0 gave no time under a minute: {}", output);
    speeds.push_back(kBytes / std::stod(output.substr(start + 11)) / 1e9);
  }
  std::ranges::sort(speeds);
  return speeds[1];
}

constexpr int64_t kBuffers = 12;

// The first kBuffers buffers' worth.
std::vector<float> result_of(const std::string& line) {
  const test::Scratch scratch;
  launch(line + " ! filesink", {"location=" + scratch.path("rows.f32")});
  std::vector<float> values(kBuffers * kBufferRows * kKnots, NAN);
  std::ifstream(scratch.path("rows.f32"))
      .read(reinterpret_cast<char*>(values.data()), kBuffers * kBufferBytes);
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

}  // namespace

std::vector<Workload> pipeline_workloads() {
  return {{"E1", [](const Report& report) { end_to_end(report, false); }},
          {"E2", [](const Report& report) { end_to_end(report, true); }},
          {"E3", two_elements}};
}

}  // namespace sig::benchmark
