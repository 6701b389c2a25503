#pragma once

#include <gst/gst.h>

#include <deque>
#include <optional>
#include <utility>

#include "kernels/base/rows.h"

// Video as an input of sigalign. Its pixels are never read.
namespace sig {

// Gives each frame a row: its running time, and its number in the column `frame`.
class FrameCounter {
 public:
  static constexpr const char* kCaps = "video/x-raw; video/x-raw(ANY)";

  static Schema schema();

  void set_caps(const GstCaps* caps);
  // The row has the frame's PTS as a running time. There is none for a frame outside the segment.
  Rows read(const GstBuffer* buffer, const GstSegment& segment, int64_t number);

 private:
  std::optional<int64_t> period_;    // By the caps, in nanoseconds.
  std::optional<int64_t> next_ = 0;  // The running time of a frame that has no PTS.
};

// Remembers the PTS and duration of recent frames, for the output rows that stand for them.
class FrameTimes {
 public:
  // `frame` is from a FrameCounter.
  void add(const Rows& frame);
  // Gives `row` the times of frame `number`, if that is known.
  void stamp(double number, Rows& row) const;

 private:
  std::deque<std::pair<int64_t, std::optional<int64_t>>> times_;
  int64_t first_ = 0;  // The number of the oldest.
};

}  // namespace sig
