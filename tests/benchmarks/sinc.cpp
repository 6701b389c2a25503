// The whole sinc stream on the CPU, beside soxr.

#include <soxr.h>

#include <future>

#include "elements/formats/buffer_size.h"
#include "kernels/base/error.h"
#include "kernels/base/threads.h"
#include "kernels/series/resampler.h"
#include "tests/benchmarks/benchmark.h"
#include "tests/support.h"

namespace sig::benchmark {
namespace {

struct Signal {
  int from;
  int to;
  int64_t columns;
  int64_t rows;
  Quality quality = Quality::high;

  [[nodiscard]] std::string describe() const {
    return fmt::format("sinc {}, {} columns, {} to {} Hz", quality == Quality::high ? "high" : "best",
                       columns, from, to);
  }

  // Checks a row, unless it is near an end.
  void check(const float* values, int64_t row, double tolerance) const {
    if (row < 600 || row > rows * to / from - 600) return;
    for (int64_t column = 0; column < columns; ++column) {
      if (!(std::abs(values[column] - tone(row, column, to, from)) <= tolerance))
        throw Error("row {}, column {} is wrong", row, column);
    }
  }
};

// Takes a run of output rows.
using Inspect = std::function<void(const Rows&)>;

// Runs each job at once, and counts the rows.
class CountedOutput : public Output {
 public:
  CountedOutput(Backend& backend, Inspect inspect) : backend_(backend), inspect_(std::move(inspect)) {}

  void set_schema(const Schema& /*schema*/) override {}
  Bytes allocate(size_t size) override { return allocate_bytes(size); }
  [[nodiscard]] bool runs_on_cpu() const override { return true; }
  JobStats run(Job job) override { return backend_.start(std::move(job))->wait(); }
  void submit(Job job, Finish finish) override { take(finish(run(std::move(job)))); }
  void send(Finish finish) override { take(finish({})); }

  int64_t rows = 0;

 private:
  void take(const std::vector<Rows>& results) {
    for (const Rows& result : results) {
      if (inspect_) inspect_(result);
      rows += result.count;
    }
  }

