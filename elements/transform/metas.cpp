#include "elements/transform/metas.h"

#include <algorithm>
#include <string_view>
#include <utility>

namespace sig {
namespace {

// Bounds the memory where input gives no output, as past `end`.
constexpr size_t kMostEntries = 1 << 14;
// Buffers that seem to overlap by no more nanoseconds than this only have rounded times.
constexpr int64_t kRounding = 2;

bool is_kept(const GstMeta* meta) {
  const GType api = meta->info->api;
  // The rows carry what our own metas hold. A parent would keep the input's memory from its pool.
  if (std::string_view(g_type_name(api)).starts_with("GstSig") || api == GST_PARENT_BUFFER_META_API_TYPE ||
      meta->info->transform_func == nullptr)
    return false;
  const gchar* const* tags = gst_meta_api_type_get_tags(api);
  if (tags == nullptr || tags[0] == nullptr) return true;
  return tags[1] == nullptr && (tags[0] == std::string_view("audio") || tags[0] == std::string_view("video"));
}

void copy_meta(GstBuffer* to, GstMeta* meta, GstBuffer* from) {
  GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
  meta->info->transform_func(to, meta, from, g_quark_from_static_string("gst-copy"), &whole);
}

bool has_kept_metas(GstBuffer* buffer) {
  gpointer state = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta(buffer, &state)) {
    if (is_kept(meta)) return true;
  }
  return false;
}

// `meta` gives the time of the PTS `start` on another clock.
void add_reference_time(GstBuffer* output, const GstReferenceTimestampMeta& meta, int64_t start) {
  const auto shift = static_cast<int64_t>(output->pts) - start;
  if (gst_buffer_get_reference_timestamp_meta(output, meta.reference) != nullptr ||
      std::cmp_less(meta.timestamp, -shift))
    return;
  gst_buffer_add_reference_timestamp_meta(
      output, meta.reference, meta.timestamp + shift,
      GST_CLOCK_TIME_IS_VALID(meta.duration) ? output->duration : meta.duration);
}

}  // namespace

Owned<GstBuffer> header_of(GstBuffer* buffer) {
  auto header = own(gst_buffer_new());
  gst_buffer_copy_into(header.get(), buffer,
                       static_cast<GstBufferCopyFlags>(GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS), 0,
                       -1);
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta(buffer, &state)) {
    if (is_kept(meta)) copy_meta(header.get(), meta, buffer);
  }
  return header;
}

void MetaQueue::add(GstBuffer* input, int64_t start, int64_t end) {
  if (!has_kept_metas(input)) return;
  Entry entry{header_of(input), start, std::max(end, start + 1)};
  const std::lock_guard lock(mutex_);
  if (entries_.size() == kMostEntries) entries_.pop_front();
  entries_.push_back(std::move(entry));
}

void MetaQueue::attach(GstBuffer* output, bool is_reversed) {
  const std::lock_guard lock(mutex_);
  if (entries_.empty() || !GST_BUFFER_PTS_IS_VALID(output)) return;
  const auto start = static_cast<int64_t>(output->pts);
  const int64_t end =
      start + std::max<int64_t>(GST_BUFFER_DURATION_IS_VALID(output) ? output->duration : 0, 1);
  for (Entry& entry : entries_) {
    if (!is_reversed && entry.start > start && entry.start >= end - kRounding) break;
    if (is_reversed && entry.end < end && entry.end <= start + kRounding) continue;
    if (entry.was_copied && (entry.end <= start + kRounding || entry.start >= end - kRounding)) continue;
    gpointer state = nullptr;
    while (GstMeta* meta = gst_buffer_iterate_meta(entry.metas.get(), &state)) {
      if (meta->info->api == GST_REFERENCE_TIMESTAMP_META_API_TYPE) {
        add_reference_time(output, *reinterpret_cast<GstReferenceTimestampMeta*>(meta), entry.start);
      } else if (!entry.was_copied) {
        copy_meta(output, meta, entry.metas.get());
      }
    }
    entry.was_copied = true;
  }
  std::erase_if(entries_, [&](const Entry& entry) {
    return entry.was_copied &&
           (is_reversed ? entry.start >= start - kRounding : entry.end <= end + kRounding);
  });
}

void MetaQueue::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
}

}  // namespace sig
