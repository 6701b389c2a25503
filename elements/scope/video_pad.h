#pragma once

#include <gst/gst.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <optional>

#include "elements/core/handles.h"

namespace sig {

// The source pad of sigscope: it agrees on a size and a frame rate with downstream, and times the frames.
// Calls throw Stopped when downstream stops the stream.
class VideoPad {
 public:
  static const char* const kCaps;
  using Draw = std::function<void(std::byte* pixels, int width, int height)>;

  explicit VideoPad(GstPad* pad) : pad_(pad) {}

  // Pushes caps if there are none or downstream wants others. Returns whether the frame rate has changed.
  bool negotiate();

  // The PTS at which the next frame starts and ends. start_at() must have been called.
  void start_at(int64_t pts);
  [[nodiscard]] int64_t start() const { return pts_of(frame_); }
  [[nodiscard]] int64_t end() const { return pts_of(frame_ + 1); }
  // Leaves out the frames before the one that holds `pts`.
  void skip_to(int64_t pts);
  // Pushes the next frame, unless it is outside `segment` or too late for downstream.
  void push(const GstSegment& segment, const Draw& draw);
  void reset();

  // Thread-safe.
  void take_qos(GstEvent* event);
  void forget_qos() { earliest_ = 0; }
  [[nodiscard]] int64_t frame_duration() const { return frame_duration_; }

 private:
  [[nodiscard]] int64_t pts_of(int64_t frame) const;

  GstPad* pad_;
  Owned<GstCaps> caps_;
  int width_ = 0;
  int height_ = 0;
  int frames_ = 25;  // In `seconds_`.
  int seconds_ = 1;
  int64_t first_pts_ = 0;
  int64_t frame_ = 0;
  bool is_discont_ = true;
  std::atomic<int64_t> frame_duration_ = GST_SECOND / 25;
  std::atomic<GstClockTime> earliest_ = 0;  // The running time before which frames would be late.
};

}  // namespace sig
