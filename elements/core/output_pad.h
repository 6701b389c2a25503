#pragma once

#include <gst/gst.h>

#include <atomic>
#include <optional>

#include "elements/core/handles.h"
#include "kernels/base/rows.h"

namespace sig {

// Gives rows the pipeline's time. Their own times cannot serve: an epoch time as PTS hangs a sink that syncs,
// and a PTS cannot be negative.
class Timeline {
 public:
  // Says that `seconds` of the rows' own time is `pts`. Without it, the first row stamped is at 0.
  void anchor(const Rational& seconds, int64_t pts) { zero_ = (seconds * GST_SECOND).round() - pts; }
  // The same for each buffer of a live input, whose clock drifts against the pipeline's. From then on no PTS
  // steps back, or lies far beyond that buffer, as one garbled time would have it.
  void follow(const Rational& seconds, int64_t pts, int64_t duration);
  // For a live buffer without a PTS: the rows' own time goes on from the last one that had it.
  void run_on() { most_ = G_MAXINT64; }
  [[nodiscard]] bool is_anchored() const { return zero_.has_value(); }

  // Sets the PTS and duration of timed rows that have no PTS.
  void stamp(const Schema& schema, Rows& rows);

 private:
  std::optional<Int128> zero_;  // The rows' own time at PTS 0, in nanoseconds.
  bool follows_ = false;
  int64_t least_ = 0;
  int64_t most_ = G_MAXINT64;
};

// The allocator that the peer of `pad` proposes for `caps`: pinned memory on the way to a GPU. May be null.
Owned<GstAllocator> ask_allocator(GstPad* pad, GstCaps* caps);

// A source pad that rows leave by. The pushing calls throw Stopped if downstream does not take what it gets.
class OutputPad {
 public:
  explicit OutputPad(GstPad* pad) : pad_(pad) {}

  // Pushes the caps if they changed.
  void set_schema(const Schema& schema);
  // The same for rows that leave as other media, such as audio.
  void set_schema(const Schema& schema, Owned<GstCaps> caps);
  [[nodiscard]] const std::optional<Schema>& schema() const { return schema_; }

  // Memory for the values of rows, of the kind that downstream asks for.
  Bytes allocate(size_t size);
  // Whether downstream takes them on this GPU.
  bool may_stay_on(int device);

  void push(Rows rows);
  void push(Owned<GstBuffer> buffer);
  // The next buffer does not follow on from the last.
  void mark_discont() { discont_ = true; }
  // The PTS at the end of the last buffer, for any thread.
  [[nodiscard]] std::optional<int64_t> position() const;

  Timeline& timeline() { return timeline_; }
  // Forgets the stream.
  void reset();

 private:
  // Downstream's answer to the allocation query. Null if it has none.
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
