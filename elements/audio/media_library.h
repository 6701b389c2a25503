#pragma once

#include <gst/audio/audio.h>
#include <gst/video/video.h>

// Linking libgstaudio and libgstvideo would add a millisecond to every short run, so each is loaded at its
// first use. SIG_AUDIO(gst_audio_info_init)(&info) is such a call. It throws Error if the library is missing.
#define SIG_AUDIO(function) SIG_MEDIA("libgstaudio-1.0.so.0", function)
#define SIG_VIDEO(function) SIG_MEDIA("libgstvideo-1.0.so.0", function)
#define SIG_MEDIA(library, function)                                                     \
  ([] {                                                                                  \
    static const auto loaded =                                                           \
        reinterpret_cast<decltype(&(function))>(::sig::load_symbol(library, #function)); \
    return loaded;                                                                       \
  }())

namespace sig {

void* load_symbol(const char* library, const char* name);

}  // namespace sig
