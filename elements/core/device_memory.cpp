#include "elements/core/device_memory.h"

#include "elements/core/allocator.h"
#include "elements/core/handles.h"
#include "elements/core/shared_types.h"
#include "kernels/base/log.h"
#include "kernels/device_bytes.h"

namespace sig {
namespace {

const char* memory_type() {
  static const char* const name = g_intern_string(versioned_name("GstSigDeviceMemory").c_str());
  return name;
}

struct DeviceMemory {
  GstMemory memory;
  Bytes on_device;
  DeviceState state;
  std::mutex mutex;
  Bytes mapped;
};

DeviceMemory& own_part(GstMemory* memory) { return *reinterpret_cast<DeviceMemory*>(memory); }

const Bytes& when_written(const DeviceMemory& memory) {
  if (memory.state.wait_until_written) memory.state.wait_until_written();
  return memory.on_device;
}

// Returns null unless the buffer's last block is on a GPU.
const DeviceMemory* last_block_of(GstBuffer* buffer) {
  const guint blocks = gst_buffer_n_memory(buffer);
  GstMemory* memory = blocks > 0 ? gst_buffer_peek_memory(buffer, blocks - 1) : nullptr;
  return memory != nullptr && gst_memory_is_type(memory, memory_type()) ? &own_part(memory) : nullptr;
}

gpointer map_memory(GstMemory* memory, gsize /*size*/, GstMapFlags /*flags*/) noexcept {
  DeviceMemory& self = own_part(memory);
  const std::lock_guard lock(self.mutex);
  try {
    if (self.mapped.data == nullptr) self.mapped = on_host(when_written(self));
  } catch (const std::exception& error) {
    log_debug("a buffer cannot be downloaded: {}", error.what());
  }
  return self.mapped.data;
}

GstMemory* share_memory(GstMemory* memory, gssize offset, gssize size) {
  return wrap_device_bytes(
      own_part(memory).on_device.slice(memory->offset + offset, size < 0 ? memory->size - offset : size),
      own_part(memory).state);
}

void init_allocator_class(gpointer klass, gpointer /*data*/) {
  GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator*, GstMemory* memory) { delete &own_part(memory); };
}

void init_allocator(GTypeInstance* instance, gpointer /*klass*/) {
  GstAllocator* allocator = GST_ALLOCATOR_CAST(instance);
  allocator->mem_type = memory_type();
  allocator->mem_map = map_memory;
  allocator->mem_unmap = [](GstMemory*) {};
  allocator->mem_share = share_memory;
  // This flag makes GStreamer copy into system memory.
  GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GType device_allocator_type() {
  static const GType type = register_allocator_type(memory_type(), init_allocator_class, init_allocator);
  return type;
}

GType offer_api(const std::string& name) {
  const TypeLock lock;
  const GType known = g_type_from_name(name.c_str());
  const gchar* no_tags = nullptr;
  return known != 0 ? known : gst_meta_api_type_register(name.c_str(), &no_tags);
}

// Each device has its own meta API, because a tee drops any allocation meta that has parameters.
GType device_offer_api(int device) { return offer_api(fmt::format("GstSigDevice{}OfferAPI", device)); }

GType missing_offer_api() {
  static const GType api = offer_api("GstSigMissingOfferAPI");
  return api;
}

}  // namespace

GstMemory* wrap_device_bytes(const Bytes& bytes, DeviceState state) {
  const auto allocator =
      own(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(device_allocator_type(), nullptr))));
  auto* self = new DeviceMemory{{}, bytes, std::move(state), {}, {}};
  gst_memory_init(&self->memory, GST_MEMORY_FLAG_READONLY, allocator.get(), nullptr, bytes.size, 0, 0,
                  bytes.size);
  return &self->memory;
}

Bytes device_bytes_of(GstBuffer* buffer) {
  const DeviceMemory* block = last_block_of(buffer);
  return block != nullptr ? when_written(*block).slice(block->memory.offset, block->memory.size) : Bytes{};
}

bool may_have_missing_on_device(GstBuffer* buffer) {
  const DeviceMemory* block = last_block_of(buffer);
  return block != nullptr && block->state.may_have_missing;
}

void offer_device(GstQuery* query, int device) {
  gst_query_add_allocation_meta(query, device_offer_api(device), nullptr);
}

bool offers_device(GstQuery* query, int device) {
  return gst_query_find_allocation_meta(query, device_offer_api(device), nullptr) != FALSE;
}

void offer_missing_on_device(GstQuery* query) {
  gst_query_add_allocation_meta(query, missing_offer_api(), nullptr);
}

bool offers_missing_on_device(GstQuery* query) {
  return gst_query_find_allocation_meta(query, missing_offer_api(), nullptr) != FALSE;
}

}  // namespace sig
