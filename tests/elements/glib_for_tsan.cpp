// Shows ThreadSanitizer how GLib and GStreamer order threads. Their mutexes are futexes and their reference
// counts are atomics, in code that is not instrumented. The dynamic linker binds callers to these instead.

#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                        \
  [] {                                                                                    \
    static const auto kNext = reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)); \
    return kNext;                                                                         \
  }()

namespace {

// Drops a reference in sight of the sanitizer, unless it is the last, whose holder must finalize.
template <class Count>
bool drop_shared(Count* count) {
  Count seen = __atomic_load_n(count, __ATOMIC_ACQUIRE);
  while (seen > 1) {
    if (__atomic_compare_exchange_n(count, &seen, seen - 1, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return true;
  }
  return false;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex* mutex) {
  const gboolean locked = REAL(g_mutex_trylock)(mutex);
  if (locked) __tsan_acquire(mutex);
  return locked;
}

void g_mutex_unlock(GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

void g_rec_mutex_lock(GRecMutex* mutex) {
  REAL(g_rec_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_rec_mutex_trylock(GRecMutex* mutex) {
  const gboolean locked = REAL(g_rec_mutex_trylock)(mutex);
  if (locked) __tsan_acquire(mutex);
  return locked;
}

void g_rec_mutex_unlock(GRecMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_rec_mutex_unlock)(mutex);
}

void g_cond_wait(GCond* cond, GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* cond, GMutex* mutex, gint64 end_time) {
  __tsan_release(mutex);
  const gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

void gst_mini_object_unref(GstMiniObject* mini_object) {
  if (!drop_shared(&mini_object->refcount)) REAL(gst_mini_object_unref)(mini_object);
}

void g_object_unref(gpointer object) {
  if (!drop_shared(&static_cast<GObject*>(object)->ref_count)) REAL(g_object_unref)(object);
}

// The sanitizer sees these libraries call malloc and memcpy, but not the locks that they take within
// themselves. This leaves out those calls, and no access that is made by the code under test.
// Nor does it see the reference count in libstdc++ by which an exception's last owner frees it.
const char* __tsan_default_suppressions() {  // NOLINT
  return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
         "called_from_lib:libgstreamer-1.0.so\nrace:std::__exception_ptr::exception_ptr::_M_release\n";
}
}
#pragma GCC visibility pop
