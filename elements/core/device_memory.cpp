#include "elements/core/device_memory.h"

#include "elements/core/allocator.h"
#include "elements/core/handles.h"
#include "kernels/base/log.h"
#include "kernels/device_bytes.h"

namespace sig {
namespace {

constexpr const char* kMemoryType = "GstSigDeviceMemory";

struct DeviceMemory {
  GstMemory memory;
  Bytes on_device;
  std::mutex mutex;
  Bytes mapped;
};

DeviceMemory& own_part(GstMemory* memory) { return *reinterpret_cast<DeviceMemory*>(memory); }

gpointer map_memory(GstMemory* memory, gsize /*size*/, GstMapFlags /*flags*/) noexcept {
  DeviceMemory& self = own_part(memory);
  const std::lock_guard lock(self.mutex);
  try {
    if (self.mapped.data == nullptr) self.mapped = on_host(self.on_device);
  } catch (const std::exception& error) {
    log_debug("a buffer cannot be downloaded: {}", error.what());
  }
  return self.mapped.data;
}

GstMemory* share_memory(GstMemory* memory, gssize offset, gssize size) {
  return wrap_device_bytes(
      own_part(memory).on_device.slice(memory->offset + offset, size < 0 ? memory->size - offset : size));
}

void init_allocator_class(gpointer klass, gpointer /*data*/) {
  GST_ALLOCATOR_CLASS(klass)->free = [](GstAllocator*, GstMemory* memory) { delete &own_part(memory); };
}

void init_allocator(GTypeInstance* instance, gpointer /*klass*/) {
  GstAllocator* allocator = GST_ALLOCATOR_CAST(instance);
  allocator->mem_type = kMemoryType;
  allocator->mem_map = map_memory;
  allocator->mem_unmap = [](GstMemory*) {};
  allocator->mem_share = share_memory;
  // This flag makes GStreamer copy into system memory.
  GST_OBJECT_FLAG_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

GType device_allocator_type() {
  static const GType type = register_allocator_type(kMemoryType, init_allocator_class, init_allocator);
  return type;
}

// Each device has its own meta API, because a tee drops any allocation meta that has parameters.
GType offer_api(int device) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const std::string name = fmt::format("GstSigDevice{}OfferAPI", device);
  const GType known = g_type_from_name(name.c_str());
  const gchar* no_tags = nullptr;
  return known != 0 ? known : gst_meta_api_type_register(name.c_str(), &no_tags);
}

}  // namespace

GstMemory* wrap_device_bytes(const Bytes& bytes) {
  const auto allocator =
      own(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(device_allocator_type(), nullptr))));
  auto* self = new DeviceMemory{{}, bytes, {}, {}};
  gst_memory_init(&self->memory, GST_MEMORY_FLAG_READONLY, allocator.get(), nullptr, bytes.size, 0, 0,
                  bytes.size);
  return &self->memory;
}

Bytes device_bytes_of(GstMemory* memory) {
  if (!gst_memory_is_type(memory, kMemoryType)) return {};
  return own_part(memory).on_device.slice(memory->offset, memory->size);
}

void offer_device(GstQuery* query, int device) {
  gst_query_add_allocation_meta(query, offer_api(device), nullptr);
}

bool offers_device(GstQuery* query, int device) {
  return gst_query_find_allocation_meta(query, offer_api(device), nullptr) != FALSE;
}

}  // namespace sig
