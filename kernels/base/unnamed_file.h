#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

// This needs nothing else of the project, so that the program gst-sig-arrow can use it too.
namespace sig {

// TMPDIR, or else /var/tmp, since /tmp is often in memory.
inline std::string temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  if (named != nullptr && *named != 0) return named;
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

// Returns the descriptor of a new file in that folder, which goes when it is closed. On failure it returns
// -1, and sets errno.
inline int open_unnamed_file() {
  std::string path = temporary_folder() + "/gst-sig-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(path.c_str());
  return descriptor;
}

}  // namespace sig
