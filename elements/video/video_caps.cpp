#include "elements/video/video_caps.h"

#include "kernels/base/error.h"

namespace sig {

GstVideoInfo video_info_of(const GstCaps* caps) {
  GstVideoInfo info;
  if (!SIG_VIDEO(gst_video_info_from_caps)(&info, caps))
    throw Error("video caps need a format, a width and a height, and a frame must be under 4 GiB");
  return info;
}

}  // namespace sig
