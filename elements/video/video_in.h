#pragma once

#include "elements/core/handles.h"
#include "elements/video/video_caps.h"
#include "kernels/base/rows.h"

namespace sig {

// Reads the lines of grey frames as rows.
class VideoIn {
 public:
  // With `is_regular`, the lines of a frame are spread over its period, if the caps have a frame rate.
  // `is_brief` says that the rows are released without waiting for more input.
  VideoIn(GstCaps* caps, bool is_regular, bool is_brief);

  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] int64_t height() const { return info_.height; }

  // The lines of a frame, with its PTS and duration. They are copied, into memory from `allocate`, only if
  // they are padded, or if holding the frame could make its pool run dry.
  [[nodiscard]] Rows read(GstBuffer* buffer, const Allocate& allocate);

  // Tells an allocation query that frames may have any stride.
  static void offer_strides(GstQuery* query);
  // Offers a pool of frames from `allocator`, of which up to `held` are kept at a time.
  static void offer_pool(GstQuery* query, GstAllocator* allocator, guint held);

 private:
  [[nodiscard]] std::shared_ptr<GstVideoFrame> map(GstBuffer* buffer);

  GstVideoInfo info_;
  Schema schema_;
  bool is_brief_;
  int64_t frames_ = 0;
};

}  // namespace sig
