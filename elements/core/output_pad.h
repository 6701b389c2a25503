#pragma once

#include <gst/gst.h>

#include <atomic>
#include <optional>

#include "elements/core/handles.h"
#include "kernels/base/rows.h"

namespace sig {

// Maps the rows' own timestamps to PTS. They cannot be used directly: an epoch time as PTS hangs a sink that
// syncs to the clock, and a PTS cannot be negative.
class Timeline {
 public:
  // Maps the row time `seconds` to `pts`. Without an anchor, the first row given to stamp() gets PTS 0.
  void anchor(const Rational& seconds, int64_t pts) { zero_ = (seconds * GST_SECOND).round() - pts; }
  // Anchors again at each buffer of a live input, whose clock drifts against the pipeline's. Later PTS are
  // clamped, so that a garbled timestamp cannot move them backwards or far beyond this buffer.
  void follow(const Rational& seconds, int64_t pts, int64_t duration);
  // For a live buffer without a PTS: keeps the last anchor, and lifts the upper clamp.
  void free_run() { most_ = G_MAXINT64; }
  [[nodiscard]] bool is_anchored() const { return zero_.has_value(); }

  // Sets the PTS and duration of timed rows that have no PTS.
  void stamp(const Schema& schema, Rows& rows);

 private:
  std::optional<Int128> zero_;  // The rows' own time at PTS 0, in nanoseconds.
  bool follows_ = false;
  int64_t least_ = 0;
  int64_t most_ = G_MAXINT64;
};

// Throws Error if the peer of `pad` refuses `caps`. GStreamer would say only "Internal data stream error",
// and only at the next buffer.
void check_accepted(GstPad* pad, GstCaps* caps);

// Returns the allocator that the peer of `pad` proposes, or null. A GPU element proposes pinned memory.
Owned<GstAllocator> ask_allocator(GstPad* pad, GstCaps* caps);

// A source pad for rows. push() and set_schema() throw Stopped when downstream stops the stream.
class OutputPad {
 public:
  explicit OutputPad(GstPad* pad) : pad_(pad) {}

  // Pushes the caps if they changed.
  void set_schema(const Schema& schema);
  // The same with explicit caps, for rows that are pushed as other media, such as audio.
  void set_schema(const Schema& schema, Owned<GstCaps> caps);
  [[nodiscard]] const std::optional<Schema>& schema() const { return schema_; }

  // Allocates memory for values, from the allocator that downstream proposes.
  Bytes allocate(size_t size);
  // Whether downstream accepts values in the memory of this GPU.
  bool may_stay_on(int device);
  // Whether it accepts them there even with missing cells.
  bool takes_missing_on_device();

  void push(Rows rows);
  void push(Owned<GstBuffer> buffer);
  // Sets the DISCONT flag on the next buffer.
  void mark_discont() { discont_ = true; }
  // The PTS at the end of the last buffer. Thread-safe.
  [[nodiscard]] std::optional<int64_t> position() const;

  Timeline& timeline() { return timeline_; }
  void reset();

 private:
  // Returns downstream's cached answer to the allocation query, or null if there was no answer.
  GstQuery* proposal();

  GstPad* pad_;
  std::optional<Schema> schema_;
  Owned<GstCaps> caps_;
  std::optional<Owned<GstQuery>> proposal_;
  Timeline timeline_;
  bool discont_ = true;
  std::atomic<int64_t> position_ = -1;
};

}  // namespace sig
