#include "elements/core/buffer.h"

#include <cstring>

#include "elements/core/shared_types.h"
#include "kernels/base/error.h"
#include "kernels/device_bytes.h"

namespace sig {
namespace {

// Marks a buffer whose meta has residuals, so that their loss is seen if an element drops the meta.
constexpr GstBufferFlags kHasResiduals = GST_BUFFER_FLAG_DELTA_UNIT;

// Marks memory from wrap_bytes(), which stays valid without its buffer.
constexpr GstMemoryFlags kOwnsItsBytes = GST_MEMORY_FLAG_LAST;

// Carries the parts of Rows that the caps do not describe.
struct SideMeta {
  GstMeta meta;
  Rows rest;
};

gboolean init_side_meta(GstMeta* meta, gpointer /*params*/, GstBuffer* /*buffer*/) {
  std::construct_at(&reinterpret_cast<SideMeta*>(meta)->rest);
  return TRUE;
}

void free_side_meta(GstMeta* meta, GstBuffer* /*buffer*/) {
  std::destroy_at(reinterpret_cast<SideMeta*>(meta));
}

gboolean copy_side_meta(GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark type, gpointer data) {
  if (!GST_META_TRANSFORM_IS_COPY(type) || static_cast<GstMetaTransformCopy*>(data)->region) return FALSE;
  add_side_data(to, reinterpret_cast<SideMeta*>(meta)->rest);
  return TRUE;
}

const GstMetaInfo* side_meta_info() {
  static const GstMetaInfo* const info = [] {
    const TypeLock lock;
    const std::string name = versioned_name("GstSigSideMeta");
    if (const GstMetaInfo* known = gst_meta_get_info(name.c_str())) return known;
    const gchar* no_tags = nullptr;
    return gst_meta_register(gst_meta_api_type_register((name + "API").c_str(), &no_tags), name.c_str(),
                             sizeof(SideMeta), init_side_meta, free_side_meta, copy_side_meta);
  }();
  return info;
}

class Mapping {
 public:
  Mapping(Owned<GstBuffer> buffer, guint first, gint count, GstMapFlags flags) : buffer_(std::move(buffer)) {
    if (!gst_buffer_map_range(buffer_.get(), first, count, &info_, flags))
      throw Error("a buffer cannot be mapped");
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { gst_buffer_unmap(buffer_.get(), &info_); }

  static Bytes make(Owned<GstBuffer> buffer, guint first, gint count, GstMapFlags flags) {
    const auto mapping = std::make_shared<Mapping>(std::move(buffer), first, count, flags);
    return {mapping, reinterpret_cast<std::byte*>(mapping->info_.data), mapping->info_.size};
  }

 private:
  Owned<GstBuffer> buffer_;
  GstMapInfo info_{};
};

// Maps bytes `first` to `first + size` of a buffer, or copies them if they span blocks or are misaligned. A
// pooled buffer is copied too, because rows may be held for long and the pool may need the buffer back.
Bytes map_region(GstBuffer* buffer, size_t first, size_t size, size_t alignment) {
  guint index = 0;
  guint blocks = 0;
  gsize skip = 0;
  if (size == 0) return {};
  if (buffer->pool == nullptr && gst_buffer_find_memory(buffer, first, size, &index, &blocks, &skip) &&
      blocks == 1) {
    Bytes mapped = Mapping::make(own(gst_buffer_ref(buffer)), index, 1, GST_MAP_READ).slice(skip, size);
    if (reinterpret_cast<uintptr_t>(mapped.data) % alignment == 0) return mapped;
  }
  Bytes copy = allocate_bytes(size);
  if (gst_buffer_extract(buffer, first, copy.data, size) != size) throw Error("a buffer cannot be mapped");
  return copy;
}

// A result may keep its input's times. Where it can, this holds their block alone, so that an application
// gets the memory of its values back before it frees the result.
Bytes map_times(GstBuffer* buffer, size_t size) {
  GstMemory* first = size > 0 ? gst_buffer_peek_memory(buffer, 0) : nullptr;
  if (first == nullptr || first->size != size || !GST_MEMORY_FLAG_IS_SET(first, kOwnsItsBytes) ||
      !gst_memory_is_type(first, GST_ALLOCATOR_SYSMEM))
    return map_region(buffer, 0, size, sizeof(int64_t));
  const auto alone = own(gst_buffer_new());
  gst_buffer_append_memory(alone.get(), gst_memory_ref(first));
  return map_region(alone.get(), 0, size, sizeof(int64_t));
}

}  // namespace

void add_side_data(GstBuffer* buffer, const Rows& rows) {
  Rows& rest = reinterpret_cast<SideMeta*>(gst_buffer_add_meta(buffer, side_meta_info(), nullptr))->rest;
  rest.carried = rows.carried;
  rest.lines = rows.lines;
  rest.utc_offsets = rows.utc_offsets;
  rest.given_times = rows.given_times;
  rest.residuals = rows.residuals;
}

const Rows* side_data_of(GstBuffer* buffer) {
  const auto* meta = reinterpret_cast<SideMeta*>(gst_buffer_get_meta(buffer, side_meta_info()->api));
  return meta != nullptr ? &meta->rest : nullptr;
}

Bytes map_bytes(Owned<GstBuffer> buffer) {
  if (buffer->pool != nullptr) return map_region(buffer.get(), 0, gst_buffer_get_size(buffer.get()), 1);
  return Mapping::make(std::move(buffer), 0, -1, GST_MAP_READ);
}

GstMemory* wrap_bytes(const Bytes& bytes, const DeviceState& state) {
  if (is_on_device(bytes)) return wrap_device_bytes(bytes, state);
  return gst_memory_new_wrapped(static_cast<GstMemoryFlags>(GST_MEMORY_FLAG_READONLY | kOwnsItsBytes),
                                bytes.data, bytes.size, 0, bytes.size, new Bytes(bytes),
                                [](gpointer held) { delete static_cast<Bytes*>(held); });
}

Bytes allocate_from(GstAllocator* allocator, size_t size) {
  if (allocator == nullptr || size == 0) return allocate_bytes(size);
  GstAllocationParams params;
  gst_allocation_params_init(&params);
  params.align = 63;
  auto buffer = own(gst_buffer_new_allocate(allocator, size, &params));
  if (!buffer) throw std::bad_alloc();
  return Mapping::make(std::move(buffer), 0, -1, GST_MAP_WRITE);
}

Rows to_rows(const Schema& schema, GstBuffer* buffer, int64_t next_offset, bool keeps_device) {
  const size_t time_bytes = schema.time.timing == Timing::stamped ? sizeof(int64_t) : 0;
  const size_t record = time_bytes + schema.row_bytes();
  const size_t size = gst_buffer_get_size(buffer);
  if (size % record != 0) {
    throw Error(at_row(next_offset + 1),
                "a buffer of {} bytes does not hold whole rows of {} bytes; sigrawparse cuts bytes into rows",
                size, record);
  }
  Rows rows;
  rows.count = static_cast<int64_t>(size / record);
  rows.times = map_times(buffer, rows.count * time_bytes);
  if (keeps_device) rows.values = device_bytes_of(buffer);
  if (rows.values.size != size - rows.times.size)
    rows.values = map_region(buffer, rows.times.size, size - rows.times.size, size_of(schema.type.scalar));
  // The offsets of a file source behind a caps filter count bytes, not rows.
  const bool counts_bytes = GST_BUFFER_OFFSET_END(buffer) - GST_BUFFER_OFFSET(buffer) == size && record > 1;
  rows.offset =
      GST_BUFFER_OFFSET_IS_VALID(buffer) && !counts_bytes ? to_int64(GST_BUFFER_OFFSET(buffer)) : next_offset;
  if (GST_BUFFER_PTS_IS_VALID(buffer)) rows.pts = to_int64(GST_BUFFER_PTS(buffer));
  if (GST_BUFFER_DURATION_IS_VALID(buffer)) rows.duration = to_int64(GST_BUFFER_DURATION(buffer));

  if (const Rows* side = side_data_of(buffer)) {
    const auto fits = [&](const Bytes& block, size_t row_bytes) {
      return block.size == 0 || block.size == rows.count * row_bytes;
    };
    if (!fits(side->residuals, schema.columns * sizeof(int16_t)) ||
        !fits(side->utc_offsets, sizeof(int32_t)) || !fits(side->given_times, sizeof(int64_t)))
      throw Error("a buffer's metadata does not fit its rows");
    rows.carried = side->carried;
    rows.lines = side->lines;
    rows.utc_offsets = side->utc_offsets;
    rows.given_times = side->given_times;
    rows.residuals = side->residuals;
  } else if (GST_BUFFER_FLAG_IS_SET(buffer, kHasResiduals) && !schema.types.empty()) {
    throw Error(
        "an element on the way dropped the last digits of long integers, which travel as buffer metadata");
  }
  if (static_cast<int64_t>(rows.carried ? rows.carried->size() : 0) !=
      rows.count * schema.carried_columns()) {
    throw Error("an element on the way dropped the text columns, which travel as buffer metadata");
  }
  return rows;
}

Owned<GstBuffer> to_buffer(const Rows& rows, const DeviceState& state) {
  auto buffer = own(gst_buffer_new());
  for (const Bytes* block : {&rows.times, &rows.values}) {
    if (block->size > 0) gst_buffer_append_memory(buffer.get(), wrap_bytes(*block, state));
  }
  GST_BUFFER_OFFSET(buffer.get()) = rows.offset;
  GST_BUFFER_OFFSET_END(buffer.get()) = rows.offset + rows.count;
  if (rows.pts) GST_BUFFER_PTS(buffer.get()) = *rows.pts;
  if (rows.duration) GST_BUFFER_DURATION(buffer.get()) = *rows.duration;
  if (rows.residuals.size > 0) GST_BUFFER_FLAG_SET(buffer.get(), kHasResiduals);
  if (rows.carried || rows.lines || rows.residuals.size + rows.utc_offsets.size + rows.given_times.size > 0)
    add_side_data(buffer.get(), rows);
  return buffer;
}

}  // namespace sig
