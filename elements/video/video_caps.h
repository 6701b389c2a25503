#pragma once

#include <gst/gst.h>

#include <array>

#include "elements/audio/media_library.h"
#include "kernels/base/schema.h"

// The caps of video whose lines are rows.
namespace sig {

constexpr const char* kVideoMedia = "video/x-raw";

// A pad template.
constexpr const char* kGrayVideoCaps =
    "video/x-raw, format=(string){GRAY16_LE,GRAY8}, width=(int)[1,16777216], height=(int)[1,2147483647], "
    "framerate=(fraction)[0/1,2147483647/1]";

struct GrayFormat {
  const char* name;
  Scalar scalar;
};
constexpr std::array<GrayFormat, 2> kGrayFormats = {{{"GRAY16_LE", Scalar::u16}, {"GRAY8", Scalar::u8}}};

// The keys of Schema::notes under which rows keep the shape and the rate of their frames.
constexpr const char* kHeightNote = "video-height";
constexpr const char* kFramerateNote = "video-framerate";

// Whether fixed `caps` are video.
inline bool is_video(const GstCaps* caps) {
  return gst_structure_has_name(gst_caps_get_structure(caps, 0), kVideoMedia) != FALSE;
}

// Throws Error if the caps are incomplete.
GstVideoInfo video_info_of(const GstCaps* caps);

}  // namespace sig
