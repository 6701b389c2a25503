// Random state changes, flushes, seeks, ends, pad changes, and new properties and caps, from three threads,
// on pipelines under load. SIG_STRESS_ROUNDS and SIG_STRESS_SEED choose the rounds. A seed fixes each
// thread's steps, not their timing.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <shared_mutex>

#include "tests/elements/deferred.h"
#include "tests/elements/stress_rig.h"
#include "tests/scratch.h"

namespace sig::test {
namespace {

constexpr int kFileSeconds = 250;

// A property that is set while the pipeline plays. Some values are wrong, and must do no harm.
struct Change {
  std::string target;  // Such as "it::rate".
  std::vector<std::string> values;
};

struct Scene {
  std::string name;
  std::string line;     // FILE stands for a file of raw samples.
  std::string guest{};  // A source that joins "it" and leaves it again.
  std::vector<Change> changes{};

  [[nodiscard]] bool reads_file() const { return line.find("FILE") != std::string::npos; }
  // What a live pipeline gives depends on when its rows come.
  [[nodiscard]] bool is_live() const {
    return line.find("is-live") != std::string::npos || line.find("wait=") != std::string::npos;
  }
};

void PrintTo(const Scene& scene, std::ostream* out) { *out << scene.name; }

std::vector<Scene> scenes() {
  const std::string regular = "sigtestsrc name=s0 rows-per-buffer=50 ";
  const std::string live = "sigtestsrc name=s0 is-live=true rate=4k rows-per-buffer=4 ";
  const std::string file = "filesrc name=s0 location=FILE ! sigrawparse type=f32 columns=4 input-rate=1000 ";
  const std::string queue = "! queue max-size-buffers=2 ";
  const std::string align = regular + "! it.sink_0 appsrc name=s1 ! it.sink_1 sigalign name=it ";
  const std::string live_align = live +
                                 "! it.sink_0 sigtestsrc name=s1 is-live=true jitter=0.4 "
                                 "rows-per-buffer=2 ! it.sink_1 sigalign name=it ";
  const std::string guest = "sigtestsrc columns=3 rate=500 rows-per-buffer=5";
  const std::string audio = "audiotestsrc name=s0 samplesperbuffer=100 ! audio/x-raw,rate=8000,channels=2,";
  const std::string video = "videotestsrc name=s0 pattern=ball ! video/x-raw,width=31,height=8,";
  // Without the delay, a capsfilter refuses caps that were chosen a moment before it changed.
  const std::string filter = "! capsfilter name=filter caps-change-mode=delayed caps=";
  const auto rates_in = [](const std::string& media, const std::string& unit) {
    Change change{"filter::caps", {}};
    for (const char* rate : {"8000", "3000", "11025"})
      change.values.push_back(fmt::format("{},rate={}{}", media, rate, unit));
    return change;
  };
  const Change audio_rates = rates_in("audio/x-raw", "");
  const std::vector<Change> grids = {{"it::count", {"5", "64", "31"}},
                                     {"it::grid", {"1,2,3", "0:3:0.25", "no grid"}},
                                     {"it::knots", {"centred", "2,1,2"}}};
  std::vector<Scene> all = {
      {"Sinc", regular + "! sigresample name=it rate=300 quality=fast " + queue + "! sigregrid count=5"},
      {"Stamped",
       regular +
           "jitter=0.5 dropouts=0.1 ! sigresample name=it rate=700 method=spline ! sigrawenc stamped=true"},
      {"Deferred", regular + "! sigdeferred name=it rate=1500 method=pchip ! sigregrid count=5"},
      {"DeferredTwice", regular + "! sigdeferred rate=900 method=linear " + queue +
                            "! sigdeferred name=it rate=400 method=sinc ! sigcsvenc"},
      {"Live", live + "jitter=0.3 ! sigresample name=it rate=1k method=mean " + queue},
      {"LiveDeferred", live + "! sigdeferred name=it rate=3k method=linear"},
      {"Missing", "appsrc name=s0 ! sigresample name=it rate=800 method=pchip"},
      {"Wait", "appsrc name=s0 ! sigresample name=it live=yes wait=1ms rate=800 method=linear"},
      {"WaitLive", live + "! sigresample name=it dejitter=true wait=2ms rate=1k method=spline"},
      {"Align", align + "rate=300 method=linear", guest},
      {"AlignOntoFirst", align + "span=all " + queue + "! sigdeferred rate=200 method=linear", guest},
      {"AlignText", align + "rate=300 quality=fast ! sigcsvenc"},
      {"AlignLive", live_align + "rate=1k method=pchip wait=3ms", guest + " is-live=true"},
      {"AlignLiveOntoFirst", live_align + queue, guest + " is-live=true"},
      {"Text", live + "! sigcsvenc ! sigcsvparse type=f32 ! sigresample name=it rate=1k"},
      {"Records", regular + "! sigrawenc ! sigrawparse live=yes type=f32 columns=8 input-rate=1000 ! "
                            "sigresample name=it rate=500 method=linear"},
      {"File", file + "! sigresample name=it rate=50 method=max " + queue + "! sigcsvenc"},
      {"FileDeferred", file + "! sigdeferred name=it rate=100 method=linear"},
      {"Replay", file + "pace=200 ! sigresample name=it rate=50 method=max wait=1s"},
      {"Scope", file + "! sigresample name=it rate=500 method=linear ! sigscope ! "
                       "video/x-raw,width=64,height=48,framerate=1/2"},
      {"ScopeLive", live + "! sigresample name=it rate=500 method=linear ! sigscope window=50ms ! "
                           "video/x-raw,width=64,framerate=200/1"},
      {"Drift", regular + "! sigresample name=it rate=700 follow-clock=true quality=fast"},
      {"DriftDeferred", live + "! sigdeferred name=it rate=700 follow-clock=true method=linear"},
      {"Regrid", regular + "! sigregrid name=it count=5 outside=hold " + queue, "", grids},
      {"Video", video + "format=GRAY8 ! sigregrid name=it count=9 outside=hold " + queue, "", grids},
      {"VideoAsRows",
       video +
           "format=GRAY16_LE ! sigregrid name=it count=9 method=spline outside=hold ! sigconvert ! sigrawenc",
       "",
       {{"it::knots", {"centred", "2,1,2"}}}},
      {"RowCaps",
       regular + "! sigdeferred name=it quality=fast " + filter + "application/x-signal,rate=500/1",
       "",
       {rates_in("application/x-signal", "/1")}},
      {"AudioCaps",
       audio + "format=S24LE ! sigresample name=it " + filter + "audio/x-raw,rate=8000",
       "",
       {audio_rates}},
      {"AudioDrift",
       audio + "format=F32LE,layout=non-interleaved ! sigresample name=it follow-clock=true " + queue +
           filter + "audio/x-raw,rate=4000",
       "",
       {audio_rates}},
      {"AudioAsRows",
       audio + "format=S16BE ! sigconvert ! sigdeferred name=it method=linear ! sigconvert " + filter +
           "audio/x-raw,rate=4000",
       "",
       {audio_rates}},
  };
  for (Scene& scene : all) {
    if (scene.changes.empty())
      scene.changes = {{"it::rate", {"250", "1k", "1300", "fast"}}, {"it::every", {"3ms", "1/700s"}}};
    if (scene.line.find("sigalign") != std::string::npos)
      scene.changes.push_back({"it::sink_0::time-offset", {"2ms", "-3ms", "soon"}});
    scene.changes.push_back({"it::method", {"nearest"}});
  }
  return all;
}

int from_environment(const char* name, int otherwise) {
  const char* text = g_getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

using Counts = std::map<std::string, int>;

// The steps of one round.
class Shaker {
 public:
  Shaker(const Scene& scene, Rig& rig, Watchdog& watchdog, unsigned seed)
      : scene_(scene), rig_(rig), watchdog_(watchdog), seed_(seed) {}

  void run(Counts& counts) {
    rig_.set_state(GST_STATE_PLAYING);
    rig_.wait_for_buffers(1);
    std::array<Hand, 2> hands = {Hand{"first", std::mt19937(2 * seed_)},
                                 Hand{"second", std::mt19937(2 * seed_ + 1)}};
    {
      const std::jthread watcher([this](const std::stop_token& token) { watch(token); });
      const std::jthread second([&] { repeat(hands[1], &Shaker::disturb); });
      repeat(hands[0], &Shaker::steer);
    }
    for (const Hand& hand : hands) {
      for (const auto& [action, count] : hand.counts) counts[action] += count;
    }
    counts["stats reads"] += reads_;
    recover(hands[0]);
  }

 private:
  struct Hand {
    std::string name;
    std::mt19937 random;
    Counts counts{};
  };
  struct Flush {
    std::mutex mutex;
    bool has_started = false;
  };

  void note(Hand& hand, const std::string& action, const std::string& detail) {
    ++hand.counts[action];
    watchdog_.note(hand.name + " thread, " + action + ": " + detail);
  }

  void repeat(Hand& hand, void (Shaker::*step)(Hand&)) {
    for (int i = 0; i < 25; ++i) {
      (this->*step)(hand);
      // Some steps follow at once, some soon, and some only when rows have had time to flow.
      const auto most = std::array{1, 4000, 4000, 20'000}[hand.random() % 4];
      std::this_thread::sleep_for(std::chrono::microseconds(hand.random() % most));
    }
    watchdog_.note(hand.name + " thread is done");
  }

  // What only one thread of an application does.
  void steer(Hand& hand) {
    const auto choice = hand.random() % 16;
    if (choice < 7)
      return change_state(hand,
                          std::array{GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PAUSED,
                                     GST_STATE_PLAYING, GST_STATE_PLAYING, GST_STATE_PLAYING}[choice]);
    if (choice < 12 && !scene_.guest.empty()) {
      note(hand, rig_.has_guest() ? "pad releases" : "pad requests", "guest");
      return rig_.has_guest() ? rig_.remove_guest() : rig_.add_guest(scene_.guest);
    }
    choice < 14 ? disturb(hand) : end_source(hand);
  }

  // GstBaseSrc waits for its streaming thread here, so rows must be flowing.
  void end_source(Hand& hand) {
    const size_t source = hand.random() % sources_.size();
    change_state(hand, GST_STATE_PLAYING);
    const std::lock_guard lock(activation_);
    if (scene_.reads_file()) return seek(hand, kFileSeconds);
    flush_all(hand);
    std::this_thread::sleep_for(std::chrono::microseconds(hand.random() % 4000));
    note(hand, "ends", "s" + std::to_string(source));
    gst_element_send_event(sources_[source].get(), gst_event_new_eos());
  }

  void change_state(Hand& hand, GstState state) {
    note(hand, "state changes", gst_element_state_get_name(state));
    // GstBaseSrc's own flush is not safe against the activation of its pad.
    std::unique_lock lock(activation_, std::defer_lock);
    if (state <= GST_STATE_READY || !is_active_) lock.lock();
    rig_.set_state(state);
    if (!lock) return;
    is_active_ = state > GST_STATE_READY;
    for (Flush& flush : flushes_) flush.has_started = false;
  }

  // A wrong value would be an error in an element that has stopped.
  void change_property(Hand& hand) {
    const Change& change = scene_.changes[hand.random() % scene_.changes.size()];
    const std::string& value = change.values[hand.random() % change.values.size()];
    const std::shared_lock lock(activation_);
    if (!is_active_) return;
    note(hand, "new values", change.target + "=" + value);
    rig_.set(change.target, value);
  }

  void disturb(Hand& hand) {
    if (hand.random() % 2 == 0) change_property(hand);
    if (hand.random() % 3 == 0) return change_property(hand);
    const auto choice = hand.random() % 12;
    const size_t source = hand.random() % sources_.size();
    const auto seconds = static_cast<gint64>(hand.random() % kFileSeconds);
    if (choice < 2 || scene_.reads_file()) return seek(hand, seconds);
    const std::shared_lock lock(activation_);
    if (!is_active_) return;
    // Half of the flushes stay open while other things happen.
    if (flush(hand, source) && choice % 2 == 0) flush(hand, source);
  }

  void seek(Hand& hand, gint64 seconds) {
    note(hand, "seeks", std::to_string(seconds));
    gst_element_seek_simple(rig_.element("it").get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                            seconds * GST_SECOND);
  }

  // Starts a flush at a source, or stops the one that has started. Returns whether it started one.
  bool flush(Hand& hand, size_t source) {
    const std::lock_guard lock(flushes_.at(source).mutex);
    const bool starts = flushes_[source].has_started ^= true;
    note(hand, starts ? "flush starts" : "flush stops", "s" + std::to_string(source));
    gst_element_send_event(sources_[source].get(),
                           starts ? gst_event_new_flush_start() : gst_event_new_flush_stop(FALSE));
    return starts;
  }

  void flush_all(Hand& hand) {
    for (const bool is_open : {false, true}) {
      for (size_t source = 0; source < sources_.size(); ++source) {
        if (flushes_[source].has_started == is_open) flush(hand, source);
      }
    }
  }

  // What a monitor does, whatever the state.
  void watch(const std::stop_token& token) {
    const auto it = rig_.element("it");
    const auto pad = own(gst_element_get_static_pad(it.get(), "src"));
    while (!token.stop_requested()) {
      GstStructure* stats = nullptr;
      g_object_get(it.get(), "stats", &stats, nullptr);
      reads_ += own(stats) ? 1 : 0;
      for (GstQuery* query : {gst_query_new_latency(), gst_query_new_position(GST_FORMAT_TIME),
                              gst_query_new_duration(GST_FORMAT_DEFAULT), gst_query_new_caps(nullptr)}) {
        gst_pad_query(pad.get(), own(query).get());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  // With no new start, one whole flush must make rows flow again.
  void recover(Hand& hand) {
    watchdog_.note("recovery");
    if (rig_.has_guest()) rig_.remove_guest();
    change_state(hand, GST_STATE_PLAYING);
    scene_.reads_file() ? seek(hand, 0) : flush_all(hand);
    rig_.wait_for_buffers(3);
  }

  const Scene& scene_;
  Rig& rig_;
  Watchdog& watchdog_;
  unsigned seed_;
  std::vector<Owned<GstElement>> sources_ = rig_.sources();
  std::array<Flush, 3> flushes_;
  std::shared_mutex activation_;
  bool is_active_ = true;
  int reads_ = 0;
};

// An end that comes before the first rows, or before another input's, is an error in its own right. The
// elements upstream then add theirs.
std::vector<std::string> without_early_ends(std::vector<std::string> faults) {
  const auto drop = [&](const char* text) {
    return std::erase_if(faults,
                         [&](const std::string& fault) { return fault.find(text) != std::string::npos; });
  };
  if (drop("no rows") + drop("overlap") > 0) drop("Internal data stream error");
  return faults;
}

class Stress : public testing::TestWithParam<Scene> {
 protected:
  static void SetUpTestSuite() { register_element(nullptr, DeferredResample::kind()); }

  // A shaken pipeline must start anew as if nothing had happened.
  void run_round(const std::string& line, unsigned seed) {
    const Scene& scene = GetParam();
    const int buffers = scene.reads_file() ? -1 : 30;
    Watchdog watchdog("SIG_STRESS_SEED=" + std::to_string(seed) + " " + line);
    if (!fresh_hash_) fresh_hash_ = Rig(line).play(buffers);
    Rig rig(line);
    std::map<std::string, std::string> first_values;
    for (const Change& change : scene.changes) first_values[change.target] = rig.get(change.target);
    Shaker(scene, rig, watchdog, seed).run(counts_);
    rig.set_state(GST_STATE_NULL);
    for (const auto& [target, value] : first_values) rig.set(target, value);
    EXPECT_EQ(without_early_ends(rig.take_faults()), std::vector<std::string>());
    counts_["buffers"] += static_cast<int>(rig.buffers());

    watchdog.note("a new start");
    const uint64_t hash = rig.play(buffers);
    EXPECT_EQ(rig.take_faults(), std::vector<std::string>());
    EXPECT_NE(hash, 0);
    EXPECT_TRUE(scene.is_live() || hash == fresh_hash_) << "the output differs from a fresh pipeline's";
    EXPECT_FALSE(HasFailure()) << watchdog.steps();
    ++counts_["rounds"];
  }

  Counts counts_;
  std::optional<uint64_t> fresh_hash_;
};

TEST_P(Stress, NothingHangsOrFailsAndANewStartGivesTheSameRows) {
  const Scratch scratch;
  std::string line = GetParam().line;
  if (GetParam().reads_file()) {
    std::vector<float> samples = counting<float>(kFileSeconds * 4000);
    for (float& sample : samples) sample *= 1e-6F;
    line.replace(line.find("FILE"), 4, scratch.write("in.raw", raw_of(samples)));
  }
  const int first = from_environment("SIG_STRESS_SEED", 1);
  const int rounds = from_environment("SIG_STRESS_ROUNDS", 2);
  for (int seed = first; seed < first + rounds && !HasFailure(); ++seed) run_round(line, seed);
  for (const auto& [action, count] : counts_) std::printf("%d %s; ", count, action.c_str());
  std::puts("");
}

INSTANTIATE_TEST_SUITE_P(Of, Stress, testing::ValuesIn(scenes()),
                         [](const auto& named) { return named.param.name; });

}  // namespace
}  // namespace sig::test
