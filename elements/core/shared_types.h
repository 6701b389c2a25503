#pragma once

#include <gst/gst.h>

#include <algorithm>
#include <string>

// One process may hold several copies of this code: in the plugin, in libgst-sig-app, and in a program that
// links the elements statically. The first copy that needs a GType registers it, and the others find it by
// name.
namespace sig {

// Held while a type is looked up and registered. A mutex of our own would exist once in each copy.
class TypeLock {
 public:
  TypeLock() { GST_OBJECT_LOCK(registry_); }
  TypeLock(const TypeLock&) = delete;
  TypeLock& operator=(const TypeLock&) = delete;
  ~TypeLock() { GST_OBJECT_UNLOCK(registry_); }

 private:
  GstRegistry* registry_ = gst_registry_get();
};

// The name for a type that holds C++ objects, whose layout only copies of one version agree on.
inline std::string versioned_name(std::string name) {
  name += "-" SIG_VERSION;
  std::ranges::replace(name, '.', '_');
  return name;
}

}  // namespace sig
