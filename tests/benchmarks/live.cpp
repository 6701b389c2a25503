// Live pipelines in this process: how long a row takes to reach the sink, and what a wide stream costs.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <deque>
#include <fstream>
#include <numbers>
#include <thread>

#include "elements/core/buffer.h"
#include "elements/core/caps.h"
#include "elements/plugin.h"
#include "kernels/backend.h"
#include "kernels/base/error.h"
#include "tests/benchmarks/benchmark.h"

namespace sig::benchmark {
namespace {

using Steady = std::chrono::steady_clock;
using std::chrono::milliseconds;

// Plays a launch line into a sink that hands each buffer to `take`, on a streaming thread.
class Player {
 public:
  using Take = std::function<void(const Schema&, const Rows&)>;

  Player(const std::string& line, Take take) : take_(std::move(take)) {
    [[maybe_unused]] static const bool kIsReady =
        (gst_init(nullptr, nullptr), register_static_plugin(), true);
    const std::string whole = line + " ! fakesink name=out async=false enable-last-sample=false";
    GstElement* made = gst_parse_launch_full(whole.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr);
    if (made == nullptr) throw Error("'{}' cannot be built", whole);
    pipeline_ = own(GST_ELEMENT(gst_object_ref_sink(made)));
    const GstPadProbeCallback on_buffer = [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
      auto& self = *static_cast<Player*>(data);
      if (!self.schema_) self.schema_ = from_caps(own(gst_pad_get_current_caps(pad)).get());
      self.take_(*self.schema_, to_rows(*self.schema_, GST_PAD_PROBE_INFO_BUFFER(info), 0));
      return GST_PAD_PROBE_OK;
    };
    gst_pad_add_probe(sink_pad("out").get(), GST_PAD_PROBE_TYPE_BUFFER, on_buffer, this, nullptr);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
  }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  [[nodiscard]] Owned<GstPad> sink_pad(const char* element) const {
    const auto found = own(gst_bin_get_by_name(GST_BIN(pipeline_.get()), element));
    return own(gst_element_get_static_pad(found.get(), "sink"));
  }

