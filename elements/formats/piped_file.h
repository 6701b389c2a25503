#pragma once

#include "elements/formats/pad_source.h"
#include "formats/file_format.h"

namespace sig {

// Tells a file that comes through a pipe, as from cat or zcat, from a live sensor. It waits for the pipe's
// first bytes, usually for a quarter of a second at most, and leaves them unread.
bool is_piped_file(PadSource& source, const FileFormat& format, const Settings& settings, ReadHint hint);

}  // namespace sig
