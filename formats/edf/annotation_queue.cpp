#include "formats/edf/annotation_queue.h"

#include <iterator>
#include <utility>
#include <vector>

namespace sig::edf {

void AnnotationQueue::add(std::string_view lists) {
  std::vector<Annotation> annotations;
  parse_annotations(lists, annotations);
  for (Annotation& annotation : annotations) {
    queued_bytes_ += size_of(annotation);
    queued_.emplace(annotation.onset, std::move(annotation));
  }
}

void AnnotationQueue::fill(std::string& lists, size_t room, int64_t end, int64_t shift) {
  const size_t spare = room - lists.size();
  while (!queued_.empty() && (queued_.begin()->first < end || queued_bytes_ > spare)) {
    const Annotation& first = queued_.begin()->second;
    const std::string list = format_annotation({first.onset + shift, first.duration, first.text});
    if (is_too_early(first)) {
      ++outside_;
    } else if (list.size() > spare) {
      ++too_long_;
    } else if (lists.size() + list.size() <= room) {
      lists += list;
    } else {
      return;
    }
    queued_bytes_ -= size_of(first);
    queued_.erase(queued_.begin());
  }
}

void AnnotationQueue::report(Reporter& reporter, int64_t end) const {
  const auto within = static_cast<uint64_t>(std::distance(queued_.begin(), queued_.lower_bound(end)));
  if (within + too_long_ > 0) {
    reporter.warn(Code::left_out, "the data records have no room for {}; `stream=annotations` reads them all",
                  counted(within + too_long_, "annotation", "annotations"));
  }
  if (outside_ + queued_.size() > within) reporter.summarize("annotations outside the result left out");
}

}  // namespace sig::edf
