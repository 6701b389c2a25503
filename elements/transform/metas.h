#pragma once

#include <gst/gst.h>

#include <deque>
#include <mutex>

#include "elements/core/handles.h"

// The metas that a Transform keeps are those of stock filters: with no tags, or only the tag audio or video.
// Others depend on the rate, the size or the memory, and would be wrong.
namespace sig {

// Returns an empty buffer with the times, offsets, flags and kept metas of `buffer`.
Owned<GstBuffer> header_of(GstBuffer* buffer);

// Carries metas from input buffers to the output buffers of the same time. Thread-safe.
class MetaQueue {
 public:
  // Takes the metas of an input buffer whose rows last from the PTS `start` up to `end`.
  void add(GstBuffer* input, int64_t start, int64_t end);
  // Each meta goes to the first output that reaches its input's time. A reference timestamp goes to every
  // such output, and is moved to that output's PTS.
  void attach(GstBuffer* output, bool is_reversed);
  void clear();

 private:
  struct Entry {
    Owned<GstBuffer> metas;
    int64_t start;
    int64_t end;
    bool was_copied = false;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace sig