  Backend& backend_;
  Inspect inspect_;
};

// In buffers of the size that the parsers give.
void resample(const Signal& signal, const Rows& input, Backend& backend, Inspect inspect = {}) {
  Schema schema;
  schema.type = {Scalar::f32};
  schema.columns = signal.columns;
  schema.time.timing = Timing::regular;
  schema.time.rate = signal.from;
  ResampleOptions options;
  options.target.rate = signal.to;
  options.method = Method::sinc;
  options.quality = signal.quality;
  CountedOutput output(backend, std::move(inspect));
  test::Notes notes;
  Resampler stream({output, notes, false, false, backend.threads()}, schema, options);
  const auto most = static_cast<int64_t>(buffer_bytes_for(false) / schema.row_bytes());
  for (int64_t first = 0; first < input.count; first += most)
    stream.feed(slice(schema, input, first, std::min(most, input.count - first)));
  stream.finish();
  if (output.rows != signal.rows * signal.to / signal.from) throw Error("{} rows came out", output.rows);
}

Rows tones_of(const Signal& signal) {
  Rows input;
  input.count = signal.rows;
  input.values = allocate_bytes(signal.rows * signal.columns * sizeof(float));
  const auto values = input.values.as<float>();
  cpu::Threads(0).share(std::ssize(values), 64, [&](int64_t first, int64_t end) {
    for (int64_t i = first; i < end; ++i)
      values[i] = static_cast<float>(tone(i / signal.columns, i % signal.columns, signal.from, signal.to));
  });
  return input;
}

// In millions of input values a second. The check takes longer than the filter, so it has a run of its own.
double speed_of(const Signal& signal, const Rows& input, int threads) {
  const auto backend = make_cpu_backend(threads);
  resample(signal, input, *backend, [&](const Rows& rows) {
    for (int64_t row = 0; row < rows.count; ++row)
      signal.check(&rows.values.as<const float>()[row * signal.columns], rows.offset + row, 2e-6);
  });
  return static_cast<double>(signal.rows * signal.columns) / 1e6 /
         median_seconds([&] { resample(signal, input, *backend); }, threads == 1 ? 9 : 101);
}

void beside_soxr(const Report& report, const Signal& signal, std::optional<double> must, double goal) {
  const Rows input = tones_of(signal);
  const auto values = input.values.as<const float>();
  const double millions = static_cast<double>(values.size()) / 1e6;

  const int64_t out_rows = signal.rows * signal.to / signal.from;
  std::vector<float> output(out_rows * signal.columns);
  const bool is_best = signal.quality == Quality::best;
  const soxr_quality_spec_t quality = soxr_quality_spec(is_best ? SOXR_VHQ : SOXR_HQ, 0);
  // soxr is fastest on blocks that stay in the cache. One call for the whole signal takes up to twice as
  // long.
  const auto soxr = [&](int64_t block) {
    const std::unique_ptr<struct soxr, void (*)(soxr_t)> state(
        soxr_create(signal.from, signal.to, static_cast<unsigned>(signal.columns), nullptr, nullptr, &quality,
                    nullptr),
        soxr_delete);
    size_t written = 0;
    for (int64_t first = 0; first < signal.rows + block; first += block) {
      size_t made = 0;
      const float* in = first < signal.rows ? &values[first * signal.columns] : nullptr;
      soxr_process(state.get(), in, std::clamp<int64_t>(signal.rows - first, 0, block), nullptr,
                   output.data() + written * signal.columns, out_rows - written, &made);
      written += made;
    }
  };
  const int64_t block =
      std::ranges::min({int64_t{512}, int64_t{2048}, int64_t{8192}, int64_t{32768}, int64_t{131072}}, {},
                       [&](int64_t rows) { return median_seconds([&] { soxr(rows); }, 3); });
  on_each_instruction_set([&](const std::string& name) {
    const auto [ours, theirs] = in_turns([&] { return speed_of(signal, input, 1); },
                                         [&] { return millions / median_seconds([&] { soxr(block); }, 3); });
    signal.check(&output[out_rows / 2 * signal.columns], out_rows / 2, 2e-3);
    report({signal.describe() + ", " + name, ours, is_best ? "soxr VHQ" : "soxr HQ", theirs, "Minput/s", must,
            goal});
  });
}

void on_all_cores(const Report& report, const Signal& signal) {
  const Rows input = tones_of(signal);
  const double copy = static_cast<double>(signal.rows * signal.columns) / 1e6 /
                      parallel_copy_seconds(input.values.size + input.values.size * signal.to / signal.from);
  report_scaling(
      report, signal.describe(), [&](int threads) { return speed_of(signal, input, threads); }, copy,
      "Minput/s");

  // Streams that never wait for each other show what the cores give at this moment: virtual ones may be
  // shared.
  const int cores = cpu::Threads(0).count();
  const auto alone = [&] { resample(signal, input, *make_cpu_backend(1)); };
  const auto side_by_side = [&] {
    std::vector<std::future<void>> streams(cores);
    for (auto& stream : streams) stream = std::async(std::launch::async, alone);
    for (auto& stream : streams) stream.get();
  };
  const double millions = static_cast<double>(cores * signal.rows * signal.columns) / 1e6;
  const auto [together, apart] = in_turns([&] { return speed_of(signal, input, 0); },
                                          [&] { return millions / median_seconds(side_by_side, 5); });
  report({fmt::format("{}, {} threads", signal.describe(), cores),
          together,
          "a stream on each",
          apart,
          "Minput/s",
          {},
          {}});
}

}  // namespace

std::vector<Workload> sinc_workloads() {
  static constexpr Signal kProbe{30000, 2500, 384, 60'000};
  return {{"C3",
           [](const Report& report) {
             beside_soxr(report, {48000, 16000, 1, 2'880'000}, 1.1, 2);
             beside_soxr(report, {44100, 16000, 1, 2'646'000}, 1.1, 2);
             beside_soxr(report, {16000, 48000, 1, 960'000}, 1.1, 2);
             beside_soxr(report, {96000, 48000, 2, 1'920'000}, 1.1, 2);
             beside_soxr(report, {44100, 48000, 2, 882'000}, 1.3, 2.5);
           }},
          {"C8",
           [](const Report& report) {
             beside_soxr(report, {48000, 48001, 2, 960'000}, 1, 1.5);
             beside_soxr(report, {47999, 16000, 1, 2'879'940}, 1, 1.5);
           }},
          {"C9",
           [](const Report& report) {
             beside_soxr(report, {48000, 16000, 1, 2'880'000, Quality::best}, 0.9, 1.5);
           }},
          {"C4", [](const Report& report) { beside_soxr(report, kProbe, 2, 4); }},
          {"C7", [](const Report& report) { on_all_cores(report, kProbe); }}};
}

}  // namespace sig::benchmark
