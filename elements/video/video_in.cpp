#include "elements/video/video_in.h"

#include <algorithm>
#include <utility>

#include "kernels/base/error.h"

namespace sig {
namespace {

bool is_from_limited_pool(GstBuffer* buffer) {
  if (buffer->pool == nullptr) return false;
  guint most = 0;
  gst_buffer_pool_config_get_params(own(gst_buffer_pool_get_config(buffer->pool)).get(), nullptr, nullptr,
                                    nullptr, &most);
  return most > 0;
}

}  // namespace

VideoIn::VideoIn(GstCaps* caps, bool is_regular, bool is_brief)
    : info_(video_info_of(caps)), is_brief_(is_brief) {
  schema_.type = {info_.finfo->format == GST_VIDEO_FORMAT_GRAY8 ? Scalar::u8 : Scalar::u16};
  schema_.columns = info_.width;
  const Rational framerate(info_.fps_n, info_.fps_d);
  schema_.notes = {{kHeightNote, std::to_string(info_.height)}, {kFramerateNote, framerate.to_string()}};
  if (!is_regular || framerate == 0) return;
  schema_.time.timing = Timing::regular;
  schema_.time.rate = framerate * info_.height;
}

// libgstvideo trusts the meta, so this checks it.
std::shared_ptr<GstVideoFrame> VideoIn::map(GstBuffer* buffer) {
  const auto place = [&] { return at(fmt::format("frame {}", frames_)); };
  const GstVideoMeta* meta = SIG_VIDEO(gst_buffer_get_video_meta)(buffer);
  if (meta != nullptr && (meta->format != info_.finfo->format || std::cmp_less(meta->width, info_.width) ||
                          std::cmp_less(meta->height, info_.height)))
    throw Error(place(), "the video meta does not match the caps");
  if (const size_t size = gst_buffer_get_size(buffer); meta == nullptr && size < info_.size) {
    throw Error(place(),
                "the buffer has {} bytes, but {} lines with a stride of {} need {}; a GstVideoMeta gives "
                "another stride",
                size, info_.height, info_.stride[0], info_.size);
  }
  GstVideoFrame mapped;
  if (!SIG_VIDEO(gst_video_frame_map)(&mapped, &info_, buffer, GST_MAP_READ))
    throw Error(place(), "the buffer cannot be mapped");
  std::shared_ptr<GstVideoFrame> frame(new GstVideoFrame(mapped), [](GstVideoFrame* held) {
    SIG_VIDEO(gst_video_frame_unmap)(held);
    delete held;
  });
  const GstMapInfo& memory = frame->map[0];
  const int64_t first = static_cast<const guint8*>(frame->data[0]) - memory.data;
  const int64_t last = first + int64_t{frame->info.stride[0]} * (info_.height - 1);
  if (std::min(first, last) < 0 || std::max(first, last) + schema_.row_bytes() > memory.size)
    throw Error(place(), "the video meta puts lines outside the buffer");
  return frame;
}

Rows VideoIn::read(GstBuffer* buffer, const Allocate& allocate) {
  ++frames_;
  const std::shared_ptr<GstVideoFrame> frame = map(buffer);
  auto* first = static_cast<std::byte*>(frame->data[0]);
  const int64_t stride = frame->info.stride[0];
  const size_t line_bytes = schema_.row_bytes();
  Rows rows;
  rows.count = info_.height;
  if (GST_BUFFER_PTS_IS_VALID(buffer)) rows.pts = to_int64(buffer->pts);
  if (GST_BUFFER_DURATION_IS_VALID(buffer)) rows.duration = to_int64(buffer->duration);
  const bool is_dense =
      std::cmp_equal(stride, line_bytes) && reinterpret_cast<uintptr_t>(first) % schema_.type.size() == 0;
  if (is_dense && (is_brief_ || !is_from_limited_pool(buffer))) {
    rows.values = {frame, first, rows.count * line_bytes};
    return rows;
  }
  rows.values = allocate(rows.count * line_bytes);
  for (int64_t line = 0; line < rows.count; ++line)
    std::copy_n(first + line * stride, line_bytes, rows.values.data + line * line_bytes);
  return rows;
}

void VideoIn::offer_strides(GstQuery* query) {
  gst_query_add_allocation_meta(query, SIG_VIDEO(gst_video_meta_api_get_type)(), nullptr);
}

void VideoIn::offer_pool(GstQuery* query, GstAllocator* allocator, guint held) {
  GstCaps* caps = nullptr;
  gboolean needs_pool = FALSE;
  gst_query_parse_allocation(query, &caps, &needs_pool);
  if (caps == nullptr || !is_video(caps)) return;
  const auto size = static_cast<guint>(video_info_of(caps).size);
  const auto pool = own(needs_pool ? SIG_VIDEO(gst_video_buffer_pool_new)() : nullptr);
  if (pool) {
    GstStructure* config = gst_buffer_pool_get_config(pool.get());
    gst_buffer_pool_config_set_params(config, caps, size, held, 0);
    gst_buffer_pool_config_set_allocator(config, allocator, nullptr);
    if (!gst_buffer_pool_set_config(pool.get(), config)) return;
  }
  gst_query_add_allocation_pool(query, pool.get(), size, held, 0);
}

}  // namespace sig
