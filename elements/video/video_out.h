#pragma once

#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "elements/core/handles.h"
#include "elements/video/video_caps.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Writes rows as the lines of grey frames.
class VideoOut {
 public:
  // `allowed` is the video caps that downstream accepts. `input` is the input's video caps, or null. Any
  // field of `input` that negotiate() does not set is copied to the output.
  VideoOut(Owned<GstCaps> allowed, const GstCaps* input);

  [[nodiscard]] const GstCaps* allowed() const { return allowed_.get(); }
  Owned<GstCaps> exchange_allowed(Owned<GstCaps> allowed) {
    return std::exchange(allowed_, std::move(allowed));
  }
  // Returns `wanted` if downstream accepts it or it is complex, and else the deepest type that it accepts.
  [[nodiscard]] SampleType type_for(SampleType wanted) const;
  // Returns the output caps for `schema`. Throws Error if such rows cannot be video.
  Owned<GstCaps> negotiate(const Schema& schema, Reporter& reporter);
  [[nodiscard]] int64_t height() const { return info_.height; }

  // Whether each frame comes from one frame of the input.
  [[nodiscard]] bool follows_frames() const { return follows_frames_; }
  // If so, call this for each. `header` is an empty buffer that will get the frame's lines. Thread-safe.
  void expect(Owned<GstBuffer> header);

  // Returns the frames that `rows` complete.
  std::vector<Owned<GstBuffer>> write(const Rows& rows);
  // Returns the frame in progress, filled up with black lines, or null if there is none.
  Owned<GstBuffer> end_signal();
  // Forgets the frames in progress.
  void clear();
  // Warns of the black lines.
  void report(Reporter& reporter);

 private:
  [[nodiscard]] Rational choose_framerate(const Schema& schema, int height) const;
  [[nodiscard]] int choose_height(const Schema& schema) const;
  Owned<GstBuffer> start_frame(const Rows& rows, int64_t first);
  Owned<GstBuffer> finish_frame();

  Owned<GstCaps> allowed_;
  Owned<GstCaps> model_;
  bool follows_frames_;
  Schema schema_;
  GstVideoInfo info_{};
  std::mutex mutex_;
  std::deque<Owned<GstBuffer>> headers_;

  Owned<GstBuffer> frame_;    // In progress, with no memory yet.
  std::vector<Bytes> parts_;  // Its lines so far.
  int64_t lines_ = 0;
  int64_t frames_ = 0;
  std::optional<int64_t> last_pts_;  // The last that the rows gave, and the number of its frame.
  int64_t last_timed_frame_ = 0;
  int64_t black_lines_ = 0;
};

}  // namespace sig
