#include "elements/scope/video_pad.h"

#include <algorithm>
#include <utility>

#include "elements/core/element.h"
#include "kernels/base/bytes.h"
#include "kernels/base/error.h"
#include "kernels/base/rational.h"

namespace sig {

// Cairo's pixels are 32-bit words.
const char* const VideoPad::kCaps =
#if G_BYTE_ORDER == G_LITTLE_ENDIAN
    "video/x-raw, format=(string){BGRx,BGRA}, "
#else
    "video/x-raw, format=(string){xRGB,ARGB}, "
#endif
    "width=(int)[1,16384], height=(int)[1,16384], framerate=(fraction)[1/86400,1000/1]";

bool VideoPad::negotiate() {
  if (!gst_pad_check_reconfigure(pad_) && caps_) return false;
  auto caps = own(gst_pad_peer_query_caps(pad_, own(gst_pad_get_pad_template_caps(pad_)).get()));
  if (GST_PAD_IS_FLUSHING(pad_) || gst_caps_is_empty(caps.get())) {
    gst_pad_mark_reconfigure(pad_);
    if (GST_PAD_IS_FLUSHING(pad_)) throw Stopped{GST_FLOW_FLUSHING};
    throw Error("downstream takes none of '{}'; put videoconvert after sigscope", kCaps);
  }
  caps = own(gst_caps_make_writable(gst_caps_truncate(caps.release())));
  GstStructure* fields = gst_caps_get_structure(caps.get(), 0);
  // A size that is given by one side alone is 16:9.
  int width = 800;
  int height = 0;
  if (gst_structure_get_int(fields, "height", &height)) width = height * 16 / 9 / 2 * 2;
  gst_structure_fixate_field_nearest_int(fields, "width", width);
  gst_structure_get_int(fields, "width", &width);
  gst_structure_fixate_field_nearest_int(fields, "height", width * 9 / 16 / 2 * 2);
  gst_structure_fixate_field_nearest_fraction(fields, "framerate", 25, 1);
  if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
    gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
  caps = own(gst_caps_fixate(caps.release()));
  if (caps_ && gst_caps_is_equal(caps.get(), caps_.get())) return false;
  if (!gst_pad_push_event(pad_, gst_event_new_caps(caps.get()))) {
    gst_pad_mark_reconfigure(pad_);
    throw Stopped{GST_PAD_IS_FLUSHING(pad_) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED};
  }
  caps_ = std::move(caps);
  first_pts_ = start();
  frame_ = 0;
  gst_structure_get(gst_caps_get_structure(caps_.get(), 0), "width", G_TYPE_INT, &width_, "height",
                    G_TYPE_INT, &height_, "framerate", GST_TYPE_FRACTION, &frames_, &seconds_, nullptr);
  return frame_duration_.exchange(end() - start()) != end() - start();
}

int64_t VideoPad::pts_of(int64_t frame) const {
  return to_int64(first_pts_ + Int128{frame} * GST_SECOND * seconds_ / frames_);
}

void VideoPad::start_at(int64_t pts) {
  first_pts_ = pts;
  frame_ = 0;
  is_discont_ = true;
}

void VideoPad::skip_to(int64_t pts) {
  const int64_t frame = to_int64(Int128{pts - first_pts_} * frames_ / (Int128{GST_SECOND} * seconds_));
  if (frame > frame_) is_discont_ = true;
  frame_ = std::max(frame_, frame);
}

void VideoPad::push(const GstSegment& segment, const Draw& draw) {
  const int64_t pts = start();
  const int64_t until = end();
  ++frame_;
  if (static_cast<guint64>(pts) >= segment.stop) throw Stopped{GST_FLOW_EOS};
  const GstClockTime running_end = gst_segment_to_running_time(&segment, GST_FORMAT_TIME, until);
  if (static_cast<guint64>(until) <= segment.start || running_end < earliest_) {
    is_discont_ = true;
    return;
  }
  const Bytes pixels = allocate_bytes(size_t{4} * width_ * height_);
  draw(pixels.data, width_, height_);
  GstBuffer* buffer =
      gst_buffer_new_wrapped_full(GstMemoryFlags{}, pixels.data, pixels.size, 0, pixels.size,
                                  new Bytes(pixels), [](gpointer held) { delete static_cast<Bytes*>(held); });
  GST_BUFFER_PTS(buffer) = pts;
  GST_BUFFER_DURATION(buffer) = until - pts;
  if (std::exchange(is_discont_, false)) GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  if (const GstFlowReturn flow = gst_pad_push(pad_, buffer); flow != GST_FLOW_OK) throw Stopped{flow};
}

// As in GStreamer's video decoders, a late sink is given twice its lateness to catch up.
void VideoPad::take_qos(GstEvent* event) {
  GstClockTimeDiff lateness = 0;
  GstClockTime time = 0;
  gst_event_parse_qos(event, nullptr, nullptr, &lateness, &time);
  const bool is_late = lateness > 0 && GST_CLOCK_TIME_IS_VALID(time);
  earliest_ = is_late ? time + lateness + std::min<GstClockTimeDiff>(lateness, GST_SECOND / 2) : 0;
}

void VideoPad::reset() {
  caps_.reset();
  forget_qos();
  start_at(0);
}

}  // namespace sig
