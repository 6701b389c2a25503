#include "elements/core/allocator.h"

#include <cstring>

#include "elements/core/shared_types.h"
#include "kernels/base/log.h"

namespace sig {
namespace {

GQuark allocate_quark() { return g_quark_from_static_string("sig-allocate"); }

// The memory is wrapped as ordinary system memory, so any element can map, share and copy it.
GstMemory* allocate_memory(GstAllocator* allocator, gsize size, GstAllocationParams* params) noexcept {
  const auto& allocate = *static_cast<Allocate*>(g_object_get_qdata(G_OBJECT(allocator), allocate_quark()));
  const size_t whole = params->prefix + size + params->padding;
  try {
    auto block = std::make_unique<Bytes>(allocate(whole));
    // Stricter alignment than a block has is left to GStreamer.
    if ((reinterpret_cast<uintptr_t>(block->data) & params->align) != 0)
      return gst_allocator_alloc(nullptr, size, params);
    std::byte* data = block->data;
    std::memset(data, 0, params->prefix);
    std::memset(data + params->prefix + size, 0, params->padding);
    return gst_memory_new_wrapped(params->flags, data, whole, params->prefix, size, block.release(),
                                  [](gpointer held) { delete static_cast<Bytes*>(held); });
  } catch (const std::exception& error) {
    log_debug("no memory for upstream: {}", error.what());
    return nullptr;
  }
}

GType allocator_type() {
  static const GType type = register_allocator_type(
      "GstSigAllocator",
      [](gpointer klass, gpointer /*data*/) { GST_ALLOCATOR_CLASS(klass)->alloc = allocate_memory; },
      nullptr);
  return type;
}

}  // namespace

GType register_allocator_type(const char* name, GClassInitFunc init_class, GInstanceInitFunc init_instance) {
  const TypeLock lock;
  if (const GType known = g_type_from_name(name)) return known;
  return g_type_register_static_simple(GST_TYPE_ALLOCATOR, name, sizeof(GstAllocatorClass), init_class,
                                       sizeof(GstAllocator), init_instance, GTypeFlags{});
}

Owned<GstAllocator> make_allocator(Allocate allocate) {
  auto allocator = own(GST_ALLOCATOR(gst_object_ref_sink(g_object_new(allocator_type(), nullptr))));
  g_object_set_qdata_full(G_OBJECT(allocator.get()), allocate_quark(), new Allocate(std::move(allocate)),
                          [](gpointer held) { delete static_cast<Allocate*>(held); });
  return allocator;
}

}  // namespace sig
