#pragma once

#include <gst/gst.h>

#include <memory>
#include <type_traits>

namespace sig {

struct Unref {
  template <class T>
  void operator()(T* handle) const {
    if constexpr (std::is_same_v<T, gchar>) {
      g_free(handle);
    } else if constexpr (std::is_same_v<T, GError>) {
      g_error_free(handle);
    } else if constexpr (std::is_same_v<T, GstStructure>) {
      gst_structure_free(handle);
    } else if constexpr (std::is_same_v<T, GstSample> || requires { handle->mini_object; }) {
      gst_mini_object_unref(GST_MINI_OBJECT_CAST(handle));
    } else {
      static_assert(
          requires { handle->object; } || requires { handle->element; }, "not a GstObject");
      gst_object_unref(handle);
    }
  }
};

// One reference to a GStreamer object, or one GLib string, error or structure.
template <class T>
using Owned = std::unique_ptr<T, Unref>;

template <class T>
Owned<T> own(T* handle) {
  return Owned<T>(handle);
}

}  // namespace sig
