#include "elements/audio/media_library.h"

#include <dlfcn.h>

#include "kernels/base/error.h"

namespace sig {

void* load_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY);
  void* found = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (found == nullptr) {
    throw Error("raw audio, video and spectra need {}, which on Debian is in libgstreamer-plugins-base1.0-0",
                library);
  }
  return found;
}

}  // namespace sig