  // Throws the pipeline's error.
  [[nodiscard]] bool ends_within(GstClockTime time) const {
    const auto message =
        own(gst_bus_timed_pop_filtered(own(gst_element_get_bus(pipeline_.get())).get(), time,
                                       static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (!message || GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) return message != nullptr;
    GError* error = nullptr;
    gst_message_parse_error(message.get(), &error, nullptr);
    throw Error("{}", own(error)->message);
  }

 private:
  Take take_;
  std::optional<Schema> schema_;
  Owned<GstElement> pipeline_;
};

// One element under L1. Row n is stamped up to 0.3 ms after n ms, so it completes the output at n ms.
class Lane {
 public:
  static constexpr int64_t kColumns = 16;
  static constexpr int64_t kWarmRows = 200;
  static constexpr int64_t kRows = kWarmRows + 5000;

  explicit Lane(const std::string& element)
      : player_(element + " name=it", [this](const Schema& schema, const Rows& rows) { take(schema, rows); }),
        pad_(player_.sink_pad("it")) {
    fill_with_noise(input_.data(), input_.size());
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    const auto caps = own(gst_caps_from_string("application/x-signal,type=f32,columns=16,timing=stamped"));
    for (GstEvent* event : {gst_event_new_stream_start("rows"), gst_event_new_caps(caps.get()),
                            gst_event_new_segment(&segment)}) {
      gst_pad_send_event(pad_.get(), event);
    }
  }

  void send(int64_t row) {
    const int64_t time = stamp(row);
    GstBuffer* buffer = gst_buffer_new_allocate(nullptr, sizeof time + kColumns * sizeof(float), nullptr);
    gst_buffer_fill(buffer, 0, &time, sizeof time);
    gst_buffer_fill(buffer, sizeof time, &input_[row * kColumns], kColumns * sizeof(float));
    GST_BUFFER_PTS(buffer) = time;
    sent_[row] = Steady::now();
    gst_pad_chain(pad_.get(), buffer);
  }

  // Ends the stream, and returns the times in ms that the rows took, sorted.
  std::vector<double> finish() {
    gst_pad_send_event(pad_.get(), gst_event_new_eos());
    if (!player_.ends_within(5 * GST_SECOND)) throw Error("the stream does not end");
    std::vector<double> delays;
    for (int64_t row = kWarmRows; row < kRows; ++row) {
      check(row);
      delays.push_back(std::chrono::duration<double, std::milli>(arrived_[row] - sent_[row]).count());
    }
    std::ranges::sort(delays);
    return delays;
  }

 private:
  static int64_t stamp(int64_t row) { return row * 1'000'000 + 1000 + row * 104'729 % 299'000; }

  void take(const Schema& schema, const Rows& rows) {
    const Steady::time_point now = Steady::now();
    is_resampled_ = schema.time.timing == Timing::regular;
    for (int64_t i = 0; i < rows.count; ++i) {
      const int64_t row = to_int64((time_of(schema, rows, i) / 1'000'000).floor());
      arrived_.at(row) = now;
      std::copy_n(&rows.values.as<const float>()[i * kColumns], kColumns, &output_[row * kColumns]);
    }
  }

  void check(int64_t row) const {
    const double back = is_resampled_ ? static_cast<double>(stamp(row) - row * 1'000'000) /
                                            static_cast<double>(stamp(row) - stamp(row - 1))
                                      : 0;
    for (int64_t i = row * kColumns; i < (row + 1) * kColumns; ++i) {
      if (!(std::abs(output_[i] - std::lerp(double{input_[i]}, double{input_[i - kColumns]}, back)) <= 2e-6))
        throw Error("row {} is wrong or lost", row);
    }
  }

  std::vector<float> input_ = std::vector<float>(kRows * kColumns);
  std::vector<float> output_ = std::vector<float>(kRows * kColumns, NAN);
  std::vector<Steady::time_point> sent_{kRows};
  std::vector<Steady::time_point> arrived_{kRows};
  bool is_resampled_ = false;
  Player player_;
  Owned<GstPad> pad_;
};

bool has_gpu() {
  try {
    return make_cuda_backend(0, 1) != nullptr;
  } catch (const UsageError&) {
    return false;
  }
}

void delay_of_a_row(const Report& report) {
  std::vector<std::string> backends = {"cpu"};
  if (has_gpu()) backends.emplace_back("cuda");
  std::deque<Lane> lanes;
  lanes.emplace_back("identity");
  for (const std::string& backend : backends)
    lanes.emplace_back("sigresample rate=1000 method=linear live=yes backend=" + backend);

  // The lanes take turns within each millisecond, so that they meet the same load, and each starts from
  // sleep.
  const auto turn = std::chrono::nanoseconds(milliseconds(1)) / std::ssize(lanes);
  Steady::time_point due = Steady::now();
  for (int64_t row = 0; row < Lane::kRows; ++row) {
    for (Lane& lane : lanes) {
      // A hold-up is not made up for by a burst.
      if (Steady::now() > due + turn) due = Steady::now();
      std::this_thread::sleep_until(due += turn);
      lane.send(row);
    }
  }

  const std::vector<double> theirs = lanes[0].finish();
  for (size_t i = 0; i < backends.size(); ++i) {
    const std::vector<double> ours = lanes[i + 1].finish();
    const std::string name = "linear, 16 columns at 1 kHz, " + backends[i];
    const size_t median = ours.size() / 2;
    const size_t high = ours.size() * 99 / 100;
    report({name + ", p50", ours[median], "identity", theirs[median], "ms", {}, {}, true});
    report({name + ", p99", ours[high], "identity", theirs[high], "ms", 0.2, 0.02, true});
  }
}

// Compares every row of L2 with the source's tone, which repeats after 10 ms.
class ToneCheck {
 public:
  static constexpr int64_t kColumns = 384;
  static constexpr int64_t kRate = 2500;
  static constexpr int64_t kHertz = 300;

  explicit ToneCheck(int seconds) : total_(seconds * kRate) {
    for (int64_t row = 0; row < kPeriod; ++row) {
      for (int64_t column = 0; column < kColumns; ++column) {
        const double turns =
            static_cast<double>(row * kHertz) / kRate + static_cast<double>(column) / kColumns;
        wanted_.push_back(static_cast<float>(std::sin(2 * std::numbers::pi * turns)));
      }
    }
  }

  void take(const Rows& rows) {
    if (rows.offset != next_) ++wrong_;
    for (int64_t i = 0; i < rows.count; ++i, ++next_) {
      if (next_ < kEdge || next_ >= total_ - kEdge) continue;
      const float* values = &rows.values.as<const float>()[i * kColumns];
      const float* wanted = &wanted_[next_ % kPeriod * kColumns];
      int off = 0;
      for (int64_t c = 0; c < kColumns; ++c) off |= std::abs(values[c] - wanted[c]) <= 2e-6F ? 0 : 1;
      wrong_ += off;
    }
  }

  void finish() const {
    if (next_ != total_ || wrong_ > 0) throw Error("{} of {} rows came, {} wrong", next_, total_, wrong_);
  }

 private:
  static constexpr int64_t kPeriod = kRate / 100;
  static constexpr int64_t kEdge = 200;  // Rows that the reflected ends reach.

  int64_t total_;
  std::vector<float> wanted_;
  int64_t next_ = 0;
  int64_t wrong_ = 0;
};

double resident_mib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

struct Cost {
  double percent;     // Of one core, for all threads of the process.
  double growth_mib;  // The most that resident memory rose after the second second.
};

Cost play_wide(const std::string& element, int seconds, const Player::Take& take) {
  const Player player(fmt::format("sigtestsrc is-live=true columns={} rate=30k frequency={} "
                                  "rows-per-buffer=30 repeat=10 num-buffers={} ! {}",
                                  ToneCheck::kColumns, ToneCheck::kHertz, seconds * 1000, element),
                      take);
  const std::clock_t start = std::clock();
  std::vector<double> resident;
  while (!player.ends_within(GST_SECOND)) {
    resident.push_back(resident_mib());
    // This source waits for a slow pipeline, where a sensor would lose rows.
    if (std::ssize(resident) > seconds + 1) throw Error("the pipeline falls behind the clock");
  }
  return {100 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seconds,
          *std::max_element(resident.begin() + 1, resident.end()) - resident.at(1)};
}

void cost_of_a_wide_stream(const Report& report, int seconds) {
  const Cost bare = play_wide("identity", 5, [](const Schema&, const Rows&) {});
  ToneCheck check(seconds);
  const Cost cost = play_wide("sigresample rate=2500 method=sinc backend=cpu", seconds,
                              [&](const Schema&, const Rows& rows) { check.take(rows); });
  check.finish();
  const std::string name = fmt::format("sinc high, 384 columns, 30 to 2.5 kHz, {} s", seconds);
  report({name + ", with source and sink", cost.percent, "", 0, "% of a core", 15, 6, true});
  report({"the same", cost.percent, "identity", bare.percent, "% of a core", {}, {}, true});
  report({"the same, growth of memory", cost.growth_mib, "", 0, "MiB", 1, {}, true});
}

}  // namespace

std::vector<Workload> live_workloads(int seconds) {
  return {{"L1", delay_of_a_row},
          {"L2", [seconds](const Report& report) { cost_of_a_wide_stream(report, seconds); }}};
}

}  // namespace sig::benchmark
