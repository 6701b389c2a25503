#pragma once

#include <gst/gst.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "elements/core/handles.h"

namespace sig::test {

// Keeps the steps of a round. If the round is not over in time, prints them and aborts.
class Watchdog {
 public:
  explicit Watchdog(std::string title);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  void note(const std::string& step);
  [[nodiscard]] std::string steps();

 private:
  std::mutex mutex_;
  std::condition_variable over_;
  bool is_over_ = false;
  std::string steps_;
  std::thread thread_;
};

// A pipeline to be shaken. Its sources are named "s0", "s1" and so on, and the element under test "it".
// An appsrc is given two columns at 1 kHz, of which the second has runs of missing cells.
class Rig {
 public:
  explicit Rig(const std::string& line);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { set_state(GST_STATE_NULL); }

  [[nodiscard]] GstElement* pipeline() const { return pipeline_.get(); }
  [[nodiscard]] Owned<GstElement> element(const std::string& name) const;
  [[nodiscard]] std::vector<Owned<GstElement>> sources() const;
  void set_state(GstState state) const { gst_element_set_state(pipeline(), state); }

  // `target` is a property of a child, such as "it::rate".
  [[nodiscard]] std::string get(const std::string& target) const;
  void set(const std::string& target, const std::string& value) const;

  // Links a new source to a new pad of "it", or releases that pad while the source still pushes.
  void add_guest(const std::string& line);
  void remove_guest();
  [[nodiscard]] bool has_guest() const { return guest_ != nullptr; }

  // Waits until this many more buffers have reached the sink, or the stream has ended or failed.
  void wait_for_buffers(int count);
  // Starts from NULL and plays this many buffers of each source. Returns a hash of what the sink took.
  uint64_t play(int buffers);

  [[nodiscard]] int64_t buffers() const { return buffers_; }
  // The errors on the bus and the wrong values at the sink since the last call.
  std::vector<std::string> take_faults();

 private:
  void on_message(GstMessage* message);
  void on_data(GstPad* pad, GstPadProbeInfo* info);
  void feed(GstElement* appsrc);
  void add_fault(const std::string& text);

  // Relaxed, or they would order the threads and hide their races.
  std::atomic<int64_t> buffers_ = 0;
  std::atomic<int64_t> rows_fed_ = 0;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> has_failed_ = false;
  uint64_t hash_ = 0;
  std::mutex faults_mutex_;
  std::vector<std::string> faults_;
  Owned<GstElement> pipeline_;
  Owned<GstElement> guest_;
  Owned<GstPad> guest_pad_;
};

}  // namespace sig::test
