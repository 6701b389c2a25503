#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "formats/edf/annotations.h"
#include "kernels/base/reporter.h"

namespace sig::edf {

// Holds a source's annotations until the records of a result have room for them. Onsets count from the
// source's start.
class AnnotationQueue {
 public:
  void add(std::string_view lists);
  // Drops the annotations that end before `time`, also those that come later.
  void drop_before(int64_t time) { earliest_ = time; }

  // Appends to `lists` those that start before `end`, up to a size of `room`. `shift` is added to their
  // onsets. If the queue is longer than the room, it adds later ones too, since the last records might not
  // hold them.
  void fill(std::string& lists, size_t room, int64_t end, int64_t shift);
  // Tells of the annotations that were dropped or are still queued. The result ends at `end`.
  void report(Reporter& reporter, int64_t end) const;

 private:
  static size_t size_of(const Annotation& annotation) { return format_annotation(annotation).size(); }
  [[nodiscard]] bool is_too_early(const Annotation& annotation) const {
    return annotation.onset + annotation.duration.value_or(0) < earliest_;
  }

  std::multimap<int64_t, Annotation> queued_;
  size_t queued_bytes_ = 0;
  int64_t earliest_ = INT64_MIN;
  uint64_t outside_ = 0;
  uint64_t too_long_ = 0;
};

}  // namespace sig::edf
