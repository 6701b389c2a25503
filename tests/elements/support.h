#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "elements/core/handles.h"
#include "tests/scratch.h"
#include "tests/support.h"

namespace sig::test {

// What a pipeline has done so far. Messages take a line each.
struct Outcome {
  std::optional<Schema> schema;  // The last that reached the element named "out".
  std::vector<Rows> rows;        // The buffers that reached it since the last flush.
  std::string errors;
  std::string warnings;
  std::string summary;
  std::string details;  // The code, source, place and options of each error and warning.
  bool usage_error = false;
  bool ended = false;  // By EOS.

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    return values_of<T>(rows);
  }
  [[nodiscard]] std::vector<int64_t> times() const;
};

// Runs a launch line. A wait that is not over within 30 s throws.
class Launch {
 public:
  explicit Launch(const std::string& line);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() { set_state(GST_STATE_NULL); }

  [[nodiscard]] GstElement* pipeline() const { return pipeline_.get(); }
  // The pipeline owns both.
  [[nodiscard]] GstElement* element(const char* name) const;
  [[nodiscard]] GstPad* pad(const char* element_name, const char* pad_name) const;

  // Does not wait. Going to READY or NULL forgets the outcome.
  void set_state(GstState state);
  // Goes to PAUSED and waits until it is there.
  void preroll();
  Outcome wait_until(const std::function<bool(const Outcome&)>& done);
  // Plays until EOS or an error.
  Outcome finish();

  // For the appsrc named "in".
  void push(const std::string& bytes) const;
  void set_caps(const std::string& caps) const;
  void end_input() const;

  // Makes "out" propose an allocator, as an element on a GPU does, and a pool that nobody should use.
  void propose_allocator() const;
  // Whether `bytes` start a block from that allocator.
  static bool is_proposed(const Bytes& bytes);

 private:
  void note_message(GstMessage* message);
  void note_data(GstPadProbeInfo* info);

  std::mutex mutex_;
  std::condition_variable changed_;
  Outcome outcome_;
  Owned<GstElement> pipeline_;
};

inline Outcome run(const std::string& line) { return Launch(line).finish(); }

}  // namespace sig::test
