#pragma once

#include <gst/gst.h>

#include <string>

#include "elements/core/handles.h"
#include "formats/file_format.h"

// The caps of a file's bytes.
namespace sig {

// The templates of a parser's sink pad and of an encoder's source pad.
std::string parser_caps(const FileFormat& format);
std::string encoder_caps(const FileFormat& format);

// Returns the caps for an encoder to push from `source`. Null means none: as after a filesrc, the properties
// of a stock raw parser then say what the bytes are.
Owned<GstCaps> choose_encoder_caps(GstPad* source, const FileFormat& format, const Settings& settings,
                                   const Schema& schema);

}  // namespace sig
